/* Where a GPU's faulted accesses wait (micro-TLBs), and how the driver hears of them (the fault
 * buffer). A micro-TLB has faults pending on a bounded number of pages, and the rest queue behind
 * them, so a replay costs no work for warps that it cannot help. */
#pragma once

#include "models/hardware/mmu/fault_buffer.h"
#include "sim/random.h"
#include "traces/ops.h"

typedef struct Gpu Gpu;
typedef struct Sm Sm;
typedef struct Warp Warp;

typedef struct PendingAccess PendingAccess;

/* The part of a faulted access that lies within one page. */
typedef struct PendingPiece {
    struct PendingPiece *next;
    PendingAccess *access;
    uint64_t address;
    uint32_t bytes;
    Permission needed;
} PendingPiece;

struct PendingAccess {
    PendingPiece first_piece; /* most have no other */
    Warp *warp;
    AccessTally *tally;
    uint32_t pieces;
    uint32_t count; /* of accesses, if it is a bundle's */
    OpKind kind;
    Reach reach;
};

typedef struct {
    PendingPiece *first, *last;
} PieceQueue;

typedef struct {
    uint64_t page; /* the address, rounded down to what the GPU faults on */
    PieceQueue waiting;
    PageLeaf *leaf;
    uint32_t lines;    /* that those waiting ask for */
    Permission needed; /* the strongest among those waiting */
    bool throttled;
} PendingFault;

typedef struct {
    PendingFault *faults;
    uint32_t fault_count, next_to_raise;
    PieceQueue overflow;
    uint16_t *positions; /* a hash table by page: 1 + its index in `faults`, or 0 */
    uint32_t position_mask;
} MicroTlb;

typedef struct {
    MicroTlb *micro_tlbs;
    uint32_t micro_tlb_count;
    uint32_t first_to_replay;
    Random random;
    FaultBuffer buffer;
} FaultUnit;

void fault_unit_init(Gpu *gpu);
void fault_unit_clear(FaultUnit *unit);

/* A piece found no sufficient mapping. */
void fault_unit_add(Sm *sm, PendingPiece *piece, uint64_t time_ps);

/* Every pending access tries again: those now mapped complete, and the rest fault anew. */
void fault_unit_replay(Gpu *gpu, uint64_t time_ps);

/* So that the wait of the accesses behind this entry counts as throttling. */
void fault_unit_mark_throttled(Gpu *gpu, const FaultEntry *entry);

/* Appends a few of the pages being waited for, to explain a replay that is stuck. */
void fault_unit_describe(const Gpu *gpu, GString *text);
