#include "models/hardware/groups/group_grid.h"

#include "models/hardware/sm/wave_order.h"
#include "models/hardware/summary/shape.h"

typedef struct {
    GridProgress progress;
    GroupShared shared;
    Event event; /* its start, the release of its barrier, or its end */
    GroupMachine *machine;
    GridPlan plan;
    StepReader steps;
    SmUse group_use; /* of each of its SMs */
    uint64_t ctas_per_sm;
    GPtrArray *made; /* every Group, running or spare */
    GQueue spare, at_barrier;
    GQueue resuming[MOST_PROCESSORS];   /* past a grid barrier, and waiting for room again */
    CtaRange assigned[MOST_PROCESSORS]; /* the groups that each GPU has yet to start */
    uint64_t waiting_for_room, live;
    uint64_t barrier_ps; /* of the latest group to reach the barrier or end */
} GroupGrid;

static void run_group(Event *event);

static GroupGrid *grid_of(const Group *group)
{
    return CONTAINER_OF(group->shared, GroupGrid, shared);
}

static GroupGpu *gpu_of(const Group *group)
{
    return &grid_of(group)->machine->gpus[group->gpu->id];
}

static void run_slice(Group *group)
{
    FaultQueues *faults = &gpu_of(group)->faults;
    uint64_t time_ps = group->event.time_ps;
    bool is_locked = fault_queue_is_locked(faults, group->queue);
    group_begin_slice(group, is_locked);
    if (!is_locked && group_use_touches(group, time_ps))
        group_end_slice(group, time_ps);
    else
        group_faults_hold(faults, group, time_ps);
}

static Group *spare_group(GroupGrid *grid)
{
    if (!grid->spare.head) {
        GPtrArray *idle = grid->machine->idle_groups;
        Group *group = group_renew(idle->len ? g_ptr_array_steal_index(idle, idle->len - 1) : NULL,
                                   &grid->steps.shape);
        group->event.run = run_group;
        group->shared = &grid->shared;
        group->link.data = group;
        g_ptr_array_add(grid->made, group);
        g_queue_push_head_link(&grid->spare, &group->link);
    }
    return grid->spare.head->data;
}

static CtaRange groups_starting_in(const GroupGrid *grid, CtaRange ctas)
{
    uint64_t size = grid->steps.shape.ctas_per_group;
    return (CtaRange){divide_up(ctas.next, size), divide_up(ctas.end, size)};
}

static Group *next_group(GroupGrid *grid, Gpu *gpu, unsigned sm)
{
    const GridHooks *hooks = &grid->plan.hooks;
    CtaRange *assigned = &grid->assigned[gpu->id];
    Group *group = spare_group(grid);
    uint64_t number = 0;
    while ((number = step_reader_seek(&grid->steps, &group->cursor, assigned->next,
                                      assigned->end)) == NO_GROUP) {
        CtaRange ctas = hooks->next_ctas(hooks->owner, gpu->id, sm);
        if (ctas.next >= ctas.end)
            return NULL;
        *assigned = groups_starting_in(grid, ctas);
    }
    assigned->next = number + 1;
    g_queue_unlink(&grid->spare, &group->link);
    group->gpu = gpu;
    group->turns_done = 0;
    grid->live++;
    grid->progress.ctas_started[gpu->id] += group->cursor.at.ctas;
    gpu->sm_stats.ctas += grid->plan.is_kernel ? group->cursor.at.ctas : 0;
    return group;
}

static bool has_room(const GroupGpu *gpu, const GroupGrid *grid, const GroupSm *sm)
{
    const GpuConfig *config = &gpu->gpu->spec->config.gpu;
    if (admission_limit_closes(gpu->limit, sm->tlbs.sm, config->sms))
        return false;
    return !sm->use.ctas || sm_use_fits(config, &sm->use, &grid->group_use) ||
           admission_limit_spares(gpu->limit, sm->use.ctas + grid->group_use.ctas - 1,
                                  grid->ctas_per_sm);
}

/* A group of several SMs takes room on each, and the first stands for them in all else. */
static bool admit(GroupGpu *gpu, GroupGrid *grid, GroupSm *sm, uint64_t time_ps)
{
    uint32_t width = (uint32_t)grid->steps.shape.sms_per_group;
    if (!grid->waiting_for_room || !has_room(gpu, grid, sm))
        return false;
    sm -= sm->tlbs.sm % width;
    for (uint32_t i = 0; width > 1 && i < width; i++)
        if (sm[i].use.ctas && !has_room(gpu, grid, sm + i))
            return false;
    GList *resuming = grid->resuming[gpu->gpu->id].head
                          ? g_queue_pop_head_link(&grid->resuming[gpu->gpu->id])
                          : NULL;
    Group *group = resuming ? resuming->data : next_group(grid, gpu->gpu, sm->tlbs.sm);
    if (!group)
        return false;
    EventQueue *queue = grid->shared.queue;
    grid->waiting_for_room--;
    for (uint32_t i = 0; i < width; i++)
        sm_use_change(&sm[i].use, &grid->group_use, +1);
    group->sm = sm;
    group->queue = fault_queue_of(&gpu->faults, sm->tlbs.sm, &grid->steps.shape);
    group->holds_sm = true;
    if (!resuming && !grid->plan.pace.is_paced)
        time_ps = resource_use(&gpu->starts, queue->now_ps, time_ps,
                               group->cursor.at.ctas * grid->plan.pace.cta_start_gap_ps);
    event_schedule(queue, &group->event, time_ps);
    return true;
}

/* Each round of the wave goes to the SMs in a new order, as in the detailed engine. */
static void admit_wave(GroupGpu *gpu, GroupGrid *grid, uint64_t time_ps)
{
    uint32_t count = (uint32_t)gpu->gpu->spec->config.gpu.sms, *order = gpu->sm_order;
    for (bool admitted = true; admitted;) {
        admitted = false;
        for (uint32_t i = 0; i < count && grid->waiting_for_room; i++) {
            uint32_t sm = wave_order_draw(order, i, count, &gpu->random);
            admitted |= admit(gpu, grid, &gpu->sms[sm], time_ps);
        }
    }
}

void group_gpu_admit(GroupGpu *gpu, uint64_t time_ps)
{
    for (guint i = 0; i < gpu->grids->len; i++)
        admit_wave(gpu, gpu->grids->pdata[i], time_ps);
}

static void vacate_sm(GroupGpu *gpu, GroupSm *sm, const GroupGrid *grid, uint64_t time_ps)
{
    GroupSm *end = sm + grid->steps.shape.sms_per_group;
    for (GroupSm *each = sm; each < end; each++)
        sm_use_change(&each->use, &grid->group_use, -1);
    for (guint i = 0; i < gpu->grids->len; i++)
        for (GroupSm *each = sm; each < end; each++)
            while (admit(gpu, gpu->grids->pdata[i], each, time_ps))
                continue;
}

static void finish(Event *event)
{
    const GridHooks *hooks = &CONTAINER_OF(event, GroupGrid, event)->plan.hooks;
    hooks->ended(hooks->owner, event->time_ps);
}

static void release_barrier(Event *event)
{
    GroupGrid *grid = CONTAINER_OF(event, GroupGrid, event);
    for (GList *link; (link = g_queue_pop_head_link(&grid->at_barrier));) {
        Group *group = link->data;
        grid->waiting_for_room += !group->holds_sm;
        if (group->holds_sm)
            event_schedule(grid->shared.queue, &group->event, event->time_ps);
        else
            g_queue_push_tail_link(&grid->resuming[group->gpu->id], link);
    }
    UMSIM_FOR_EACH_PROCESSOR (id, grid->plan.gpus)
        admit_wave(&grid->machine->gpus[id], grid, event->time_ps);
}

/* Ends the grid, or releases its barrier, if nothing else can happen first. */
static void settle(GroupGrid *grid)
{
    if (grid->waiting_for_room || grid->at_barrier.length < grid->live)
        return;
    uint64_t reached_ps =
                 grid->live ? grid->barrier_ps : MAX(grid->barrier_ps, grid->shared.end_ps),
             passed_ps = 0;
    UMSIM_FOR_EACH_PROCESSOR (id, grid->plan.gpus) {
        GroupGpu *gpu = &grid->machine->gpus[id];
        uint64_t fenced_ps = gpu_pass_fence(gpu->gpu, reached_ps);
        passed_ps = MAX(passed_ps, fenced_ps);
        if (!grid->live)
            g_ptr_array_remove(gpu->grids, grid);
    }
    grid->event.run = grid->live ? release_barrier : finish;
    event_schedule(grid->shared.queue, &grid->event,
                   passed_ps +
                       (grid->live ? grid->machine->spec->config.gpu.grid_barrier_latency_ps : 0));
}

static void end_group(Group *group, uint64_t time_ps)
{
    GroupGrid *grid = grid_of(group);
    const GridHooks *hooks = &grid->plan.hooks;
    const GroupPosition *at = &group->cursor.at;
    grid->live--;
    if (hooks->ctas_ended)
        hooks->ctas_ended(hooks->owner, group->gpu->id,
                          (CtaRange){at->first_cta, at->first_cta + at->ctas});
    g_queue_push_head_link(&grid->spare, &group->link);
    vacate_sm(gpu_of(group), group->sm, grid, time_ps + grid->plan.pace.cta_turnaround_ps);
}

/* As in the detailed engine, groups that do not all fit take turns. */
static void reach_grid_barrier(Group *group, uint64_t time_ps)
{
    GroupGrid *grid = grid_of(group);
    g_queue_push_tail_link(&grid->at_barrier, &group->link);
    if (!grid->waiting_for_room)
        return;
    grid->progress.overflowed_at_barrier = true;
    group->holds_sm = false;
    vacate_sm(gpu_of(group), group->sm, grid, time_ps);
}

static void run_group(Event *event)
{
    Group *group = CONTAINER_OF(event, Group, event);
    GroupGrid *grid = grid_of(group);
    const Step *step = group->cursor.step;
    bool step_is_over = group->turns_done == step->turns;
    bool is_last = step_is_over && step->is_last,
         meets = step_is_over && step->ends_at_grid_barrier;
    if (step_is_over && !is_last) {
        step_reader_advance(&grid->steps, &group->cursor);
        group->turns_done = 0;
    }
    if (!is_last && !meets) {
        run_slice(group);
        return;
    }
    grid->barrier_ps = MAX(grid->barrier_ps, event->time_ps);
    (is_last ? end_group : reach_grid_barrier)(group, event->time_ps);
    settle(grid);
}

/* A scheduler that deals out short ranges gets groups that fit into them. */
static uint64_t take_first_ranges(GroupGrid *grid)
{
    const GridHooks *hooks = &grid->plan.hooks;
    uint64_t gpus = processors_count(grid->plan.gpus), together = 0;
    UMSIM_FOR_EACH_PROCESSOR (id, grid->plan.gpus) {
        CtaRange range = grid->assigned[id] = hooks->next_ctas(hooks->owner, id, 0);
        uint64_t ctas = range.end - range.next;
        if (!together && gpus > 1 && 2 * gpus * ctas <= launch_ctas(grid->plan.launch))
            together = ctas;
        if (grid->machine->gpus[id].limit.spare_ctas)
            together = 1;
    }
    return together;
}

/* Whole groups would keep the busiest SM longer than whole CTAs do, so each takes it for less. */
static double issue_ps_of(const GroupGrid *grid, const SummaryShape *shape)
{
    uint64_t sms = shape->sms * processors_count(grid->plan.gpus),
             ctas = grid->plan.launch->body->counts.ctas;
    return (double)grid->plan.pace.issue_ps * (double)divide_up(ctas, sms) /
           (double)MAX(
               1, divide_up(divide_up(ctas, shape->ctas_per_group), sms / shape->sms_per_group) *
                      shape->ctas_per_group);
}

static void begin(Event *event)
{
    GroupGrid *grid = CONTAINER_OF(event, GroupGrid, event);
    const GroupMachine *machine = grid->machine;
    const Launch *launch = grid->plan.launch;
    SummaryShape shape = summary_shape(
        launch,
        &(ShapeRequest){&machine->spec->config, processors_count(grid->plan.gpus),
                        grid->plan.pace.is_paced, machine->bundles_warps, take_first_ranges(grid)});
    g_autoptr(GError) damage = NULL;
    if (!step_reader_open(&grid->steps, launch->body, &shape, &damage)) {
        event_queue_fail(machine->queue, (SimErrorCode)damage->code, "%s", damage->message);
        return;
    }
    SmUse cta_use = sm_use_of_cta(launch);
    sm_use_change(&grid->group_use, &cta_use, (int)(shape.ctas_per_group / shape.sms_per_group));
    grid->shared.store_sector_ps = transfer_time_ps(
        SECTOR_BYTES, machine->spec->config.gpu.sm_store_bandwidth * shape.sms_per_group);
    grid->ctas_per_sm = launch_ctas_per_sm(&machine->spec->config.gpu, launch);
    grid->waiting_for_room = grid->steps.groups;
    grid->shared.issue_ps = issue_ps_of(grid, &shape);
    grid->shared.end_ps = event->time_ps + grid->plan.pace.itemless_ps;
    UMSIM_FOR_EACH_PROCESSOR (id, grid->plan.gpus) {
        grid->assigned[id] = groups_starting_in(grid, grid->assigned[id]);
        grid->shared.turn_ps[id] = END_OF_TIME_PS;
        g_ptr_array_add(machine->gpus[id].grids, grid);
        admit_wave(&grid->machine->gpus[id], grid, event->time_ps);
    }
    settle(grid);
}

GridProgress *group_grid_start(GroupMachine *machine, const GridPlan *plan, uint64_t time_ps)
{
    const MachineSpec *spec = machine->spec;
    GroupGrid *grid = g_new0(GroupGrid, 1);
    grid->machine = machine;
    grid->plan = *plan;
    grid->made = g_ptr_array_new();
    grid->shared = (GroupShared){
        .queue = machine->queue,
        .allocation_counts = machine->allocation_counts,
        .l2s = machine->l2s,
        .plan = &grid->plan,
        .steps = &grid->steps,
        .progress = &grid->progress,
        .permissions = {PERMIT_READ, PERMIT_WRITE,
                        spec->atomics_are_system_wide ? PERMIT_ATOMIC : PERMIT_WRITE}};
    grid->event.run = begin;
    event_schedule(machine->queue, &grid->event, time_ps + plan->pace.launch_latency_ps);
    return &grid->progress;
}

void group_grid_free(GridProgress *progress)
{
    GroupGrid *grid = CONTAINER_OF(progress, GroupGrid, progress);
    for (guint i = 0; i < grid->made->len; i++) {
        Group *group = grid->made->pdata[i];
        step_cursor_clear(&grid->steps, &group->cursor);
        g_ptr_array_add(grid->machine->idle_groups, group);
    }
    g_ptr_array_unref(grid->made);
    step_reader_clear(&grid->steps);
    g_free(grid);
}
