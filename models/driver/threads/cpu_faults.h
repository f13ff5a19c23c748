/* A CPU fault is serviced by the faulting thread itself, alone and at once. */
#pragma once

#include "models/driver/threads/environment.h"

void cpu_fault_begin(const ThreadEnvironment *env, CpuThread *thread, uint64_t address, bool writes,
                     uint64_t time_ps);
