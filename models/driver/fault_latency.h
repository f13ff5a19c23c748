/* How long GPU faults take, from the access that missed until it may try again. */
#pragma once

#include "sim/engine/histogram.h"
#include "sim/units.h"

/* In the order in which a fault passes them. */
typedef enum {
    STAGE_GPU_WALK,
    STAGE_HOST_WALK,
    STAGE_QUEUE,
    STAGE_SERVICE,
    STAGE_COPY,
    STAGE_REPLAY,
    FAULT_STAGES
} FaultStage;

typedef struct {
    Histogram total_ns;
    double stage_ps[FAULT_STAGES];
} FaultLatency;

/* One fault. The time that its stages do not account for was spent in some queue. */
typedef struct {
    uint64_t issued_ps;
    uint64_t stage_ps[FAULT_STAGES];
} FaultTimes;

static inline void fault_latency_add(FaultLatency *latency, const FaultTimes *times,
                                     uint64_t end_ps)
{
    uint64_t left_ps = end_ps - MIN(end_ps, times->issued_ps);
    histogram_add(&latency->total_ns, ps_to_ns(left_ps));
    for (FaultStage stage = FAULT_STAGES; stage--;) {
        uint64_t stage_ps = MIN(left_ps, times->stage_ps[stage]);
        latency->stage_ps[stage] += (double)stage_ps;
        left_ps -= stage_ps;
    }
    latency->stage_ps[STAGE_QUEUE] += (double)left_ps;
}
