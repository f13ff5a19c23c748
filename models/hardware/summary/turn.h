/* Gathers the accesses that a group's warps make in one turn into touches, behind their CTA's L1.
 */
#pragma once

#include "models/hardware/memory/cache.h"
#include "models/hardware/summary/touch_table.h"
#include "models/hardware/summary/visit_log.h"

/* The bits of Turn.missed_l1, in the order of Step.missing_turns. */
enum { MISSED_SECTOR = 1, MISSED_PAIR = 2 };

typedef struct {
    TouchTable table;
    VisitLog log;       /* its touches are indices into the table */
    uint64_t lines;     /* that all the accesses span */
    unsigned missed_l1; /* for the caller to reset */
} Turn;

/* Who makes an access, and behind which L1. */
typedef struct {
    Cache *l1;
    Visitor by;
} TurnIssuer;

/* The op is that of `width` warps side by side: see sm/bundle.h. */
void turn_add_access(Turn *turn, TurnIssuer issuer, const TraceOp *op, unsigned width);
