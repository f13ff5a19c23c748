/* Runs a kernel on one of the CPU's workers. Its threads go through the ranges that the kernel
 * touches, faulting as the program's own would, and then compute for the rest of the stated time.
 */
#pragma once

#include "models/replay/launcher.h"

typedef struct CpuLaunch CpuLaunch;

/* The order's `done` is called from a later event, and may free it. */
CpuLaunch *cpu_launch_start(Simulation *simulation, const LaunchOrder *order,
                            const UmsimLaunch *launch, uint64_t time_ps);
void cpu_launch_free(CpuLaunch *run);
