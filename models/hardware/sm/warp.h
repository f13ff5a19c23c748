/* Warps and their CTAs. A warp runs ahead of the clock until it has to wait, so that one event
 * serves many accesses. */
#pragma once

#include "models/base/launch_tag.h"
#include "models/hardware/allocation_counts.h"
#include "models/hardware/sm/sm.h"

typedef struct Cta Cta;
typedef struct FaultedPiece FaultedPiece;

/* What all the warps of one grid share. */
typedef struct {
    EventQueue *queue;
    AllocationCounts *allocation_counts;
    bool paced;
    uint64_t compute_ps_per_ns;
    bool is_observed;      /* some AccessObserver sees every access */
    bool watches_requests; /* a policy or an access counter sees those to remote memory */
    bool names_origins;    /* some policy or observer may want to know whose an access is */
    bool counts_pages;     /* see page_accesses.h */
    bool bundles_warps;
    bool is_regular;    /* see KernelBody */
    bool is_kernel;     /* see GridPlan */
    uint8_t most_loads; /* that a warp has in flight */
    Permission permission_for_atomics;
    LaunchTag launch;
    uint64_t issue_ps, store_sector_ps;
    uint64_t end_ps; /* of all that the warps have done so far, the landing of stores included */
    AccessCounts accesses;
    /* Every warp of the CTA has ended, or one has reached the grid barrier. */
    void (*cta_finished)(Cta *cta);
    void (*cta_reached_grid_barrier)(Cta *cta, uint64_t time_ps);
} WarpShared;

typedef struct {
    Event event; /* its time is the warp's own clock */
    OpSpan ops;
    Cta *cta;
    uint64_t loads_done_ps;
    uint32_t translation_ps; /* the part of that which the slowest load spent translating */
    uint32_t last_load_pc;
    uint16_t index;
    uint16_t faulted_accesses;
    uint8_t width; /* the warps that it stands for: see bundle.h */
    uint8_t loads;
    uint8_t stall_cause; /* of the slowest load */
    uint8_t state;
    bool has_more_ops;
} Warp;

struct Cta {
    Event event; /* its start, the release of a barrier, or its end */
    WarpShared *shared;
    Sm *sm;
    CtaReader *reader;
    uint64_t index;
    uint64_t latest_ps; /* of warps that reached the barrier or ended */
    uint32_t warp_count, live_warps, warps_at_barrier;
    bool at_grid_barrier, holds_sm;
    GList all_link, waiting_link;
    Warp warps[];
};

static inline UmsimOrigin warp_origin(const Warp *warp, uint32_t pc, OpKind kind)
{
    const Cta *cta = warp->cta;
    return (UmsimOrigin){
        true,        kind != OP_READ, cta->shared->launch, pc, (uint16_t)cta->sm->tlbs.sm,
        warp->index, cta->index};
}

/* Starts the warps of an admitted CTA. */
void cta_start(Cta *cta, uint64_t time_ps);

/* Lets the warps that wait at the grid barrier go on. */
void cta_pass_grid_barrier(Cta *cta, uint64_t time_ps);

/* Performs and frees a piece whose page is now mapped, and wakes the warp if it was the last. */
void warp_complete_piece(FaultedPiece *piece, PageLeaf *leaf, StallCause cause, uint64_t time_ps);

/* The warp's uTLB lets it try its access again. */
void warp_resume_stalled(Warp *warp, uint64_t time_ps);

/* Fetches what the next two events will need into the simulating core's cache. */
void warps_prefetch_next_events(const EventQueue *queue);
