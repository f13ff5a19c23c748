#include "cpu_sweep.h"

/* The driver takes about twice as long over a block as a CPU thread does. */
enum { BLOCKS_AHEAD = 2 };

static UmsimPages unmapped_part(UmsimContext *context, const UmsimAllocation *allocation,
                                const UmsimBlock *block)
{
    return umsim_pages_without(
        umsim_pages_within(context, block, allocation->address, allocation->bytes),
        umsim_mapped(block, UMSIM_CPU));
}

/* The CPU has faulted its way through the block before, and now enters this one at its start. */
static bool is_sweeping(UmsimContext *context, const CpuSweep *sweep, const UmsimFault *fault)
{
    if (!fault->allocation->bytes || fault->block_address <= fault->allocation->address ||
        !umsim_pages_has(&fault->pages, 0))
        return false;
    const UmsimBlock *last = umsim_block_at(context, fault->block_address - UMSIM_BLOCK_BYTES);
    return fault->block_address - sweep->address <= (BLOCKS_AHEAD + 1) * UMSIM_BLOCK_BYTES &&
           !umsim_pages_any(unmapped_part(context, fault->allocation, last));
}

UmsimPages cpu_sweep_follow(UmsimContext *context, CpuSweep *sweep, const UmsimFault *fault)
{
    const UmsimAllocation *allocation = fault->allocation;
    bool sweeps = is_sweeping(context, sweep, fault);
    sweep->address = fault->block_address;
    if (!sweeps)
        return (UmsimPages){{0}};
    for (uint64_t ahead = 1; ahead <= BLOCKS_AHEAD; ahead++) {
        uint64_t address = fault->block_address + ahead * UMSIM_BLOCK_BYTES;
        if (address - allocation->address >= allocation->bytes)
            break;
        UmsimBlock *block = umsim_block_at(context, address);
        umsim_act(context, UMSIM_MOVE, block, unmapped_part(context, allocation, block), UMSIM_CPU);
    }
    return umsim_pages_within(context, fault->block, allocation->address, allocation->bytes);
}
