#include "models/replay/replay.h"

#include "models/replay/program.h"
#include "models/result/result.h"

struct Replay {
    Config *config;
    ReplayOptions options;
    Warnings warnings;
    RunPlan plan;
    Simulation *simulation; /* null once it has run, so that a batch holds only those that run */
    Event deadline;
};

static Replay *prepare(const Trace *trace, Config *config, const ReplayOptions *options,
                       Future *recorded_future, GError **error)
{
    g_autoptr(Replay) replay = g_new(Replay, 1);
    *replay = (Replay){.config = config, .options = *options, .warnings = warnings_new()};
    for (guint i = 0; i < trace->warnings->len; i++)
        warn(&replay->warnings, "%s", (const char *)trace->warnings->pdata[i]);
    if (run_plan_make(&replay->plan, trace, config, &replay->warnings, error))
        replay->simulation = simulation_new(&replay->plan, config, options, &replay->warnings,
                                            recorded_future, error);
    return replay->simulation ? g_steal_pointer(&replay) : NULL;
}

Replay *replay_new(const Trace *trace, Config *config, const ReplayOptions *options, GError **error)
{
    return prepare(trace, config, options, NULL, error);
}

void replay_free(Replay *replay)
{
    g_clear_pointer(&replay->simulation, simulation_free);
    run_plan_clear(&replay->plan);
    warnings_clear(&replay->warnings);
    config_free(replay->config);
    g_free(replay);
}

const RunPlan *replay_plan(const Replay *replay)
{
    return &replay->plan;
}

void replay_listen(Replay *replay, ReplayListener listener)
{
    simulation_listen(replay->simulation, listener);
}

static void give_up(Event *event)
{
    event_queue_fail(CONTAINER_OF(event, Replay, deadline)->simulation->queue, SIM_ERROR_RUN,
                     "the replay passed its time limit");
}

void replay_give_up_at(Replay *replay, uint64_t time_ps)
{
    replay->deadline.run = give_up;
    event_schedule(replay->simulation->queue, &replay->deadline, time_ps);
}

/* Replays the trace once with ideal memory, to record the future for the policies that need it. */
static bool run_oracle_pass(const Replay *replay, Future *future, GError **error)
{
    ReplayOptions options = {.setup = replay->options.setup, .system = "", .policy = ""};
    g_autoptr(Replay) pass =
        prepare(replay->plan.trace, config_copy(replay->config), &options, future, error);
    g_autoptr(json_t) result = pass ? replay_run(pass, error) : NULL;
    return result != NULL;
}

/* This is the simulator's main loop. Events run until the last program has ended, something fails,
 * or none is left. The queue pauses now and then, for the history of the links to take a sample. */
static void run_events(Simulation *simulation)
{
    LinkHistory *links = &simulation->observers->link_history;
    for (uint64_t next_ps; (next_ps = event_queue_run(simulation->queue)) != END_OF_TIME_PS;) {
        link_history_sample(links);
        link_history_begin_bin(links, next_ps);
    }
    link_history_sample(links);
}

static void run_programs(Simulation *simulation)
{
    const Observers *observers = simulation->observers;
    Programs *programs = programs_start(simulation);
    run_events(simulation);
    const char *unfinished = programs_unfinished(programs);
    if (unfinished) {
        g_autofree char *symptom =
            g_strdup_printf("nothing is left to happen, but %s has not finished", unfinished);
        watchdog_fail(&simulation->driver->watchdog, symptom);
    }
    if (!simulation->queue->error && observers->checker)
        checker_check_end(observers->checker, observers->log.origin_ps);
    runtime_finish(simulation->policies);
    programs_free(programs);
}

json_t *replay_run(Replay *replay, GError **error)
{
    Simulation *simulation = replay->simulation;
    const ReplayOptions *options = &replay->options;
    Future *future = simulation->policies->future;
    if (future && !run_oracle_pass(replay, future, error))
        return NULL;
    if (options->timeline)
        timeline_begin_run(options->timeline, options->policy);
    run_programs(simulation);
    ResultSources sources = simulation_result_sources(simulation);
    json_t *result = NULL;
    if (simulation->queue->error)
        g_propagate_error(error, g_steal_pointer(&simulation->queue->error));
    else
        result = result_json(&sources, options->system, options->policy, replay->config,
                             &replay->warnings);
    g_clear_pointer(&replay->simulation, simulation_free);
    return result;
}

json_t *replay_once(const Trace *trace, Config *config, const ReplayOptions *options,
                    GError **error)
{
    g_autoptr(Replay) replay = replay_new(trace, config, options, error);
    return replay ? replay_run(replay, error) : NULL;
}
