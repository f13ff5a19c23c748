#include "models/replay/replay.h"

#include "models/replay/batch.h"
#include "models/replay/placing/launch_times.h"
#include "models/replay/program.h"
#include "models/result/result.h"
#include "models/result/spread.h"
#include "models/setup/memory_size.h"
#include "sim/io/json_path.h"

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
    for (guint i = 0; i < config_remarks(config)->len; i++)
        warn(&replay->warnings, "%s", (const char *)config_remarks(config)->pdata[i]);
    if (run_plan_make(&replay->plan, trace, config, &replay->warnings, error))
        replay->simulation = simulation_new(&replay->plan, config, options, &replay->warnings,
                                            recorded_future, error);
    return replay->simulation ? g_steal_pointer(&replay) : NULL;
}

static json_t *run_one_seed(Replay *replay, GError **error);

/* Records the future for the policies that need it, if `future` is not null. */
static json_t *run_oracle_pass(const Trace *trace, const Config *config, const Setup *setup,
                               Future *future, GError **error)
{
    ReplayOptions options = {.setup = setup, .system = "", .policy = "", .has_ideal_memory = true};
    g_autoptr(Replay) pass = prepare(trace, config_copy(config), &options, future, error);
    return pass ? run_one_seed(pass, error) : NULL;
}

static bool time_launches(const Replay *replay, GError **error)
{
    g_autoptr(Trace) timed = launch_times_trace(&replay->plan);
    g_autoptr(Config) config = launch_times_config(replay->config);
    g_autoptr(json_t) result = run_oracle_pass(timed, config, replay->options.setup, NULL, error);
    if (result)
        replay->simulation->launch_times_ps = launch_times_list(&replay->plan, timed, result);
    return result != NULL;
}

Replay *replay_new(const Trace *trace, Config *config, const ReplayOptions *options, GError **error)
{
    if (pressure_awaits_footprints(config)) {
        g_autoptr(json_t) fitting = run_oracle_pass(trace, config, options->setup, NULL, error);
        if (!fitting) {
            config_free(config);
            return NULL;
        }
        pressure_resolve(config, fitting);
    }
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

static void run_programs(Simulation *simulation, Repeats *repeats)
{
    const Observers *observers = simulation->observers;
    Programs *programs = programs_start(simulation, repeats);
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

static json_t *run_one_seed(Replay *replay, GError **error)
{
    Simulation *simulation = replay->simulation;
    const ReplayOptions *options = &replay->options;
    Future *future = simulation->policies->future;
    g_autoptr(json_t) pass =
        future ? run_oracle_pass(replay->plan.trace, replay->config, options->setup, future, error)
               : NULL;
    if ((future && !pass) || (replay->plan.launch_config.is_used && !time_launches(replay, error)))
        return NULL;
    if (options->timeline)
        timeline_begin_run(options->timeline, options->policy);
    Repeats *repeats = repeats_new(simulation);
    run_programs(simulation, repeats);
    ResultSources sources = simulation_result_sources(simulation);
    json_t *result = NULL;
    if (simulation->queue->error)
        g_propagate_error(error, g_steal_pointer(&simulation->queue->error));
    else
        result = result_json(&sources, options->system, options->policy, replay->config,
                             &replay->warnings);
    if (result)
        repeats_complete_result(repeats, result);
    repeats_free(repeats);
    g_clear_pointer(&replay->simulation, simulation_free);
    return result;
}

typedef struct {
    const Replay *whole;
    json_t **results;
    atomic_uint *progress; /* of each */
} Seeds;

static json_t *run_with_seed(const Replay *whole, uint64_t seed, const ReplayOptions *options,
                             GError **error)
{
    Config *config = config_copy(whole->config);
    config_resolve(config, "run.seed", seed & INT64_MAX);
    g_autoptr(Replay) replay = prepare(whole->plan.trace, config, options, NULL, error);
    if (!replay)
        return NULL;
    for (guint i = 0; i < whole->warnings.texts->len; i++)
        warn(&replay->warnings, "%s", (const char *)whole->warnings.texts->pdata[i]);
    if (whole->deadline.run)
        replay_give_up_at(replay, whole->deadline.time_ps);
    return run_one_seed(replay, error);
}

static bool run_seed(void *user, size_t index, GError **error)
{
    const Seeds *seeds = user;
    ReplayOptions options = seeds->whole->options;
    options.timeline = NULL;
    options.progress = &seeds->progress[index];
    seeds->results[index] =
        run_with_seed(seeds->whole, seeds->whole->plan.run.seed + index, &options, error);
    return seeds->results[index];
}

static void add_up_progress(void *user, size_t finished G_GNUC_UNUSED)
{
    const Seeds *seeds = user;
    uint64_t count = seeds->whole->plan.run.seeds, sum = 0;
    for (uint64_t i = 0; i < count; i++)
        sum += atomic_load(&seeds->progress[i]);
    if (seeds->whole->options.progress)
        atomic_store(seeds->whole->options.progress, (unsigned)(sum / MAX(count, 1)));
}

/* Which run is the median is known only afterwards, so a timeline takes one more replay. */
static json_t *run_all_seeds(const Replay *replay, GError **error)
{
    size_t count = replay->plan.run.seeds;
    g_autofree json_t **each = g_new0(json_t *, count);
    g_autofree atomic_uint *progress = g_new0(atomic_uint, count);
    Seeds seeds = {replay, each, progress};
    bool all_ran = batch_run(
        &(Batch){count, run_seed, add_up_progress, &seeds, !replay->options.uses_all_cores}, error);
    g_autoptr(json_t) results = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(results, each[i]);
    if (!all_ran)
        return NULL;
    json_t *median = result_of_seeds(results);
    json_object_set_new(median, "config", config_effective_json(replay->config));
    uint64_t seed = (uint64_t)json_integer_value(json_at(median, "spread.median_seed"));
    if (replay->options.timeline)
        json_decref(run_with_seed(replay, seed, &replay->options, NULL));
    return median;
}

/* A listener would hear of everything several times, so it gets the first seed alone. */
json_t *replay_run(Replay *replay, GError **error)
{
    if (replay->plan.run.seeds == 1 || replay->simulation->listener.user)
        return run_one_seed(replay, error);
    g_clear_pointer(&replay->simulation, simulation_free);
    return run_all_seeds(replay, error);
}

json_t *replay_once(const Trace *trace, Config *config, const ReplayOptions *options,
                    GError **error)
{
    g_autoptr(Replay) replay = replay_new(trace, config, options, error);
    return replay ? replay_run(replay, error) : NULL;
}
