/* The program's ordinary memory, which kernels may use as they can with HMM or on a coherent
 * machine. */
#pragma once

#include "capture/emulator/machine/launch.h"

/* The process's mapping that holds the address, if it can be read. Any thread may ask. */
bool host_memory_find(uint64_t address, Region *region);

/* Before kernels run, since the program may have changed its mappings. */
void host_memory_forget(void);
