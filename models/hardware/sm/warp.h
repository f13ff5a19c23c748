/* Warps and their CTAs. A warp runs ahead of the clock until it has to wait, so that one event
 * serves many accesses. */
#pragma once

#include "models/hardware/machine.h"

typedef struct Grid Grid;
typedef struct Cta Cta;

struct Warp {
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
};

struct Cta {
    Event event; /* its start, the release of a barrier, or its end */
    Grid *grid;
    Sm *sm;
    CtaReader *reader;
    uint64_t index;
    uint64_t latest_ps; /* of warps that reached the barrier or ended */
    uint32_t warp_count, live_warps, warps_at_barrier;
    bool at_grid_barrier, holds_sm;
    GList all_link, waiting_link;
    Warp warps[];
};

/* Starts the warps of an admitted CTA. */
void cta_start(Cta *cta, uint64_t time_ps);

/* Lets the warps that wait at the grid barrier go on. */
void cta_pass_grid_barrier(Cta *cta, uint64_t time_ps);

/* Performs and frees a piece whose page is now mapped, and wakes the warp if it was the last. */
void warp_complete_piece(PendingPiece *piece, PageLeaf *leaf, StallCause cause, uint64_t time_ps);
