#include "traces/trace.h"

#include <string.h>

const char *const memory_kind_names[] = {"managed", "pinned", "system", "device", NULL};
const char *const advice_names[] = {"read-mostly", "preferred", "accessed-by", NULL};

typedef struct {
    void *data;
    GDestroyNotify free_data;
} Owned;

Trace *trace_new(const char *name, const char *format)
{
    Trace *trace = g_new0(Trace, 1);
    trace->name = g_strdup(name);
    trace->format = format;
    trace->meta = g_array_new(FALSE, FALSE, sizeof(TraceMeta));
    trace->items = g_array_new(FALSE, FALSE, sizeof(TraceItem));
    trace->warnings = g_ptr_array_new_with_free_func(g_free);
    trace->strings = g_string_chunk_new(4096);
    trace->owned = g_array_new(FALSE, FALSE, sizeof(Owned));
    trace->memo = g_new0(TraceMemo, 1);
    trace->programs = g_array_new(FALSE, FALSE, sizeof(TraceProgram));
    g_mutex_init(&trace->memo->lock);
    return trace;
}

void trace_free(Trace *trace)
{
    for (size_t i = trace->owned->len; i-- > 0;) {
        const Owned *owned = &g_array_index(trace->owned, Owned, i);
        owned->free_data(owned->data);
    }
    g_mutex_clear(&trace->memo->lock);
    g_free(trace->memo);
    g_array_unref(trace->programs);
    g_array_unref(trace->owned);
    g_string_chunk_free(trace->strings);
    g_ptr_array_unref(trace->warnings);
    g_array_unref(trace->items);
    g_array_unref(trace->meta);
    g_free(trace->name);
    g_free(trace);
}

Trace *trace_new_like(const Trace *original)
{
    Trace *trace = trace_new(original->name, original->format);
    for (guint i = 0; i < original->meta->len; i++) {
        const TraceMeta *meta = &g_array_index(original->meta, TraceMeta, i);
        trace_set_meta(trace, meta->key, meta->value);
    }
    return trace;
}

TraceItem trace_item(ItemKind kind)
{
    TraceItem item;
    memset(&item, 0, sizeof item);
    item.kind = kind;
    item.gpu = NO_GPU;
    item.place = PLACE_CPU;
    if (kind == ITEM_HOST)
        item.host.threads = 1;
    return item;
}

/* Names end up in JSON, which must be UTF-8. */
static const char *intern(Trace *trace, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return g_string_chunk_insert_const(trace->strings, valid);
}

void trace_insert(Trace *trace, size_t index, const TraceItem *item)
{
    TraceItem copy = *item;
    if (item->name)
        copy.name = intern(trace, item->name);
    if (item->kind == ITEM_HOST) {
        size_t bytes = item->host.range_count * sizeof(AddressRange);
        copy.host.ranges = trace_own(trace, g_memdup2(item->host.ranges, bytes), g_free);
    }
    g_array_insert_val(trace->items, (guint)index, copy);
}

void trace_add(Trace *trace, const TraceItem *item)
{
    trace_insert(trace, trace->items->len, item);
}

void *trace_own(Trace *trace, void *data, GDestroyNotify free_data)
{
    Owned owned = {data, free_data};
    g_array_append_val(trace->owned, owned);
    return data;
}

static void free_body(void *data)
{
    KernelBody *body = data;
    g_mutex_clear(&body->memo->lock);
    g_slist_free_full(body->memo->summaries, body->memo->free_summary);
    g_free(body->memo);
    body->free(body);
}

KernelBody *trace_own_body(Trace *trace, KernelBody *body)
{
    body->memo = g_new0(BodyMemo, 1);
    g_mutex_init(&body->memo->lock);
    return trace_own(trace, body, free_body);
}

static TraceMeta *find_meta(const Trace *trace, const char *key)
{
    for (guint i = 0; i < trace->meta->len; i++)
        if (!strcmp(g_array_index(trace->meta, TraceMeta, i).key, key))
            return &g_array_index(trace->meta, TraceMeta, i);
    return NULL;
}

void trace_set_meta(Trace *trace, const char *key, const char *value)
{
    TraceMeta meta = {intern(trace, key), intern(trace, value)};
    TraceMeta *existing = find_meta(trace, meta.key);
    if (existing)
        *existing = meta;
    else
        g_array_append_val(trace->meta, meta);
}

const char *trace_meta(const Trace *trace, const char *key)
{
    const TraceMeta *meta = find_meta(trace, key);
    return meta ? meta->value : NULL;
}

json_t *trace_meta_json(const Trace *trace)
{
    json_t *object = json_object();
    for (guint i = 0; i < trace->meta->len; i++) {
        const TraceMeta *meta = &g_array_index(trace->meta, TraceMeta, i);
        json_object_set_new(object, meta->key, json_string(meta->value));
    }
    return object;
}

void trace_warn(Trace *trace, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *warning = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_ptr_array_add(trace->warnings, g_utf8_make_valid(warning, -1));
}

int trace_highest_gpu(const Trace *trace, bool with_gpu_options, const TraceItem **naming_item)
{
    int highest = NO_GPU;
    for (size_t i = 0; i < trace->items->len; i++) {
        const TraceItem *item = trace_at(trace, i);
        int named = MAX(with_gpu_options ? item->gpu : NO_GPU, item->place);
        if (named > highest) {
            highest = named;
            *naming_item = item;
        }
    }
    return highest;
}
