#include "traces/format/text_item.h"

#include "traces/format/text_fields.h"

static void append_range(GString *text, AddressRange range)
{
    g_string_append_printf(text, " 0x%" PRIx64 " %" PRIu64, range.address, range.bytes);
}

static void append_unless_zero(GString *text, const char *key, uint64_t value)
{
    if (value)
        g_string_append_printf(text, " %s=%" PRIu64, key, value);
}

static void append_place(GString *text, int place)
{
    if (place == PLACE_CPU)
        g_string_append(text, " cpu");
    else
        g_string_append_printf(text, " gpu%d", place);
}

static void append_alloc(GString *text, const TraceItem *item)
{
    append_range(text, item->range);
    if (item->name)
        field_append(g_string_append(text, " name="), item->name);
    if (item->memory != MEMORY_MANAGED)
        g_string_append_printf(text, " kind=%s", memory_kind_names[item->memory]);
}

static void append_host(GString *text, const HostAccess *host)
{
    g_string_append(text, host->writes ? " w" : " r");
    for (uint32_t i = 0; i < host->range_count; i++)
        append_range(text, host->ranges[i]);
    append_unless_zero(text, "stride", host->stride_bytes);
    if (host->threads > 1)
        g_string_append_printf(text, " threads=%u", host->threads);
}

static void append_launch(GString *text, const Launch *launch)
{
    g_string_append_printf(text, " grid=%u,%u,%u block=%u,%u,%u", launch->grid[0], launch->grid[1],
                           launch->grid[2], launch->block[0], launch->block[1], launch->block[2]);
    append_unless_zero(text, "regs", launch->registers);
    append_unless_zero(text, "smem", launch->shared_bytes);
    append_unless_zero(text, "native_ns", launch->native_ns);
    append_unless_zero(text, "instructions", launch->instructions);
    append_unless_zero(text, "shared_accesses", launch->shared_accesses);
    append_unless_zero(text, "shared_transactions", launch->shared_transactions);
    append_unless_zero(text, "tensor_cores", launch->uses_tensor_cores);
}

static void append_fields(GString *text, const TraceItem *item)
{
    switch (item->kind) {
    case ITEM_ALLOC:
        append_alloc(text, item);
        break;
    case ITEM_FREE:
        g_string_append_printf(text, " 0x%" PRIx64, item->range.address);
        break;
    case ITEM_HOST:
        append_host(text, &item->host);
        break;
    case ITEM_IDLE:
        g_string_append_printf(text, " %" PRIu64, item->idle_ns);
        break;
    case ITEM_FILL:
    case ITEM_DISCARD:
        append_range(text, item->range);
        break;
    case ITEM_COPY:
        g_string_append_printf(text, " 0x%" PRIx64, item->range.address);
        append_range(text, (AddressRange){item->copy_source, item->range.bytes});
        break;
    case ITEM_ADVISE:
        append_range(text, item->range);
        g_string_append_printf(text, " %s%s", item->advice.unset ? "no-" : "",
                               advice_names[item->advice.kind]);
        if (item->advice.kind != ADVICE_READ_MOSTLY)
            append_place(text, item->place);
        break;
    case ITEM_PREFETCH:
        append_range(text, item->range);
        append_place(text, item->place);
        break;
    case ITEM_SYNC:
        break;
    default:
        field_append(g_string_append_c(text, ' '), item->name);
        if (item->kind == ITEM_KERNEL)
            append_launch(text, &item->launch);
    }
}

void text_item_append(GString *text, const TraceItem *item)
{
    g_string_append(text, item_keywords[item->kind]);
    append_fields(text, item);
    if (item->gpu != NO_GPU)
        g_string_append_printf(text, " gpu=%d", item->gpu);
    if (item->has_stream)
        g_string_append_printf(text, " stream=%" PRIu64, item->stream);
    g_string_append_c(text, '\n');
}

void text_meta_append(GString *text, const Trace *trace)
{
    for (guint i = 0; i < trace->meta->len; i++) {
        const TraceMeta *meta = &g_array_index(trace->meta, TraceMeta, i);
        field_append(g_string_append(text, "meta "), meta->key);
        g_string_append_c(text, '=');
        field_append(text, meta->value);
        g_string_append_c(text, '\n');
    }
}
