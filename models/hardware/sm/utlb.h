/* The micro-TLBs (uTLBs) of one GPU, in which its faulted accesses wait for a fault replay.
 *
 * A uTLB has faults pending on a bounded number of pages, and reports each to the fault buffer. The
 * other accesses queue behind those, so a fault replay costs no work for warps that it cannot help.
 *
 * A pending fault also locks the uTLB: its SMs issue no further accesses, not even to mapped pages
 * (US patent 9,575,892). So warps cannot run to their end while their neighbours wait, and all that
 * an SM touches must be resident at once. That is what makes scattered accesses thrash. A few
 * accesses slip through after the first fault and at each fault replay; measured programs make too
 * little progress without the first, and escape their thrashing too easily without the second. */
#pragma once

#include "models/hardware/engine.h"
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
    uint64_t issue_ps;
    uint32_t pc;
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
    uint32_t walk_ns;
    bool throttled, is_reported;
} PendingFault;

struct Utlb {
    UtlbGroup *group;
    PendingFault *faults;
    uint32_t fault_count, next_to_raise;
    PieceQueue overflow;
    uint16_t *positions; /* a hash table by page: 1 + its index in `faults`, or 0 */
    uint32_t position_mask;
    int64_t accesses_left;               /* that may still issue, while faults are pending */
    Event *first_stalled, *last_stalled; /* the warps that the lock holds up, oldest first */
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

/* Returns false if the uTLB is locked. The warp is then resumed at a later fault replay. */
static inline bool utlb_admits(Utlb *utlb, Warp *warp)
{
    if (G_LIKELY(!utlb->fault_count))
        return true;
    if (utlb->accesses_left > 0) {
        utlb->accesses_left -= warp->width;
        return true;
    }
    warp->event.next = NULL;
    *(utlb->first_stalled ? &utlb->last_stalled->next : &utlb->first_stalled) = &warp->event;
    utlb->last_stalled = &warp->event;
    return false;
}

/* These are the engine's functions of like names. */
void utlbs_answer_fault(UtlbGroup *group, AddressRange served, uint64_t time_ps);
void utlbs_find_fault(const UtlbGroup *group, const FaultEntry *entry, FaultSource *source);
void utlbs_replay_faults(UtlbGroup *group, uint64_t time_ps);
void utlbs_mark_throttled(UtlbGroup *group, const FaultEntry *entry);
void utlbs_describe_faults(const UtlbGroup *group, GString *text);
