#include "models/replay/task.h"

#include "models/observers/spans.h"
#include "models/policy_runtime/oracle/items.h"
#include "models/replay/engine_copy.h"

static void finish(Task *task, uint64_t time_ps)
{
    streams_finish(&task->owner->streams, &task->entry, time_ps);
    if (task->owner->placer)
        placer_finish(task->owner->placer, task->entry.item, time_ps);
    task->owner->task_done(task->owner, task->entry.item, time_ps);
}

static void add_span(const Task *task, const char *kind, const char *name, uint64_t end_ps)
{
    spans_add_call(task->owner->simulation->observers->timeline, kind, name,
                   task->entry.item->stream, task->start_ps, end_ps);
}

static bool is_outside_job(const Task *task)
{
    const RunPlan *plan = task->owner->simulation->plan;
    size_t index = (size_t)(task->entry.item - trace_at(plan->trace, 0));
    return program_item_is_outside_job(&plan->programs[task->owner->program], index);
}

static void host_access_done(void *data, uint64_t time_ps)
{
    Task *task = data;
    host_run_free(g_steal_pointer(&task->host_run));
    run_log_end_host_access(&task->owner->simulation->observers->log, is_outside_job(task),
                            time_ps);
    simulation_follow_job(task->owner->simulation);
    add_span(task, "host", task->entry.item->host.writes ? "host write" : "host read", time_ps);
    finish(task, time_ps);
}

static void prefetch_done(void *task, uint64_t time_ps)
{
    add_span(task, "prefetches", "prefetch", time_ps);
    finish(task, time_ps);
}

static void discard_done(void *task, uint64_t time_ps)
{
    add_span(task, "prefetches", "discard", time_ps);
    finish(task, time_ps);
}

static LaunchOrder order_of(Task *task, void (*done)(void *task, uint64_t time_ps))
{
    return (LaunchOrder){task->entry.item, task->owner->program, task->launch_index, done, task,
                         task->gpus};
}

static void grid_done(void *data, uint64_t time_ps)
{
    Task *task = data;
    launcher_free(g_steal_pointer(&task->launcher));
    grid_slots_return(&task->owner->simulation->grid_slots, task->gpus, time_ps);
    finish(task, time_ps);
}

static void launch(Event *event)
{
    Task *task = CONTAINER_OF(event, Task, entry.event);
    if (!grid_slots_take(&task->owner->simulation->grid_slots, task->gpus, event))
        return;
    LaunchOrder order = order_of(task, grid_done);
    task->launcher = launcher_start(task->owner->simulation, &order, event->time_ps);
}

static void copy_done(CopyJob *job, uint64_t time_ps)
{
    Task *task = CONTAINER_OF(job, Task, copy);
    task->owner->simulation->queue->progress++;
    add_span(task, "copies", "copy", time_ps);
    finish(task, time_ps);
}

static void submit_copy(Event *event)
{
    Task *task = CONTAINER_OF(event, Task, entry.event);
    task->copy.start_ps = event->time_ps;
    task->copy.done = copy_done;
    machine_submit_copy(task->owner->simulation->machine, &task->copy);
}

static void cpu_launch_done(void *task, uint64_t time_ps)
{
    cpu_launch_free(g_steal_pointer(&((Task *)task)->cpu_launch));
    finish(task, time_ps);
}

/* Confines a placed kernel to its GPU, or else starts it on the CPU and returns true. */
static bool start_placed_on_cpu(Task *task, uint64_t time_ps)
{
    Simulation *simulation = task->owner->simulation;
    const UmsimLaunch *placed = placer_start(task->owner->placer, task->entry.item, time_ps);
    UmsimProcessor processor =
        umsim_worker_processor(simulation->policies->roles[ROLE_LAUNCH], placed->worker);
    if (processor != UMSIM_CPU) {
        task->gpus = UMSIM_ONLY(processor);
        return false;
    }
    LaunchOrder order = order_of(task, cpu_launch_done);
    task->cpu_launch = cpu_launch_start(simulation, &order, placed, time_ps);
    return true;
}

static void start(Event *event)
{
    Task *task = CONTAINER_OF(event, Task, entry.event);
    Simulation *simulation = task->owner->simulation;
    const RunPlan *plan = simulation->plan;
    const TraceItem *item = task->entry.item;
    uint64_t time_ps = task->start_ps = event->time_ps;
    simulation_announce_item(simulation, item);
    if (item->kind == ITEM_KERNEL && task->owner->placer && start_placed_on_cpu(task, time_ps))
        return;
    if (item->kind == ITEM_HOST) {
        run_log_begin_host_access(&simulation->observers->log, is_outside_job(task), time_ps);
        simulation_follow_job(simulation);
        task->host_run =
            host_run_start(&simulation->machine->cpu, &item->host, time_ps, host_access_done, task);
    } else if (item->kind == ITEM_PREFETCH && plan->trace_config.follows_hints) {
        prefetch_call_begin(&simulation->driver->prefetch_threads, item->range,
                            processor_at(item->place), time_ps, prefetch_done, task);
    } else if (item->kind == ITEM_DISCARD && plan->trace_config.follows_hints) {
        prefetch_call_begin(&simulation->driver->prefetch_threads, item->range, UMSIM_NOWHERE,
                            time_ps, discard_done, task);
    } else if (item->kind == ITEM_KERNEL || item->kind == ITEM_FILL || item->kind == ITEM_COPY) {
        bool uses_engine = item->kind == ITEM_COPY &&
                           engine_copy_plan(simulation->driver->pager.space, item, &task->copy);
        event->run = uses_engine ? submit_copy : launch;
        event_schedule(simulation->queue, event, time_ps + plan->spec.config.gpu.launch_gap_ps);
    } else {
        finish(task, time_ps);
    }
}

void task_queue(Task *task, TaskOwner *owner, const TraceItem *item, uint64_t launch_index,
                uint64_t ready_ps)
{
    const RunPlan *plan = owner->simulation->plan;
    *task = (Task){.entry = {.event.run = start, .item = item, .ready_ps = ready_ps},
                   .owner = owner,
                   .launch_index = launch_index,
                   .gpus = item_gpus(&plan->spec, item, plan->run.spread)};
    if (owner->placer)
        placer_add(owner->placer, &owner->streams, &task->entry, task->gpus, launch_index);
    else
        streams_add(&owner->streams, &task->entry, task->gpus);
}

void task_clear(Task *task)
{
    stream_entry_clear(&task->entry);
    g_clear_pointer(&task->launcher, launcher_free);
    g_clear_pointer(&task->cpu_launch, cpu_launch_free);
    g_clear_pointer(&task->host_run, host_run_free);
}
