#include "models/driver/state/holds.h"

HoldList hold_list_new(void)
{
    return (HoldList){g_ptr_array_new()};
}

void hold_list_clear(HoldList *list)
{
    g_ptr_array_unref(list->blocks);
}

void holds_add(Holds *holds, HoldList *list, UmsimProcessor processor, UmsimBlock *block,
               UmsimPages pages)
{
    if (!umsim_pages_any(pages))
        return;
    compact_add(&block->on[processor].held, pages);
    block->holders |= UMSIM_ONLY(processor);
    holds->holders += hold_list_is_empty(list);
    g_ptr_array_add(list->blocks, block);
}

void holds_release(Holds *holds, HoldList *list, UmsimProcessor processor)
{
    for (guint i = 0; i < list->blocks->len; i++) {
        UmsimBlock *block = list->blocks->pdata[i];
        compact_clear(&block->on[processor].held);
        block->holders &= ~UMSIM_ONLY(processor);
    }
    g_ptr_array_set_size(list->blocks, 0);
    holds->holders--;
    holds->releases++;
}

UmsimPages block_held_by_others(const UmsimBlock *block, UmsimProcessor processor)
{
    UmsimPages pages = {0};
    UMSIM_FOR_EACH_PROCESSOR (holder, block->holders & ~UMSIM_ONLY(processor))
        pages = umsim_pages_or(pages, compact_get(block->on[holder].held));
    return pages;
}
