/* The uTLBs of one GPU as groups meet them: the faults that they hold, and the order in which they
 * report them. They keep the rules of sm/utlb.h.
 *
 * The order of faults decides what the driver prefetches, and so most of a run's time. A group's
 * CTAs would really lie on as many different SMs, and fault side by side. So for wide groups
 * one FaultQueue stands for several uTLBs. When it admits a strand, each CTA makes one access. */
#pragma once

#include "models/hardware/groups/group.h"

/* A page that one of a group's CTAs waits for. */
typedef struct {
    uint64_t address;
    const PageLeaf *leaf;
    Group *group;
    uint32_t touch;
    uint32_t strands; /* a bit for each that waits */
    LaunchTag launch;
    uint16_t utlb;
    uint8_t needed, entries;
} GroupFault;

typedef struct {
    Strand *first, *last;
} StrandLine;

struct FaultQueue {
    GroupFault *faults; /* those for which its uTLBs have no room come last */
    GroupFault *room;   /* for `capacity` of them, within which they lie */
    uint32_t fault_count, capacity;
    uint32_t raised; /* the faults from here on have not been reported yet */
    uint32_t width;  /* the uTLBs that it stands for */
    /* While faults are raised, these say which comes next, and how far on the one after is. */
    uint32_t next, stride;
    int64_t accesses_left; /* that may still issue, while faults are pending */
    StrandLine stalled;
};

typedef struct {
    Gpu *gpu;
    FaultConfig config;
    FaultQueue *all; /* one for each uTLB, of which wide groups use only the first few */
    uint32_t count, used, first_to_retry;
    uint32_t *deck; /* the first `undealt` are the queues that this round of groups has left */
    uint32_t deck_count, undealt;
    Random random;
    StrandLine loading; /* those that let the others go first, within one event */
} FaultQueues;

void fault_queues_init(FaultQueues *queues, Gpu *gpu, Random random);
void fault_queues_clear(FaultQueues *queues);

/* The queue for a group that starts on the SM. */
FaultQueue *fault_queue_of(FaultQueues *queues, unsigned sm, const SummaryShape *shape);

/* A wide queue is locked once most of its uTLBs would be. */
static inline bool fault_queue_is_locked(const FaultQueues *queues, const FaultQueue *queue)
{
    return 2 * queue->fault_count > queue->width && queues->config.locks_utlb;
}

/* The strand waits for the visit's pages. New faults are not reported yet. */
void fault_queue_add(FaultQueues *queues, Strand *strand, Visit visit, uint64_t time_ps);

/* Reports the new faults of the queues from `first` to `end`. */
void fault_queues_raise_new(FaultQueues *queues, FaultQueue *first, const FaultQueue *end,
                            uint64_t time_ps);

/* Answers a fault replay. Faults whose pages are mapped by now go, and the others are reported
 * again. Strands that waited for no others join `woken`. */
void fault_queues_retry(FaultQueues *queues, StrandLine *woken, uint64_t time_ps);

/* These are the engine's mark_throttled and describe_faults. */
void fault_queues_mark_throttled(const FaultQueues *queues, const FaultEntry *entry);
void fault_queues_describe(const FaultQueues *queues, GString *text);

static inline void strand_line_push(StrandLine *line, Strand *strand)
{
    strand->next_in_line = NULL;
    *(line->first ? &line->last->next_in_line : &line->first) = strand;
    line->last = strand;
}
