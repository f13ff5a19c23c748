#include "models/driver/threads/advice_calls.h"

#include "models/driver/migration/mapping.h"
#include "models/driver/migration/room.h"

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
        advice->read_mostly = set && !region->is_hmm;
    else
        advice->accessed_by =
            (advice->accessed_by & ~UMSIM_ONLY(processor)) | (set ? UMSIM_ONLY(processor) : 0);
}

/* The copy that stays is the one closest to the preferred location, or else to the CPU. */
static void keep_one_copy(BlockOp *op, UmsimPages pages, UmsimProcessor preferred)
{
    const UmsimBlock *block = op->block;
    const uint8_t *keepers =
        op->pager->space->proximity.order[preferred == UMSIM_NOWHERE ? UMSIM_CPU : preferred];
    for (unsigned i = 0; i < block->processor_count; i++) {
        UmsimPages duplicated = umsim_pages_and(block->on[keepers[i]].resident,
                                                block_resident_elsewhere(block, keepers[i]));
        move_making_room(op, &(Move){.to = keepers[i],
                                     .pages = umsim_pages_and(pages, duplicated),
                                     .cause = UMSIM_CAUSE_EXPLICIT});
    }
}

/* From now on every reader is to get a copy of its own, and every writer is to fault. */
static void allow_only_local_reads(BlockOp *op, UmsimPages pages)
{
    UMSIM_FOR_EACH_PROCESSOR (processor, op->pager->space->spec->processors) {
        mapping_revoke(op, processor, umsim_pages_without(pages, op->block->on[processor].resident),
                       PERMIT_READ);
        mapping_revoke(op, processor, pages, PERMIT_WRITE);
    }
}

static void act_on_advice(BlockOp *op, const TraceItem *item, const Region *region,
                          UmsimPages pages)
{
    UmsimProcessor processor = processor_at(item->place);
    if (region->advice.kind != UMSIM_MEMORY_MANAGED)
        return;
    if (item->advice.kind == ADVICE_READ_MOSTLY && item->advice.unset)
        keep_one_copy(op, pages, region->advice.preferred);
    if (item->advice.kind == ADVICE_READ_MOSTLY && region->advice.read_mostly)
        allow_only_local_reads(op, pages);
    /* The preferred processor loses its remote mappings, so that it faults the pages home. */
    if (item->advice.kind == ADVICE_PREFERRED && !item->advice.unset)
        mapping_revoke(op, processor, umsim_pages_without(pages, op->block->on[processor].resident),
                       PERMIT_READ);
    mapping_follow_advice(op, pages);
}

void advice_call(const Pager *pager, Worker *caller, const TraceItem *item)
{
    for (uint64_t address = item->range.address; address < item->range.address + item->range.bytes;
         address = (address | (UMSIM_BLOCK_BYTES - 1)) + 1) {
        UmsimBlock *block = va_space_block(pager->space, address);
        PageSpan span = block_page_span(pager->space, block, item->range);
        block_change_regions(block, span.first, span.end, record_advice, item);
        UmsimPages pages = umsim_pages_and(span_pages(span), block->populated);
        if (!umsim_pages_any(pages))
            continue;
        BlockOp op = block_op_begin(pager, caller, block);
        for (guint i = 0; i < block->regions->len; i++) {
            const Region *region = block_region(block, i);
            act_on_advice(&op, item, region,
                          umsim_pages_and(pages, block_paged_pages(block, region)));
        }
        block_op_end(&op);
    }
}
