#include "models/replay/engine_copy.h"

static UmsimProcessor fixed_home(const VaSpace *space, uint64_t address, uint64_t bytes)
{
    const UmsimAllocation *allocation = va_space_allocation_at(space, address);
    if (!allocation || address + bytes > allocation->address + allocation->bytes)
        return UMSIM_NOWHERE;
    if (allocation->kind == UMSIM_MEMORY_DEVICE)
        return allocation->device;
    return allocation->kind == UMSIM_MEMORY_PINNED ? UMSIM_CPU : UMSIM_NOWHERE;
}

bool engine_copy_plan(const VaSpace *space, const TraceItem *item, CopyJob *job)
{
    *job = (CopyJob){.from = fixed_home(space, item->copy_source, item->range.bytes),
                     .to = fixed_home(space, item->range.address, item->range.bytes),
                     .bytes = item->range.bytes,
                     .commands = 1};
    return job->from != UMSIM_NOWHERE && job->to != UMSIM_NOWHERE && job->from != job->to &&
           (job->from == UMSIM_CPU || can_reach(space->topology, job->from, job->to));
}
