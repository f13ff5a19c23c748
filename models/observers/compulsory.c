#include "models/observers/compulsory.h"

#include "models/driver/migration/residency.h"

static int64_t later_users(const UmsimBlock *block, UmsimPages pages)
{
    UmsimPages seen = {0};
    int64_t count = 0;
    for (const BlockSide *side = block->sides; side < block->sides + block->side_count; side++) {
        UmsimPages used = umsim_pages_and(pages, residency_used_since_allocated(side));
        count += umsim_pages_count(umsim_pages_and(used, seen));
        seen = umsim_pages_or(seen, used);
    }
    return count;
}

static int64_t in_all_blocks(const Driver *driver)
{
    int64_t count = 0;
    for (guint i = 0; i < driver->blocks->len; i++)
        count += later_users(driver->blocks->pdata[i], umsim_pages_range(0, UMSIM_MOST_PAGES));
    return count;
}

uint64_t compulsory_bytes(const Driver *driver)
{
    return (uint64_t)(driver->stats.compulsory_pages + in_all_blocks(driver)) *
           driver->facts.page_bytes;
}

void compulsory_note_free(Driver *driver, const UmsimBlock *block, UmsimPages pages)
{
    driver->stats.compulsory_pages += later_users(block, pages);
}

void compulsory_restart(Driver *driver)
{
    driver->stats.compulsory_pages = -in_all_blocks(driver);
}
