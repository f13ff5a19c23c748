#include "models/replay/replay_private.h"

#include "models/observers/checker.h"
#include "traces/footprint.h"

void replay_warn(Replay *replay, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *warning = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (g_ptr_array_find_with_equal_func(replay->warnings, warning, g_str_equal, NULL))
        g_free(warning);
    else
        g_ptr_array_add(replay->warnings, warning);
}

static bool resolve_gpus(Replay *replay, GError **error)
{
    const TraceItem *item = NULL;
    int highest = trace_highest_gpu(replay->trace, !replay->run.spread, &item);
    if (replay->run.gpus == SETTING_AUTO)
        replay->run.gpus = (uint64_t)MAX(highest, 0) + 1;
    config_resolve(replay->config, "run.gpus", replay->run.gpus);
    if (highest < (int)replay->run.gpus)
        return true;
    fail_input(error, "this names gpu%d, but the run has %" PRIu64 "; use --gpus %d%s", highest,
               replay->run.gpus, highest + 1, item->place == highest ? "" : ", or --spread");
    return fail_at(error, replay->trace->name, item->line);
}

static bool resolve_memory(Replay *replay, GError **error)
{
    Config *config = replay->config;
    if (replay->run.oversubscription == SETTING_AUTO)
        return true;
    if (config_assignment_order(config, "gpu.memory") >
        config_assignment_order(config, "run.oversub")) {
        replay_warn(replay, "gpu.memory was set after --oversub, and overrides it");
        return true;
    }
    if (!trace_peak_live_blocks(replay->trace, &replay->peak_blocks, error))
        return false;
    uint64_t blocks = divide_up(replay->peak_blocks * MILLIONTHS,
                                replay->run.oversubscription * replay->run.gpus);
    config_resolve(config, "gpu.memory",
                   MIN(MAX(blocks, 1) * UMSIM_BLOCK_BYTES,
                       config_find_setting(config, "gpu.memory", NULL)->most));
    return true;
}

static bool build(Replay *replay, Future *rehearsed, GError **error)
{
    Config *config = replay->config;
    config_read(config, "run", &replay->run);
    config_read(config, "trace", &replay->trace_config);
    MachineConfig hardware;
    if (!resolve_gpus(replay, error) || !programs_plan(replay, error) ||
        !resolve_memory(replay, error) || !machine_config_read(config, &hardware, error) ||
        !machine_config_check_size(&hardware, replay->run.gpus, error) ||
        !programs_find_capturing_gpus(replay, &hardware.gpu, error))
        return false;
    Topology *topology = topology_new(config, (unsigned)replay->run.gpus, error);
    if (!topology)
        return false;
    replay->queue = event_queue_new(replay->run.time_step_ps);
    replay->machine = machine_new(replay->queue, &hardware, topology, replay->run.seed,
                                  replay->trace_config.atomics_are_system_wide);
    replay->machine->bundles_warps = replay->run.bundles_warps;
    DriverOptions options = {config,
                             replay->options.setup->catalog,
                             replay->options.timeline,
                             replay->run.seed,
                             replay->options.check,
                             replay->trace,
                             replay->run.spread,
                             rehearsed};
    replay->driver = driver_new(replay->machine, &options, error);
    return replay->driver != NULL;
}

static Replay *prepare(const Trace *trace, Config *config, const ReplayOptions *options,
                       Future *rehearsed, GError **error)
{
    g_autoptr(Replay) replay = g_new0(Replay, 1);
    replay->trace = trace;
    replay->config = config;
    replay->options = *options;
    replay->kernels = g_array_new(FALSE, FALSE, sizeof(KernelRecord));
    replay->marks = json_array();
    replay->warnings = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < trace->warnings->len; i++)
        replay_warn(replay, "%s", (const char *)trace->warnings->pdata[i]);
    return build(replay, rehearsed, error) ? g_steal_pointer(&replay) : NULL;
}

Replay *replay_new(const Trace *trace, Config *config, const ReplayOptions *options, GError **error)
{
    return prepare(trace, config, options, NULL, error);
}

const Driver *replay_driver(const Replay *replay)
{
    return replay->driver;
}

CapturingGpu replay_capturing_gpu(const Replay *replay)
{
    return replay->programs->capturing;
}

bool replay_spreads(const Replay *replay)
{
    return replay->run.spread;
}

static void give_up(Event *event)
{
    event_queue_fail(CONTAINER_OF(event, Replay, deadline)->queue, SIM_ERROR_RUN,
                     "the replay passed its time limit");
}

void replay_give_up_at(Replay *replay, uint64_t time_ps)
{
    replay->deadline.run = give_up;
    event_schedule(replay->queue, &replay->deadline, time_ps);
}

void replay_listen(Replay *replay, DriverListener listener)
{
    replay->driver->listener = listener;
}

/* As soon as the result is made, so that a batch of replays holds only those that are running. */
static void dismantle(Replay *replay)
{
    programs_clear(replay);
    history_clear(replay);
    if (replay->driver)
        driver_free(g_steal_pointer(&replay->driver));
    if (replay->machine)
        machine_free(g_steal_pointer(&replay->machine));
    if (replay->queue)
        event_queue_free(g_steal_pointer(&replay->queue));
}

void replay_free(Replay *replay)
{
    dismantle(replay);
    g_free(replay->programs);
    config_free(replay->config);
    g_array_unref(replay->kernels);
    json_decref(replay->marks);
    g_ptr_array_unref(replay->warnings);
    g_free(replay);
}

static void fail_unfinished(Replay *replay)
{
    const char *waiting = "the host";
    for (size_t i = replay->trace->items->len; i-- > 0;)
        if (replay->tasks[i].launcher)
            waiting = replay->tasks[i].item->name ? replay->tasks[i].item->name : "a fill or copy";
    g_autofree char *symptom =
        g_strdup_printf("nothing is left to happen, but %s has not finished", waiting);
    driver_fail_stuck(replay->driver, symptom);
}

/* Finds the future for the policies that need it. */
static bool rehearse(const Replay *replay, GError **error)
{
    ReplayOptions options = {.setup = replay->options.setup, .system = "", .policy = ""};
    g_autoptr(Replay) rehearsal = prepare(replay->trace, config_copy(replay->config), &options,
                                          replay->driver->future, error);
    g_autoptr(json_t) result = rehearsal ? replay_run(rehearsal, error) : NULL;
    return result != NULL;
}

json_t *replay_run(Replay *replay, GError **error)
{
    EventQueue *queue = replay->queue;
    if (replay->driver->future && !rehearse(replay, error))
        return NULL;
    if (replay->options.timeline)
        timeline_begin_run(replay->options.timeline, replay->options.policy);
    programs_start(replay);
    history_run_queue(replay);
    if (!queue->error && replay->programs_finished < replay->program_count)
        fail_unfinished(replay);
    if (!queue->error && replay->options.check)
        check_everything(replay->driver, replay->origin_ps - MIN(replay->origin_ps,
                                                                 UINT64_C(1) << queue->step_shift));
    json_t *result = NULL;
    if (queue->error)
        g_propagate_error(error, g_steal_pointer(&queue->error));
    else
        result = result_json(replay);
    dismantle(replay);
    return result;
}

json_t *replay_once(const Trace *trace, Config *config, const ReplayOptions *options,
                    GError **error)
{
    g_autoptr(Replay) replay = replay_new(trace, config, options, error);
    return replay ? replay_run(replay, error) : NULL;
}
