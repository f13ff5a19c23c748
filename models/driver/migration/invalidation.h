/* What the driver waits for when a GPU must invalidate PTEs. By default that is a fixed cost. In
 * the machine of IDYLL (Li et al., MICRO 2023), which tlb.invalidation_walks turns on, every GPU
 * walks its page table for each page that moves. A translation policy may change both. */
#pragma once

#include "models/driver/migration/block_op.h"

/* The GPU maps the pages, and its answer takes `wait_ps`. */
void invalidation_await(BlockOp *op, UmsimProcessor gpu, UmsimPages pages, uint64_t wait_ps);

/* The GPU maps none of the moving pages, but may have to look for them all the same. */
void invalidation_broadcast(BlockOp *op, UmsimProcessor gpu, UmsimPages pages);
