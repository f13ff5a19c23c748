#include "models/replay/launcher.h"

#include "models/hardware/sm/occupancy.h"
#include "models/observers/spans.h"
#include "models/policy_runtime/dispatch/kernel_hooks.h"
#include "models/policy_runtime/oracle/items.h"
#include "models/replay/fill_copy.h"

#include <math.h>

struct Launcher {
    Event held_start, late_end;
    uint64_t decided_ps; /* when the policies' own work on the launch is done */
    Simulation *simulation;
    LaunchOrder order;
    GridPlan plan;
    GridProgress *grid; /* null until it starts */
    KernelRecord record;
    KernelHooks hooks;   /* of a kernel */
    FillCopy fill_copy;  /* otherwise */
    bool has_given_ctas; /* of the fill or copy */
};

static CtaRange schedule_kernel(void *owner, UmsimProcessor gpu, unsigned sm)
{
    return kernel_hooks_schedule(&((Launcher *)owner)->hooks, gpu, sm);
}

/* A fill or copy runs on one GPU, which gets all its CTAs at once. */
static CtaRange schedule_fill_copy(void *owner, UmsimProcessor gpu G_GNUC_UNUSED,
                                   unsigned sm G_GNUC_UNUSED)
{
    Launcher *launcher = owner;
    CtaRange range = {0, launcher->has_given_ctas ? 0 : launch_ctas(launcher->plan.launch)};
    launcher->has_given_ctas = true;
    return range;
}

static void ctas_ended(void *owner, UmsimProcessor gpu, CtaRange ctas)
{
    Launcher *launcher = owner;
    kernel_hooks_end_ctas(&launcher->hooks, gpu, ctas);
    simulation_note_ctas_done(launcher->simulation, ctas.end - ctas.next);
}

static void warn_of_impossible_launch(const Launcher *launcher)
{
    const Simulation *simulation = launcher->simulation;
    if (!launch_ctas_per_sm(&simulation->plan->spec.config.gpu, launcher->plan.launch))
        warn(simulation->warnings,
             "a CTA of %.80s is too large for an SM, so each ran alone on one; a real GPU would "
             "refuse the launch",
             launcher->record.name);
    if (launcher->grid->overflowed_at_barrier)
        warn(simulation->warnings,
             "%.80s has grid barriers but its CTAs did not all fit at once, so they took turns; a "
             "real GPU would refuse the launch",
             launcher->record.name);
}

static void count_instructions(const Launcher *launcher)
{
    const Launch *launch = launcher->plan.launch;
    UMSIM_FOR_EACH_PROCESSOR (gpu, launcher->plan.gpus) {
        SmStats *stats = &launcher->simulation->machine->gpus[gpu].sm_stats;
        uint64_t ctas = launcher->grid->ctas_started[gpu];
        double share = (double)ctas / (double)MAX(launcher->record.ctas, 1);
        stats->instructions += (uint64_t)round(share * (double)launch->instructions);
        stats->lacks_instructions |= ctas && !launch->instructions;
    }
}

static void end_kernel(Launcher *launcher, uint64_t time_ps)
{
    Simulation *simulation = launcher->simulation;
    const DriverStats *stats = &simulation->driver->stats;
    KernelRecord *record = &launcher->record;
    record->gpu_faults = driver_stats_gpu_faults(stats) - record->gpu_faults;
    record->copied_bytes = driver_stats_copied_bytes(stats) - record->copied_bytes;
    count_instructions(launcher);
    record->end_ps = time_ps;
    record->accesses = launcher->grid->accesses;
    run_log_end_kernel(&simulation->observers->log, launcher->order.program, record);
    simulation_follow_job(simulation);
    warn_of_impossible_launch(launcher);
    kernel_hooks_end(&launcher->hooks);
}

static void end(Launcher *launcher, uint64_t time_ps)
{
    const Observers *observers = launcher->simulation->observers;
    const KernelRecord *record = &launcher->record;
    if (observers->checker)
        checker_check_grid(observers->checker, record->name, launcher->plan.launch, launcher->grid);
    if (launcher->plan.is_kernel)
        end_kernel(launcher, time_ps);
    spans_add_grid(observers->timeline, record->name, launcher->order.item->stream,
                   launcher->plan.gpus, launcher->grid, record->start_ps, time_ps);
    launcher->order.done(launcher->order.owner, time_ps);
}

static void end_late(Event *event)
{
    end(CONTAINER_OF(event, Launcher, late_end), event->time_ps);
}

static void ended(void *owner, uint64_t time_ps)
{
    Launcher *launcher = owner;
    const Driver *driver = launcher->simulation->driver;
    uint64_t faults = launch_ledger_get(&driver->launches, launcher->plan.tag).faults;
    double surcharge_ps = (double)faults * (double)driver->config.surcharge_ps;
    launcher->late_end.run = end_late;
    if (surcharge_ps > 0)
        event_schedule(launcher->simulation->queue, &launcher->late_end,
                       time_ps + (uint64_t)MIN(surcharge_ps, (double)END_OF_TIME_PS));
    else
        end(launcher, time_ps);
}

static void start_grid(Launcher *launcher, uint64_t time_ps)
{
    Simulation *simulation = launcher->simulation;
    Engine *engine = simulation->machine->engine;
    launcher->record.start_ps = time_ps;
    if (launcher->plan.is_kernel) {
        run_log_begin_kernel(&simulation->observers->log, time_ps);
        simulation_follow_job(simulation);
    }
    launcher->grid = engine->start_grid(engine, &launcher->plan, time_ps);
}

static void start_held_grid(Event *event)
{
    Launcher *launcher = CONTAINER_OF(event, Launcher, held_start);
    if (event->time_ps < launcher->decided_ps)
        event_schedule(launcher->simulation->queue, event, launcher->decided_ps);
    else
        start_grid(launcher, event->time_ps);
}

static void launch_kernel(Launcher *launcher, uint64_t time_ps)
{
    Simulation *simulation = launcher->simulation;
    const RunPlan *plan = simulation->plan;
    const LaunchOrder *order = &launcher->order;
    const Launch *launch = &order->item->launch;
    const CapturingGpu *capturing =
        plan->trace_config.pacing ? &plan->programs[order->program].capturing : NULL;
    UmsimKernel kernel =
        item_kernel(&plan->spec, order->item, order->launch_index, plan->run.spread);
    kernel.gpus = order->gpus;
    launcher->plan = (GridPlan){launch,
                                kernel.gpus,
                                pace_of_launch(&plan->spec.config.gpu, launch, capturing),
                                true,
                                {launcher, schedule_kernel, ctas_ended, ended},
                                (LaunchTag)order->launch_index};
    launcher->record =
        (KernelRecord){.launch_index = order->launch_index,
                       .name = kernel.name,
                       .ctas = launch->body->counts.ctas,
                       .stream = order->item->stream,
                       .gpus = kernel.gpus,
                       .gpu_faults = driver_stats_gpu_faults(&simulation->driver->stats),
                       .copied_bytes = driver_stats_copied_bytes(&simulation->driver->stats)};
    if (simulation->recorded_future)
        future_note_launch(simulation->recorded_future);
    Toll toll = kernel_hooks_launch(&launcher->hooks, simulation->policies, kernel);
    simulation->driver->stats.work_ps[WORK_POLICY] += toll.time_ps;
    launcher->decided_ps = time_ps + toll.time_ps;
    if (toll.awaits_actions)
        actions_await(simulation->driver->threads.actions, &launcher->held_start);
    else if (toll.time_ps)
        event_schedule(simulation->queue, &launcher->held_start, launcher->decided_ps);
    else
        start_grid(launcher, time_ps);
}

static void launch_fill_copy(Launcher *launcher, uint64_t time_ps)
{
    const RunPlan *plan = launcher->simulation->plan;
    const TraceItem *item = launcher->order.item;
    launcher->fill_copy = fill_copy_new(item);
    const Launch *launch = &launcher->fill_copy.launch;
    launcher->plan = (GridPlan){launch,
                                launcher->order.gpus,
                                pace_of_launch(&plan->spec.config.gpu, launch, NULL),
                                false,
                                {launcher, schedule_fill_copy, NULL, ended},
                                NO_LAUNCH};
    launcher->record.name = item->kind == ITEM_FILL ? "fill" : "copy";
    start_grid(launcher, time_ps);
}

Launcher *launcher_start(Simulation *simulation, const LaunchOrder *order, uint64_t time_ps)
{
    Launcher *launcher = g_new0(Launcher, 1);
    launcher->held_start.run = start_held_grid;
    launcher->simulation = simulation;
    launcher->order = *order;
    (order->item->kind == ITEM_KERNEL ? launch_kernel : launch_fill_copy)(launcher, time_ps);
    return launcher;
}

void launcher_free(Launcher *launcher)
{
    if (launcher->grid)
        launcher->simulation->machine->engine->free_grid(launcher->grid);
    if (launcher->plan.is_kernel)
        kernel_hooks_clear(&launcher->hooks);
    else
        fill_copy_clear(&launcher->fill_copy);
    g_free(launcher);
}
