/* Gathers the accesses that a group's warps make in one turn into touches, behind their CTA's L1.
 */
#pragma once

#include "models/hardware/memory/cache.h"
#include "models/hardware/summary/touch_table.h"

typedef struct {
    TouchTable table;
    uint64_t serial;   /* of the access in hand */
    uint64_t lines;    /* that all the accesses span */
    bool missed_l1[2]; /* as in Step.missing_turns; for the caller to reset */
} Turn;

/* The CTA that makes an access. */
typedef struct {
    Cache *l1;
    uint32_t bit;
} TurnCta;

/* The op is that of `width` warps side by side: see sm/bundle.h. */
void turn_add_access(Turn *turn, TurnCta cta, const TraceOp *op, unsigned width);
