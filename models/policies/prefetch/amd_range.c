#include <umsim/policy.h>

enum { RANGES_PER_GPU, LARGEST_RANGE };

/* The largest power of two within the GPU's share, and at least a block. */
static uint64_t range_bytes(UmsimContext *context)
{
    const UmsimMachine *machine = umsim_machine(context);
    uint64_t share = umsim_frame_capacity(context, UMSIM_GPU(0)) * machine->pages_per_frame *
                     machine->page_bytes / umsim_parameter(context, RANGES_PER_GPU);
    uint64_t bytes = UMSIM_BLOCK_BYTES;
    while (2 * bytes <= share && 2 * bytes <= umsim_parameter(context, LARGEST_RANGE))
        bytes *= 2;
    return bytes;
}

/* A range is what an allocation has of an aligned span. */
static void prefetch(UmsimContext *context, UmsimFault *fault)
{
    const UmsimAllocation *allocation = fault->allocation;
    UmsimProcessor to = fault->common_destination;
    fault->prefetch =
        umsim_pages_within(context, fault->block, allocation->address, allocation->bytes);
    if (to != fault->requester)
        return;
    uint64_t bytes = range_bytes(context), first = fault->block_address / bytes * bytes;
    for (uint64_t address = first;
         address < first + bytes && address < allocation->address + allocation->bytes;
         address += UMSIM_BLOCK_BYTES) {
        if (address == fault->block_address || address + UMSIM_BLOCK_BYTES <= allocation->address)
            continue;
        UmsimBlock *block = umsim_block_at(context, address);
        UmsimPages missing = umsim_pages_without(
            umsim_pages_within(context, block, allocation->address, allocation->bytes),
            umsim_resident(block, to));
        if (umsim_pages_any(missing)) {
            umsim_act(context, UMSIM_MOVE, block, missing, to);
            umsim_hold_fault(context);
        }
    }
}

const UmsimPolicy amd_range_policy = {
    UMSIM_POLICY_HEADER,
    .name = "amd-range",
    .summary = "A fault brings its whole range of up to 1 GiB, and waits for all of it",
    .paper = "Cooper, Scogland and Ge, ICS 2024",
    .parameters =
        (const UmsimParameter[]){
            {"ranges_per_gpu", UMSIM_COUNT, "32", 2, 1 << 20,
             "A range is this part of GPU memory, rounded down to a power of two"},
            {"largest_range", UMSIM_BYTES, "1GiB", UMSIM_BLOCK_BYTES, UINT64_C(1) << 36,
             "And at most this"},
            {0},
        },
    .prefetch = prefetch,
};
