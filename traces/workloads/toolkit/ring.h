/* The ring all-reduce, in which each GPU reads only from the one before it. */
#pragma once

#include "traces/workloads/toolkit/program.h"

/* Leaves the sum of the buffers, one to a GPU and all of one size, in each. It runs in each GPU's
 * stream 0, and later work there may overwrite that GPU's buffer. */
void ring_all_reduce(Program *program, const AddressRange *buffers, uint64_t gpus);

/* Of all the GPUs together. */
double ring_accesses(uint64_t bytes, uint64_t gpus);
double ring_launches(uint64_t gpus);
