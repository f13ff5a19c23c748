/* The uTLBs of one GPU as groups meet them. They keep the rules of sm/utlb.h, the lock included.
 *
 * The order of faults decides what the driver prefetches, and so most of a run's time. A group's
 * CTAs would really lie on as many different SMs, and fault side by side. So for groups of N CTAs,
 * one FaultQueue stands for N uTLBs. When it admits a group, each of its CTAs makes one access. */
#pragma once

#include "models/hardware/groups/group.h"

/* A page that one of a group's CTAs waits for. */
typedef struct {
    uint64_t address;
    const PageLeaf *leaf;
    Group *group;
    uint32_t touch;
    LaunchTag launch;
    uint8_t needed, entries;
} GroupFault;

struct FaultQueue {
    GroupFault *faults; /* those for which its uTLBs have no room come last */
    uint32_t fault_count, capacity;
    uint32_t raised; /* the faults from here on have not been reported yet */
    uint32_t width;  /* the uTLBs that it stands for */
    uint32_t next,
        stride; /* while faults are raised: which comes next, and how far on the one after */
    int64_t accesses_left; /* that may still issue, while faults are pending */
    GQueue stalled;        /* Group */
};

typedef struct {
    Gpu *gpu;
    FaultConfig config;
    FaultQueue *queues; /* one for each uTLB, of which wide groups use only the first few */
    uint32_t count, used, first_to_retry;
    GQueue woken; /* the groups whose faults have all been served */
    Random random;
} GroupFaults;

void group_faults_init(GroupFaults *faults, Gpu *gpu, Random random);
void group_faults_clear(GroupFaults *faults);

/* The queue for a group that starts on the SM. */
FaultQueue *group_faults_queue_of(const GroupFaults *faults, unsigned sm,
                                  const SummaryShape *shape);

static inline bool fault_queue_is_locked(const GroupFaults *faults, const FaultQueue *queue)
{
    return queue->fault_count && faults->config.locks_utlb;
}

/* Takes over a slice that has met an unmapped page or a lock, and ends it in due course. */
void group_faults_hold(GroupFaults *faults, Group *group, uint64_t time_ps);

/* These three are the engine's replay_faults, mark_throttled and describe_faults. */
void group_faults_replay(GroupFaults *faults, uint64_t time_ps);
void group_faults_mark_throttled(const GroupFaults *faults, const FaultEntry *entry);
void group_faults_describe(const GroupFaults *faults, GString *text);
