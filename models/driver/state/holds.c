#include "models/driver/state/holds.h"

typedef struct {
    UmsimBlock *block;
    UmsimPages pages;
} Hold;

HoldList hold_list_new(void)
{
    return (HoldList){.holds = g_array_new(FALSE, FALSE, sizeof(Hold))};
}

void hold_list_clear(HoldList *list)
{
    g_array_unref(list->holds);
}

static void mark_held(const Hold *hold, UmsimProcessor processor)
{
    compact_add(&hold->block->on[processor].held, hold->pages);
    hold->block->holders |= UMSIM_ONLY(processor);
}

void holds_add(Holds *holds, HoldList *list, UmsimProcessor processor, UmsimBlock *block,
               UmsimPages pages)
{
    if (!umsim_pages_any(pages))
        return;
    if (hold_list_is_empty(list)) {
        list->link.data = list;
        g_queue_push_tail_link(&holds->lists[processor], &list->link);
        holds->holders++;
    }
    Hold hold = {block, pages};
    mark_held(&hold, processor);
    g_array_append_val(list->holds, hold);
}

void holds_release(Holds *holds, HoldList *list, UmsimProcessor processor)
{
    for (guint i = 0; i < list->holds->len; i++) {
        UmsimBlock *block = g_array_index(list->holds, Hold, i).block;
        compact_clear(&block->on[processor].held);
        block->holders &= ~UMSIM_ONLY(processor);
    }
    g_array_set_size(list->holds, 0);
    g_queue_unlink(&holds->lists[processor], &list->link);
    /* A block has one mask for the CPU, whose threads each fault on their own. */
    for (const GList *link = holds->lists[processor].head; link; link = link->next) {
        const GArray *others = ((const HoldList *)link->data)->holds;
        for (guint i = 0; i < others->len; i++)
            mark_held(&g_array_index(others, Hold, i), processor);
    }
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
