#include <umsim/policy.h>

enum { NEIGHBOURS };

static void prefetch(UmsimContext *context, UmsimFault *fault)
{
    if (fault->common_destination != fault->requester)
        return;
    const UmsimAllocation *allocation = fault->allocation;
    const UmsimMachine *machine = umsim_machine(context);
    umsim_charge_steps(context, umsim_pages_count(fault->pages));
    unsigned reach = (unsigned)umsim_parameter(context, NEIGHBOURS) / 2, last = 0;
    UMSIM_FOR_EACH_PAGE (page, &fault->pages) {
        fault->prefetch = umsim_pages_or(
            fault->prefetch, umsim_pages_range(page > reach ? page - reach : 0, page + reach + 1));
        last = page;
    }
    fault->prefetch = umsim_pages_and(
        fault->prefetch,
        umsim_pages_within(context, fault->block, allocation->address, allocation->bytes));
    unsigned first = umsim_pages_next(&fault->pages, 0), pages = machine->pages_per_block;
    /* What reaches into the blocks on either side follows in the background. */
    const struct {
        uint64_t address;
        UmsimPages pages;
    } spills[] = {
        {fault->block_address - 1,
         umsim_pages_range(pages + first > reach ? pages + first - reach : 0, pages)},
        {fault->block_address + UMSIM_BLOCK_BYTES,
         umsim_pages_range(0, last + reach >= pages ? last + reach + 1 - pages : 0)},
    };
    for (int i = 0; i < 2; i++) {
        if (spills[i].address - allocation->address >= allocation->bytes ||
            !umsim_pages_any(spills[i].pages))
            continue;
        UmsimBlock *block = umsim_block_at(context, spills[i].address);
        UmsimPages own =
            umsim_pages_and(spills[i].pages, umsim_pages_within(context, block, allocation->address,
                                                                allocation->bytes));
        umsim_act(context, UMSIM_MOVE, block,
                  umsim_pages_without(own, umsim_resident(block, fault->requester)),
                  fault->requester);
    }
}

const UmsimPolicy range_expansion_policy = {
    UMSIM_POLICY_HEADER,
    .name = "range-expansion",
    .summary = "A page that moves takes its neighbours on both sides, within its allocation",
    .paper = "Agarwal et al., HPCA 2015",
    .parameters =
        (const UmsimParameter[]){
            {"neighbours", UMSIM_COUNT, "64", 2, 1024, "Host pages, half on each side"},
            {0},
        },
    .prefetch = prefetch,
};
