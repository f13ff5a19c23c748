#include "models/result/job_window.h"

#include "models/result/energy.h"
#include "models/result/totals.h"

void job_window_clear(JobWindow *window)
{
    g_clear_pointer(&window->at_pause, json_decref);
    g_clear_pointer(&window->outside, json_decref);
}

static json_t *counters_now(const ResultSources *sources)
{
    json_t *counters = json_object();
    put_paging_totals(counters, sources);
    put_time_totals(counters, sources);
    json_object_set_new(counters, "energy", energy_json(sources));
    json_object_del(counters, "accesses");
    json_object_del(counters, "stalls");
    return counters;
}

/* `term` has the same fields as `sum`, or is null. */
static void add_counters(json_t *sum, const json_t *term, int sign)
{
    const char *key = NULL;
    json_t *field = NULL;
    json_integer_set(sum, json_integer_value(sum) + sign * json_integer_value(term));
    json_object_foreach (sum, key, field)
        add_counters(field, json_object_get(term, key), sign);
}

void job_window_follow(JobWindow *window, const ResultSources *sources)
{
    bool is_paused = sources->observers->log.time_outside_job.holds;
    if (is_paused && !window->at_pause) {
        window->at_pause = counters_now(sources);
    } else if (!is_paused && window->at_pause) {
        g_autoptr(json_t) at_pause = g_steal_pointer(&window->at_pause);
        g_autoptr(json_t) earlier = window->outside;
        window->outside = counters_now(sources);
        add_counters(window->outside, at_pause, -1);
        add_counters(window->outside, earlier, +1);
    }
}

json_t *job_window_json(const JobWindow *window, const ResultSources *sources)
{
    json_t *job = counters_now(sources);
    add_counters(job, window->outside, -1);
    return job;
}
