#include "traces/selection.h"

#include "traces/format/text_fields.h"

static bool scan_range(const char *range, uint64_t *first, uint64_t *last)
{
    g_autofree char *copy = g_strdup(range);
    char *cursor = copy;
    if (!number_scan(&cursor, first))
        return false;
    *last = *cursor ? UINT64_MAX : *first;
    if (*cursor && (*cursor++ != '-' || (*cursor && !number_scan(&cursor, last))))
        return false;
    return !*cursor && *first <= *last;
}

bool launch_range_parse(const char *range, uint64_t *first, uint64_t *last, GError **error)
{
    return scan_range(range, first, last) ||
           fail_input(error, "'%.80s' is not a range of launches such as 0-9, 5- or 3", range);
}

bool trace_select_kernels(Trace *trace, const char *range, GError **error)
{
    uint64_t first = 0, last = 0, launches = 0;
    if (!launch_range_parse(range, &first, &last, error))
        return false;
    guint kept = 0;
    for (guint i = 0; i < trace->items->len; i++) {
        const TraceItem *item = trace_at(trace, i);
        if (item->kind != ITEM_KERNEL || launches++ - first <= last - first)
            *trace_at(trace, kept++) = *item;
    }
    g_array_set_size(trace->items, kept);
    if (first >= launches)
        return fail_input(error, "%s has %" PRIu64 " launches, counted from 0", trace->name,
                          launches);
    trace_set_meta(trace, "selected_kernels", range);
    return true;
}

typedef struct {
    GArray *items;
    GTree *live;        /* the ranges of alloc items */
    GHashTable *looped; /* addresses allocated within this turn */
} Looper;

static void emit_free(Looper *looper, const AddressRange *range)
{
    TraceItem item = trace_item(ITEM_FREE);
    item.range.address = range->address;
    g_tree_remove(looper->live, range);
    g_array_append_val(looper->items, item);
}

/* A free is put off until the last turn, unless the turn made the allocation or needs its place. */
static void emit(Looper *looper, TraceItem *item, bool is_first_turn, bool is_last_turn)
{
    if (item->kind == ITEM_FREE) {
        AddressRange *live = g_tree_lookup(looper->live, &(AddressRange){item->range.address, 1});
        if (live && live->address == item->range.address &&
            (is_last_turn || g_hash_table_contains(looper->looped, live)))
            emit_free(looper, live);
        return;
    }
    if (item->kind == ITEM_ALLOC) {
        for (AddressRange *live; (live = g_tree_lookup(looper->live, &item->range));
             emit_free(looper, live))
            if (!is_first_turn && live == &item->range)
                return;
        g_tree_insert(looper->live, &item->range, &item->range);
        g_hash_table_add(looper->looped, &item->range);
    }
    g_array_append_vals(looper->items, item, 1);
}

bool trace_repeat(Trace *trace, uint64_t times, GError **error)
{
    guint first = trace->items->len, end = first;
    for (guint i = trace->items->len; i-- > 0;)
        if (trace_at(trace, i)->kind == ITEM_KERNEL) {
            end = first == trace->items->len ? i + 1 : end;
            first = i;
        }
    if (!times || times > TRACE_MOST_ITEMS / MAX(1, end - first))
        return fail_input(error,
                          "it must be at least 1, and give no more items than the limit of %d",
                          TRACE_MOST_ITEMS);
    g_autoptr(GArray) original = trace->items;
    g_autoptr(GTree) live = g_tree_new(address_ranges_compare);
    g_autoptr(GHashTable) looped = g_hash_table_new(NULL, NULL);
    Looper looper = {g_array_new(FALSE, FALSE, sizeof(TraceItem)), live, looped};
    for (uint64_t turn = 0; turn < times; turn++)
        for (guint i = turn ? first : 0; i < (turn + 1 < times ? end : original->len); i++) {
            if (i == first)
                g_hash_table_remove_all(looped);
            emit(&looper, trace_at(trace, i), turn == 0, turn + 1 == times || i < first);
        }
    trace->items = looper.items;
    g_autofree char *text = g_strdup_printf("%" PRIu64, times);
    trace_set_meta(trace, "repeated", text);
    return true;
}
