/* Gathers the accesses that a group's warps make in one turn into touches, behind their CTA's L1.
 */
#pragma once

#include "models/hardware/memory/cache.h"
#include "models/hardware/summary/touch_table.h"

/* The bits of Turn.missed_l1, in the order of Step.missing_turns. */
enum { MISSED_SECTOR = 1, MISSED_PAIR = 2 };

typedef struct {
    TouchTable table;
    uint64_t serial;    /* of the access in hand */
    uint64_t lines;     /* that all the accesses span */
    unsigned missed_l1; /* for the caller to reset */
} Turn;

/* The CTA that makes an access. */
typedef struct {
    Cache *l1;
    uint32_t bit;
} TurnCta;

/* The op is that of `width` warps side by side: see sm/bundle.h. */
void turn_add_access(Turn *turn, TurnCta cta, const TraceOp *op, unsigned width);
