/* Homes that follow from the address alone. */
#include <umsim/policy.h>

enum { GRANULE };

static void start_interleaving(UmsimContext *context)
{
    const UmsimMachine *machine = umsim_machine(context);
    uint64_t granule = umsim_parameter(context, GRANULE);
    if (granule == UMSIM_LINE_BYTES)
        umsim_require_peers(context);
    else if (granule < 4096)
        umsim_fail(context, "its granule must be 128B, or 4KiB or more");
    uint64_t page_bytes = machine->page_bytes * machine->pages_per_gpu_page;
    *(uint64_t *)umsim_state(context) =
        (granule > page_bytes ? granule : page_bytes) * machine->gpu_count;
}

static UmsimProcessor interleaved_home(UmsimContext *context, const UmsimAllocation *allocation,
                                       uint64_t address)
{
    (void)allocation;
    if (umsim_parameter(context, GRANULE) == UMSIM_LINE_BYTES)
        return UMSIM_STRIPED;
    return umsim_deal_bytes(context, address, *(const uint64_t *)umsim_state(context));
}

static void interleave(UmsimContext *context, UmsimFault *fault)
{
    umsim_place_block(context, fault, interleaved_home);
}

static UmsimProcessor home_of_chunk(UmsimContext *context, const UmsimAllocation *allocation,
                                    uint64_t address)
{
    return umsim_deal_bytes(context, address - allocation->address, allocation->bytes);
}

static void place_chunks(UmsimContext *context, UmsimFault *fault)
{
    umsim_place_block(context, fault, home_of_chunk);
}

const UmsimPolicy interleave_policy = {
    UMSIM_POLICY_HEADER,
    .name = "interleave",
    .summary = "Pages, or lines, go to the GPUs in turn",
    .parameters =
        (const UmsimParameter[]){
            {"granule", UMSIM_BYTES, "4KiB", 128, UINT64_C(1) << 40,
             "128B, or a larger size that is raised to a page"},
            {0},
        },
    .state_bytes = sizeof(uint64_t),
    .start = start_interleaving,
    .place = interleave,
};

const UmsimPolicy chunks_policy = {
    UMSIM_POLICY_HEADER,
    .name = "chunks",
    .summary = "Each allocation is cut into one contiguous chunk per GPU",
    .place = place_chunks,
};
