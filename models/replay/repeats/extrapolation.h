/* What a result says of a program's loops, and of the rounds that were skipped. */
#pragma once

#include "models/replay/repeats/skipper.h"

/* What a replay has learnt of one loop. */
typedef struct {
    const Loop *loop;
    uint64_t *end_ps; /* of each round's last task; 0 if it was skipped */
    GArray *gaps;     /* Gap */
} LoopRecord;

LoopRecord loop_record_new(const Loop *loop);
void loop_record_clear(LoopRecord *record);

/* Adds `rounds`, if one loop has at least half of the launches. */
void put_rounds(json_t *result, const LoopRecord *records, size_t count, uint64_t launches);

/* Adds the gaps to the figures, moves later kernels and marks on, and adds `extrapolated`. */
void extrapolate_result(json_t *result, const Trace *trace, const LoopRecord *records,
                        size_t count);
