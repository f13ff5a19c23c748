/* What the profiler remembers of each touched page, found by address. An allocation gets its state
 * 64 KiB at a time, as it is touched; small allocations that share a page each have their own. */
#pragma once

#include "models/analytic/profile/pattern.h"
#include "models/pattern/trend.h"
#include "sim/engine/address_map.h"

enum { PAGES_PER_LEAF = 16, HELD_BY_CPU = TRACE_MOST_GPUS };

/* Sets of GPUs and of PageMarks are bit masks. */
typedef struct {
    uint32_t round; /* of its last visit */
    uint32_t launch_lines, launch_gpus;
    uint32_t gpus, copies;
    uint8_t home, holder; /* who touched it first, and last */
    uint8_t launch_marks, marks;
} PageState;

typedef struct {
    AddressRange range; /* first, to be its own key */
    AllocationPattern *pattern;
    PatternCounts *counts; /* for the kernel that last touched it */
    uint32_t round;
    Trend *trends; /* by GPU */
    GHashTable *kernels_by_name;
    AddressMap blocks; /* BlockPart */
    struct LeafPart *parts;
} LiveAllocation;

/* Granules have dense numbers, for the reuse stacks. */
typedef struct {
    uint32_t id, parts;
} IndexedBlock;

typedef struct {
    IndexedBlock *block;
    uint32_t round, bytes;
} BlockPart;

/* An allocation's part of a leaf. */
typedef struct LeafPart {
    AddressRange range;
    LiveAllocation *allocation;
    BlockPart *block_part;
    struct LeafPart *next_in_leaf, *next_in_allocation;
    uint32_t leaf_id, round;
    PageState pages[PAGES_PER_LEAF];
} LeafPart;

typedef struct {
    LeafPart *parts; /* the latest used first */
    uint32_t id;
} IndexedLeaf;

typedef struct {
    AddressMap leaves, blocks;
    GTree *live;
    LiveAllocation stand_in;
} PageIndex;

void page_index_init(PageIndex *index, AllocationPattern *stand_in);
void page_index_clear(PageIndex *index);

void page_index_allocate(PageIndex *index, AllocationPattern *pattern);

/* Calls `forget` for each granule in which nothing that was touched is left. */
void page_index_free(PageIndex *index, uint64_t address,
                     void (*forget)(void *user, Granule granule, uint32_t id), void *user);

/* Null if nothing has touched it. */
LeafPart *page_index_part_of(const PageIndex *index, const LiveAllocation *allocation,
                             uint64_t leaf_number);

LeafPart *page_index_find_slowly(PageIndex *index, uint64_t address, uint64_t slack_bytes);

/* An address outside every allocation belongs to one that starts within `slack_bytes`, a power of
 * two to which it was rounded down; or else to unallocated memory. */
static inline LeafPart *page_index_find(PageIndex *index, uint64_t address, uint64_t slack_bytes)
{
    IndexedLeaf *leaf = address_map_find(&index->leaves, address >> granule_shift(GRANULE_LEAF));
    if (G_LIKELY(leaf && leaf->parts &&
                 address - leaf->parts->range.address < leaf->parts->range.bytes))
        return leaf->parts;
    return page_index_find_slowly(index, address, slack_bytes);
}
