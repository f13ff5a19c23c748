/* What a compiler would know of the kernels, and what only an oracle knows of the future. */
#ifndef UMSIM_POLICY_ORACLE_H
#define UMSIM_POLICY_ORACLE_H

#include "memory.h"
#include "scheduling.h"

UMSIM_BEGIN_DECLARATIONS

/* ---- What kernels touch (UMSIM_NEEDS_COMPILER) ---- */

/* Consecutive 4 KiB pages that are used about alike, from the first byte touched to the last. */
typedef struct {
    uint64_t address, bytes;
    uint64_t read_bytes, written_bytes; /* summed over accesses; atomics are writes */
} UmsimRange;

/* What some CTAs do to one allocation. A list of these is in address order, with unallocated memory
 * last. */
typedef struct UmsimTouch UmsimTouch;
struct UmsimTouch {
    const UmsimTouch *next;
    const UmsimAllocation *allocation; /* as declared; compare indices, not pointers */
    const UmsimRange *ranges;          /* ascending; at least one */
    size_t range_count;
    uint64_t page_bytes; /* of the distinct 4 KiB pages touched */
    uint64_t read_bytes, written_bytes;
    uint64_t accesses;  /* warp instructions */
    uint64_t atomics;   /* of those */
    uint64_t scattered; /* of those: their lanes follow no stride, as with an index from memory */
    uint64_t lines;     /* of 128 bytes, summed over accesses */
};

/* Any launch of the program, by UmsimKernel.index; null past the last. */
const UmsimKernel *umsim_kernel(UmsimContext *context, uint64_t launch);

/* Each reads that part of the trace when asked, and gives null if nothing is touched. The first
 * answer lasts as long as the replay, and the second until the policy asks again. */
const UmsimTouch *umsim_kernel_touches(UmsimContext *context, uint64_t launch);
const UmsimTouch *umsim_cta_touches(UmsimContext *context, uint64_t launch, uint64_t first_cta,
                                    uint64_t cta_count);

/* The blocks that the ranges lie in: the first after `previous`, which may be null; or null. */
UmsimBlock *umsim_touched_block(UmsimContext *context, const UmsimTouch *touch,
                                const UmsimBlock *previous);
UmsimPages umsim_touched_pages(const UmsimContext *context, const UmsimTouch *touch,
                               const UmsimBlock *block, bool only_written);

/* ---- The future (UMSIM_NEEDS_FUTURE) ---- */

/* A burst of accesses to one page by one processor. Uses are numbered from 0 in the order in which
 * they begin when memory is ideal. None is known yet in `start`. */
typedef struct {
    UmsimBlock *block;
    unsigned page;
    UmsimProcessor processor;
    bool is_over;
} UmsimUse;

/* The number of the page's first use that is not over, or UMSIM_NEVER. */
uint64_t umsim_next_use(UmsimContext *context, const UmsimBlock *block, unsigned page);

/* The use with that number, or null past the last. It is good until the next call. */
const UmsimUse *umsim_use(UmsimContext *context, uint64_t number);

UMSIM_END_DECLARATIONS

#endif
