#include "models/driver/threads/single_faults.h"

#include "models/driver/migration/fault_service.h"
#include "models/driver/threads/counter_service.h"
#include "models/hardware/mmu/translation.h"

typedef enum { ON_ITS_WAY, AWAITING_TURN, BEING_SERVED } Progress;

typedef struct Fault {
    Worker worker;
    SingleFaults *faults;
    Gpu *gpu;
    FaultEntry entry;
    uint64_t page;      /* the address, rounded down to what a fault brings */
    struct Fault *next; /* on the same page, from another GPU */
    Progress progress;
    UmsimOrigin origin;
    FaultTimes times;
    uint64_t stage_start_ps, turn_ps, earliest_answer_ps;
    bool is_counted;
} Fault;

typedef struct {
    Worker worker;
    SingleFaults *faults;
} Notice;

struct SingleFaults {
    const ThreadEnvironment *env;
    const Pager *pager;
    uint64_t page_bytes;
    GHashTable *by_page;               /* the oldest Fault on each */
    unsigned notices[MOST_PROCESSORS]; /* on their way, and still in their GPUs' queues */
};

SingleFaults *single_faults_new(const ThreadEnvironment *env)
{
    const Pager *pager = env->pager;
    SingleFaults faults = {env, pager, pager->pages_per_gpu_page * pager->geometry->page_bytes,
                           .by_page = g_hash_table_new(NULL, NULL)};
    return g_memdup2(&faults, sizeof faults);
}

void single_faults_free(SingleFaults *faults)
{
    g_hash_table_unref(faults->by_page);
    g_free(faults);
}

static void *key_of(uint64_t page)
{
    return GSIZE_TO_POINTER(page >> SMALL_PAGE_SHIFT);
}

static Fault *oldest_on(const SingleFaults *faults, uint64_t page)
{
    return g_hash_table_lookup(faults->by_page, key_of(page));
}

static void end_stage(Fault *fault, FaultStage stage)
{
    fault->times.stage_ps[stage] += fault->worker.clock_ps - fault->stage_start_ps;
    fault->stage_start_ps = fault->worker.clock_ps;
}

static BatchReport report_of(const Fault *fault)
{
    return (BatchReport){fault->gpu->id, &fault->entry, 1, 0, 1};
}

static void serve(Worker *worker);

/* To policies and in the result, a fault is a batch of one. */
static void take_turn(Fault *fault, uint64_t time_ps)
{
    const Pager *pager = fault->faults->pager;
    const DriverCosts *costs = &pager->config->costs;
    Worker *worker = &fault->worker;
    fault->progress = BEING_SERVED;
    fault->turn_ps = worker->clock_ps = MAX(worker->clock_ps, time_ps);
    end_stage(fault, STAGE_QUEUE);
    BatchReport report = report_of(fault);
    REPORT(pager->observers, on_batch_fetched, &report);
    pager->stats->gpus[report.gpu].batches++;
    pager->stats->faults_fetched++;
    pager->stats->blocks_in_batches++;
    worker->owes_flush = true;
    worker_spend(worker, WORK_FETCH, costs->wake_ps + costs->batch_ps + costs->fault_ps);
    UmsimBatch batch = {report.gpu, 1, 1, &fault->entry};
    worker_pay(worker, pager->decisions->on_batch(pager->decisions->policies, &batch));
    worker_continue(worker, serve);
}

static void leave_page(Fault *fault)
{
    SingleFaults *faults = fault->faults;
    Fault *oldest = oldest_on(faults, fault->page), **link = &oldest;
    while (*link != fault)
        link = &(*link)->next;
    *link = fault->next;
    if (oldest)
        g_hash_table_insert(faults->by_page, key_of(fault->page), oldest);
    else
        g_hash_table_remove(faults->by_page, key_of(fault->page));
    while (oldest && oldest->progress != AWAITING_TURN)
        oldest = oldest->next;
    if (oldest)
        take_turn(oldest, fault->worker.clock_ps);
}

/* The answer carries the translation, so the accesses that waited need no second walk. */
static void answer(Worker *worker)
{
    Fault *fault = (Fault *)worker;
    const Pager *pager = fault->faults->pager;
    Engine *engine = pager->machine->engine;
    Gpu *gpu = fault->gpu;
    BatchReport report = report_of(fault);
    end_stage(fault, STAGE_REPLAY);
    if (fault->is_counted)
        fault_latency_add(&pager->stats->fault_latency, &fault->times, worker->clock_ps);
    pager->stats->batch_time_ps += worker->clock_ps - fault->turn_ps;
    pager->stats->fault_replays++;
    REPORT(pager->observers, on_batch_ended, &report, fault->turn_ps, worker->clock_ps);
    leave_page(fault);
    translation_fill(&gpu->mmu, &gpu->page_table, fault->origin.sm, fault->entry.address);
    if (engine->answer_fault)
        engine->answer_fault(engine, gpu->id,
                             (AddressRange){fault->page, fault->faults->page_bytes},
                             worker->clock_ps);
    else
        engine->replay_faults(engine, gpu->id, worker->clock_ps);
    worker_release(worker);
    worker_free(worker);
}

static void after_transfers(Worker *worker)
{
    Fault *fault = (Fault *)worker;
    end_stage(fault, STAGE_COPY);
    worker_spend(worker, WORK_FAULT_REPLAY, fault->faults->pager->config->costs.fault_replay_ps);
    worker->clock_ps = MAX(worker->clock_ps, fault->earliest_answer_ps);
    worker_continue(worker, answer);
}

static void await_release(Worker *worker)
{
    worker_await_release(worker, serve);
}

static void serve(Worker *worker)
{
    Fault *fault = (Fault *)worker;
    const ThreadEnvironment *env = fault->faults->env;
    PageTable *table = &fault->gpu->page_table;
    Demand demand = {.block = page_table_leaf(table, fault->entry.address)->block,
                     .origin = fault->origin};
    demand_add(&demand, page_in_block(&table->geometry, fault->entry.address), fault->entry.needed);
    watchdog_note_turn(env->watchdog);
    ServiceOutcome outcome = service_demand(env->pager, worker, &demand, UMSIM_CAUSE_FAULT);
    end_stage(fault, STAGE_SERVICE);
    fault->is_counted = umsim_pages_any(outcome.counted);
    launch_ledger_add(env->pager->launches, fault->entry.launch,
                      (LaunchStats){fault->is_counted, outcome.copied_bytes});
    if (umsim_pages_any(outcome.throttled)) {
        Engine *engine = env->pager->machine->engine;
        env->pager->stats->faults_throttled++;
        engine->mark_throttled(engine, fault->gpu->id, &fault->entry);
        fault->earliest_answer_ps = outcome.retry_ps;
    }
    bool must_retry = outcome.blocked && hold_list_is_empty(&worker->holds);
    actions_await_work(env->actions, worker, must_retry ? await_release : after_transfers);
}

static void await_turn(Worker *worker)
{
    Fault *fault = (Fault *)worker;
    fault->progress = AWAITING_TURN;
    for (const Fault *other = oldest_on(fault->faults, fault->page); other; other = other->next)
        if (other->progress == BEING_SERVED)
            return;
    take_turn(fault, worker->clock_ps);
}

static void walk_at_host(Worker *worker)
{
    Fault *fault = (Fault *)worker;
    Gmmu *mmu = &fault->gpu->mmu;
    mmu->origin = fault->origin;
    worker->clock_ps =
        translation_fail_at_host(mmu, fault->origin.sm, fault->entry.address, worker->clock_ps);
    end_stage(fault, STAGE_HOST_WALK);
    worker_continue(worker, await_turn);
}

/* A GPU that has been promised the mapping waits for it, and does not ask again. */
static bool is_promised(const Fault *fault)
{
    PageTable *table = &fault->gpu->page_table;
    UmsimBlock *block = page_table_leaf(table, fault->entry.address)->block;
    return umsim_pages_has(
        permitted_pages(&block->on[fault->gpu->id], (Permission)fault->entry.needed),
        page_in_block(&table->geometry, fault->entry.address));
}

static void walk_on_gpu(Worker *worker)
{
    Fault *fault = (Fault *)worker;
    Gmmu *mmu = &fault->gpu->mmu;
    if (is_promised(fault)) {
        await_turn(worker);
        return;
    }
    mmu->origin = fault->origin;
    worker->clock_ps =
        translation_fail_on_gpu(mmu, fault->origin.sm, fault->entry.address, worker->clock_ps);
    end_stage(fault, STAGE_GPU_WALK);
    worker->clock_ps += mmu->host_latency_ps;
    worker_continue(worker, walk_at_host);
}

/* A GPU has one fault at a time on a page. What its answer leaves waiting is reported again. */
static void take_up(SingleFaults *faults, Gpu *gpu, FaultEntry entry)
{
    uint64_t page = entry.address - entry.address % faults->page_bytes;
    Fault *last = NULL;
    for (Fault *other = oldest_on(faults, page); other; last = other, other = other->next)
        if (other->gpu == gpu) {
            if (other->progress != BEING_SERVED)
                other->entry.needed = MAX(other->entry.needed, entry.needed);
            faults->pager->stats->faults_fetched++;
            faults->pager->stats->faults_duplicate++;
            return;
        }
    FaultSource source = engine_find_fault(faults->pager->machine->engine, gpu->id, &entry);
    Fault *fault = worker_new(faults->pager->workers, sizeof *fault, gpu->id, entry.arrival_ps);
    fault->faults = faults;
    fault->gpu = gpu;
    fault->entry = entry;
    fault->page = page;
    fault->origin = source.origin;
    fault->times.issued_ps = source.issued_ps;
    fault->stage_start_ps = entry.arrival_ps;
    if (last)
        last->next = fault;
    else
        g_hash_table_insert(faults->by_page, key_of(page), fault);
    worker_continue(&fault->worker, walk_on_gpu);
}

static void serve_notice(Worker *worker)
{
    SingleFaults *faults = ((Notice *)worker)->faults;
    faults->notices[worker->processor]--;
    service_notification(faults->pager, worker);
    actions_await_work(faults->env->actions, worker, worker_free);
}

void single_faults_interrupt(SingleFaults *faults, Gpu *gpu, uint64_t time_ps)
{
    FaultBuffer *buffer = &gpu->fault_buffer;
    for (; !fault_buffer_is_empty(buffer); fault_buffer_skip_to(buffer, buffer->get + 1))
        take_up(faults, gpu, fault_buffer_peek(buffer));
    /* The next fault need not arrive after these. */
    fault_buffer_withdraw(buffer, 0);
    for (unsigned *count = &faults->notices[gpu->id];
         *count < gpu->access_counters.notifications.length; ++*count) {
        Notice *notice = worker_new(faults->pager->workers, sizeof *notice, gpu->id,
                                    time_ps + gpu->mmu.host_latency_ps);
        notice->faults = faults;
        worker_continue(&notice->worker, serve_notice);
    }
}
