#include "models/driver/threads/cpu_faults.h"

#include "models/driver/migration/block_op.h"
#include "models/driver/migration/fault_service.h"

typedef struct {
    Worker worker;
    const ThreadEnvironment *env;
    CpuThread *thread;
    uint64_t address, copied_to;
    bool writes;
} CpuFault;

static void resume(Worker *worker)
{
    CpuFault *fault = (CpuFault *)worker;
    cpu_thread_resume(fault->thread, fault->copied_to, worker->clock_ps);
    worker_release(worker);
    worker_free(worker);
}

/* The CPU cannot touch device memory, so its accesses stand for the cudaMemcpy that they were. */
static void copy_in_place(CpuFault *fault, UmsimBlock *block, UmsimProcessor gpu, unsigned end_page)
{
    const Pager *pager = fault->env->pager;
    fault->copied_to = MIN(cpu_thread_range_end(fault->thread),
                           block->address + end_page * pager->geometry->page_bytes);
    AddressRange range = {fault->address, fault->copied_to - fault->address};
    BlockOp op = block_op_begin(pager, &fault->worker, block);
    block_op_copy(&op, fault->writes ? UMSIM_CPU : gpu, fault->writes ? gpu : UMSIM_CPU,
                  span_pages(block_page_span(pager->space, block, range)), 1);
    block_op_end(&op);
    pager->machine->queue->progress++;
}

/* The end of the run of pages, from this one, of which one GPU has the only copy. */
static unsigned end_of_run_on_gpu(const UmsimBlock *block, const Region *region, unsigned page)
{
    UmsimProcessors copies = block_copies(block, page);
    if (processors_count(copies) != 1 || copies == UMSIM_ONLY(UMSIM_CPU))
        return page;
    while (page < region->end_page && block_copies(block, page) == copies)
        page++;
    return page;
}

static void service(Worker *worker);

static void await_release(Worker *worker)
{
    worker_await_release(worker, service);
}

static void service(Worker *worker)
{
    CpuFault *fault = (CpuFault *)worker;
    const Pager *pager = fault->env->pager;
    UmsimBlock *block = va_space_block(pager->space, fault->address);
    unsigned page = page_in_block(pager->geometry, fault->address);
    const Region *region = block_region_at(block, page);
    ServiceOutcome outcome = {0};
    watchdog_note_turn(fault->env->watchdog);
    unsigned end_page = pager->config->host_copies ? end_of_run_on_gpu(block, region, page) : page;
    if (region->advice.kind == UMSIM_MEMORY_DEVICE) {
        copy_in_place(fault, block, region->device, region->end_page);
    } else if (end_page > page) {
        copy_in_place(fault, block, umsim_processors_next(block_copies(block, page), 0), end_page);
    } else {
        Demand demand = {.block = block, .pages = umsim_pages_range(page, page + 1)};
        if (fault->writes)
            demand.writes = demand.pages;
        outcome = service_demand(pager, worker, &demand, UMSIM_CAUSE_FAULT);
    }
    if (umsim_pages_any(outcome.throttled)) {
        pager->stats->cpu_faults_throttled++;
        worker->clock_ps = MAX(worker->clock_ps, outcome.retry_ps);
    }
    bool must_retry = outcome.blocked && hold_list_is_empty(&worker->holds);
    actions_await_work(fault->env->actions, worker, must_retry ? await_release : resume);
}

void cpu_fault_begin(const ThreadEnvironment *env, CpuThread *thread, uint64_t address, bool writes,
                     uint64_t time_ps)
{
    CpuFault *fault = worker_new(env->pager->workers, sizeof *fault, UMSIM_CPU, time_ps);
    fault->env = env;
    fault->thread = thread;
    fault->address = address;
    fault->writes = writes;
    fault->worker.owes_flush = true;
    worker_spend(&fault->worker, WORK_FETCH, env->pager->config->costs.cpu_fault_ps);
    worker_continue(&fault->worker, service);
}
