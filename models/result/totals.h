/* The counters of a result that are summed over the whole machine. */
#pragma once

#include "models/result/sources.h"

extern const char *const copy_direction_keys[COPY_ZERO];

/* `accesses`, `faults`, `migration` and `evictions`, which a mark has too. */
void put_paging_totals(json_t *object, const ResultSources *sources);

/* `stalls`, `driver` and `tlb`. */
void put_time_totals(json_t *object, const ResultSources *sources);

/* `fault_latency`. */
void put_fault_latency(json_t *object, const FaultLatency *latency);

void put_tlb(json_t *object, const MmuStats *stats);
void put_stalls(json_t *object, const double *stall_ps);
