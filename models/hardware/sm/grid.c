#include "models/hardware/sm/grid.h"

#include "models/hardware/memory/remote_path.h"

typedef struct {
    GridProgress progress;
    WarpShared shared;
    Event event; /* its start, the release of its barrier, or its end */
    const GridEnvironment *env;
    GridPlan plan;
    CtaSupply ctas;
    GQueue at_barrier;
    uint64_t barrier_ps; /* of the latest CTA to reach the barrier or end */
} Grid;

static Grid *grid_of(const Cta *cta)
{
    return CONTAINER_OF(cta->shared, Grid, shared);
}

static CtaDispatcher *dispatcher_of(const Grid *grid, UmsimProcessor gpu)
{
    return &grid->env->dispatchers[gpu];
}

static void finish(Event *event)
{
    Grid *grid = CONTAINER_OF(event, Grid, event);
    grid->progress.accesses = grid->shared.accesses;
    grid->plan.hooks.ended(grid->plan.hooks.owner, event->time_ps);
}

static void release_barrier(Event *event)
{
    Grid *grid = CONTAINER_OF(event, Grid, event);
    for (GList *link; (link = g_queue_pop_head_link(&grid->at_barrier));) {
        Cta *cta = link->data;
        if (cta->holds_sm)
            cta_pass_grid_barrier(cta, event->time_ps);
        else
            cta_supply_resume(&grid->ctas, cta);
    }
    UMSIM_FOR_EACH_PROCESSOR (gpu, grid->plan.gpus) {
        remote_caches_synchronise(grid->env->remote_caches, gpu);
        admit_wave(dispatcher_of(grid, gpu), &grid->ctas, event->time_ps);
    }
}

static uint64_t pass_fence(const Grid *grid, uint64_t time_ps)
{
    uint64_t passed_ps = time_ps;
    UMSIM_FOR_EACH_PROCESSOR (gpu, grid->plan.gpus) {
        uint64_t own_ps = gpu_pass_fence(dispatcher_of(grid, gpu)->sms->gpu, time_ps);
        passed_ps = MAX(passed_ps, own_ps);
    }
    return passed_ps;
}

/* Ends the grid, or releases its barrier, if nothing else can happen first. */
static void settle(Grid *grid)
{
    EventQueue *queue = grid->env->queue;
    const CtaSupply *ctas = &grid->ctas;
    const GError *damage = ctas->reader->error;
    if (damage)
        event_queue_fail(queue, (SimErrorCode)damage->code, "%s", damage->message);
    if (ctas->waiting_for_room || grid->at_barrier.length < ctas->live.length)
        return;
    if (ctas->live.length) {
        grid->event.run = release_barrier;
        event_schedule(queue, &grid->event,
                       pass_fence(grid, grid->barrier_ps) +
                           grid->env->spec->config.gpu.grid_barrier_latency_ps);
    } else {
        UMSIM_FOR_EACH_PROCESSOR (gpu, grid->plan.gpus)
            g_ptr_array_remove(dispatcher_of(grid, gpu)->supplies, &grid->ctas);
        grid->event.run = finish;
        event_schedule(queue, &grid->event, pass_fence(grid, grid->shared.end_ps));
    }
}

static void end_cta(Event *event)
{
    Cta *cta = CONTAINER_OF(event, Cta, event);
    Grid *grid = grid_of(cta);
    const GridHooks *hooks = &grid->plan.hooks;
    UmsimProcessor gpu = cta->sm->gpu->id;
    uint64_t time_ps = event->time_ps;
    warps_prefetch_next_events(grid->shared.queue);
    grid->shared.end_ps = MAX(grid->shared.end_ps, time_ps);
    grid->barrier_ps = MAX(grid->barrier_ps, time_ps);
    grid->shared.queue->progress++;
    cta->reader->close(cta->reader);
    g_queue_unlink(&grid->ctas.live, &cta->all_link);
    if (hooks->ctas_ended)
        hooks->ctas_ended(hooks->owner, gpu, (CtaRange){cta->index, cta->index + 1});
    vacate_sm(dispatcher_of(grid, gpu), &grid->ctas, cta,
              time_ps + grid->plan.pace.cta_turnaround_ps);
    pool_return(&grid->ctas.pool, cta);
    settle(grid);
}

static void cta_finished(Cta *cta)
{
    cta->event.run = end_cta;
    event_schedule(cta->shared->queue, &cta->event, await_refill_turn(&grid_of(cta)->ctas, cta));
}

/* A real GPU would refuse a grid with barriers whose CTAs do not all fit. Here they take turns. */
static void cta_reached_grid_barrier(Cta *cta, uint64_t time_ps)
{
    Grid *grid = grid_of(cta);
    g_queue_push_tail_link(&grid->at_barrier, &cta->waiting_link);
    grid->barrier_ps = MAX(grid->barrier_ps, time_ps);
    if (grid->ctas.waiting_for_room) {
        grid->progress.overflowed_at_barrier = true;
        vacate_sm(dispatcher_of(grid, cta->sm->gpu->id), &grid->ctas, cta, time_ps);
    }
    settle(grid);
}

static void begin(Event *event)
{
    Grid *grid = CONTAINER_OF(event, Grid, event);
    uint64_t l1_bytes = launch_l1_bytes(&grid->env->spec->config, grid->plan.launch,
                                        processors_count(grid->plan.gpus));
    grid->shared.end_ps = event->time_ps + grid->plan.pace.itemless_ps;
    UMSIM_FOR_EACH_PROCESSOR (gpu, grid->plan.gpus) {
        CtaDispatcher *dispatcher = dispatcher_of(grid, gpu);
        g_ptr_array_add(dispatcher->supplies, &grid->ctas);
        sms_restart_idle_l1s(dispatcher->sms, l1_bytes);
        remote_caches_synchronise(grid->env->remote_caches, gpu);
        admit_wave(dispatcher, &grid->ctas, event->time_ps);
    }
    settle(grid);
}

GridProgress *grid_start(const GridEnvironment *env, const GridPlan *plan, uint64_t time_ps)
{
    const GpuConfig *gpu = &env->spec->config.gpu;
    Grid *grid = g_new0(Grid, 1);
    grid->env = env;
    grid->plan = *plan;
    grid->shared = (WarpShared){
        .queue = env->queue,
        .allocation_counts = env->allocation_counts,
        .paced = plan->pace.is_paced,
        .is_observed = env->ports->observer_count != 0,
        .watches_requests = remote_requests_are_watched(env->spec, env->ports),
        .names_origins = env->ports->observer_count || env->ports->steering.translate ||
                         remote_requests_are_watched(env->spec, env->ports),
        .counts_pages = plan->is_kernel && env->spec->gpu_count > 1,
        .bundles_warps = env->bundles_warps &&
                         launch_is_crowded(gpu, plan->launch, processors_count(plan->gpus)),
        .is_regular = plan->launch->body->is_regular,
        .is_kernel = plan->is_kernel,
        .most_loads = (uint8_t)gpu->loads_in_flight,
        .permission_for_atomics = env->spec->atomics_are_system_wide ? PERMIT_ATOMIC : PERMIT_WRITE,
        .launch = plan->tag,
        .issue_ps = plan->pace.issue_ps,
        .compute_ps_per_ns = plan->pace.compute_ps_per_ns,
        .store_sector_ps = transfer_time_ps(SECTOR_BYTES, gpu->sm_store_bandwidth),
        .cta_finished = cta_finished,
        .cta_reached_grid_barrier = cta_reached_grid_barrier};
    cta_supply_init(&grid->ctas, gpu, &grid->plan, &grid->progress, &grid->shared);
    grid->event.run = begin;
    event_schedule(env->queue, &grid->event, time_ps + plan->pace.launch_latency_ps);
    return &grid->progress;
}

void grid_free(GridProgress *progress)
{
    Grid *grid = CONTAINER_OF(progress, Grid, progress);
    cta_supply_clear(&grid->ctas);
    g_free(grid);
}
