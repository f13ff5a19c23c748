/* Faults and evictions by address and time, for each allocation. Its size is bounded whatever the
 * length of the run. */
#pragma once

#include "models/driver/observer.h"
#include "models/driver/state/va_space.h"
#include "sim/engine/time_histogram.h"

typedef enum { PAGE_GPU_FAULT, PAGE_CPU_FAULT, PAGE_EVICTION, PAGE_EVENTS } PageEvent;

enum { HISTORY_ROWS = 64, HISTORY_MOST_ALLOCATIONS = 256 };

typedef struct {
    const Allocation *allocation;
    uint64_t row_bytes;
    uint64_t pages;          /* of all events */
    TimeHistogram histogram; /* pages, in series `event * HISTORY_ROWS + row` */
} AllocationHistory;

typedef struct {
    VaSpace *space;
    uint64_t origin_ps;
    GPtrArray *allocations; /* AllocationHistory, of the first that had events */
    GHashTable *by_allocation;
} PageHistory;

PageHistory page_history_new(VaSpace *space);
void page_history_clear(PageHistory *history);

/* Forgets everything, and counts time from the origin. */
void page_history_restart(PageHistory *history, uint64_t origin_ps);

DriverObserver page_history_observer(PageHistory *history);
