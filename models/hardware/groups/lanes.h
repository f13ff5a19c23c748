/* The uTLBs of one GPU as groups meet them. They keep the rules of sm/utlb.h, the lock included.
 *
 * The order of faults decides what the driver prefetches, and so most of a run's time. A group's
 * CTAs would really lie on different SMs, and fault side by side. So a group that is held up splits
 * into a lane for each CTA. Each lane queues at a uTLB of its own, and retraces its CTA's accesses
 * from what the touches say of them. The group is whole again once all its pages have been used. */
#pragma once

#include "models/hardware/groups/group.h"

/* A page that a lane waits for. */
typedef struct {
    uint64_t address;
    const PageLeaf *leaf;
    Lane *lane;
    uint32_t touch;
    LaunchTag launch;
    uint8_t needed, entries;
} LaneFault;

/* One uTLB. */
struct LaneQueue {
    LaneFault *faults; /* those past faults.per_micro_tlb have no room yet, and are not raised */
    uint32_t fault_count, capacity, next_to_raise;
    int64_t accesses_left; /* that may still issue, while faults are pending */
    GQueue stalled;        /* Lane */
};

typedef struct {
    Gpu *gpu;
    FaultConfig config;
    GroupSm *sms;
    LaneQueue *utlbs;
    uint32_t count, first_to_retry;
    uint32_t *sm_order, next_sm; /* to which lanes are dealt */
    GQueue woken;                /* the lanes whose faults have all been served */
    Random random;
} Lanes;

/* Gives each SM its uTLB. */
void lanes_init(Lanes *lanes, Gpu *gpu, GroupSm *sms, Random random);
void lanes_clear(Lanes *lanes);

static inline bool sm_is_locked(const Lanes *lanes, const GroupSm *sm)
{
    return sm->utlb->fault_count && lanes->config.locks_utlb;
}

/* Takes over a slice that has met an unmapped page or a lock, and ends it in due course. */
void lanes_hold_group(Lanes *lanes, Group *group, uint64_t time_ps);

/* These three are the engine's replay_faults, mark_throttled and describe_faults. */
void lanes_replay_faults(Lanes *lanes, uint64_t time_ps);
void lanes_mark_throttled(const Lanes *lanes, const FaultEntry *entry);
void lanes_describe_faults(const Lanes *lanes, GString *text);
