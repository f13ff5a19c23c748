/* Host pages that GPUs touched, by how they shared them. */
#include "models/replay/replay_private.h"

#include "models/driver/migration/residency.h"

json_t *sharing_json(const Driver *driver)
{
    json_int_t used = 0, shared = 0, write_shared = 0;
    for (guint i = 0; i < driver->blocks->len; i++) {
        const UmsimBlock *block = driver->blocks->pdata[i];
        UmsimPages by_one = {0}, by_several = {0}, written = compact_get(block->once_written);
        UMSIM_FOR_EACH_PROCESSOR (gpu, driver->facts.gpus) {
            const BlockSide *side = &block->sides[gpu];
            UmsimPages pages = residency_ever_used(side);
            by_several = umsim_pages_or(by_several, umsim_pages_and(by_one, pages));
            by_one = umsim_pages_or(by_one, pages);
            if (side->leaf)
                written = umsim_pages_or(written, side->leaf->used[1]);
        }
        used += umsim_pages_count(by_one);
        shared += umsim_pages_count(by_several);
        write_shared += umsim_pages_count(umsim_pages_and(by_several, written));
    }
    return json_pack("{s:I, s:I, s:I}", "private_pages", used - shared, "read_shared_pages",
                     shared - write_shared, "write_shared_pages", write_shared);
}
