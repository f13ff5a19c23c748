/* Logs what a group's accesses ask for in one turn, and merges that into a step's visits. */
#pragma once

#include "models/hardware/summary/step.h"

/* Further accesses of a strand in one turn are taken as parts of its last. */
enum { MOST_ACCESSES = 64 };

/* What one access asks of one touch, in one CTA or several. */
typedef struct {
    uint64_t pages;
    uint32_t touch;
    uint32_t asked_pages; /* summed over the CTAs */
    uint16_t access;      /* MOST_ACCESSES times its strand, plus its number there */
    uint8_t lines, flags; /* as in Visit */
} LoggedVisit;

/* It starts as all zeroes. */
typedef struct {
    LoggedVisit *visits;
    uint32_t count, capacity;
} VisitLog;

void visit_log_grow(VisitLog *log);

ALWAYS_INLINE void visit_log_append(VisitLog *log, LoggedVisit visit)
{
    if (G_UNLIKELY(log->count == log->capacity))
        visit_log_grow(log);
    log->visits[log->count++] = visit;
}

/* Both must be of the same access and touch. */
ALWAYS_INLINE void logged_visit_add(LoggedVisit *sum, LoggedVisit more)
{
    sum->pages |= more.pages;
    sum->asked_pages += more.asked_pages;
    sum->lines = MAX(sum->lines, more.lines);
    sum->flags |= more.flags;
}

ALWAYS_INLINE uint8_t mean_for_a_page(uint32_t sum, uint32_t pages)
{
    return (uint8_t)CLAMP(pages == 1 ? sum : (sum + pages / 2) / pages, 1, UINT8_MAX);
}

/* It starts as all zeroes, and is only kept for its memory. */
typedef struct {
    LoggedVisit *sorted;
    Visit *visits;
    uint32_t *latest; /* by touch: one more than the index of its latest merged visit */
    uint32_t capacity, touch_capacity;
} VisitMerger;

/* The result lasts until the next call. The log's touches must be below `touch_count`. */
Visits merge_visits(VisitMerger *merger, const VisitLog *log, uint32_t touch_count);
void visit_merger_clear(VisitMerger *merger);
