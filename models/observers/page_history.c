#include "models/observers/page_history.h"

static void allocation_history_free(void *data)
{
    time_histogram_clear(&((AllocationHistory *)data)->histogram);
    g_free(data);
}

PageHistory page_history_new(VaSpace *space)
{
    return (PageHistory){space, 0, g_ptr_array_new_with_free_func(allocation_history_free),
                         g_hash_table_new(NULL, NULL)};
}

void page_history_clear(PageHistory *history)
{
    g_ptr_array_unref(history->allocations);
    g_hash_table_unref(history->by_allocation);
}

void page_history_restart(PageHistory *history, uint64_t origin_ps)
{
    history->origin_ps = origin_ps;
    g_ptr_array_set_size(history->allocations, 0);
    g_hash_table_remove_all(history->by_allocation);
}

/* Null for unallocated memory, and once too many allocations have a history. */
static AllocationHistory *history_of(PageHistory *all, Allocation *allocation)
{
    AllocationHistory *history = g_hash_table_lookup(all->by_allocation, allocation);
    if (history || !allocation->public.bytes || all->allocations->len == HISTORY_MOST_ALLOCATIONS)
        return history;
    uint64_t page_bytes = all->space->spec->geometry.page_bytes;
    history = g_new(AllocationHistory, 1);
    *history = (AllocationHistory){
        allocation, divide_up(allocation->public.bytes, HISTORY_ROWS * page_bytes) * page_bytes, 0,
        time_histogram_new(PAGE_EVENTS * HISTORY_ROWS)};
    g_ptr_array_add(all->allocations, history);
    g_hash_table_insert(all->by_allocation, allocation, history);
    return history;
}

static void add(PageHistory *all, PageEvent event, const UmsimBlock *block, UmsimPages pages,
                uint64_t time_ps)
{
    const PageGeometry *geometry = &all->space->spec->geometry;
    uint64_t page_bytes = geometry->page_bytes;
    uint64_t time_ns = (time_ps - MIN(time_ps, all->origin_ps)) / PS_PER_NS;
    while (umsim_pages_any(pages)) {
        UmsimPages share;
        AllocationHistory *history =
            history_of(all, va_space_take_share(all->space, block, &pages, &share));
        while (history && umsim_pages_any(share)) {
            unsigned page = umsim_pages_next(&share, 0);
            uint64_t start = history->allocation->public.address / page_bytes * page_bytes;
            uint64_t row = (block->address + page * page_bytes - start) / history->row_bytes;
            uint64_t end = (start + (row + 1) * history->row_bytes - block->address) / page_bytes;
            UmsimPages in_row = umsim_pages_and(
                share, umsim_pages_range(page, (unsigned)MIN(end, geometry->pages_per_block)));
            time_histogram_add(&history->histogram,
                               event * HISTORY_ROWS + (unsigned)MIN(row, HISTORY_ROWS - 1), time_ns,
                               umsim_pages_count(in_row));
            history->pages += umsim_pages_count(in_row);
            share = umsim_pages_without(share, in_row);
        }
    }
}

static void on_faults_served(void *history, const UmsimBlock *block, UmsimProcessor requester,
                             UmsimPages pages, uint64_t time_ps)
{
    add(history, requester == UMSIM_CPU ? PAGE_CPU_FAULT : PAGE_GPU_FAULT, block, pages, time_ps);
}

static void on_eviction(void *history, const UmsimBlock *block, UmsimPages pages, uint64_t time_ps)
{
    add(history, PAGE_EVICTION, block, pages, time_ps);
}

DriverObserver page_history_observer(PageHistory *history)
{
    return (DriverObserver){
        .user = history, .on_faults_served = on_faults_served, .on_eviction = on_eviction};
}
