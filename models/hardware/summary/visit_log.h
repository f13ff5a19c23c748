/* Logs what each CTA's accesses ask for in one turn, and merges that into a step's visits. */
#pragma once

#include "models/hardware/summary/step.h"

/* Whose access it is, and which of that strand's in the turn. */
typedef struct {
    uint8_t cta, strand, access;
    bool is_scattered;
} Visitor;

typedef struct {
    uint64_t pages;
    uint32_t touch;
    uint32_t lines; /* in all those pages */
    Visitor by;
} LoggedVisit;

/* It starts as all zeroes. One CTA's visits must be logged together, and in their order. */
typedef struct {
    LoggedVisit *visits;
    uint32_t count, capacity;
} VisitLog;

void visit_log_grow(VisitLog *log);

ALWAYS_INLINE LoggedVisit *visit_log_append(VisitLog *log, LoggedVisit visit)
{
    if (G_UNLIKELY(log->count == log->capacity))
        visit_log_grow(log);
    log->visits[log->count] = visit;
    return &log->visits[log->count++];
}

/* It starts as all zeroes, and is only kept for its memory. */
typedef struct {
    Visit *visits;
    uint32_t *order, *page_counts;
    struct TouchHistory *touches;
    uint32_t capacity, touch_capacity;
} VisitMerger;

/* The result lasts until the next call. The log's touches must be below `touch_count`. */
Visits merge_visits(VisitMerger *merger, const VisitLog *log, uint32_t touch_count);
void visit_merger_clear(VisitMerger *merger);
