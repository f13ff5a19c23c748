/* How a program uses its memory: counts per allocation and kernel, the metrics that follow from
 * them, and named classes. docs/analysis.md defines each.
 *
 * A round is what the resident warps of one GPU do at once, or one batch of faults. A visit is all
 * the accesses of one round to one 4 KiB page, which one migration would serve. */
#pragma once

#include "models/analytic/profile/reuse.h"
#include "models/pattern/classes.h"
#include "traces/trace.h"

/* The sizes at which memory is commonly moved and evicted: 4 KiB, 64 KiB and 2 MiB. */
typedef enum { GRANULE_PAGE, GRANULE_LEAF, GRANULE_BLOCK, GRANULES } Granule;

static inline unsigned granule_shift(Granule granule)
{
    return granule == GRANULE_PAGE ? 12 : granule == GRANULE_LEAF ? 16 : 21;
}

/* Sums over launches. Whatever is distinct is so within one launch. */
typedef struct {
    uint64_t launches, rounds;
    uint64_t accesses;             /* warp instructions, or faults */
    uint64_t page_touches;         /* an access counts once for each page */
    uint64_t requests;             /* and here once for each 128-byte line */
    uint64_t bytes[OP_ATOMIC + 1]; /* in whole sectors, by kind */
    uint64_t foreign_bytes;        /* on pages that another GPU touched first */

    uint64_t pages[PAGE_MARKS];
    uint64_t line_bytes, leaf_bytes, block_bytes; /* the allocation's part of those touched */

    uint64_t visits;
    uint64_t block_visits;   /* distinct blocks, summed over rounds */
    uint64_t regular_visits; /* as far from the last visit as one of the last few was */
    double linear_visits;    /* each weighted by the R^2 of its launch on its GPU */
    uint64_t returns;        /* to a page that this GPU had used, and then left */
    uint64_t handovers;      /* another GPU made the last visit: a migration */
    uint64_t copy_fetches;   /* likewise, if reads left copies that writes invalidate */

    /* Of visits, among all allocations on the visiting GPU. */
    ReuseHistogram reuse[GRANULES];
    uint64_t misses[GRANULES]; /* exactly, in AccessProfile.gpu_memory_bytes */
} PatternCounts;

typedef struct {
    const char *kernel; /* launches of one name are counted together */
    PatternCounts counts;
} KernelPattern;

typedef struct {
    char *name;
    AddressRange range; /* empty for unallocated memory */
    MemoryKind kind;
    uint64_t pages[PAGE_MARKS], blocks; /* distinct over the whole program */
    uint64_t cpu_read_bytes, cpu_written_bytes;
    PatternCounts counts;
    GPtrArray *kernels; /* KernelPattern, in order of first use; null if there are none */
} AllocationPattern;

typedef enum { FROM_ACCESSES, FROM_SIMULATED_FAULTS, FROM_FAULT_LOG } ProfileSource;

typedef struct {
    ProfileSource source;
    unsigned gpus;
    uint64_t gpu_memory_bytes;
    uint64_t launches, rounds;
    uint64_t peak_bytes[TRACE_MOST_GPUS][GRANULES]; /* live granules that each GPU has touched */
    GPtrArray
        *allocations; /* AllocationPattern, in program order; unallocated memory last, if used */
    PatternCounts counts; /* summed over them */
    GStringChunk *names;
} AccessProfile;

void access_profile_free(AccessProfile *profile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AccessProfile, access_profile_free)

/* LRU misses of all visits, with this much memory on each GPU. */
double access_profile_misses(const AccessProfile *profile, Granule granule, uint64_t memory_bytes);

void pattern_counts_merge(PatternCounts *into, const PatternCounts *from);

PatternMetrics pattern_metrics(const PatternCounts *counts, ProfileSource source);

/* Whether its visits follow any order. False for an index that is no allocation's. */
bool allocation_is_in_order(const AccessProfile *profile, size_t index);
