/* The micro-TLBs (uTLBs) of one GPU, in which its faulted accesses wait for a fault replay.
 *
 * A uTLB has faults pending on a bounded number of pages, and reports each to the fault buffer. The
 * other accesses queue behind those, so a fault replay costs no work for warps that it cannot help.
 */
#pragma once

#include "models/hardware/sm/warp.h"
#include "sim/engine/pool.h"

typedef struct FaultedAccess FaultedAccess;

/* The part of a faulted access that lies within one page. */
struct FaultedPiece {
    FaultedPiece *next;
    FaultedAccess *access;
    uint64_t address;
    uint32_t bytes;
    Permission needed;
};

struct FaultedAccess {
    FaultedPiece first_piece; /* most have no other */
    Warp *warp;
    AccessCounts *allocation_counts;
    uint32_t pieces;
    uint32_t count; /* of accesses, if it is a bundle's */
    OpKind kind;
    Locality locality;
};

typedef struct {
    FaultedPiece *first, *last;
} PieceQueue;

typedef struct {
    uint64_t page; /* the address, rounded down to what the GPU faults on */
    PieceQueue waiting;
    PageLeaf *leaf;
    uint32_t lines;    /* that those waiting ask for */
    Permission needed; /* the strongest among those waiting */
    LaunchTag launch;  /* of the first */
    bool throttled;
} PendingFault;

struct Utlb {
    UtlbGroup *group;
    PendingFault *faults;
    uint32_t fault_count, next_to_raise;
    PieceQueue overflow;
    uint16_t *positions; /* a hash table by page: 1 + its index in `faults`, or 0 */
    uint32_t position_mask;
};

struct UtlbGroup {
    Gpu *gpu;
    FaultConfig config;
    unsigned fault_shift; /* of the size of page that the GPU faults on */
    Utlb *utlbs;
    uint32_t count, first_to_retry;
    Random random;
    Pool accesses, pieces; /* FaultedAccess and FaultedPiece */
};

/* Gives each of the GPU's SMs its uTLB. */
void utlbs_init(UtlbGroup *group, Sm *sms, Random random);
void utlbs_clear(UtlbGroup *group);

/* Takes a piece that found no sufficient mapping. */
void utlb_add_fault(Sm *sm, FaultedPiece *piece, uint64_t time_ps);

/* These three are the engine's replay_faults, mark_throttled and describe_faults. */
void utlbs_replay_faults(UtlbGroup *group, uint64_t time_ps);
void utlbs_mark_throttled(UtlbGroup *group, const FaultEntry *entry);
void utlbs_describe_faults(const UtlbGroup *group, GString *text);
