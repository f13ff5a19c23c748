#include "models/hardware/sm/grid.h"

#include "models/hardware/memory/remote_cache.h"

static bool fits(const GpuConfig *gpu, const SmUse *used, const SmUse *more)
{
    return used->ctas + more->ctas <= gpu->ctas_per_sm &&
           used->threads + more->threads <= gpu->threads_per_sm &&
           used->registers + more->registers <= gpu->registers_per_sm &&
           used->shared_bytes + more->shared_bytes <= gpu->shared_bytes_per_sm;
}

static void change_use(SmUse *used, const SmUse *by, int sign)
{
    used->ctas += (uint64_t)sign * by->ctas;
    used->threads += (uint64_t)sign * by->threads;
    used->registers += (uint64_t)sign * by->registers;
    used->shared_bytes += (uint64_t)sign * by->shared_bytes;
}

static SmUse use_of_cta(const Launch *launch)
{
    uint64_t threads = (uint64_t)launch_warps_per_cta(launch) * WARP_LANES;
    return (SmUse){1, threads, threads * launch->registers, launch->shared_bytes};
}

uint64_t launch_ctas_per_sm(const GpuConfig *gpu, const Launch *launch)
{
    SmUse used = {0}, each = use_of_cta(launch);
    while (fits(gpu, &used, &each))
        change_use(&used, &each, +1);
    return used.ctas;
}

/* Spreads the native time over the items of the busiest SM of the capturing GPU. What cannot be
 * spread, because the trace holds no items, is returned. */
static uint64_t set_pace(Grid *grid, const CapturingGpu *capturing)
{
    const GpuConfig *gpu = &grid->machine->config.gpu;
    const BodyCounts *counts = &grid->launch->body->counts;
    double fixed_ps = (double)gpu->launch_latency_ps +
                      (double)counts->grid_barriers * (double)gpu->grid_barrier_latency_ps;
    double work_ps = MAX(0, (double)(grid->launch->native_ns * PS_PER_NS) - fixed_ps) *
                     (double)capturing->clock_hz / (double)gpu->clock_hz;
    work_ps = MIN(work_ps, (double)END_OF_TIME_PS);
    grid->paced = true;
    if (!counts->ctas || !counts->most_items_in_cta)
        return (uint64_t)work_ps;
    double items = (double)(divide_up(counts->ctas, capturing->sms) - 1) * (double)counts->items /
                       (double)counts->ctas +
                   (double)counts->most_items_in_cta;
    grid->issue_ps = (uint64_t)__builtin_round(work_ps / items);
    return 0;
}

/* With so many warps, it hardly matters that some of them keep in step. */
static bool is_crowded(const Grid *grid)
{
    const uint64_t warps_per_sm = 32;
    uint64_t sms = grid->machine->config.gpu.sms * (uint64_t)__builtin_popcountll(grid->gpus);
    return grid->launch->body->counts.ctas >=
           divide_up(sms * warps_per_sm, launch_warps_per_cta(grid->launch));
}

Grid *grid_new(Machine *machine, const Launch *launch, UmsimProcessors gpus,
               const CapturingGpu *capturing, GridHooks hooks)
{
    Grid *grid = g_malloc0(sizeof *grid + (machine->topology->gpu_count + 1) * sizeof(GridShare));
    grid->machine = machine;
    grid->queue = machine->queue;
    grid->steers_requests =
        machine->hooks.choose_cache || machine->hooks.send || machine->config.counters.enabled;
    grid->hooks = hooks;
    grid->launch = launch;
    grid->gpus = gpus;
    grid->reader = launch->body->open(launch->body);
    grid->issue_ps = machine->config.gpu.issue_time_ps;
    grid->most_loads = (uint8_t)machine->config.gpu.loads_in_flight;
    grid->cta_use = use_of_cta(launch);
    grid->ctas_waiting_for_room = launch->body->counts.ctas;
    grid->ctas_per_sm = launch_ctas_per_sm(&machine->config.gpu, launch);
    grid->bundles_warps = machine->bundles_warps && is_crowded(grid);
    if (capturing && launch->native_ns)
        grid->end_ps = set_pace(grid, capturing);
    pool_init(&grid->cta_pool, sizeof(Cta) + launch_warps_per_cta(launch) * sizeof(Warp));
    return grid;
}

void grid_free(Grid *grid)
{
    for (GList *link = grid->live_ctas.head; link; link = link->next) {
        CtaReader *reader = ((Cta *)link->data)->reader;
        reader->close(reader);
    }
    grid->reader->close(grid->reader);
    pool_clear(&grid->cta_pool);
    g_free(grid);
}

static uint64_t next_cta_for(Grid *grid, const Sm *sm)
{
    CtaRange *assigned = &grid->shares[sm->gpu->id].assigned;
    for (;;) {
        uint64_t cta = assigned->next < assigned->end
                           ? grid->reader->find_cta(grid->reader, assigned->next)
                           : NO_CTA;
        if (cta < assigned->end) {
            assigned->next = cta + 1;
            return cta;
        }
        *assigned = grid->hooks.next_ctas(grid->hooks.owner, sm->gpu->id, sm->index);
        if (assigned->next >= assigned->end)
            return NO_CTA;
    }
}

static Cta *new_cta(Grid *grid, const Sm *sm)
{
    uint64_t index = next_cta_for(grid, sm);
    if (index == NO_CTA)
        return NULL;
    Cta *cta = pool_take(&grid->cta_pool);
    *cta = (Cta){.grid = grid,
                 .reader = grid->reader->open_cta(grid->reader, index),
                 .index = index,
                 .all_link.data = cta,
                 .waiting_link.data = cta};
    g_queue_push_tail_link(&grid->live_ctas, &cta->all_link);
    grid->shares[sm->gpu->id].ctas_started++;
    sm->gpu->stats.ctas += grid->is_kernel;
    return cta;
}

static bool has_room(const Grid *grid, const Sm *sm)
{
    const GpuConfig *config = &grid->machine->config.gpu;
    const Admission *admission = &sm->gpu->admission;
    return sm->index + admission->closed_sms < config->sms &&
           (!sm->use.ctas || fits(config, &sm->use, &grid->cta_use) ||
            (admission->spare_ctas && sm->use.ctas < grid->ctas_per_sm + admission->spare_ctas));
}

static bool admit(Grid *grid, Sm *sm, uint64_t time_ps)
{
    const Machine *machine = grid->machine;
    if (!grid->ctas_waiting_for_room || !has_room(grid, sm))
        return false;
    GList *resuming = g_queue_pop_head_link(&grid->shares[sm->gpu->id].resuming);
    Cta *cta = resuming ? resuming->data : new_cta(grid, sm);
    if (!cta)
        return false;
    grid->ctas_waiting_for_room--;
    change_use(&sm->use, &grid->cta_use, +1);
    cta->sm = sm;
    cta->holds_sm = true;
    if (resuming)
        cta_pass_grid_barrier(cta, time_ps);
    else
        cta_start(cta, grid->paced ? time_ps
                                   : resource_use(&sm->gpu->cta_starts, machine->queue->now_ps,
                                                  time_ps, machine->config.gpu.cta_start_gap_ps));
    return true;
}

/* Each round of the wave goes to the SMs in a new order, as measured times require. */
static void admit_wave(Grid *grid, Gpu *gpu, uint64_t time_ps)
{
    uint32_t count = (uint32_t)grid->machine->config.gpu.sms;
    g_autofree uint32_t *order = g_new(uint32_t, count);
    for (uint32_t i = 0; i < count; i++)
        order[i] = i;
    for (bool admitted = true; admitted;) {
        admitted = false;
        for (uint32_t i = 0; i < count && grid->ctas_waiting_for_room; i++) {
            uint32_t pick =
                i + hash_reduce((uint32_t)random_next(&grid->machine->random), count - i);
            uint32_t sm = order[pick];
            order[pick] = order[i];
            order[i] = sm;
            admitted |= admit(grid, &gpu->sms[sm], time_ps);
        }
    }
}

static void admit_more(Event *event)
{
    Gpu *gpu = CONTAINER_OF(event, Gpu, admission.event);
    const GPtrArray *grids = gpu->machine->grids;
    gpu->admission.event_is_scheduled = false;
    for (guint i = 0; i < grids->len; i++)
        if (((Grid *)grids->pdata[i])->gpus & UMSIM_ONLY(gpu->id))
            admit_wave(grids->pdata[i], gpu, event->time_ps);
}

void grid_set_admission(Gpu *gpu, unsigned closed_sms, unsigned spare_ctas)
{
    Admission *admission = &gpu->admission;
    bool widens = closed_sms < admission->closed_sms || spare_ctas > admission->spare_ctas;
    admission->closed_sms = closed_sms;
    admission->spare_ctas = spare_ctas;
    if (!widens || admission->event_is_scheduled)
        return;
    admission->event_is_scheduled = true;
    admission->event.run = admit_more;
    event_schedule(gpu->machine->queue, &admission->event, gpu->machine->queue->now_ps);
}

static void finish(Event *event)
{
    Grid *grid = CONTAINER_OF(event, Grid, event);
    grid->hooks.ended(grid->hooks.owner, event->time_ps);
}

static void release_barrier(Event *event)
{
    Grid *grid = CONTAINER_OF(event, Grid, event);
    for (GList *link; (link = g_queue_pop_head_link(&grid->at_barrier));) {
        Cta *cta = link->data;
        if (cta->holds_sm) {
            cta_pass_grid_barrier(cta, event->time_ps);
        } else {
            g_queue_push_tail_link(&grid->shares[cta->sm->gpu->id].resuming, link);
            grid->ctas_waiting_for_room++;
        }
    }
    UMSIM_FOR_EACH_PROCESSOR (gpu, grid->gpus) {
        line_caches_synchronise(&grid->machine->gpus[gpu]);
        admit_wave(grid, &grid->machine->gpus[gpu], event->time_ps);
    }
}

/* When the stores that policies have held back or sent are all home. */
static uint64_t pass_fence(const Grid *grid, uint64_t time_ps)
{
    const Machine *machine = grid->machine;
    uint64_t passed_ps = time_ps;
    UMSIM_FOR_EACH_PROCESSOR (gpu, grid->gpus) {
        UmsimFence fence = {gpu, 0};
        machine->hooks.fence(machine->hooks.driver, &fence);
        passed_ps = MAX(passed_ps, MAX(time_ps + MIN(fence.delay_ps, END_OF_TIME_PS),
                                       machine->gpus[gpu].sent_until_ps));
    }
    return passed_ps;
}

/* Ends the grid, or releases its barrier, if nothing else can happen first. */
static void settle(Grid *grid)
{
    Machine *machine = grid->machine;
    const GError *damage = grid->reader->error;
    if (damage)
        event_queue_fail(machine->queue, (SimErrorCode)damage->code, "%s", damage->message);
    if (grid->ctas_waiting_for_room || grid->at_barrier.length < grid->live_ctas.length)
        return;
    if (grid->live_ctas.length) {
        grid->event.run = release_barrier;
        event_schedule(machine->queue, &grid->event,
                       pass_fence(grid, grid->barrier_ps) +
                           machine->config.gpu.grid_barrier_latency_ps);
    } else {
        g_ptr_array_remove(machine->grids, grid);
        grid->event.run = finish;
        event_schedule(machine->queue, &grid->event, pass_fence(grid, grid->end_ps));
    }
}

static void vacate_sm(Cta *cta, uint64_t time_ps)
{
    Sm *sm = cta->sm;
    const GPtrArray *grids = cta->grid->machine->grids;
    change_use(&sm->use, &cta->grid->cta_use, -1);
    cta->holds_sm = false;
    for (guint i = 0; i < grids->len; i++) {
        Grid *grid = grids->pdata[i];
        while (grid->gpus & UMSIM_ONLY(sm->gpu->id) && admit(grid, sm, time_ps))
            continue;
    }
}

void grid_end_cta(Cta *cta, uint64_t time_ps)
{
    Grid *grid = cta->grid;
    grid->end_ps = MAX(grid->end_ps, time_ps);
    grid->barrier_ps = MAX(grid->barrier_ps, time_ps);
    grid->machine->progress++;
    cta->reader->close(cta->reader);
    g_queue_unlink(&grid->live_ctas, &cta->all_link);
    if (grid->hooks.cta_ended)
        grid->hooks.cta_ended(grid->hooks.owner, cta->sm->gpu->id, cta->index);
    vacate_sm(cta, time_ps + (grid->paced ? 0 : grid->machine->config.gpu.cta_turnaround_ps));
    pool_return(&grid->cta_pool, cta);
    settle(grid);
}

void grid_arrive_at_barrier(Cta *cta, uint64_t time_ps)
{
    Grid *grid = cta->grid;
    cta->at_grid_barrier = true;
    g_queue_push_tail_link(&grid->at_barrier, &cta->waiting_link);
    grid->barrier_ps = MAX(grid->barrier_ps, time_ps);
    if (grid->ctas_waiting_for_room) {
        grid->overflowed_at_barrier = true;
        vacate_sm(cta, time_ps);
    }
    settle(grid);
}

/* L1 gets what the CTAs' shared memory leaves. */
static void restart_l1(const Grid *grid, Gpu *gpu)
{
    const MachineConfig *config = &grid->machine->config;
    uint64_t gpu_count = (uint64_t)__builtin_popcountll(grid->gpus);
    uint64_t resident = MIN(MAX(1, grid->ctas_per_sm),
                            divide_up(launch_ctas(grid->launch), config->gpu.sms * gpu_count));
    uint64_t shared_bytes =
        MIN(resident * grid->launch->shared_bytes, config->gpu.shared_bytes_per_sm);
    CacheShape shape =
        cache_shape(config->cache.l1_bytes - MIN(shared_bytes, config->cache.l1_bytes));
    for (Sm *sm = gpu->sms; sm < gpu->sms + config->gpu.sms; sm++)
        if (!sm->use.ctas)
            cache_restart(&sm->l1, shape);
}

static void begin(Event *event)
{
    Grid *grid = CONTAINER_OF(event, Grid, event);
    grid->end_ps += event->time_ps;
    g_ptr_array_add(grid->machine->grids, grid);
    UMSIM_FOR_EACH_PROCESSOR (gpu, grid->gpus) {
        restart_l1(grid, &grid->machine->gpus[gpu]);
        line_caches_synchronise(&grid->machine->gpus[gpu]);
        admit_wave(grid, &grid->machine->gpus[gpu], event->time_ps);
    }
    settle(grid);
}

void grid_start(Grid *grid, uint64_t time_ps)
{
    uint64_t latency_ps = grid->machine->config.gpu.launch_latency_ps;
    if (grid->paced)
        latency_ps = MIN(latency_ps, grid->launch->native_ns * PS_PER_NS);
    grid->event.run = begin;
    event_schedule(grid->machine->queue, &grid->event, time_ps + latency_ps);
}
