/* Faults and evictions by address and time, for each allocation. */
#pragma once

#include "models/driver/driver.h"
#include "sim/engine/time_histogram.h"

typedef enum { PAGE_GPU_FAULT, PAGE_CPU_FAULT, PAGE_EVICTION, PAGE_EVENTS } PageEvent;

enum { HISTORY_ROWS = 64, HISTORY_MOST_ALLOCATIONS = 256 };

typedef struct {
    const Allocation *allocation;
    uint64_t row_bytes;
    uint64_t pages;          /* of all events */
    TimeHistogram histogram; /* pages, in series `event * HISTORY_ROWS + row` */
} AllocationHistory;

struct PageHistory {
    uint64_t origin_ps;
    GPtrArray *allocations; /* AllocationHistory, of the first that had events */
    GHashTable *by_allocation;
};

PageHistory *page_history_new(uint64_t origin_ps);
void page_history_free(PageHistory *history);

void page_history_add(Driver *driver, PageEvent event, const UmsimBlock *block, UmsimPages pages,
                      uint64_t time_ps);
