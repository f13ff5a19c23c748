#include "models/driver/driver.h"

#include "models/driver/state/ptes.h"
#include "models/driver/state/striping.h"
#include "models/driver/threads/allocation_calls.h"
#include "models/driver/threads/cpu_faults.h"

static void add_leaf(void *data, UmsimProcessor processor, uint64_t address)
{
    Driver *driver = data;
    ptes_add_leaf(&driver->space, machine_page_table(driver->pager.machine, processor), address);
}

/* Captures round addresses down to a sector, which may start before its allocation. */
static CountedRange allocation_at(void *data, const UmsimBlock *block, uint64_t address)
{
    Allocation *owner = va_space_owner(&((Driver *)data)->space, block, address,
                                       SECTOR_BYTES - address % SECTOR_BYTES);
    return (CountedRange){owner->public.address, owner->public.bytes, &owner->stats.accesses};
}

static void interrupt(void *data, UmsimProcessor gpu, uint64_t time_ps)
{
    Driver *driver = data;
    if (driver->single_faults)
        single_faults_interrupt(driver->single_faults, &driver->pager.machine->gpus[gpu], time_ps);
    else
        fault_thread_interrupt(driver->fault_threads[gpu], time_ps);
}

static void cpu_fault(void *data, CpuThread *thread, uint64_t address, bool writes,
                      uint64_t time_ps)
{
    cpu_fault_begin(&((Driver *)data)->threads, thread, address, writes, time_ps);
}

static unsigned pages_per_gpu_page(const DriverConfig *config, const PageGeometry *geometry)
{
    uint64_t bytes = config->migration_bytes == SETTING_AUTO ? UINT64_C(1) << geometry->fixed_shift
                                                             : config->migration_bytes;
    return (unsigned)MAX(1, bytes / geometry->page_bytes);
}

Driver *driver_new(Machine *machine, const DriverConfig *config)
{
    const MachineSpec *spec = &machine->spec;
    Driver *driver = g_new0(Driver, 1);
    driver->config = *config;
    va_space_init(&driver->space, spec, machine->fabric.topology);
    driver->launches = launch_ledger_new();
    driver->workers = (Workers){.queue = machine->queue, .stats = &driver->stats};
    driver->transfers =
        transfers_new(machine, &driver->config, &driver->space, &driver->stats, &driver->observers);
    driver->pager = (Pager){.config = &driver->config,
                            .geometry = &spec->geometry,
                            .pages_per_gpu_page = pages_per_gpu_page(config, &spec->geometry),
                            .machine = machine,
                            .space = &driver->space,
                            .pools = driver->pools,
                            .workers = &driver->workers,
                            .transfers = &driver->transfers,
                            .stats = &driver->stats,
                            .launches = &driver->launches,
                            .decisions = &driver->decisions,
                            .observers = &driver->observers};
    driver->watchdog.machine = machine;
    driver->threads = (ThreadEnvironment){&driver->pager, &driver->watchdog,
                                          actions_new(&driver->pager, &driver->watchdog)};
    driver->prefetch_threads.env = &driver->threads;
    UMSIM_FOR_EACH_PROCESSOR (gpu, spec->gpus) {
        driver->pools[gpu] = frame_pool_new(spec, gpu);
        driver->fault_threads[gpu] = fault_thread_new(&driver->threads, &machine->gpus[gpu]);
    }
    if (spec->config.faults.are_served_singly)
        driver->single_faults = single_faults_new(&driver->threads);
    machine->ports.driver =
        (DriverPort){driver, add_leaf, allocation_at, striping_owner, interrupt, cpu_fault};
    return driver;
}

void driver_free(Driver *driver)
{
    UMSIM_FOR_EACH_PROCESSOR (gpu, driver->space.spec->gpus) {
        fault_thread_free(driver->fault_threads[gpu]);
        frame_pool_clear(&driver->pools[gpu]);
    }
    g_clear_pointer(&driver->single_faults, single_faults_free);
    actions_free(driver->threads.actions);
    workers_clear(&driver->workers);
    transfers_clear(&driver->transfers);
    launch_ledger_clear(&driver->launches);
    va_space_clear(&driver->space);
    g_free(driver);
}

void driver_connect_policies(Driver *driver, Decisions decisions)
{
    driver->decisions = decisions;
    allocation_decide_kind(&driver->pager, &driver->space.unallocated.public);
}

void driver_reset_stats(Driver *driver)
{
    driver->stats = (DriverStats){0};
    UMSIM_FOR_EACH_PROCESSOR (gpu, driver->space.spec->gpus)
        driver->stats.gpus[gpu].peak_frames = driver->pools[gpu].filled_frames;
    va_space_reset_stats(&driver->space);
}
