/* The host thread of the traced program: it walks the items, does some itself, and queues the rest
 * in streams. */
#include "models/replay/replay_private.h"

#include "models/driver/faults.h"
#include "models/driver/state/va_space.h"

typedef struct {
    Worker worker;
    Replay *replay;
    Program *program;
} HostThread;

static void run_items(Worker *worker);

static void stopwatch_set(Stopwatch *stopwatch, bool holds, uint64_t time_ps)
{
    time_ps = MAX(time_ps, stopwatch->since_ps);
    stopwatch->total_ps += stopwatch->holds ? time_ps - stopwatch->since_ps : 0;
    stopwatch->since_ps = time_ps;
    stopwatch->holds = holds;
}

void program_note_activity(Replay *replay, uint64_t time_ps)
{
    stopwatch_set(&replay->kernel_time, replay->running_kernels, time_ps);
    stopwatch_set(&replay->outer_host_time, replay->running_outer_hosts && !replay->running_kernels,
                  time_ps);
}

/* Before the first kernel or after the last: not part of the job's time. */
static bool is_outer_host(const Task *task)
{
    const Program *program = task->program;
    size_t index = (size_t)(task - task->replay->tasks);
    return index < program->first_counted_launch_item || index > program->last_launch_item;
}

static void wake_host(Program *program, uint64_t time_ps)
{
    Worker *thread = program->thread;
    thread->clock_ps = MAX(thread->clock_ps, time_ps);
    worker_continue(thread, run_items);
}

static bool host_waits_for(const TraceItem *item)
{
    return item->kind == ITEM_HOST ? !item->has_stream : item->kind == ITEM_SYNC;
}

void program_finish_task(Task *task, uint64_t time_ps)
{
    Program *program = task->program;
    task->done = true;
    task->followers = g_slist_reverse(task->followers);
    for (GSList *link = task->followers; link; link = link->next) {
        Task *follower = link->data;
        follower->ready_ps = MAX(follower->ready_ps, time_ps);
        if (!--follower->blockers)
            event_schedule(task->replay->queue, &follower->event, follower->ready_ps);
    }
    g_slist_free(g_steal_pointer(&task->followers));
    program->end_ps = MAX(program->end_ps, time_ps);
    bool was_last = !--program->unfinished_tasks && program->awaits_all;
    program->awaits_all &= !was_last;
    if (was_last || host_waits_for(task->item))
        wake_host(program, was_last ? program->end_ps : time_ps);
}

static void add_span(const Task *task, const char *kind, const char *name, uint64_t end_ps)
{
    if (!task->replay->options.timeline)
        return;
    g_autofree char *track = g_strdup_printf("%s, stream %" PRIu64, kind, task->item->stream);
    timeline_add(task->replay->options.timeline, track, name, task->start_ps, end_ps, NULL);
}

static void host_access_done(void *owner, uint64_t time_ps)
{
    Task *task = owner;
    host_run_free(g_steal_pointer(&task->host_run));
    task->replay->running_outer_hosts -= is_outer_host(task);
    program_note_activity(task->replay, time_ps);
    add_span(task, "host", task->item->host.writes ? "host write" : "host read", time_ps);
    program_finish_task(task, time_ps);
}

static void prefetch_done(void *owner, uint64_t time_ps)
{
    add_span(owner, "prefetches", "prefetch", time_ps);
    program_finish_task(owner, time_ps);
}

static void launch(Event *event)
{
    launcher_start(CONTAINER_OF(event, Task, event), event->time_ps);
}

static void start_task(Event *event)
{
    Task *task = CONTAINER_OF(event, Task, event);
    Replay *replay = task->replay;
    const TraceItem *item = task->item;
    uint64_t time_ps = task->start_ps = event->time_ps;
    driver_announce_item(replay->driver, item);
    if (item->kind == ITEM_HOST) {
        replay->running_outer_hosts += is_outer_host(task);
        program_note_activity(replay, time_ps);
        task->host_run =
            host_run_start(replay->machine, &item->host, time_ps, host_access_done, task);
    } else if (item->kind == ITEM_PREFETCH && replay->trace_config.follows_hints) {
        prefetch_start(replay->driver, item->range, processor_at(item->place), time_ps,
                       prefetch_done, task);
    } else if (item->kind == ITEM_KERNEL || item->kind == ITEM_FILL || item->kind == ITEM_COPY) {
        event->run = launch;
        event_schedule(replay->queue, event, time_ps + replay->machine->config.gpu.launch_gap_ps);
    } else {
        program_finish_task(task, time_ps);
    }
}

static void follow(Task *task, Task *leader)
{
    if (leader && !leader->done && !(leader->followers && leader->followers->data == task)) {
        leader->followers = g_slist_prepend(leader->followers, task);
        task->blockers++;
    }
}

/* Each GPU has its own stream 0, and an item that names no GPU is in all of them. */
static void join_stream(Task *task)
{
    const Replay *replay = task->replay;
    Program *program = task->program;
    const TraceItem *item = task->item;
    if (item->stream) {
        follow(task, g_hash_table_lookup(program->streams, &item->stream));
        g_hash_table_insert(program->streams, g_memdup2(&item->stream, sizeof item->stream), task);
        return;
    }
    UMSIM_FOR_EACH_PROCESSOR (id, item_gpus(replay->machine, item, replay->run.spread)) {
        follow(task, program->stream_zero[id]);
        program->stream_zero[id] = task;
    }
}

static void queue_task(Replay *replay, Program *program, size_t index)
{
    Task *task = &replay->tasks[index];
    const TraceItem *item = trace_at(replay->trace, index);
    *task = (Task){.event.run = start_task,
                   .replay = replay,
                   .program = program,
                   .item = item,
                   .ready_ps = program->thread->clock_ps};
    join_stream(task);
    if (item->kind == ITEM_KERNEL)
        task->launch_index = program->next_launch++;
    if (item->kind == ITEM_AWAIT)
        follow(task, g_hash_table_lookup(program->events, item->name));
    if (item->kind == ITEM_RECORD)
        g_hash_table_insert(program->events, g_strdup(item->name), task);
    program->unfinished_tasks++;
    if (!task->blockers)
        event_schedule(replay->queue, &task->event, task->ready_ps);
}

static void allocate(Replay *replay, Program *program, const TraceItem *item)
{
    UmsimAllocation allocation = allocation_describe(item, item_gpu(replay, item));
    allocation.index = program->next_allocation++;
    if (item->memory == MEMORY_DEVICE && !replay->trace_config.keeps_device_memory)
        allocation.kind = UMSIM_MEMORY_MANAGED;
    g_autoptr(GError) error = NULL;
    if (!address_space_allocate(program->thread, &allocation, &error)) {
        fail_at(&error, replay->trace->name, item->line);
        event_queue_fail(replay->queue, SIM_ERROR_INPUT, "%s", error->message);
    }
}

static void do_item(Replay *replay, Program *program, size_t index)
{
    const TraceItem *item = trace_at(replay->trace, index);
    Worker *thread = program->thread;
    if (item->kind == ITEM_ALLOC || item->kind == ITEM_FREE)
        driver_announce_item(replay->driver, item);
    if (item->kind == ITEM_ALLOC)
        allocate(replay, program, item);
    else if (item->kind == ITEM_FREE)
        address_space_free(thread, item->range.address);
    else if (item->kind == ITEM_IDLE)
        thread->clock_ps += item->idle_ns * PS_PER_NS;
    else if (item->kind == ITEM_MARK)
        json_array_append_new(replay->marks,
                              result_mark_json(replay, item->name, thread->clock_ps));
    else if (item->kind != ITEM_ADVISE)
        queue_task(replay, program, index);
    else if (replay->trace_config.follows_hints)
        address_space_advise(thread, item);
}

static void end_warm_up(Replay *replay)
{
    replay->origin_ps = replay->start_line_ps;
    replay->kernel_time = replay->outer_host_time = (Stopwatch){.since_ps = replay->origin_ps};
    g_array_set_size(replay->kernels, 0);
    json_array_clear(replay->marks);
    machine_reset_stats(replay->machine);
    driver_reset_stats(replay->driver);
    history_restart(replay);
}

static bool waits_for_everything(const TraceItem *item)
{
    return item->kind == ITEM_FREE || item->kind == ITEM_MARK ||
           (host_waits_for(item) && !item->has_stream && item->gpu == NO_GPU);
}

/* The last program to arrive goes on, and starts the others. */
static bool pass_start_line(Replay *replay, Program *arriving)
{
    arriving->start_line_item = SIZE_MAX;
    replay->start_line_ps = MAX(replay->start_line_ps, arriving->thread->clock_ps);
    if (++replay->programs_at_start_line < replay->program_count)
        return false;
    if (replay->run.warmup_launches)
        end_warm_up(replay);
    arriving->thread->clock_ps = replay->start_line_ps;
    for (unsigned i = 0; i < replay->program_count; i++)
        if (&replay->programs[i] != arriving)
            wake_host(&replay->programs[i], replay->start_line_ps);
    return true;
}

static void run_items(Worker *worker)
{
    Replay *replay = ((HostThread *)worker)->replay;
    Program *program = ((HostThread *)worker)->program;
    for (uint64_t start_ps = worker->clock_ps; !replay->queue->stopped;) {
        if (worker->transfers || worker->clock_ps > start_ps) {
            worker_await_transfers(worker, run_items);
            return;
        }
        const TraceItem *item = program->next_item < program->span.end_item
                                    ? trace_at(replay->trace, program->next_item)
                                    : NULL;
        bool is_at_line = program->next_item == program->start_line_item;
        program->awaits_all =
            program->unfinished_tasks && (!item || is_at_line || waits_for_everything(item));
        if (program->awaits_all || (is_at_line && !pass_start_line(replay, program)))
            return;
        if (!item) {
            replay->end_ps = MAX(replay->end_ps, MAX(program->end_ps, worker->clock_ps));
            replay->queue->stopped = ++replay->programs_finished == replay->program_count;
            return;
        }
        do_item(replay, program, program->next_item++);
        if (host_waits_for(item))
            return;
    }
}

void programs_start(Replay *replay)
{
    replay->tasks = g_new0(Task, replay->trace->items->len);
    for (unsigned i = 0; i < replay->program_count; i++) {
        Program *program = &replay->programs[i];
        HostThread *thread = worker_new(replay->driver, sizeof *thread, UMSIM_NOWHERE, 0);
        thread->replay = replay;
        thread->program = program;
        program->thread = &thread->worker;
        program->next_item = program->span.first_item;
        program->streams = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
        program->events = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        wake_host(program, 0);
    }
}

void programs_clear(Replay *replay)
{
    for (size_t i = 0; replay->tasks && i < replay->trace->items->len; i++) {
        Task *task = &replay->tasks[i];
        g_slist_free(task->followers);
        if (task->launcher)
            launcher_free(task->launcher);
        if (task->host_run)
            host_run_free(task->host_run);
    }
    g_clear_pointer(&replay->tasks, g_free);
    for (unsigned i = 0; i < replay->program_count; i++) {
        g_clear_pointer(&replay->programs[i].streams, g_hash_table_unref);
        g_clear_pointer(&replay->programs[i].events, g_hash_table_unref);
    }
}
