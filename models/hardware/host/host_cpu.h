/* CPU threads reading or writing ranges, and faulting as they go. */
#pragma once

#include "models/hardware/machine.h"

typedef struct HostRun HostRun;
typedef void (*HostRunDone)(void *owner, uint64_t time_ps);

HostRun *host_run_start(Machine *machine, const HostAccess *access, uint64_t time_ps,
                        HostRunDone done, void *owner);
void host_run_free(HostRun *run);

/* After a fault: tries the same access again, at once. `copied_to`, unless 0, says that the driver
 * has copied the thread's data up to that address instead of mapping it. */
void cpu_thread_resume(CpuThread *thread, uint64_t copied_to, uint64_t time_ps);

/* Where the range on which the thread faulted ends. */
uint64_t cpu_thread_range_end(const CpuThread *thread);
