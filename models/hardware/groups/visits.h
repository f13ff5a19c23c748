/* Retraces the order in which a group's CTAs visit a step's pages, from what the touches say of it.
 * A lane goes over its touches again and again, as its warps would, and takes the next part of
 * each. */
#pragma once

#include "models/hardware/groups/group.h"

/* Gives the group its lanes, for the touches from `first_left` up to `end`. CTAs that all take part
 * in the same touches share one. */
void lanes_begin(Group *group, uint32_t end);

/* The pages that are left of those which a lane's CTAs visit with one access each. */
typedef struct {
    uint64_t pages;
    unsigned ctas_per_page; /* 0 if there is no visit */
} Visit;

/* Moves the lane to the touch of its next visit, if it has any more. The caller moves it past that.
 * Visits to pages that are done with are passed over, unless `counts_all`. */
Visit lane_find_visit(const Group *group, Lane *lane, bool counts_all);
