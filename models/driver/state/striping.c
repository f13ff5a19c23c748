#include "models/driver/state/striping.h"

void striping_write_striped_ptes(const UmsimBlock *block, const PageGeometry *geometry,
                                 UmsimProcessor gpu, const UmsimPages *pages, Permission permission)
{
    UmsimPages striped = umsim_pages_and(*pages, compact_get(block->striped));
    if (umsim_pages_any(striped))
        leaf_write(block->on[gpu].leaf, geometry, &striped, pte_new(UMSIM_STRIPED, permission));
}

void striping_update(UmsimBlock *block, UmsimPages changing, UmsimPages striped)
{
    compact_remove(&block->striped, changing);
    compact_add(&block->striped, striped);
}

UmsimProcessor striping_owner(const UmsimBlock *block, unsigned page)
{
    return umsim_processors_next(block_copies(block, page), UMSIM_GPU(0));
}
