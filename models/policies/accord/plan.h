/* Turns the estimate of an allocation's pattern into an order for the mover, by the cost model. */
#pragma once

#include "models/pattern/strategy.h"

typedef struct {
    Strategy choice;         /* the latest for its blocks in host memory */
    double expected_rent_ns; /* of each block, on which that choice rests */
    /* What was last reported. */
    Strategy strategy;
    const char *pattern; /* null before the first report */
    unsigned reports, disagreements;
} AllocationPlan;

/* After a notification about a block at `home`, which cost `rent_ns`. */
void plan_for_notification(UmsimContext *context, const UmsimFault *fault, UmsimProcessor home,
                           double rent_ns);

/* After a GPU's first touch of a block, which it gets without a copy. */
void plan_for_new_block(UmsimContext *context, const UmsimFault *fault);
