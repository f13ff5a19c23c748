/* Takes a group through a slice that faults. Its strands make their accesses one by one, and wait
 * for their faults and for the lock of their uTLBs, as the detailed engine's warps do. */
#pragma once

#include "models/hardware/groups/fault_queue.h"

/* Takes over a slice that has met an unmapped page or a lock, and ends it in due course. */
void group_faults_hold(FaultQueues *queues, Group *group, uint64_t time_ps);

/* This is the engine's replay_faults. */
void group_faults_replay(FaultQueues *queues, uint64_t time_ps);
