#pragma once

/* Those that this process may run on, which under a batch scheduler is not all. */
unsigned usable_cores(void);
