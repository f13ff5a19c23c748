#include "capture/record/recording.h"

void recording_warn(Recording *recording, const char *text)
{
    if (!g_ptr_array_find_with_equal_func(recording->trace->warnings, text, g_str_equal, NULL))
        trace_warn(recording->trace, "%s", text);
}

size_t recording_add(Recording *recording, const TraceItem *item)
{
    g_autoptr(GError) cause = NULL;
    /* With room for the allocations that are inferred at the end. */
    if (recording->trace->items->len >= TRACE_MOST_ITEMS / 2)
        fail_run(&recording->failure, "the program passed the limit of %d items",
                 TRACE_MOST_ITEMS / 2);
    else if (!trace_item_check(item, &cause))
        fail_run(&recording->failure, "a trace cannot hold what the program did: %s",
                 cause->message);
    if (recording->failure)
        return NO_ITEM;
    trace_add(recording->trace, item);
    return recording->trace->items->len - 1;
}
