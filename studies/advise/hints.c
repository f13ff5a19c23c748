#include "studies/advise/hints.h"

#include "sim/io/line_reader.h"

#include <string.h>

Hints *hints_new(const char *name)
{
    Hints *hints = g_new(Hints, 1);
    *hints =
        (Hints){g_strdup(name), g_array_new(FALSE, FALSE, sizeof(Hint)), g_string_chunk_new(256)};
    return hints;
}

void hints_free(Hints *hints)
{
    g_free(hints->name);
    g_array_unref(hints->lines);
    g_string_chunk_free(hints->strings);
    g_free(hints);
}

void hints_add(Hints *hints, Hint hint)
{
    hint.name = hint.name ? g_string_chunk_insert_const(hints->strings, hint.name) : NULL;
    g_array_append_val(hints->lines, hint);
}

static bool read_line(Hints *hints, HintParser *parser, char *line, GError **error)
{
    Hint hint;
    const char *problem = hint_parse(parser, line, &hint);
    if (problem)
        return fail_input(error, "%s", problem);
    if (hint.kind == HINT_MODULE) {
        const ModuleParameter *parameter = module_parameter_find(hint.name, error);
        g_autofree char *text = parameter ? module_parameter_text(parameter, hint.value) : NULL;
        if (!text)
            return fail_input(error, "%s cannot be %" PRIu64, hint.name, hint.value);
    }
    if (hint.kind >= HINT_ALLOCATION)
        hints_add(hints, hint);
    return true;
}

Hints *hints_read(const char *path, GError **error)
{
    g_autoptr(LineReader) lines = line_reader_open(path, error);
    if (!lines)
        return NULL;
    g_autoptr(Hints) hints = hints_new(path);
    HintParser parser = {0};
    for (char *line; (line = line_reader_next(lines, error));)
        if (!read_line(hints, &parser, line, error)) {
            fail_at_line(error, lines);
            return NULL;
        }
    if (!parser.has_header)
        fail_input(error, "%s: it is empty; a hints file starts with 'umhints 1'", path);
    return *error ? NULL : g_steal_pointer(&hints);
}

static void write_action(GString *text, const Hint *hint)
{
    g_string_append_printf(text, "%s %" PRIu64 " %" PRIu64,
                           hint->kind == HINT_PREFETCH ? "prefetch" : "advise", hint->offset,
                           hint->bytes);
    if (hint->kind != HINT_PREFETCH)
        g_string_append_printf(text, " %s", advice_names[hint->kind - HINT_READ_MOSTLY]);
    if (hint->kind != HINT_READ_MOSTLY && hint->place == HINT_PLACE_CPU)
        g_string_append(text, " cpu");
    else if (hint->kind != HINT_READ_MOSTLY)
        g_string_append_printf(text, " gpu%d", hint->place);
    if (hint->kind != HINT_PREFETCH)
        return;
    g_string_append_printf(text, " %s=%" PRIu64, hint->is_after ? "after" : "before",
                           hint->first_launch);
    if (hint->last_launch > hint->first_launch)
        g_string_append_printf(text, "-%" PRIu64, hint->last_launch);
    if (hint->launch_step > 1)
        g_string_append_printf(text, "/%" PRIu64, hint->launch_step);
    if (hint->launch_count)
        g_string_append_printf(text, " of=%" PRIu64, hint->launch_count);
}

char *hints_text(const Hints *hints)
{
    GString *text = g_string_new("umhints 1\n");
    for (guint i = 0; i < hints->lines->len; i++) {
        const Hint *hint = hint_at(hints, i);
        if (hint->kind == HINT_MODULE) {
            g_string_append_printf(text, "module %s=%" PRIu64, hint->name, hint->value);
        } else if (hint->kind == HINT_ALLOCATION) {
            g_string_append_printf(text, "allocation %" PRIu64 " bytes=%" PRIu64, hint->order,
                                   hint->bytes);
            if (hint->name && hint->nth)
                g_string_append_printf(text, " nth=%" PRIu64, hint->nth);
            if (hint->has_same_size)
                g_string_append_printf(text, " same_size=%" PRIu64, hint->same_size);
            if (hint->name)
                g_string_append_printf(text, " name=%s", hint->name);
        } else {
            write_action(text, hint);
        }
        g_string_append_c(text, '\n');
    }
    return g_string_free(text, FALSE);
}

/* By name if the trace has it, since that survives allocations being added; otherwise by order. */
static const TraceItem *find_allocation(const GPtrArray *allocations, const Hint *hint)
{
    for (uint64_t i = 0, seen = 0; hint->name && i < allocations->len; i++) {
        const TraceItem *item = allocations->pdata[i];
        if (!g_strcmp0(item->name, hint->name) && seen++ == hint->nth)
            return item;
    }
    return hint->order < allocations->len ? allocations->pdata[hint->order] : NULL;
}

/* A hint made into an item, waiting for its place in the trace. */
typedef struct {
    const Hint *hint;
    const TraceItem *allocation;
    TraceItem item;
    bool is_live;
} Pending;

static bool resolve(const Hints *hints, Trace *trace, GArray *pending, GError **error)
{
    g_autoptr(GPtrArray) allocations = g_ptr_array_new();
    uint64_t launches = 0;
    for (size_t i = 0; i < trace->items->len; i++) {
        launches += trace_at(trace, i)->kind == ITEM_KERNEL;
        if (item_takes_hints(trace_at(trace, i)))
            g_ptr_array_add(allocations, trace_at(trace, i));
    }
    const Hint *named = NULL;
    const TraceItem *allocation = NULL;
    for (guint i = 0; i < hints->lines->len; i++) {
        const Hint *hint = hint_at(hints, i);
        if (hint->kind == HINT_ALLOCATION) {
            allocation = find_allocation(allocations, named = hint);
            if (!allocation) {
                fail_input(error, "there is no such allocation among the %u of %s",
                           allocations->len, trace->name);
                return fail_at(error, hints->name, hint->line);
            }
            if (hint->name && g_strcmp0(allocation->name, hint->name) != 0)
                trace_warn(
                    trace,
                    "%s:%" PRIu64
                    ": no allocation is named '%.80s', so the hints go to allocation %" PRIu64
                    " (%.80s)",
                    hints->name, hint->line, hint->name, hint->order,
                    allocation->name ? allocation->name : "unnamed");
            if (allocation->range.bytes != hint->bytes)
                trace_warn(trace,
                           "%s:%" PRIu64 ": the allocation has %" PRIu64
                           " bytes now, so its ranges are scaled",
                           hints->name, hint->line, allocation->range.bytes);
        } else if (hint->kind != HINT_MODULE && allocation) {
            if (hint->kind == HINT_PREFETCH && hint->first_launch >= launches)
                trace_warn(trace,
                           "%s:%" PRIu64 ": there is no launch %" PRIu64 " among the %" PRIu64
                           " of the trace, so this prefetch is never made",
                           hints->name, hint->line, hint->first_launch, launches);
            TraceItem item = trace_item(hint->kind == HINT_PREFETCH ? ITEM_PREFETCH : ITEM_ADVISE);
            hint_scale(hint, named, allocation->range.bytes, &item.range.address,
                       &item.range.bytes);
            item.range.address += allocation->range.address;
            item.place = hint->kind == HINT_READ_MOSTLY ? PLACE_CPU : hint->place;
            if (hint->kind != HINT_PREFETCH)
                item.advice.kind = (AdviceKind)(hint->kind - HINT_READ_MOSTLY);
            g_array_append_vals(pending, &(Pending){hint, allocation, item, false},
                                item.range.bytes > 0);
        }
    }
    return true;
}

/* A prefetch goes in the launch's stream, or, if it is to another GPU, in that one's stream 0. */
static void add_prefetches(GArray *items, const GArray *pending, const TraceItem *kernel,
                           uint64_t launch, bool is_after)
{
    for (guint i = 0; i < pending->len; i++) {
        const Pending *waiting = &g_array_index(pending, Pending, i);
        if (!waiting->is_live || !hint_is_due(waiting->hint, launch, is_after))
            continue;
        TraceItem item = waiting->item;
        item.gpu = item.place == PLACE_CPU ? kernel->gpu : item.place;
        item.stream = item.gpu == kernel->gpu || kernel->gpu == NO_GPU ? kernel->stream : 0;
        item.has_stream = item.stream;
        g_array_append_val(items, item);
    }
}

bool hints_apply(const Hints *hints, Trace *trace, GError **error)
{
    g_autoptr(GArray) pending = g_array_new(FALSE, FALSE, sizeof(Pending));
    if (!resolve(hints, trace, pending, error))
        return false;
    GArray *items = g_array_new(FALSE, FALSE, sizeof(TraceItem));
    for (size_t i = 0, launch = 0; i < trace->items->len; i++) {
        const TraceItem *item = trace_at(trace, i);
        if (item->kind == ITEM_KERNEL)
            add_prefetches(items, pending, item, launch, false);
        g_array_append_vals(items, item, 1);
        if (item->kind == ITEM_KERNEL)
            add_prefetches(items, pending, item, launch++, true);
        for (guint k = 0; (item->kind == ITEM_ALLOC || item->kind == ITEM_FREE) && k < pending->len;
             k++) {
            Pending *waiting = &g_array_index(pending, Pending, k);
            if (waiting->allocation->range.address == item->range.address)
                waiting->is_live = waiting->allocation == item;
            if (waiting->allocation == item && waiting->item.kind == ITEM_ADVISE)
                g_array_append_val(items, waiting->item);
        }
    }
    g_array_unref(trace->items);
    trace->items = items;
    return true;
}
