#include "models/hardware/mmu/access_counters.h"

void access_counter_unit_clear(AccessCounterUnit *unit)
{
    g_queue_clear_full(&unit->notifications, g_free);
}

/* Returns the 64 KiB parts that share a counter with the address. The first holds the count. */
static uint32_t counter_parts(const AccessCounterUnit *unit, uint64_t address, unsigned *first)
{
    unsigned count = (unsigned)(unit->config->region_bytes >> BIG_PAGE_SHIFT);
    *first = (address >> BIG_PAGE_SHIFT) % BIG_PAGES_PER_BLOCK & ~(count - 1);
    return UINT32_MAX >> (BIG_PAGES_PER_BLOCK - count) << *first;
}

void access_counter_count(AccessCounterUnit *unit, PageLeaf *leaf, uint64_t address,
                          uint32_t requests, uint64_t time_ps, LaunchTag launch)
{
    unsigned first = 0;
    counter_parts(unit, address, &first);
    leaf->counters->touched_parts |= 1U << (address >> BIG_PAGE_SHIFT) % BIG_PAGES_PER_BLOCK;
    uint64_t before = leaf->counters->counts[first], threshold = unit->config->threshold;
    leaf->counters->counts[first] = (uint16_t)MIN(before + requests, threshold);
    if (before == threshold || before + requests < threshold)
        return;
    g_queue_push_tail(&unit->notifications,
                      g_memdup2(&(Notification){address, launch}, sizeof(Notification)));
    unit->driver->interrupt(unit->driver->driver, unit->gpu, time_ps);
}

Notification access_counter_take_notification(AccessCounterUnit *unit)
{
    g_autofree Notification *oldest = g_queue_pop_head(&unit->notifications);
    return *oldest;
}

uint32_t access_counter_restart(const AccessCounterUnit *unit, PageLeaf *leaf, uint64_t address)
{
    unsigned first = 0;
    uint32_t touched = leaf->counters->touched_parts & counter_parts(unit, address, &first);
    leaf->counters->touched_parts &= ~touched;
    leaf->counters->counts[first] = 0;
    return touched;
}
