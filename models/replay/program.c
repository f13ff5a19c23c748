#include "models/replay/program.h"

#include "models/driver/threads/advice_calls.h"
#include "models/driver/threads/allocation_calls.h"
#include "models/policy_runtime/oracle/items.h"
#include "models/replay/task.h"
#include "models/result/result.h"

typedef struct {
    Worker worker; /* the thread spends its time in the driver's calls */
    TaskOwner tasks;
    Programs *programs;
    const ProgramPlan *plan;
    size_t next_item;
    uint64_t next_launch, next_allocation;
    uint64_t unfinished_tasks;
    uint64_t last_task_end_ps;
    bool awaits_all_tasks;
    bool has_met_others;
} HostThread;

struct Programs {
    Simulation *simulation;
    Repeats *repeats;
    Placer *placer;
    Task *tasks; /* one for each item */
    unsigned count, at_rendezvous, finished;
    HostThread *threads[];
};

static void run_items(Worker *worker);

static void wake(HostThread *thread, uint64_t time_ps)
{
    thread->worker.clock_ps = MAX(thread->worker.clock_ps, time_ps);
    worker_continue(&thread->worker, run_items);
}

static bool host_waits_for(const TraceItem *item)
{
    return item->kind == ITEM_HOST ? !item->has_stream : item->kind == ITEM_SYNC;
}

static bool waits_for_everything(const TraceItem *item)
{
    return item->kind == ITEM_FREE || item->kind == ITEM_MARK ||
           (host_waits_for(item) && !item->has_stream && item->gpu == NO_GPU);
}

static void task_done(TaskOwner *owner, const TraceItem *item, uint64_t time_ps)
{
    HostThread *thread = CONTAINER_OF(owner, HostThread, tasks);
    thread->last_task_end_ps = MAX(thread->last_task_end_ps, time_ps);
    bool was_last = !--thread->unfinished_tasks && thread->awaits_all_tasks;
    thread->awaits_all_tasks &= !was_last;
    size_t index = (size_t)(item - trace_at(owner->simulation->plan->trace, 0));
    bool was_awaited = repeats_end_task(thread->programs->repeats, index, time_ps);
    if (was_last || was_awaited || host_waits_for(item))
        wake(thread, was_last ? thread->last_task_end_ps : time_ps);
}

static void allocate(HostThread *thread, const TraceItem *item)
{
    const Simulation *simulation = thread->programs->simulation;
    const RunPlan *plan = simulation->plan;
    UmsimAllocation allocation = item_allocation(item, thread->next_allocation++, plan->run.spread);
    if (item->memory == MEMORY_DEVICE && !plan->trace_config.keeps_device_memory)
        allocation.kind = UMSIM_MEMORY_MANAGED;
    g_autoptr(GError) error = NULL;
    if (!allocate_call(&simulation->driver->pager, &thread->worker, &allocation, &error)) {
        fail_at(&error, plan->trace->name, item->line);
        event_queue_fail(simulation->queue, SIM_ERROR_INPUT, "%s", error->message);
    }
}

static void mark(const HostThread *thread, const char *name)
{
    ResultSources sources = simulation_result_sources(thread->programs->simulation);
    json_array_append_new(sources.observers->log.marks,
                          result_mark_json(&sources, name, thread->worker.clock_ps));
}

/* Allocating before the first kernel and freeing after the last are not part of the job. */
static void note_set_up(const HostThread *thread, size_t index, uint64_t start_ps)
{
    RunLog *log = &thread->programs->simulation->observers->log;
    if (thread->worker.clock_ps > start_ps && program_item_is_outside_job(thread->plan, index)) {
        run_log_begin_host_access(log, true, start_ps);
        run_log_end_host_access(log, true, thread->worker.clock_ps);
    }
}

static void do_item(HostThread *thread, size_t index)
{
    const Simulation *simulation = thread->programs->simulation;
    const Pager *pager = &simulation->driver->pager;
    const TraceItem *item = trace_at(simulation->plan->trace, index);
    uint64_t start_ps = thread->worker.clock_ps;
    switch (item->kind) {
    case ITEM_ALLOC:
        simulation_announce_item(simulation, item);
        allocate(thread, item);
        note_set_up(thread, index, start_ps);
        break;
    case ITEM_FREE:
        simulation_announce_item(simulation, item);
        free_call(pager, &thread->worker, item->range.address);
        note_set_up(thread, index, start_ps);
        break;
    case ITEM_ADVISE:
        if (simulation->plan->trace_config.follows_hints)
            advice_call(pager, &thread->worker, item);
        break;
    case ITEM_IDLE:
        thread->worker.clock_ps += item->idle_ns * PS_PER_NS;
        break;
    case ITEM_MARK:
        mark(thread, item->name);
        break;
    default:
        thread->unfinished_tasks++;
        repeats_queue_task(thread->programs->repeats, index);
        task_queue(&thread->programs->tasks[index], &thread->tasks, item, thread->next_launch,
                   thread->worker.clock_ps);
        thread->next_launch += item->kind == ITEM_KERNEL;
    }
}

/* Later items depend on the allocations and advice of skipped rounds, so those calls are made.
 * Their time is part of what is extrapolated. */
static void skip_items(HostThread *thread, size_t count)
{
    Simulation *simulation = thread->programs->simulation;
    uint64_t clock_ps = thread->worker.clock_ps;
    for (size_t end = thread->next_item + count; thread->next_item < end; thread->next_item++) {
        const TraceItem *item = trace_at(simulation->plan->trace, thread->next_item);
        if (item->kind == ITEM_ALLOC || item->kind == ITEM_FREE || item->kind == ITEM_ADVISE)
            do_item(thread, thread->next_item);
        if (item->kind == ITEM_KERNEL) {
            thread->next_launch++;
            simulation_note_ctas_done(simulation, item->launch.body->counts.ctas);
        }
    }
    thread->worker.clock_ps = clock_ps;
    repeats_resume(thread->programs->repeats, clock_ps);
}

/* The last program to arrive goes on, and wakes the others. Returns whether this is the last. */
static bool meet_others(HostThread *arriving)
{
    Programs *programs = arriving->programs;
    Simulation *simulation = programs->simulation;
    uint64_t *start_ps = &simulation->observers->log.common_start_ps;
    arriving->has_met_others = true;
    *start_ps = MAX(*start_ps, arriving->worker.clock_ps);
    if (++programs->at_rendezvous < programs->count)
        return false;
    if (simulation->plan->run.warmup_launches)
        simulation_end_warm_up(simulation, *start_ps);
    arriving->worker.clock_ps = *start_ps;
    for (unsigned i = 0; i < programs->count; i++)
        if (programs->threads[i] != arriving)
            wake(programs->threads[i], *start_ps);
    return true;
}

static void end_program(const HostThread *thread)
{
    Programs *programs = thread->programs;
    RunLog *log = &programs->simulation->observers->log;
    log->end_ps = MAX(log->end_ps, MAX(thread->last_task_end_ps, thread->worker.clock_ps));
    programs->simulation->queue->stopped = ++programs->finished == programs->count;
}

/* Goes on until an item takes time, or the thread must wait for its tasks or for other programs. */
static void run_items(Worker *worker)
{
    HostThread *thread = CONTAINER_OF(worker, HostThread, worker);
    const Simulation *simulation = thread->programs->simulation;
    for (uint64_t start_ps = worker->clock_ps; !simulation->queue->stopped;) {
        if (worker->transfers || worker->clock_ps > start_ps) {
            actions_await_work(simulation->driver->threads.actions, worker, run_items);
            return;
        }
        const TraceItem *item = thread->next_item < thread->plan->span.end_item
                                    ? trace_at(simulation->plan->trace, thread->next_item)
                                    : NULL;
        bool meets = thread->next_item == thread->plan->rendezvous_item && !thread->has_met_others;
        thread->awaits_all_tasks =
            thread->unfinished_tasks && (!item || meets || waits_for_everything(item));
        if (thread->awaits_all_tasks || (meets && !meet_others(thread)))
            return;
        Passage passage =
            repeats_reach_item(thread->programs->repeats, thread->next_item, worker->clock_ps);
        if (passage.waits)
            return;
        if (passage.skipped_items) {
            skip_items(thread, passage.skipped_items);
            continue;
        }
        if (!item) {
            end_program(thread);
            return;
        }
        do_item(thread, thread->next_item++);
        if (host_waits_for(item))
            return;
    }
}

Programs *programs_start(Simulation *simulation, Repeats *repeats)
{
    const RunPlan *plan = simulation->plan;
    Programs *programs = g_malloc0(sizeof *programs + plan->program_count * sizeof(HostThread *));
    programs->simulation = simulation;
    programs->repeats = repeats;
    programs->placer = placer_new(simulation);
    programs->tasks = g_new0(Task, plan->trace->items->len);
    programs->count = plan->program_count;
    for (unsigned i = 0; i < programs->count; i++) {
        HostThread *thread = programs->threads[i] =
            worker_new(&simulation->driver->workers, sizeof *thread, UMSIM_NOWHERE, 0);
        thread->tasks =
            (TaskOwner){simulation, i, streams_new(simulation->queue), task_done, programs->placer};
        thread->programs = programs;
        thread->plan = &plan->programs[i];
        thread->next_item = thread->plan->span.first_item;
        thread->next_launch = thread->plan->first_launch;
        thread->next_allocation = thread->plan->first_allocation;
        wake(thread, 0);
    }
    return programs;
}

void programs_free(Programs *programs)
{
    for (size_t i = 0; i < programs->simulation->plan->trace->items->len; i++)
        task_clear(&programs->tasks[i]);
    for (unsigned i = 0; i < programs->count; i++) {
        streams_clear(&programs->threads[i]->tasks.streams);
        worker_free(&programs->threads[i]->worker);
    }
    g_clear_pointer(&programs->placer, placer_free);
    g_free(programs->tasks);
    g_free(programs);
}

const char *programs_unfinished(const Programs *programs)
{
    if (programs->finished == programs->count)
        return NULL;
    for (size_t i = 0; i < programs->simulation->plan->trace->items->len; i++) {
        const Task *task = &programs->tasks[i];
        if (task->launcher || task->cpu_launch)
            return task->entry.item->name ? task->entry.item->name : "a fill or copy";
    }
    return "the host";
}
