/* Striped pages, for designs that interleave memory more finely than by pages. A striped page is
 * resident on one GPU, which gives it room, but the GPUs' PTEs say that its lines are dealt over
 * all of them. It stops being striped when its copies next change. */
#pragma once

#include "models/driver/state/va_block.h"

void striping_write_striped_ptes(const UmsimBlock *block, const PageGeometry *geometry,
                                 UmsimProcessor gpu, const UmsimPages *pages,
                                 Permission permission);

/* Overwrites the PTEs that were just written for those of the pages that are striped. */
static inline void striping_write_ptes(const UmsimBlock *block, const PageGeometry *geometry,
                                       UmsimProcessor processor, const UmsimPages *pages,
                                       Permission permission)
{
    if (G_UNLIKELY(compact_any(block->striped)) && processor != UMSIM_CPU)
        striping_write_striped_ptes(block, geometry, processor, pages, permission);
}

/* Those of a GPU's own pages whose PTEs point to its own memory. */
static inline UmsimPages striping_plain_pages(const UmsimBlock *block, UmsimPages pages)
{
    return compact_any(block->striped) ? umsim_pages_without(pages, compact_get(block->striped))
                                       : pages;
}

/* The copies of `changing` have changed, and of those `striped` are striped from now on. */
void striping_update(UmsimBlock *block, UmsimPages changing, UmsimPages striped);

/* The GPU on which a striped page is resident. */
UmsimProcessor striping_owner(const UmsimBlock *block, unsigned page);
