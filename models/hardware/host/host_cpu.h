/* CPU threads reading or writing ranges, and faulting as they go. */
#pragma once

#include "models/hardware/fabric/link.h"
#include "models/hardware/mmu/page_table.h"
#include "sim/engine/event_queue.h"

typedef struct {
    const HostConfig *config;
    EventQueue *queue;
    const Ports *ports;
    const Route *routes; /* to each processor's memory */
    PageTable page_table;
} HostCpu;

void host_cpu_init(HostCpu *cpu, const MachineSpec *spec, EventQueue *queue, const Ports *ports,
                   const Route *routes);
void host_cpu_clear(HostCpu *cpu);

/* The threads of one `host` item. */
typedef struct HostRun HostRun;
typedef void (*HostRunDone)(void *owner, uint64_t time_ps);

HostRun *host_run_start(HostCpu *cpu, const HostAccess *access, uint64_t time_ps, HostRunDone done,
                        void *owner);
void host_run_free(HostRun *run);

/* After a fault: tries the same access again, at once. `copied_to`, unless 0, says that the driver
 * has copied the thread's data up to that address instead of mapping it. */
void cpu_thread_resume(CpuThread *thread, uint64_t copied_to, uint64_t time_ps);

/* Where the range on which the thread faulted ends. */
uint64_t cpu_thread_range_end(const CpuThread *thread);
