/* Finds a function's blocks and loops, and orders them so that lanes which have parted meet again:
 * a block follows all that lead to it, and a loop's blocks stand together, with one back edge from
 * the last. nvcc's own order puts rare blocks anywhere. */
#pragma once

#include "capture/emulator/compile/listing.h"

/* Blocks that nothing reaches are dropped. Each loop ends in a block that only jumps back. */
void order_blocks(Listing *listing);

/* The blocks that lead to each, as lists that start at `first[block]` and end at the next's. */
typedef struct {
    uint32_t *first, *blocks;
} Predecessors;

Predecessors predecessors_of(const Listing *listing);
void predecessors_clear(Predecessors *predecessors);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Predecessors, predecessors_clear)
