/* --check: the invariants of memory, verified while the replay runs. A violation fails it. */
#pragma once

#include "models/driver/driver.h"

typedef struct Checker Checker;

/* It observes the machine and the driver from now on. The policies must have started. */
Checker *checker_new(Machine *machine, Driver *driver);
void checker_free(Checker *checker);

/* Every access of a grid that has ended has completed once, and no TLB entry is stale. */
void checker_check_grid(const Checker *checker, const char *name, const Launch *launch,
                        const GridProgress *grid);

/* Checks every block, each GPU's bytes and frames, and that no link has beaten its bandwidth since
 * counting began. */
void checker_check_end(const Checker *checker, uint64_t origin_ps);
