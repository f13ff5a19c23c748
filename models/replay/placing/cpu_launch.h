/* Runs a kernel on one of the CPU's workers. Its threads go through the ranges that the kernel
 * touches, faulting as the program's own would, and then compute for the rest of the stated time.
 */
#pragma once

#include "models/replay/launcher.h"

typedef struct CpuLaunch CpuLaunch;

/* The stated time, given the launch's touches and its time on a GPU, but at least that of going
 * through its data in host memory. UMSIM_NEVER if it may not run on the CPU. */
uint64_t cpu_launch_time_ps(const RunPlan *plan, const TraceItem *kernel,
                            const UmsimLaunch *launch);

/* The order's `done` is called from a later event, and may free it. */
CpuLaunch *cpu_launch_start(Simulation *simulation, const LaunchOrder *order,
                            const UmsimLaunch *launch, uint64_t time_ps);
void cpu_launch_free(CpuLaunch *run);
