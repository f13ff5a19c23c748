#pragma once

/* Of the caches of the processor that runs the simulator. */
enum { CORE_LINE_BYTES = 64 };

/* Those that this process may run on, which under a batch scheduler is not all. */
unsigned usable_cores(void);
