/* What a page summary is made of. A group is a few consecutive CTAs. It does a list of steps, and a
 * step has a touch for each span of memory that it loads from, stores to or updates. Apart from
 * the touches it has visits, which give the order of its accesses and are read only on a fault. */
#pragma once

#include "models/base/geometry.h"

/* A span is 64 small pages, so that one word says which of them are touched. */
enum { SPAN_SHIFT = SMALL_PAGE_SHIFT + 6, SPAN_PAGES = 64, MOST_CTAS_PER_GROUP = 32 };

#define SPAN_BYTES (UINT64_C(1) << SPAN_SHIFT)

/* Lines that leave L1, and their sectors. */
typedef struct {
    uint32_t requests, sectors;
} Lines;

/* The counts are for all the step's turns. */
typedef struct {
    uint64_t address; /* of the first access */
    uint64_t pages;
    uint32_t accesses; /* that begin in this span */
    Lines lines;
    union {
        Lines paired;          /* of loads, if L1 fetches sectors in pairs */
        uint32_t atomic_turns; /* of atomics */
    };
    uint8_t kind;
    uint8_t places; /* the different lines stored to, or atomic units used, up to 64 */
    bool splits_sectors;
} Touch;

/* What one access of the step's first turn asks of one touch. It is the same access in each of the
 * group's CTAs. A strand is a warp, or a bundle of them, in each of those CTAs; visits come in the
 * order of their strands, and of each strand's accesses. */
typedef struct {
    uint64_t pages;
    uint32_t touch;
    uint8_t strand;
    uint8_t ctas, lines; /* that ask for each page; and that each of those CTAs asks for in it */
    uint8_t flags;
} Visit;

enum {
    VISIT_ENDS_ACCESS = 1,
    VISIT_IS_SCATTERED = 2,
    VISIT_RETURNS = 4 /* to a page that the same CTA has asked for */
};

/* Further warps of a CTA are taken as more accesses of the last strand. */
enum { MOST_STRANDS = 32 };

typedef struct {
    const Visit *first, *end;
} Visits;

/* The unit of Step.missing_turns. */
enum { WHOLE_TURN = 256 };

/* In each turn the warps load, wait, compute and store. The touches follow, loads first. */
typedef struct {
    uint64_t issue_turns;              /* that the step takes of its SM: see Pace.issue_ps */
    uint64_t serial_ns, overlapped_ns; /* of compute, without and with loads in flight */
    uint64_t groups_on;                /* stored steps only: from the previous step's group */
    uint32_t first_visit, visit_count; /* stored steps only: among those of the chunk */
    uint32_t touch_count, load_count;
    uint32_t turns;
    uint32_t missing_turns[2]; /* in which a warp misses L1; and if it fetches sectors in pairs */
    uint32_t warps;
    uint32_t waiters; /* that wait for memory apart: warps, or CTAs if they have barriers */
    uint16_t ctas;    /* of the group, without those that the trace leaves out */
    bool is_last, ends_at_grid_barrier;
    Touch touches[];
} Step;

static inline size_t step_bytes(const Step *step)
{
    return sizeof *step + step->touch_count * sizeof(Touch);
}

/* All that a summary depends on besides the kernel's body. */
typedef struct {
    uint64_t ctas_per_group, sms_per_group, warps_per_cta, sms, l1_bytes_per_cta, loads_in_flight;
    uint64_t is_paced, bundles_warps;
} SummaryShape;

static inline uint64_t span_of(uint64_t address)
{
    return address & ~(SPAN_BYTES - 1);
}

static inline unsigned page_in_span(uint64_t address)
{
    return (address >> SMALL_PAGE_SHIFT) % SPAN_PAGES;
}

/* There must be some, and mostly there is one. */
ALWAYS_INLINE uint32_t count_pages(uint64_t pages)
{
    return pages & (pages - 1) ? umsim_count_bits(pages) : 1;
}

/* The pages of a range that lies within one span. */
static inline uint64_t pages_of_range(uint64_t address, uint64_t end)
{
    return (UINT64_C(2) << page_in_span(end - 1)) - (UINT64_C(1) << page_in_span(address));
}

static inline uint64_t units_in_range(uint64_t address, uint64_t end, uint64_t unit_bytes)
{
    return (end - 1) / unit_bytes - address / unit_bytes + 1;
}
