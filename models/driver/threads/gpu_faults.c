/* One thread per GPU: fetch a batch, service it block by block, flush, replay. Between batches it
 * services the access counters. */
#include "models/driver/faults.h"

#include "models/driver/state/va_space.h"
#include "models/hardware/memory/remote_path.h"

#include <stdlib.h>

struct FaultThread {
    Worker worker;
    Gpu *gpu;
    bool awake;
    uint64_t cached_put;
    uint64_t batches, throttled_batches; /* in this pass */
    bool owes_replay;

    uint64_t start_ps;
    FaultEntry *entries;
    Demand *demands;
    uint32_t entry_count, duplicate_count, demand_count, next_demand;
    bool blocked, throttled;
};

static void begin_batch(Worker *worker);
static void service_next_block(Worker *worker);

static FaultThread *thread_of(Worker *worker)
{
    return CONTAINER_OF(worker, FaultThread, worker);
}

void gpu_faults_init(Driver *driver)
{
    UMSIM_FOR_EACH_PROCESSOR (gpu, driver->facts.gpus) {
        FaultThread *thread = driver->fault_threads[gpu] =
            worker_new(driver, sizeof *thread, gpu, 0);
        thread->gpu = &driver->machine->gpus[gpu];
        thread->entries = g_new(FaultEntry, driver->config.batch_faults);
        thread->demands = g_new(Demand, driver->config.batch_faults);
    }
}

void gpu_faults_clear(Driver *driver)
{
    UMSIM_FOR_EACH_PROCESSOR (gpu, driver->facts.gpus) {
        g_free(driver->fault_threads[gpu]->entries);
        g_free(driver->fault_threads[gpu]->demands);
    }
}

void gpu_faults_interrupt(void *data, UmsimProcessor gpu, uint64_t time_ps)
{
    Driver *driver = data;
    FaultThread *thread = driver->fault_threads[gpu];
    if (thread->awake)
        return;
    thread->awake = true;
    thread->batches = thread->throttled_batches = 0;
    thread->worker.clock_ps = MAX(thread->worker.clock_ps, time_ps);
    worker_spend(&thread->worker, WORK_FETCH, driver->config.costs.wake_ps);
    worker_continue(&thread->worker, begin_batch);
}

static bool has_faults(const FaultThread *thread)
{
    return !fault_buffer_is_empty(&thread->gpu->faults.buffer);
}

static void end_pass(Worker *worker)
{
    FaultThread *thread = thread_of(worker);
    thread->awake = false;
    if (has_faults(thread) || thread->gpu->notifications.length)
        gpu_faults_interrupt(worker->driver, worker->processor, worker->clock_ps);
}

/* The counter names a region; what moves is the parts touched by now that live where the reported
 * page does. */
static Demand demand_of_notification(const FaultThread *thread,
                                     const CounterNotification *notification)
{
    Driver *driver = thread->worker.driver;
    const PageGeometry *geometry = &driver->machine->geometry;
    PageLeaf *leaf = machine_leaf(driver->machine, thread->gpu->id, notification->address);
    UmsimProcessor home = entry_home(leaf_entry(driver->machine, leaf, notification->address));
    Demand demand = {.block = leaf->block};
    unsigned page = page_in_block(geometry, notification->address);
    UmsimMemoryKind kind = block_region_at(leaf->block, page)->advice.kind;
    if (!kind_is_paged(kind) ||
        (kind == UMSIM_MEMORY_SYSTEM && !driver->config.counters_move_system_memory))
        return demand;
    uint32_t touched_parts = access_counter_clear(driver->machine, leaf, notification->address);
    if (home == thread->gpu->id || home == UMSIM_STRIPED ||
        !leaf_entry(driver->machine, leaf, notification->address))
        return demand;
    FOR_EACH_BIT (part, touched_parts)
        demand.pages = umsim_pages_or(
            demand.pages,
            umsim_pages_range(page_in_block(geometry, part << BIG_PAGE_SHIFT),
                              page_in_block(geometry, ((part + 1) << BIG_PAGE_SHIFT) - 1) + 1));
    demand.pages = umsim_pages_and(demand.pages, leaf->block->sides[home].resident);
    return demand;
}

/* Once it has begun, the thread services all notifications before it looks for faults again. */
static void service_notification(Worker *worker)
{
    FaultThread *thread = thread_of(worker);
    Driver *driver = worker->driver;
    g_autofree CounterNotification *notification = g_queue_pop_head(&thread->gpu->notifications);
    Demand demand = demand_of_notification(thread, notification);
    driver->stats.notifications++;
    worker_spend(worker, WORK_FETCH, driver->config.costs.notification_ps);
    if (umsim_pages_any(demand.pages))
        service_demand(worker, &demand, UMSIM_CAUSE_ACCESS_COUNTER);
    worker_await_transfers(worker,
                           thread->gpu->notifications.length ? service_notification : begin_batch);
}

static void add_to_batch(FaultThread *thread, const FaultEntry *entry)
{
    Machine *machine = thread->gpu->machine;
    UmsimBlock *block = machine_leaf(machine, thread->gpu->id, entry->address)->block;
    if (block->batch_slot >= thread->demand_count ||
        thread->demands[block->batch_slot].block != block) {
        block->batch_slot = thread->demand_count++;
        thread->demands[block->batch_slot] = (Demand){.block = block};
    }
    Demand *demand = &thread->demands[block->batch_slot];
    unsigned page = page_in_block(&machine->geometry, entry->address);
    thread->entries[thread->entry_count++] = *entry;
    thread->duplicate_count += umsim_pages_has(&demand->pages, page);
    umsim_pages_add(&demand->pages, page);
    if (entry->needed >= PERMIT_WRITE)
        umsim_pages_add(&demand->writes, page);
    if (entry->needed == PERMIT_ATOMIC)
        umsim_pages_add(&demand->atomics, page);
}

static int compare_demands(const void *a, const void *b)
{
    return ((const Demand *)a)->block->address < ((const Demand *)b)->block->address ? -1 : 1;
}

static void fetch(Worker *worker)
{
    FaultThread *thread = thread_of(worker);
    Driver *driver = worker->driver;
    FaultBuffer *buffer = &thread->gpu->faults.buffer;
    thread->entry_count = thread->duplicate_count = thread->demand_count = thread->next_demand = 0;
    thread->blocked = thread->throttled = false;
    worker->owes_flush = true;
    if (buffer->get >= thread->cached_put)
        thread->cached_put = fault_buffer_put_at(buffer, worker->clock_ps);
    while (buffer->get < thread->cached_put && thread->entry_count < driver->config.batch_faults) {
        FaultEntry entry = fault_buffer_peek(buffer);
        fault_buffer_skip_to(buffer, buffer->get + 1);
        add_to_batch(thread, &entry);
    }
    if (driver->listener.on_batch)
        driver->listener.on_batch(driver->listener.user, worker->processor, thread->entries,
                                  thread->entry_count);
    qsort(thread->demands, thread->demand_count, sizeof(Demand), compare_demands);
    driver->stats.gpus[worker->processor].batches++;
    driver->stats.faults_fetched += thread->entry_count;
    driver->stats.faults_duplicate += thread->duplicate_count;
    driver->stats.blocks_in_batches += thread->demand_count;
    worker_spend(worker, WORK_FETCH, thread->entry_count * driver->config.costs.fault_ps);
    UmsimBatch batch = {worker->processor, thread->entry_count, thread->demand_count};
    POLICIES_TELL(&driver->policies, on_batch, &batch);
    worker_continue(worker, service_next_block);
}

static void replay(FaultThread *thread)
{
    thread->owes_replay = false;
    thread->worker.driver->stats.replays++;
    fault_unit_replay(thread->gpu, thread->worker.clock_ps);
    worker_release(&thread->worker);
}

static void replay_and_end_pass(Worker *worker)
{
    replay(thread_of(worker));
    end_pass(worker);
}

static void begin_batch(Worker *worker)
{
    FaultThread *thread = thread_of(worker);
    Driver *driver = worker->driver;
    const FaultBuffer *buffer = &thread->gpu->faults.buffer;
    bool may_go_on = thread->batches < driver->config.batches_per_pass &&
                     thread->throttled_batches < driver->config.throttled_batches_per_pass;
    driver_note_turn(driver);
    if (may_go_on && has_faults(thread)) {
        thread->batches++;
        thread->start_ps = worker->clock_ps =
            MAX(worker->clock_ps, fault_buffer_peek(buffer).arrival_ps);
        worker_spend(worker, WORK_FETCH, driver->config.costs.batch_ps);
        worker_continue(worker, fetch);
    } else if (thread->owes_replay) {
        worker_spend(worker, WORK_REPLAY, driver->config.costs.replay_ps);
        worker_continue(worker, replay_and_end_pass);
    } else if (thread->gpu->notifications.length && !has_faults(thread)) {
        service_notification(worker);
    } else {
        end_pass(worker);
    }
}

static void end_batch(Worker *worker)
{
    FaultThread *thread = thread_of(worker);
    Driver *driver = worker->driver;
    thread->throttled_batches += thread->throttled;
    driver->stats.batch_time_ps += worker->clock_ps - thread->start_ps;
    if (driver->timeline) {
        g_autofree char *track =
            g_strdup_printf("gpu%u fault batches", worker->processor - UMSIM_GPU(0));
        timeline_add(driver->timeline, track, "fault batch", thread->start_ps, worker->clock_ps,
                     json_pack("{s:i, s:i, s:i}", "faults", thread->entry_count, "duplicates",
                               thread->duplicate_count, "blocks", thread->demand_count));
    }
    if (driver->config.replay_policy == REPLAY_ONCE)
        thread->owes_replay = true;
    else
        replay(thread);
    if (driver->config.replay_policy == REPLAY_BATCH_FLUSH && driver->config.costs.replay_wait_ps) {
        worker_spend(worker, WORK_REPLAY, driver->config.costs.replay_wait_ps);
        worker_continue(worker, begin_batch);
    } else {
        begin_batch(worker);
    }
}

static void flush(FaultThread *thread)
{
    Driver *driver = thread->worker.driver;
    FaultBuffer *buffer = &thread->gpu->faults.buffer;
    if (thread->duplicate_count * MILLIONTHS >
        thread->entry_count * driver->config.reread_put_ratio)
        thread->cached_put = fault_buffer_put_at(buffer, thread->worker.clock_ps);
    driver->stats.faults_flushed += thread->cached_put - buffer->get;
    fault_buffer_skip_to(buffer, thread->cached_put);
}

static void after_transfers(Worker *worker)
{
    FaultThread *thread = thread_of(worker);
    const DriverConfig *config = &worker->driver->config;
    if (thread->blocked && !worker->held_blocks->len && !thread->throttled) {
        thread->next_demand = 0;
        thread->blocked = false;
        driver_note_turn(worker->driver);
        worker_await_release(worker, service_next_block);
        return;
    }
    if (config->replay_policy == REPLAY_BATCH_FLUSH)
        flush(thread);
    if (config->replay_policy != REPLAY_ONCE)
        worker_spend(worker, WORK_REPLAY, config->costs.replay_ps);
    worker_continue(worker, end_batch);
}

static void replay_after_block(Worker *worker)
{
    replay(thread_of(worker));
    worker_spend(worker, WORK_REPLAY, worker->driver->config.costs.replay_ps);
    worker_continue(worker, service_next_block);
}

static void note_throttled(FaultThread *thread, const UmsimBlock *block, const UmsimPages *pages)
{
    thread->throttled = true;
    thread->worker.driver->stats.faults_throttled += umsim_pages_count(*pages);
    for (const FaultEntry *entry = thread->entries; entry < thread->entries + thread->entry_count;
         entry++)
        if (entry->address - block->address < UMSIM_BLOCK_BYTES &&
            umsim_pages_has(pages, page_in_block(&thread->gpu->machine->geometry, entry->address)))
            fault_unit_mark_throttled(thread->gpu, entry);
}

static void service_next_block(Worker *worker)
{
    FaultThread *thread = thread_of(worker);
    const Demand *demand = &thread->demands[thread->next_demand++];
    ServiceOutcome outcome = service_demand(worker, demand, UMSIM_CAUSE_FAULT);
    thread->blocked |= outcome.blocked;
    if (umsim_pages_any(outcome.throttled))
        note_throttled(thread, demand->block, &outcome.throttled);
    if (thread->next_demand == thread->demand_count)
        worker_await_transfers(worker, after_transfers);
    else if (worker->driver->config.replay_policy == REPLAY_BLOCK)
        worker_await_transfers(worker, replay_after_block);
    else
        worker_continue(worker, service_next_block);
}
