#include "studies/tune/tune.h"

#include "models/replay/replay.h"
#include "sim/io/json_path.h"
#include "studies/sweep/workers.h"
#include "studies/tune/confirmation.h"
#include "studies/tune/parameter.h"
#include "studies/tune/search.h"

#include <math.h>

typedef struct {
    const Tuning *tuning;
    const GPtrArray *parameters;
    json_t *trials; /* as the outcome lists them */

    /* The batch that is running: a task for each trace of each trial. */
    size_t first_trial, tasks;
    double *times_ns; /* shared with the tasks */
} Tuner;

Config *tuning_configure(const Tuning *tuning, json_t *values, GError **error)
{
    g_autoptr(Config) config =
        setup_configure(tuning->setup, tuning->system, tuning->policy, tuning->overrides, error);
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (values, key, value)
        if (!config || !config_set(config, key, json_string_value(value), "--param", 0, error))
            return NULL;
    return g_steal_pointer(&config);
}

static ReplayOptions replay_options(const Tuning *tuning, atomic_uint *progress)
{
    return (ReplayOptions){.setup = tuning->setup,
                           .system = tuning->system,
                           .policy = tuning->policy,
                           .check = tuning->check,
                           .progress = progress};
}

json_t *tuning_effective_keys(const Tuning *tuning, const Trace *trace, json_t *values,
                              GError **error)
{
    ReplayOptions options = replay_options(tuning, NULL);
    Config *config = tuning_configure(tuning, values, error);
    if (config)
        config_use_fidelity(config, tuning->fidelity.search);
    g_autoptr(Replay) replay = config ? replay_new(trace, config, &options, error) : NULL;
    return replay ? config_effective_json(config) : NULL;
}

/* Those that depart from the start. */
static json_t *values_json(const GPtrArray *parameters, const Trial *trial)
{
    json_t *values = json_object();
    for (guint i = 0; i < parameters->len; i++) {
        const Parameter *parameter = parameters->pdata[i];
        if (trial->positions[i] != parameter->start)
            json_object_set_new(values, parameter->key,
                                json_string(parameter->values->pdata[trial->positions[i]]));
    }
    return values;
}

static json_t *trial_of_task(const Tuner *tuner, size_t task)
{
    return json_array_get(tuner->trials, tuner->first_trial + task / tuner->tuning->traces->len);
}

double tuning_time_ns(const Tuning *tuning, size_t trace, Config *config, atomic_uint *progress,
                      GError **error)
{
    ReplayOptions options = replay_options(tuning, progress);
    g_autoptr(json_t) result = replay_once(tuning->traces->pdata[trace], config, &options, error);
    return result ? MAX(1, json_number_at(result, "job_time_ns")) : 0;
}

static bool replay_one(void *user, size_t task, atomic_uint *progress, GError **error)
{
    const Tuner *tuner = user;
    const Tuning *tuning = tuner->tuning;
    Config *config =
        tuning_configure(tuning, json_object_get(trial_of_task(tuner, task), "values"), error);
    if (!config)
        return false;
    config_use_fidelity(config, tuning->fidelity.search);
    tuner->times_ns[task] =
        tuning_time_ns(tuning, task % tuning->traces->len, config, progress, error);
    return !*error;
}

/* Values that fail are only a poor choice, unless they are the start. */
static bool finish_replay(void *user, size_t task, const TaskOutcome *outcome, GError **error)
{
    const Tuner *tuner = user;
    if (!outcome->error)
        return true;
    g_autofree char *message = g_utf8_make_valid(outcome->error->message, -1);
    json_object_set_new(trial_of_task(tuner, task), "error", json_string(message));
    if (!tuner->first_trial)
        sim_error_set(error, (SimErrorCode)outcome->error->code, "%s: %s",
                      ((const Trace *)tuner->tuning->traces->pdata[task])->name, message);
    return tuner->first_trial > 0;
}

static void show_progress(void *user, double share_done)
{
    const Tuner *tuner = user;
    const Tuning *tuning = tuner->tuning;
    double runs =
        (double)(tuner->first_trial * tuning->traces->len) + share_done * (double)tuner->tasks;
    tuning->show_progress(tuning->user, runs / (double)tuning->most_runs);
}

/* The mean logarithm of the times, so that each trace weighs the same. */
static double record_times(const Tuner *tuner, json_t *trial, const double *times_ns)
{
    if (json_object_get(trial, "error"))
        return (double)INFINITY;
    json_t *times = json_array();
    guint traces = tuner->tuning->traces->len;
    double cost = 0;
    for (guint i = 0; i < traces; i++) {
        json_array_append_new(times, json_integer((json_int_t)times_ns[i]));
        cost += log(MAX(times_ns[i], 1)) / traces;
    }
    json_object_set_new(trial, "job_times_ns", times);
    return cost;
}

static bool evaluate(void *user, const GPtrArray *trials, guint first, GError **error)
{
    Tuner *tuner = user;
    const Tuning *tuning = tuner->tuning;
    for (guint i = first; i < trials->len; i++)
        json_array_append_new(
            tuner->trials,
            json_pack("{s:o}", "values", values_json(tuner->parameters, trials->pdata[i])));
    tuner->first_trial = first;
    tuner->tasks = (size_t)(trials->len - first) * tuning->traces->len;
    tuner->times_ns = workers_share(tuner->tasks * sizeof(double));
    Workers workers = {.count = tuner->tasks,
                       .at_once = tuning->workers,
                       .timeout_ps = tuning->timeout_ps,
                       .user = tuner,
                       .work = replay_one,
                       .finish = finish_replay,
                       .tick = show_progress};
    bool ran = workers_run(&workers, error);
    for (guint i = first; ran && i < trials->len; i++) {
        Trial *trial = trials->pdata[i];
        json_t *entry = json_array_get(tuner->trials, i);
        trial->cost =
            record_times(tuner, entry, tuner->times_ns + (i - first) * tuning->traces->len);
        if (isfinite(trial->cost))
            json_object_set_new(entry, "speedup",
                                json_real(exp(((Trial *)trials->pdata[0])->cost - trial->cost)));
    }
    workers_unshare(tuner->times_ns, tuner->tasks * sizeof(double));
    return ran;
}

static json_t *parameters_json(const GPtrArray *parameters, const Trial *best)
{
    json_t *list = json_array();
    for (guint i = 0; i < parameters->len; i++) {
        const Parameter *parameter = parameters->pdata[i];
        json_t *values = json_array();
        for (guint value = 0; value < parameter->values->len; value++)
            json_array_append_new(values, json_string(parameter->values->pdata[value]));
        json_array_append_new(list, json_pack("{s:s, s:O, s:O, s:o}", "key", parameter->key,
                                              "start", json_array_get(values, parameter->start),
                                              "best", json_array_get(values, best->positions[i]),
                                              "candidates", values));
    }
    return list;
}

static json_t *traces_json(const Tuner *tuner, guint best)
{
    const json_t *before = json_at(tuner->trials, "0.job_times_ns"),
                 *after = json_at(json_array_get(tuner->trials, best), "job_times_ns");
    json_t *list = json_array();
    for (guint i = 0; i < tuner->tuning->traces->len; i++) {
        const Trace *trace = tuner->tuning->traces->pdata[i];
        g_autofree char *name = g_utf8_make_valid(trace->name, -1);
        json_array_append_new(list, json_pack("{s:s, s:O, s:O}", "name", name, "baseline_time_ns",
                                              json_array_get(before, i), "tuned_time_ns",
                                              json_array_get(after, i)));
    }
    return list;
}

/* Building each machine here refuses a bad fit early, and leaves what it learns about the trace
 * for every task to inherit. */
static GPtrArray *choose_parameters(const Tuning *tuning, GError **error)
{
    g_autoptr(json_t) effective = json_object();
    for (guint i = 0; i < tuning->traces->len; i++)
        if (json_object_update_new(
                effective, tuning_effective_keys(tuning, tuning->traces->pdata[i], NULL, error)))
            return NULL;
    g_autoptr(Config) config = tuning_configure(tuning, NULL, error);
    return config ? parameters_choose(tuning->parameters, tuning->setup, config, effective, error)
                  : NULL;
}

/* All the traces get one fidelity, which the largest decides. */
static bool plan_fidelity(Tuning *tuning, GError **error)
{
    double accesses = 0;
    for (guint i = 0; i < tuning->traces->len; i++) {
        double own = trace_estimate_accesses(tuning->traces->pdata[i]);
        accesses = MAX(accesses, own);
    }
    g_autoptr(Config) config = tuning_configure(tuning, NULL, error);
    if (config)
        tuning->fidelity = fidelity_plan(config, accesses);
    return config != NULL;
}

json_t *tune(Tuning *tuning, GError **error)
{
    g_autoptr(GPtrArray) parameters =
        plan_fidelity(tuning, error) ? choose_parameters(tuning, error) : NULL;
    if (!parameters)
        return NULL;
    g_autofree unsigned *sizes = g_new(unsigned, parameters->len);
    g_autofree unsigned *start = g_new(unsigned, parameters->len);
    for (guint i = 0; i < parameters->len; i++) {
        sizes[i] = ((const Parameter *)parameters->pdata[i])->values->len;
        start[i] = ((const Parameter *)parameters->pdata[i])->start;
    }
    g_autoptr(json_t) listed = json_array();
    Tuner tuner = {.tuning = tuning, .parameters = parameters, .trials = listed};
    Search search = {parameters->len, sizes,   start, tuning->most_runs / tuning->traces->len,
                     &tuner,          evaluate};
    guint best = 0;
    g_autoptr(GPtrArray) trials = search_run(&search, &best, error);
    if (!trials)
        return NULL;
    json_t *confirmation =
        best ? tuning_confirm(tuning, json_at(json_array_get(listed, best), "values"), error)
             : NULL;
    if (best && !confirmation)
        return NULL;
    if (json_is_false(json_at(confirmation, "holds")))
        best = 0;
    g_autofree char *policy = g_utf8_make_valid(tuning->policy, -1);
    g_autofree char *system = g_utf8_make_valid(tuning->system, -1);
    return json_pack("{s:s, s:s, s:I, s:O, s:o, s:o, s:O, s:o*, s:s}", "policy", policy, "system",
                     system, "runs", (json_int_t)trials->len * tuning->traces->len, "speedup",
                     json_at(json_array_get(listed, best), "speedup"), "parameters",
                     parameters_json(parameters, trials->pdata[best]), "traces",
                     traces_json(&tuner, best), "trials", listed, "confirmation", confirmation,
                     "fidelity", fidelity_names[tuning->fidelity.search]);
}
