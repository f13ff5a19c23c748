/* A CPU fault is served by the faulting thread, alone and at once. */
#include "models/driver/faults.h"

#include "models/driver/migration/residency.h"
#include "models/driver/state/va_space.h"
#include "models/hardware/host/host_cpu.h"

typedef struct {
    Worker worker;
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
static void copy_device_memory(CpuFault *fault, UmsimBlock *block, const Region *region)
{
    Driver *driver = fault->worker.driver;
    fault->copied_to = MIN(cpu_thread_range_end(fault->thread),
                           block->address + region->end_page * driver->facts.page_bytes);
    unsigned first = 0, end = 0;
    block_page_span(driver, block,
                    (AddressRange){fault->address, fault->copied_to - fault->address}, &first,
                    &end);
    Visit visit = visit_begin(&fault->worker, block);
    residency_copy_leg(&visit, fault->writes ? UMSIM_CPU : region->device,
                       fault->writes ? region->device : UMSIM_CPU, umsim_pages_range(first, end),
                       1);
    visit_end(&visit);
    driver->machine->progress++;
}

static void service(Worker *worker);

static void await_release(Worker *worker)
{
    worker_await_release(worker, service);
}

static void service(Worker *worker)
{
    CpuFault *fault = (CpuFault *)worker;
    Driver *driver = worker->driver;
    UmsimBlock *block = address_space_block(driver, fault->address);
    unsigned page = page_in_block(&driver->machine->geometry, fault->address);
    const Region *region = block_region_at(block, page);
    ServiceOutcome outcome = {0};
    driver_note_turn(driver);
    if (region->advice.kind == UMSIM_MEMORY_DEVICE) {
        copy_device_memory(fault, block, region);
    } else {
        Demand demand = {.block = block, .pages = umsim_pages_range(page, page + 1)};
        if (fault->writes)
            demand.writes = demand.pages;
        outcome = service_demand(worker, &demand, UMSIM_CAUSE_FAULT);
    }
    if (umsim_pages_any(outcome.throttled)) {
        driver->stats.faults_throttled++;
        worker->clock_ps = MAX(worker->clock_ps, outcome.retry_ps);
    }
    worker_await_transfers(worker,
                           outcome.blocked && !worker->held_blocks->len ? await_release : resume);
}

void cpu_fault_begin(void *data, CpuThread *thread, uint64_t address, bool writes, uint64_t time_ps)
{
    Driver *driver = data;
    CpuFault *fault = worker_new(driver, sizeof *fault, UMSIM_CPU, time_ps);
    fault->thread = thread;
    fault->address = address;
    fault->writes = writes;
    fault->worker.owes_flush = true;
    worker_spend(&fault->worker, WORK_FETCH, driver->config.costs.cpu_fault_ps);
    worker_continue(&fault->worker, service);
}
