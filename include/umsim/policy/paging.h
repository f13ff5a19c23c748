/* Faults, the decisions on them, and moves that a policy asks for by itself. */
#ifndef UMSIM_POLICY_PAGING_H
#define UMSIM_POLICY_PAGING_H

#include "memory.h"

UMSIM_BEGIN_DECLARATIONS

typedef enum {
    UMSIM_CAUSE_FAULT,
    UMSIM_CAUSE_ACCESS_COUNTER,
    UMSIM_CAUSE_PREFETCHER,
    UMSIM_CAUSE_EXPLICIT, /* the program's own prefetch or advice */
    UMSIM_CAUSE_EVICTION,
    UMSIM_CAUSE_POLICY, /* one of the actions below */
} UmsimCause;

/* One processor wants pages of one block, all under the same advice. The event passes through
 * `throttle`, `migrate`, `place`, `replicate` and `prefetch` in that order. An explicit prefetch
 * passes through `replicate` only. */
typedef struct {
    UmsimBlock *block;
    uint64_t block_address;
    const UmsimAllocation *allocation; /* that of the first page wanted */
    const UmsimAdvice *advice;
    UmsimProcessor requester;
    UmsimCause cause;
    unsigned first_page, end_page; /* the part of the block that is allocated under this advice */
    UmsimPages pages;
    UmsimPages writes;   /* atomics included */
    UmsimPages atomics;  /* system-wide ones */
    UmsimPages unplaced; /* no GPU has been given these since the CPU or an eviction took them */

    /* Decided by `throttle`. Throttled pages leave `pages`, and fault again. */
    UmsimPages throttled;
    uint64_t retry_ps;       /* when a throttled CPU thread tries again */
    UmsimPages pinned;       /* their `destination` is to be respected */
    UmsimProcessors sharers; /* also given mappings to pinned pages */
    UmsimPages contended;    /* anywhere in the block; not to be prefetched */
    /* Decided by `migrate` and `place`; at first the requester. Any other means a remote mapping,
     * so the requester must be able to reach it. */
    uint8_t destination[UMSIM_MOST_PAGES];
    /* Decided by `replicate`: pages, prefetched ones too, that get a read-only copy instead of
     * moving. A write always collapses the copies. */
    UmsimPages duplicate;
    /* Decided by `prefetch`, which is asked only if all pages have this one destination. */
    UmsimProcessor common_destination;
    UmsimPages prefetch;

    /* Decided by `place`: unplaced pages of the block that nobody asked for, but that go to their
     * `destination` along with those that faulted. */
    UmsimPages along;
    /* Decided by `migrate` or `place`: of the pages that move to a GPU, those whose lines are dealt
     * over all GPUs in turn, though they take only that one's room. */
    UmsimPages striped;
    /* Decided by `replicate`, for a GPU: pages that get a copy which, like the other GPUs' copies,
     * stays writable. The policy must keep them alike: see umsim_forward_store. */
    UmsimPages mirror;

    UmsimOrigin origin; /* of the first of the block's faults to be reported */
} UmsimFault;

/* Pages have been given a new copy. */
typedef struct {
    UmsimBlock *block;
    UmsimPages pages;
    UmsimProcessor from; /* UMSIM_NOWHERE on first touch */
    UmsimProcessor to;
    UmsimCause cause;
    bool duplicated;
} UmsimMove;

/* A processor keeps its mapping, but may no longer write, or no longer use atomics. */
typedef struct {
    UmsimBlock *block;
    UmsimPages pages;
    UmsimProcessor loser;
} UmsimRevocation;

/* The driver has fetched a batch of a GPU's faults, and is about to service it. */
typedef struct {
    UmsimProcessor gpu;
    unsigned faults; /* duplicates included */
    unsigned blocks;
    const struct FaultEntry *entries; /* see umsim_batch_entry */
} UmsimBatch;

/* What the GPU wrote into its fault buffer. */
typedef struct {
    uint64_t address;
    unsigned utlb; /* the micro-TLB that raised the fault, which one or two SMs share */
} UmsimFaultEntry;

/* From `on_batch`: one of its `faults` entries, in the order of their arrival. */
UmsimFaultEntry umsim_batch_entry(const UmsimBatch *batch, unsigned index);

/* ---- Helpers for deciding on a fault ---- */

/* From `migrate`: those of the wanted pages that have a copy within the requester's reach are
 * mapped there. A CPU takes them all the same, and pins hold. */
void umsim_map_in_place(UmsimContext *context, UmsimFault *fault, UmsimPages pages);

/* From `place`: places the block's unplaced pages all at once, each GPU page where `home_of` says
 * (on the host if the requester cannot reach that), and maps them for all GPUs. UMSIM_STRIPED as a
 * home deals the page's lines over the GPUs. */
#define UMSIM_STRIPED 62U
typedef UmsimProcessor (*UmsimHomeOf)(UmsimContext *context, const UmsimAllocation *allocation,
                                      uint64_t address);
void umsim_place_block(UmsimContext *context, UmsimFault *fault, UmsimHomeOf home_of);

/* The counterpart of umsim_deal_ctas: the GPU whose share of its round holds the offset. */
UmsimProcessor umsim_deal_bytes(const UmsimContext *context, uint64_t offset, uint64_t round_bytes);

/* From `start`: refuses the configuration unless every GPU can map every other's memory. */
bool umsim_require_peers(UmsimContext *context);

/* What moving a whole block takes, by the machine's `cost.*` and link keys. A real driver could
 * measure these when it loads. */
typedef struct {
    uint64_t copy_ps;    /* on the link */
    uint64_t work_ps;    /* of the driver's thread, which overlaps the copies of other blocks */
    uint64_t serial_ps;  /* the part of that work at which all threads take turns */
    uint64_t cpu_map_ps; /* more, if the CPU then touches the block */
} UmsimMoveCost;

/* It is zero unless the two are different processors of this machine. */
UmsimMoveCost umsim_move_cost(const UmsimContext *context, UmsimMemoryKind kind,
                              UmsimProcessor from, UmsimProcessor to);

/* Adds to the result's `decisions`, which the report draws: from now on, the policy treats the
 * allocation in this way, for this reason. Both are a few words. */
void umsim_note_decision(UmsimContext *context, const UmsimAllocation *allocation,
                         const char *treatment, const char *reason);

/* ---- Actions ---- */

typedef enum {
    UMSIM_MOVE,         /* to the processor, and map them there */
    UMSIM_DUPLICATE,    /* as UMSIM_MOVE, but as a read-only copy */
    UMSIM_MAP,          /* for the processor, wherever they are, if it can reach them */
    UMSIM_UNMAP_REMOTE, /* so that the processor faults on them again; accessed-by advice is kept */
    UMSIM_EVICT,        /* their frames from that GPU to the host, where evictable */
    UMSIM_REQUEST,      /* for the processor, through the policies, as its access counter would */
} UmsimAction;

/* Queues work for a background driver thread, which pays for it in time and traffic. Each GPU has
 * such a thread, which takes in order the actions for that GPU, and those that send its pages to
 * the CPU. The actions on one block keep their order, whichever threads they are on. Pages that are
 * unallocated or not paged are passed over. If the block's latest waiting action is the same, the
 * pages join that one. */
void umsim_act(UmsimContext *context, UmsimAction action, UmsimBlock *block, UmsimPages pages,
               UmsimProcessor processor);

/* All policies' actions that wait, or whose copies are under way. */
uint64_t umsim_pending_actions(const UmsimContext *context);

/* Those of the pending actions that are on one GPU's thread. */
uint64_t umsim_pending_actions_of(const UmsimContext *context, UmsimProcessor gpu);

/* From a decision on a fault: the faulted accesses wait until the actions queued so far are
 * complete. */
void umsim_hold_fault(UmsimContext *context);

UMSIM_END_DECLARATIONS

#endif
