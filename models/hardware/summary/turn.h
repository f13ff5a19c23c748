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
    VisitLog log; /* its touches are indices into the table */
    /* By access, where in the log it may have been last. The next CTA mostly goes there too. */
    uint32_t latest_visits[MOST_STRANDS * MOST_ACCESSES];
    uint64_t lines;     /* that all the accesses span */
    unsigned missed_l1; /* for the caller to reset */
    /* The caller sets these, and adds all of one CTA's accesses before the next one's. */
    uint32_t cta;
    Cache l1;
} Turn;

/* The op is that of `width` warps side by side: see sm/bundle.h. For `number`, see the `access` of
 * a LoggedVisit. */
void turn_add_access(Turn *turn, const TraceOp *op, unsigned width, unsigned number);
