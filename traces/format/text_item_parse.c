#include "traces/format/text_item.h"

#include "traces/format/text_fields.h"

#include <string.h>

enum { MOST_META_KEYS = 4096 };

const char *const item_keywords[] = {"alloc", "free",   "host",   "idle",     "mark",
                                     "fill",  "copy",   "advise", "prefetch", "kernel",
                                     "sync",  "record", "await",  "discard",  NULL};

static const char *const options_by_kind[ITEM_KINDS][12] = {
    [ITEM_ALLOC] = {"name", "kind", "gpu"},
    [ITEM_HOST] = {"stride", "threads", "stream"},
    [ITEM_FILL] = {"gpu", "stream"},
    [ITEM_COPY] = {"gpu", "stream"},
    [ITEM_PREFETCH] = {"stream"},
    [ITEM_DISCARD] = {"stream"},
    [ITEM_KERNEL] = {"grid", "block", "regs", "smem", "native_ns", "gpu", "stream", "instructions",
                     "shared_accesses", "shared_transactions", "tensor_cores"},
    [ITEM_SYNC] = {"stream", "gpu"},
    [ITEM_RECORD] = {"stream", "gpu"},
    [ITEM_AWAIT] = {"stream", "gpu"},
};

static int index_of(const char *word, const char *const *words)
{
    for (int i = 0; words[i]; i++)
        if (!strcmp(word, words[i]))
            return i;
    return -1;
}

static char *required_field(char **cursor, const char *what, GError **error)
{
    char *field = field_next(cursor, error);
    if (!field)
        fail_input(error, "%s is missing", what);
    return field;
}

static bool parse_range(char **cursor, AddressRange *range, GError **error)
{
    return number_next(cursor, "the address", &range->address, error) &&
           number_next(cursor, "the size", &range->bytes, error);
}

static bool parse_place(char **cursor, int *place, GError **error)
{
    char *field = required_field(cursor, "the place (cpu or gpuN)", error);
    if (!field)
        return false;
    if (!strcmp(field, "cpu"))
        return true;
    uint64_t gpu = 0;
    if (!g_str_has_prefix(field, "gpu") || !number_parse(field + 3, "", &gpu, NULL))
        return fail_input(error, "the place '%.80s' is neither cpu nor gpuN", field);
    *place = (int)MIN(gpu, INT_MAX);
    return true;
}

static bool parse_advice(char **cursor, TraceItem *item, GError **error)
{
    const char *word = required_field(cursor, "the advice", error);
    if (!word)
        return false;
    item->advice.unset = g_str_has_prefix(word, "no-");
    word += item->advice.unset ? strlen("no-") : 0;
    int kind = index_of(word, advice_names);
    if (kind < 0)
        return fail_unknown(error, "advice", word, advice_names);
    item->advice.kind = (AdviceKind)kind;
    bool place_is_optional = kind == ADVICE_PREFERRED && item->advice.unset;
    if (kind == ADVICE_READ_MOSTLY || (place_is_optional && !field_follows(cursor)))
        return true;
    return parse_place(cursor, &item->place, error);
}

static bool parse_host(char **cursor, ParsedItem *parsed, GError **error)
{
    HostAccess *host = &parsed->item.host;
    const char *direction = required_field(cursor, "'r' or 'w'", error);
    if (!direction)
        return false;
    if (strcmp(direction, "r") != 0 && strcmp(direction, "w") != 0)
        return fail_input(error, "expected 'r' or 'w' after 'host', not '%.80s'", direction);
    host->writes = *direction == 'w';
    host->ranges = parsed->host_ranges;
    do {
        if (host->range_count == TRACE_MOST_HOST_RANGES)
            return fail_input(error, "more ranges than the limit of %d", TRACE_MOST_HOST_RANGES);
        if (!parse_range(cursor, &parsed->host_ranges[host->range_count++], error))
            return false;
    } while (field_follows(cursor) && g_ascii_isdigit(**cursor));
    return true;
}

static bool parse_positional(char **cursor, ParsedItem *parsed, GError **error)
{
    TraceItem *item = &parsed->item;
    switch (item->kind) {
    case ITEM_ALLOC:
    case ITEM_FILL:
    case ITEM_DISCARD:
        return parse_range(cursor, &item->range, error);
    case ITEM_FREE:
        return number_next(cursor, "the address", &item->range.address, error);
    case ITEM_HOST:
        return parse_host(cursor, parsed, error);
    case ITEM_IDLE:
        return number_next(cursor, "the duration", &item->idle_ns, error);
    case ITEM_COPY:
        return number_next(cursor, "the destination", &item->range.address, error) &&
               number_next(cursor, "the source", &item->copy_source, error) &&
               number_next(cursor, "the size", &item->range.bytes, error);
    case ITEM_ADVISE:
        return parse_range(cursor, &item->range, error) && parse_advice(cursor, item, error);
    case ITEM_PREFETCH:
        return parse_range(cursor, &item->range, error) && parse_place(cursor, &item->place, error);
    case ITEM_SYNC:
        return true;
    default:
        item->name = required_field(cursor, "the name", error);
        return item->name != NULL;
    }
}

/* Trailing dimensions may be left out, as in CUDA's dim3. */
static bool parse_dimensions(const char *key, char *text, uint32_t size[3], GError **error)
{
    char *cursor = text;
    size[1] = size[2] = 1;
    for (int i = 0; i < 3; i++) {
        uint64_t extent = 0;
        if (!number_scan(&cursor, &extent) || extent > UINT32_MAX)
            break;
        size[i] = (uint32_t)extent;
        if (!*cursor)
            return true;
        if (*cursor++ != ',')
            break;
    }
    return fail_input(error, "%s=%.80s is not X,Y,Z with each within the limit of 2^32", key, text);
}

static void set_number_option(TraceItem *item, const char *key, uint64_t value)
{
    Launch *launch = &item->launch;
    if (!strcmp(key, "gpu"))
        item->gpu = (int)MIN(value, INT_MAX);
    else if (!strcmp(key, "stream"))
        item->stream = value;
    else if (!strcmp(key, "stride"))
        item->host.stride_bytes = value;
    else if (!strcmp(key, "threads"))
        item->host.threads = (uint32_t)MIN(value, UINT32_MAX);
    else if (!strcmp(key, "regs"))
        launch->registers = value;
    else if (!strcmp(key, "smem"))
        launch->shared_bytes = value;
    else if (!strcmp(key, "native_ns"))
        launch->native_ns = value;
    else if (!strcmp(key, "instructions"))
        launch->instructions = value;
    else if (!strcmp(key, "shared_accesses"))
        launch->shared_accesses = value;
    else if (!strcmp(key, "tensor_cores"))
        launch->uses_tensor_cores = value;
    else
        launch->shared_transactions = value;
    item->has_stream |= !strcmp(key, "stream");
}

static bool set_option(TraceItem *item, const char *key, char *value, GError **error)
{
    if (!strcmp(key, "name")) {
        item->name = value;
        return true;
    }
    if (!strcmp(key, "kind")) {
        int kind = index_of(value, memory_kind_names);
        item->memory = (MemoryKind)MAX(kind, 0);
        return kind >= 0 || fail_unknown(error, "kind", value, memory_kind_names);
    }
    if (!strcmp(key, "grid"))
        return parse_dimensions(key, value, item->launch.grid, error);
    if (!strcmp(key, "block"))
        return parse_dimensions(key, value, item->launch.block, error);
    uint64_t number = 0;
    if (!number_parse(value, key, &number, error))
        return false;
    set_number_option(item, key, number);
    return true;
}

/* Returns the key, and sets *value. */
static char *next_pair(char **cursor, char **value, GError **error)
{
    char *key = field_next(cursor, error);
    char *equals = key ? strchr(key, '=') : NULL;
    if (!equals || equals == key) {
        fail_input(error, "expected KEY=VALUE, not '%.80s' (put text with blanks in double quotes)",
                   key ? key : "");
        return NULL;
    }
    *equals = '\0';
    *value = equals + 1;
    return key;
}

static bool parse_options(char *cursor, TraceItem *item, GError **error)
{
    const char *const *known = options_by_kind[item->kind];
    if (!known[0])
        return expect_end_of_line(cursor, error);
    for (unsigned seen = 0; field_follows(&cursor);) {
        char *value = NULL;
        const char *key = next_pair(&cursor, &value, error);
        if (!key)
            return false;
        int option = index_of(key, known);
        if (option < 0)
            return fail_unknown(error, "option", key, known);
        if (seen & 1U << option)
            return fail_input(error, "%s= is given twice", key);
        seen |= 1U << option;
        if (!set_option(item, key, value, error))
            return false;
    }
    return true;
}

bool text_item_parse(const char *keyword, char *fields, ParsedItem *parsed, GError **error)
{
    int kind = index_of(keyword, item_keywords);
    if (kind < 0)
        return fail_unknown(error, "item", keyword, item_keywords);
    parsed->item = trace_item((ItemKind)kind);
    return parse_positional(&fields, parsed, error) &&
           parse_options(fields, &parsed->item, error) && trace_item_check(&parsed->item, error);
}

bool text_meta_parse(char *fields, Trace *trace, GError **error)
{
    while (field_follows(&fields)) {
        char *value = NULL;
        const char *key = next_pair(&fields, &value, error);
        if (!key)
            return false;
        if (trace->meta->len >= MOST_META_KEYS)
            return fail_input(error, "more meta keys than the limit of %d", MOST_META_KEYS);
        trace_set_meta(trace, key, value);
    }
    return true;
}
