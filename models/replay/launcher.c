/* Runs a kernel, fill or copy as a grid: asks the scheduling policy, tells the others, keeps the
 * record. */
#include "models/replay/replay_private.h"

#include "models/driver/faults.h"
#include "models/observers/checker.h"
#include "traces/workloads/toolkit/generated_body.h"

struct Launcher {
    Event start;
    Task *task;
    Grid *grid;
    UmsimKernel kernel;
    void *kernel_states[MOST_POLICIES];
    uint64_t turns[MOST_PROCESSORS];
    GTree *handed_out; /* CtaRange, with neighbours merged */
    KernelRecord record;
    Trace *own_trace; /* owns the body of a fill or copy */
    Launch own_launch;
};

static int compare_cta_ranges(const void *a, const void *b, void *unused G_GNUC_UNUSED)
{
    const CtaRange *left = a, *right = b;
    return left->end <= right->next ? -1 : left->next >= right->end;
}

static bool hand_out(Launcher *launcher, CtaRange range)
{
    if (g_tree_lookup(launcher->handed_out, &range))
        return false;
    CtaRange *before =
        range.next ? g_tree_lookup(launcher->handed_out, &(CtaRange){range.next - 1, range.next})
                   : NULL;
    CtaRange *after = g_tree_lookup(launcher->handed_out, &(CtaRange){range.end, range.end + 1});
    if (after) {
        range.end = after->end;
        g_tree_remove(launcher->handed_out, after);
    }
    if (before) {
        before->end = range.end;
    } else {
        CtaRange *kept = g_memdup2(&range, sizeof range);
        g_tree_insert(launcher->handed_out, kept, kept);
    }
    return true;
}

static CtaRange next_ctas(void *owner, UmsimProcessor gpu, unsigned sm)
{
    Launcher *launcher = owner;
    UmsimContext *policy = launcher->task->replay->driver->policies.roles[ROLE_SCHEDULER];
    uint64_t ctas = launcher->kernel.ctas;
    if (launcher->own_trace)
        return (CtaRange){0, hand_out(launcher, (CtaRange){0, ctas}) ? ctas : 0};
    UmsimProcessors gpus = launcher->kernel.gpus;
    UmsimSchedule schedule = {.kernel = &launcher->kernel,
                              .kernel_state = launcher->kernel_states[policy->index],
                              .gpu = gpu,
                              .sm = sm,
                              .turn = launcher->turns[gpu],
                              .rank = (unsigned)__builtin_popcountll(gpus & (UMSIM_ONLY(gpu) - 1)),
                              .ranks = (unsigned)__builtin_popcountll(gpus)};
    policy->policy.schedule(policy, &schedule);
    launcher->turns[gpu] += schedule.cta_count != 0;
    CtaRange range = {schedule.first_cta, schedule.first_cta + schedule.cta_count};
    if (!schedule.cta_count ||
        (range.next < ctas && schedule.cta_count <= ctas - range.next && hand_out(launcher, range)))
        return range;
    umsim_fail(policy,
               "CTAs %" PRIu64 " to %" PRIu64
               " of %s are outside its grid, or were handed out before",
               range.next, range.end - 1, launcher->kernel.name);
    return (CtaRange){0};
}

#define TELL_OF_KERNEL(launcher, hook, gpu, cta)                                                   \
    do {                                                                                           \
        const PolicyHost *host = &(launcher)->task->replay->driver->policies;                      \
        for (unsigned i = 0; i < host->count; i++)                                                 \
            if (host->all[i]->policy.hook)                                                         \
                host->all[i]->policy.hook(                                                         \
                    host->all[i], &(UmsimKernelEvent){&(launcher)->kernel,                         \
                                                      (launcher)->kernel_states[i], gpu, cta});    \
    } while (0)

static void cta_ended(void *owner, UmsimProcessor gpu, uint64_t cta)
{
    Launcher *launcher = owner;
    Replay *replay = launcher->task->replay;
    TELL_OF_KERNEL(launcher, on_cta_end, gpu, cta);
    replay->ctas_done++;
    if (replay->options.progress)
        atomic_store_explicit(
            replay->options.progress,
            (unsigned)((double)replay->ctas_done / (double)replay->ctas_in_trace * PROGRESS_DONE),
            memory_order_relaxed);
}

static void read_meters(const Driver *driver, uint64_t *gpu_faults, uint64_t *copied_bytes)
{
    *gpu_faults = *copied_bytes = 0;
    UMSIM_FOR_EACH_PROCESSOR (gpu, driver->facts.gpus)
        *gpu_faults += driver->stats.gpus[gpu].faults;
    for (int direction = 0; direction < COPY_ZERO; direction++)
        *copied_bytes += driver->stats.copies[direction].bytes;
}

static void count_accesses(void *user, uint64_t cta G_GNUC_UNUSED, uint32_t warp G_GNUC_UNUSED,
                           OpSpan ops)
{
    for (; ops.next != ops.end; ops.next++)
        *(uint64_t *)user += op_is_access(ops.next);
}

static void check_kernel(const Launcher *launcher)
{
    Replay *replay = launcher->task->replay;
    const Grid *grid = launcher->grid;
    uint64_t in_trace = grid->launch->body->counts.accesses, completed = 0;
    if (!in_trace)
        body_visit(grid->launch->body, count_accesses, &in_trace, NULL);
    for (int reach = 0; reach < REACH_KINDS; reach++)
        completed += grid->tally.accesses[reach];
    if (completed != in_trace)
        event_queue_fail(replay->queue, SIM_ERROR_RUN,
                         "check failed: %s has %" PRIu64 " accesses, but %" PRIu64 " completed",
                         launcher->kernel.name, in_trace, completed);
    check_tlbs(replay->driver);
}

static void record_kernel(Launcher *launcher, uint64_t time_ps)
{
    Replay *replay = launcher->task->replay;
    const Grid *grid = launcher->grid;
    KernelRecord *record = &launcher->record;
    uint64_t gpu_faults = 0, copied_bytes = 0;
    read_meters(replay->driver, &gpu_faults, &copied_bytes);
    record->gpu_faults = gpu_faults - record->gpu_faults;
    record->copied_bytes = copied_bytes - record->copied_bytes;
    record->end_ps = time_ps;
    Program *program = launcher->task->program;
    program->last_kernel_end_ps = MAX(program->last_kernel_end_ps, time_ps);
    record->tally = grid->tally;
    g_array_append_val(replay->kernels, *record);
    replay->running_kernels--;
    program_note_activity(replay, time_ps);
    if (!grid->ctas_per_sm)
        replay_warn(replay,
                    "a CTA of %.80s is too large for an SM, so each ran alone on one; a real GPU "
                    "would refuse the launch",
                    record->name);
    if (grid->overflowed_at_barrier)
        replay_warn(replay,
                    "%.80s has grid barriers but its CTAs did not all fit at once, so they took "
                    "turns; a real GPU would refuse the launch",
                    record->name);
    TELL_OF_KERNEL(launcher, on_kernel_end, UMSIM_NOWHERE, 0);
}

static void ended(void *owner, uint64_t time_ps)
{
    Launcher *launcher = owner;
    Task *task = launcher->task;
    Replay *replay = task->replay;
    if (replay->options.check)
        check_kernel(launcher);
    if (!launcher->own_trace)
        record_kernel(launcher, time_ps);
    UMSIM_FOR_EACH_PROCESSOR (gpu, replay->options.timeline ? launcher->kernel.gpus : 0) {
        g_autofree char *track =
            g_strdup_printf("gpu%u stream %" PRIu64, gpu - UMSIM_GPU(0), task->item->stream);
        timeline_add(
            replay->options.timeline, track, launcher->kernel.name, launcher->record.start_ps,
            time_ps,
            json_pack("{s:I}", "ctas", (json_int_t)launcher->grid->shares[gpu].ctas_started));
    }
    launcher_free(g_steal_pointer(&task->launcher));
    program_finish_task(task, time_ps);
}

enum { BYTES_PER_MOVING_WARP = 2048, MOVING_WARPS_PER_CTA = 8 };

static bool move_bytes(const void *arguments, const WarpPosition *at, Emitter *out)
{
    const TraceItem *item = arguments;
    uint64_t offset = (at->cta * MOVING_WARPS_PER_CTA + at->warp) * BYTES_PER_MOVING_WARP;
    if (offset >= item->range.bytes)
        return false;
    uint32_t bytes = (uint32_t)MIN(BYTES_PER_MOVING_WARP, item->range.bytes - offset);
    if (item->kind == ITEM_COPY)
        emit_op(out, op_plain(OP_READ, 0, item->copy_source + offset, bytes));
    emit_op(out, op_plain(OP_WRITE, 1, item->range.address + offset, bytes));
    return false;
}

static const Launch *make_moving_launch(Launcher *launcher, const TraceItem *item)
{
    uint64_t ctas = MAX(
        1, divide_up(item->range.bytes, (uint64_t)BYTES_PER_MOVING_WARP * MOVING_WARPS_PER_CTA));
    Launch *launch = &launcher->own_launch;
    launcher->own_trace = trace_new("", "");
    *launch = (Launch){.grid = {(uint32_t)ctas, 1, 1},
                       .block = {MOVING_WARPS_PER_CTA * WARP_LANES, 1, 1}};
    launch->body = generated_body_new(launcher->own_trace, launch, move_bytes, item, sizeof *item);
    return launch;
}

static void start_kernel(Launcher *launcher, uint64_t time_ps)
{
    Replay *replay = launcher->task->replay;
    launcher->record.start_ps = time_ps;
    replay->running_kernels++;
    program_note_activity(replay, time_ps);
    grid_start(launcher->grid, time_ps);
}

static void start_held_kernel(Event *event)
{
    start_kernel(CONTAINER_OF(event, Launcher, start), event->time_ps);
}

static void announce_kernel(Launcher *launcher, uint64_t time_ps)
{
    Replay *replay = launcher->task->replay;
    const PolicyHost *policies = &replay->driver->policies;
    for (unsigned i = 0; i < policies->count; i++)
        launcher->kernel_states[i] = g_malloc0(policies->all[i]->policy.kernel_state_bytes);
    read_meters(replay->driver, &launcher->record.gpu_faults, &launcher->record.copied_bytes);
    if (replay->driver->rehearsed)
        future_note_launch(replay->driver->rehearsed);
    replay->driver->holds_launch = false;
    TELL_OF_KERNEL(launcher, on_launch, UMSIM_NOWHERE, 0);
    launcher->start.run = start_held_kernel;
    if (replay->driver->holds_launch)
        actions_await(replay->driver, &launcher->start);
    else
        start_kernel(launcher, time_ps);
}

void launcher_start(Task *task, uint64_t time_ps)
{
    Replay *replay = task->replay;
    const TraceItem *item = task->item;
    bool is_kernel = item->kind == ITEM_KERNEL;
    Launcher *launcher = task->launcher = g_new0(Launcher, 1);
    const Launch *launch = is_kernel ? &item->launch : make_moving_launch(launcher, item);
    const char *moving_name = item->kind == ITEM_FILL ? "fill" : "copy";
    launcher->task = task;
    launcher->handed_out = g_tree_new_full(compare_cta_ranges, NULL, g_free, NULL);
    launcher->kernel =
        kernel_describe(replay->machine, launch, is_kernel ? item->name : moving_name,
                        task->launch_index, item_gpus(replay->machine, item, replay->run.spread));
    UmsimProcessors gpus = launcher->kernel.gpus;
    launcher->record = (KernelRecord){.launch_index = task->launch_index,
                                      .name = item->name,
                                      .start_ps = time_ps,
                                      .ctas = launch->body->counts.ctas,
                                      .gpus = (uint64_t)__builtin_popcountll(gpus)};
    launcher->grid =
        grid_new(replay->machine, launch, gpus,
                 replay->trace_config.pacing ? &task->program->capturing : NULL,
                 (GridHooks){launcher, next_ctas, is_kernel ? cta_ended : NULL, ended});
    launcher->grid->is_kernel = is_kernel;
    if (is_kernel)
        announce_kernel(launcher, time_ps);
    else
        grid_start(launcher->grid, time_ps);
}

void launcher_free(Launcher *launcher)
{
    grid_free(launcher->grid);
    for (int i = 0; i < MOST_POLICIES; i++)
        g_free(launcher->kernel_states[i]);
    if (launcher->own_trace)
        trace_free(launcher->own_trace);
    g_tree_unref(launcher->handed_out);
    g_free(launcher);
}
