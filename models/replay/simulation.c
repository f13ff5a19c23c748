#include "models/replay/simulation.h"

#include "models/policy_runtime/dispatch/driver_hooks.h"
#include "models/policy_runtime/dispatch/hardware_hooks.h"
#include "models/replay/fidelity.h"

static PolicyWorld world_of(const Simulation *simulation)
{
    const MachineSpec *spec = &simulation->machine->spec;
    Driver *driver = simulation->driver;
    return (PolicyWorld){.description = {.gpu_count = spec->gpu_count,
                                         .sms_per_gpu = (unsigned)spec->config.gpu.sms,
                                         .gpus = spec->gpus,
                                         .page_bytes = spec->geometry.page_bytes,
                                         .pages_per_block = spec->geometry.pages_per_block,
                                         .pages_per_frame = spec->geometry.pages_per_frame,
                                         .pages_per_gpu_page = driver->pager.pages_per_gpu_page,
                                         .has_access_counters = spec->config.counters.enabled,
                                         .policy_step_ps = driver->config.costs.policy_step_ps},
                         .machine = simulation->machine,
                         .space = &driver->space,
                         .pools = driver->pools,
                         .holds = &driver->workers.holds,
                         .actions = driver->threads.actions,
                         .watchdog = &driver->watchdog,
                         .trace = simulation->plan->trace,
                         .spreads = simulation->plan->run.spread,
                         .costs = &driver->config.costs,
                         .gpu_workers = spec->gpu_count *
                                        (uint32_t)simulation->plan->launch_config.gpu_workers};
}

/* Policies see an access last, after the caches' coherence and the checker have. */
static void connect(Simulation *simulation, const ReplayOptions *options)
{
    Machine *machine = simulation->machine;
    machine_connect_steering(machine, hardware_hooks(simulation->policies));
    simulation->observers =
        observers_new(machine, simulation->driver, simulation->plan->program_count, options->check,
                      options->timeline);
    if (simulation->recorded_future)
        ports_add_observer(&machine->ports,
                           (AccessObserver){simulation->recorded_future, future_record});
    hardware_hooks_observe(simulation->policies, &machine->ports);
    driver_connect_policies(simulation->driver, driver_hooks(simulation->policies));
}

Simulation *simulation_new(const RunPlan *plan, Config *config, const ReplayOptions *options,
                           Warnings *warnings, Future *recorded_future, GError **error)
{
    Simulation *simulation = g_new(Simulation, 1);
    *simulation = (Simulation){.plan = plan,
                               .warnings = warnings,
                               .grid_slots.per_gpu = plan->spec.config.gpu.resident_grids,
                               .progress = options->progress,
                               .recorded_future = recorded_future,
                               .queue = event_queue_new(plan->run.time_step_ps)};
    Machine *machine = simulation->machine =
        machine_new(simulation->queue, &plan->spec, plan->topology);
    simulation->driver = driver_new(machine, &plan->driver);
    PolicyWorld world = world_of(simulation);
    RuntimeOptions runtime_options = {config, options->setup->catalog, plan->run.seed,
                                      options->has_ideal_memory};
    simulation->policies = runtime_new(&world, &runtime_options, error);
    if (!simulation->policies) {
        simulation_free(simulation);
        return NULL;
    }
    install_engine(simulation);
    connect(simulation, options);
    return simulation;
}

void simulation_free(Simulation *simulation)
{
    g_clear_pointer(&simulation->policies, runtime_free);
    g_clear_pointer(&simulation->observers, observers_free);
    job_window_clear(&simulation->job);
    grid_slots_clear(&simulation->grid_slots);
    driver_free(simulation->driver);
    machine_free(simulation->machine);
    event_queue_free(simulation->queue);
    g_free(simulation->launch_times_ps);
    g_free(simulation);
}

static void announce_batch(void *user, const BatchReport *batch)
{
    const ReplayListener *listener = user;
    listener->on_batch(listener->user, batch->gpu, batch->entries, batch->entry_count);
}

void simulation_listen(Simulation *simulation, ReplayListener listener)
{
    simulation->listener = listener;
    driver_observers_add(
        &simulation->driver->observers,
        (DriverObserver){.user = &simulation->listener, .on_batch_fetched = announce_batch});
}

void simulation_announce_item(const Simulation *simulation, const TraceItem *item)
{
    if (simulation->listener.on_item)
        simulation->listener.on_item(simulation->listener.user, item);
}

void simulation_note_ctas_done(Simulation *simulation, uint64_t count)
{
    simulation->ctas_done += count;
    if (!simulation->progress)
        return;
    double share = (double)simulation->ctas_done / (double)simulation->plan->ctas;
    atomic_store_explicit(simulation->progress, (unsigned)(share * PROGRESS_DONE),
                          memory_order_relaxed);
}

void simulation_end_warm_up(Simulation *simulation, uint64_t time_ps)
{
    machine_reset_stats(simulation->machine);
    driver_reset_stats(simulation->driver);
    runtime_reset_counters(simulation->policies);
    observers_restart(simulation->observers, time_ps);
    job_window_clear(&simulation->job);
}

void simulation_follow_job(Simulation *simulation)
{
    ResultSources sources = simulation_result_sources(simulation);
    job_window_follow(&simulation->job, &sources);
}

ResultSources simulation_result_sources(const Simulation *simulation)
{
    return (ResultSources){simulation->plan,
                           simulation->machine,
                           &simulation->driver->space,
                           &simulation->driver->stats,
                           simulation->policies,
                           simulation->observers,
                           &simulation->driver->launches,
                           &simulation->job,
                           simulation->fidelity};
}
