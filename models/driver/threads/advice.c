/* cudaMemAdvise: what it records, and the mappings and copies that change with it at once. */
#include "models/driver/state/va_space.h"

#include "models/driver/migration/mapping.h"
#include "models/driver/migration/residency.h"

static void record_advice(Region *region, const void *user)
{
    const TraceItem *item = user;
    UmsimAdvice *advice = &region->advice;
    UmsimProcessor processor = processor_at(item->place);
    bool set = !item->advice.unset;
    if (item->advice.kind == ADVICE_PREFERRED)
        advice->preferred = set ? processor : UMSIM_NOWHERE;
    else if (advice->kind == UMSIM_MEMORY_SYSTEM)
        return; /* everyone maps it already, and Linux keeps one copy of a page */
    else if (item->advice.kind == ADVICE_READ_MOSTLY)
        advice->read_mostly = set;
    else
        advice->accessed_by =
            (advice->accessed_by & ~UMSIM_ONLY(processor)) | (set ? UMSIM_ONLY(processor) : 0);
}

static void keep_one_copy(Visit *visit, UmsimPages pages, UmsimProcessor preferred)
{
    const Driver *driver = visit->driver;
    const uint8_t *keepers =
        driver->by_distance[preferred == UMSIM_NOWHERE ? UMSIM_CPU : preferred];
    for (unsigned i = 0; i < visit->block->side_count; i++) {
        UmsimPages duplicated = umsim_pages_and(visit->block->sides[keepers[i]].resident,
                                                block_resident_elsewhere(visit->block, keepers[i]));
        residency_move(visit, &(Move){.to = keepers[i],
                                      .pages = umsim_pages_and(pages, duplicated),
                                      .cause = UMSIM_CAUSE_EXPLICIT});
    }
}

static void act_on_advice(Visit *visit, const TraceItem *item, const Region *region,
                          UmsimPages pages)
{
    UmsimProcessor processor = processor_at(item->place);
    if (region->advice.kind != UMSIM_MEMORY_MANAGED)
        return;
    if (item->advice.kind == ADVICE_READ_MOSTLY && item->advice.unset)
        keep_one_copy(visit, pages, region->advice.preferred);
    if (item->advice.kind == ADVICE_PREFERRED && !item->advice.unset)
        mapping_revoke(visit, processor,
                       umsim_pages_without(pages, visit->block->sides[processor].resident),
                       PERMIT_READ);
    mapping_follow_advice(visit, pages);
}

void address_space_advise(Worker *worker, const TraceItem *item)
{
    Driver *driver = worker->driver;
    for (uint64_t address = item->range.address; address < item->range.address + item->range.bytes;
         address = (address | (UMSIM_BLOCK_BYTES - 1)) + 1) {
        UmsimBlock *block = address_space_block(driver, address);
        unsigned first = 0, end = 0;
        block_page_span(driver, block, item->range, &first, &end);
        block_change_regions(block, first, end, record_advice, item);
        UmsimPages pages = umsim_pages_and(umsim_pages_range(first, end), block->populated);
        if (!umsim_pages_any(pages))
            continue;
        Visit visit = visit_begin(worker, block);
        for (guint i = 0; i < block->regions->len; i++) {
            const Region *region = block_region(block, i);
            act_on_advice(&visit, item, region,
                          umsim_pages_and(pages, block_paged_pages(block, region)));
        }
        visit_end(&visit);
    }
}
