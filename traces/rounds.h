/* Finds the loops of a program: stretches in which the same items recur, as passes, tokens or
 * training steps do. Launches count as the same when only their sizes and addresses differ. */
#pragma once

#include "traces/trace.h"

/* The last round has all its launches, but may lack other items. */
typedef struct {
    size_t first_item, end_item, items_per_round;
    uint64_t rounds, launches_per_round;
} Loop;

/* The loops of two or more rounds, in order. They are disjoint, and outermost. */
GArray *trace_find_loops(const Trace *trace, size_t first_item);

static inline size_t loop_item_of_round(const Loop *loop, uint64_t round)
{
    return MIN(loop->first_item + round * loop->items_per_round, loop->end_item);
}

static inline uint64_t loop_whole_rounds(const Loop *loop)
{
    return (loop->end_item - loop->first_item) / loop->items_per_round;
}

/* Whether each item of a round must end before the next round can begin. */
bool loop_is_serial(const Trace *trace, const Loop *loop);

/* A measure of the round's work: its accesses where the trace counts them, or else its CTAs. */
double loop_round_size(const Trace *trace, const Loop *loop, uint64_t round);
