#include "models/driver/threads/gpu_faults.h"

#include "models/driver/threads/counter_service.h"
#include "models/driver/threads/fault_batch.h"

struct FaultThread {
    Worker worker;
    const ThreadEnvironment *env;
    const DriverConfig *config;
    DriverStats *stats;
    Gpu *gpu;
    bool awake;
    uint64_t batches, throttled_batches; /* in this pass */
    uint64_t notifications;              /* in this batch of them */
    bool owes_fault_replay;

    FaultBatch batch;
    uint64_t batch_start_ps;
    uint64_t serviced_ps,
        copied_ps;  /* when the thread had done its work, and its copies were too */
    GArray *served; /* FaultTimes, since the last fault replay */
    uint32_t next_demand;
    bool blocked, throttled; /* some of this batch's pages were */
};

static void begin_batch(Worker *worker);
static void service_next_block(Worker *worker);

static FaultThread *thread_of(Worker *worker)
{
    return CONTAINER_OF(worker, FaultThread, worker);
}

FaultThread *fault_thread_new(const ThreadEnvironment *env, Gpu *gpu)
{
    FaultThread *thread = worker_new(env->pager->workers, sizeof *thread, gpu->id, 0);
    thread->env = env;
    thread->config = env->pager->config;
    thread->stats = env->pager->stats;
    thread->gpu = gpu;
    thread->batch = fault_batch_new(gpu, thread->config);
    thread->served = g_array_new(FALSE, FALSE, sizeof(FaultTimes));
    return thread;
}

void fault_thread_free(FaultThread *thread)
{
    fault_batch_clear(&thread->batch);
    g_array_unref(thread->served);
    worker_free(&thread->worker);
}

void fault_thread_interrupt(FaultThread *thread, uint64_t time_ps)
{
    if (thread->awake)
        return;
    thread->awake = true;
    thread->batches = thread->throttled_batches = 0;
    thread->worker.clock_ps = MAX(thread->worker.clock_ps, time_ps);
    worker_spend(&thread->worker, WORK_FETCH, thread->config->costs.wake_ps);
    worker_continue(&thread->worker, begin_batch);
}

static bool has_faults(const FaultThread *thread)
{
    return !fault_buffer_is_empty(&thread->gpu->fault_buffer);
}

static bool has_notifications(const FaultThread *thread)
{
    return access_counter_has_notified(&thread->gpu->access_counters);
}

static Engine *engine_of(const FaultThread *thread)
{
    return thread->env->pager->machine->engine;
}

static void end_pass(FaultThread *thread)
{
    thread->awake = false;
    if (has_faults(thread) || has_notifications(thread))
        fault_thread_interrupt(thread, thread->worker.clock_ps);
}

/* Once it has begun, the thread services all notifications before it looks for faults again. It
 * waits for their copies only after each batch of them. */
static void service_next_notification(Worker *worker)
{
    FaultThread *thread = thread_of(worker);
    service_notification(thread->env->pager, worker);
    thread->notifications =
        has_notifications(thread) ? (thread->notifications + 1) % thread->config->batch_faults : 0;
    if (thread->notifications)
        worker_continue(worker, service_next_notification);
    else
        actions_await_work(thread->env->actions, worker,
                           has_notifications(thread) ? service_next_notification : begin_batch);
}

static void fetch(Worker *worker)
{
    FaultThread *thread = thread_of(worker);
    const Pager *pager = thread->env->pager;
    thread->next_demand = 0;
    thread->blocked = thread->throttled = false;
    worker->owes_flush = true;
    fault_batch_fetch(&thread->batch, worker->clock_ps);
    BatchReport report = fault_batch_report(&thread->batch);
    REPORT(pager->observers, on_batch_fetched, &report);
    thread->stats->gpus[report.gpu].batches++;
    thread->stats->faults_fetched += report.entry_count;
    thread->stats->faults_duplicate += report.duplicate_count;
    thread->stats->blocks_in_batches += report.block_count;
    worker_spend(worker, WORK_FETCH, report.entry_count * thread->config->costs.fault_ps);
    UmsimBatch batch = {report.gpu, report.entry_count, report.block_count, thread->batch.entries};
    worker_pay(worker, pager->decisions->on_batch(pager->decisions->policies, &batch));
    worker_continue(worker, service_next_block);
}

static void record_latencies(FaultThread *thread)
{
    uint64_t end_ps = thread->worker.clock_ps;
    uint64_t copied_ps = thread->copied_ps < thread->serviced_ps ? end_ps : thread->copied_ps;
    for (guint i = 0; i < thread->served->len; i++) {
        FaultTimes *times = &g_array_index(thread->served, FaultTimes, i);
        times->stage_ps[STAGE_SERVICE] = thread->serviced_ps - thread->batch_start_ps;
        times->stage_ps[STAGE_COPY] = copied_ps - thread->serviced_ps;
        times->stage_ps[STAGE_REPLAY] = end_ps - copied_ps;
        fault_latency_add(&thread->stats->fault_latency, times, end_ps);
    }
    g_array_set_size(thread->served, 0);
}

/* The accesses that waited for the served pages complete now, so their holds can go. */
static void replay_faults(FaultThread *thread)
{
    thread->owes_fault_replay = false;
    thread->stats->fault_replays++;
    record_latencies(thread);
    engine_of(thread)->replay_faults(engine_of(thread), thread->gpu->id, thread->worker.clock_ps);
    worker_release(&thread->worker);
}

static void replay_faults_and_end_pass(Worker *worker)
{
    replay_faults(thread_of(worker));
    end_pass(thread_of(worker));
}

static void begin_batch(Worker *worker)
{
    FaultThread *thread = thread_of(worker);
    const DriverConfig *config = thread->config;
    bool may_go_on = thread->batches < config->batches_per_pass &&
                     thread->throttled_batches < config->throttled_batches_per_pass;
    watchdog_note_turn(thread->env->watchdog);
    if (may_go_on && has_faults(thread)) {
        thread->batches++;
        thread->batch_start_ps = worker->clock_ps =
            MAX(worker->clock_ps, fault_buffer_peek(&thread->gpu->fault_buffer).arrival_ps);
        worker_spend(worker, WORK_FETCH, config->costs.batch_ps);
        worker_continue(worker, fetch);
    } else if (thread->owes_fault_replay) {
        worker_spend(worker, WORK_FAULT_REPLAY, config->costs.fault_replay_ps);
        worker_continue(worker, replay_faults_and_end_pass);
    } else if (has_notifications(thread) && !has_faults(thread)) {
        service_next_notification(worker);
    } else {
        end_pass(thread);
    }
}

static void end_batch(Worker *worker)
{
    FaultThread *thread = thread_of(worker);
    const DriverConfig *config = thread->config;
    BatchReport report = fault_batch_report(&thread->batch);
    thread->throttled_batches += thread->throttled;
    thread->stats->batch_time_ps += worker->clock_ps - thread->batch_start_ps;
    REPORT(thread->env->pager->observers, on_batch_ended, &report, thread->batch_start_ps,
           worker->clock_ps);
    if (config->fault_replay == FAULT_REPLAY_ONCE)
        thread->owes_fault_replay = true;
    else
        replay_faults(thread);
    if (config->fault_replay == FAULT_REPLAY_BATCH_FLUSH && config->costs.fault_replay_wait_ps) {
        worker_spend(worker, WORK_FAULT_REPLAY, config->costs.fault_replay_wait_ps);
        worker_continue(worker, begin_batch);
    } else {
        begin_batch(worker);
    }
}

/* A batch that served nothing, because others hold its pages, is tried again after a release. A
 * fault replay would only raise the same faults. */
static void after_transfers(Worker *worker)
{
    FaultThread *thread = thread_of(worker);
    const DriverConfig *config = thread->config;
    thread->copied_ps = worker->clock_ps;
    if (thread->blocked && hold_list_is_empty(&worker->holds) && !thread->throttled) {
        thread->next_demand = 0;
        thread->blocked = false;
        watchdog_note_turn(thread->env->watchdog);
        worker_await_release(worker, service_next_block);
        return;
    }
    if (config->fault_replay == FAULT_REPLAY_BATCH_FLUSH)
        thread->stats->faults_flushed += fault_batch_flush(&thread->batch, worker->clock_ps);
    if (config->fault_replay != FAULT_REPLAY_ONCE)
        worker_spend(worker, WORK_FAULT_REPLAY, config->costs.fault_replay_ps);
    worker_continue(worker, end_batch);
}

static void replay_faults_after_block(Worker *worker)
{
    FaultThread *thread = thread_of(worker);
    replay_faults(thread);
    worker_spend(worker, WORK_FAULT_REPLAY, thread->config->costs.fault_replay_ps);
    worker_continue(worker, service_next_block);
}

static void note_throttled(FaultThread *thread, const UmsimBlock *block, const UmsimPages *pages)
{
    const FaultBatch *batch = &thread->batch;
    thread->throttled = true;
    for (const FaultEntry *entry = batch->entries; entry < batch->entries + batch->entry_count;
         entry++)
        if (entry->address - block->address < UMSIM_BLOCK_BYTES &&
            umsim_pages_has(pages, page_in_block(thread->env->pager->geometry, entry->address))) {
            thread->stats->faults_throttled++;
            engine_of(thread)->mark_throttled(engine_of(thread), thread->gpu->id, entry);
        }
}

/* A copy thread queues the block's copies and mappings while this one prepares the next block. */
static void go_on_to_next_block(FaultThread *thread, uint64_t copy_stage_ps)
{
    Worker *worker = &thread->worker;
    if (thread->config->has_copy_thread) {
        worker->copy_thread_free_ps = worker->clock_ps;
        worker->clock_ps -= copy_stage_ps;
    }
    worker_continue(worker, service_next_block);
}

static void service_next_block(Worker *worker)
{
    FaultThread *thread = thread_of(worker);
    Demand *demand = &thread->batch.demands[thread->next_demand++];
    const FaultEntry *first = fault_batch_first_entry(&thread->batch, demand->block);
    demand->origin = engine_find_fault(engine_of(thread), thread->gpu->id, first).origin;
    ServiceOutcome outcome = service_demand(thread->env->pager, worker, demand, UMSIM_CAUSE_FAULT);
    fault_batch_attribute(&thread->batch, demand->block, &outcome, thread->env->pager->launches);
    fault_batch_time_faults(&thread->batch, engine_of(thread), demand->block, outcome.counted,
                            thread->served);
    thread->serviced_ps = worker->clock_ps;
    thread->blocked |= outcome.blocked;
    if (umsim_pages_any(outcome.throttled))
        note_throttled(thread, demand->block, &outcome.throttled);
    if (thread->next_demand == thread->batch.demand_count)
        actions_await_work(thread->env->actions, worker, after_transfers);
    else if (thread->config->fault_replay == FAULT_REPLAY_BLOCK)
        actions_await_work(thread->env->actions, worker, replay_faults_after_block);
    else
        go_on_to_next_block(thread, outcome.copy_stage_ps);
}
