/* Services for policies that spread pages over many GPUs. */
#include "models/driver/state/va_space.h"

UmsimProcessors umsim_copies(const UmsimBlock *block, unsigned page)
{
    UmsimProcessors copies = 0;
    for (UmsimProcessor holder = 0; holder < block->side_count; holder++)
        copies |= (UmsimProcessors)umsim_pages_has(&block->sides[holder].resident, page) << holder;
    return copies;
}

static void place_group(UmsimContext *context, UmsimFault *fault, UmsimPages pages,
                        UmsimHomeOf home_of)
{
    Driver *driver = context->driver;
    const UmsimMachine *machine = &driver->facts;
    uint64_t address = fault->block_address + umsim_pages_next(&pages, 0) * machine->page_bytes;
    const UmsimAllocation *allocation =
        &address_space_owner(driver, fault->block, address, machine->page_bytes)->public;
    UmsimProcessor home = home_of(context, allocation, MAX(address, allocation->address));
    if (home == UMSIM_STRIPED) {
        fault->striped = umsim_pages_or(fault->striped, pages);
        /* Whole frames take turns, so that each GPU gives as much room. */
        uint64_t frame_bytes = machine->page_bytes * machine->pages_per_frame;
        home = UMSIM_GPU(address / MAX(frame_bytes, 64 * KIB) % machine->gpu_count);
    }
    if (home <= machine->gpu_count && !can_reach(driver, fault->requester, home))
        home = UMSIM_CPU;
    UMSIM_FOR_EACH_PAGE (page, &pages)
        fault->destination[page] = (uint8_t)MIN(home, UMSIM_NOWHERE);
}

void umsim_place_block(UmsimContext *context, UmsimFault *fault, UmsimHomeOf home_of)
{
    unsigned group = context->driver->facts.pages_per_gpu_page;
    UmsimPages open = umsim_pages_without(umsim_pages_range(fault->first_page, fault->end_page),
                                          compact_get(fault->block->placed));
    for (unsigned page = 0; (page = umsim_pages_next(&open, page)) < UMSIM_MOST_PAGES;
         page += group) {
        page -= page % group;
        place_group(context, fault, umsim_pages_and(open, umsim_pages_range(page, page + group)),
                    home_of);
    }
    fault->along = open;
    fault->pinned = umsim_pages_or(fault->pinned, open);
    fault->sharers |= context->driver->facts.gpus;
}

UmsimProcessor umsim_deal_bytes(const UmsimContext *context, uint64_t offset, uint64_t round_bytes)
{
    round_bytes = CLAMP(round_bytes, 1, ADDRESS_LIMIT);
    return UMSIM_GPU(offset % round_bytes * context->driver->facts.gpu_count / round_bytes);
}

bool umsim_require_peers(UmsimContext *context)
{
    const Driver *driver = context->driver;
    UMSIM_FOR_EACH_PROCESSOR (home, driver->facts.gpus)
        UMSIM_FOR_EACH_PROCESSOR (gpu, driver->facts.gpus)
            if (!can_reach(driver, gpu, home)) {
                umsim_fail(context,
                           "gpu%u cannot map gpu%u's memory; use fewer GPUs, another system, or "
                           "topology.peer_access=on",
                           gpu - UMSIM_GPU(0), home - UMSIM_GPU(0));
                return false;
            }
    return true;
}

UmsimPages umsim_gpu_page(const UmsimContext *context, unsigned page)
{
    unsigned group = context->driver->facts.pages_per_gpu_page;
    return umsim_pages_range(page - page % group, page - page % group + group);
}

void umsim_map_in_place(UmsimContext *context, UmsimFault *fault, UmsimPages pages)
{
    if (fault->requester == UMSIM_CPU)
        return;
    pages = umsim_pages_without(umsim_pages_and(pages, fault->pages), fault->pinned);
    UMSIM_FOR_EACH_PAGE (page, &pages) {
        UmsimProcessor home = umsim_closest_copy(context, fault->block, page, fault->requester);
        if (home != UMSIM_NOWHERE && can_reach(context->driver, fault->requester, home))
            fault->destination[page] = (uint8_t)home;
    }
}
