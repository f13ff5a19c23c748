/* The fault logs of Allen and Ge's instrumented nvidia-uvm (github.com/tallendev/uvm-eval). A log
 * names an allocation only as it is freed, so the faults are read first and profiled after. */
#pragma once

#include "models/analytic/profile/pattern.h"

/* From the kernel log of a driver that prints its faults, as that of uvm-eval does. */
AccessProfile *analyze_fault_log(const char *path, uint64_t gpu_memory_bytes, GError **error);

/* Whether a regular file starts like such a log. */
bool is_fault_log(const char *path);
