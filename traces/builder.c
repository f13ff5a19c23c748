#include "traces/builder.h"

#include "sim/io/output_file.h"
#include "traces/format/body_packer.h"

enum { SCRATCH_COMPRESSION_LEVEL = 1 };

struct TraceBuilder {
    Trace *trace;
    RecordWriter *writer;
    const RecordFile *file;
    BodyPacker *packer;
    Launch launch;
    PackedBody *body; /* of the kernel being read, if any */
    uint64_t next_cta, next_warp;
};

TraceBuilder *builder_new(const char *name, const char *format, GError **error)
{
    FILE *scratch = scratch_file_open(error);
    if (!scratch)
        return NULL;
    TraceBuilder *builder = g_new0(TraceBuilder, 1);
    builder->trace = trace_new(name, format);
    builder->file = record_file_adopt(builder->trace, scratch);
    builder->writer = record_writer_new(scratch, g_get_tmp_dir(), SCRATCH_COMPRESSION_LEVEL);
    builder->packer = body_packer_new(builder->writer);
    return builder;
}

void builder_free(TraceBuilder *builder)
{
    body_packer_free(builder->packer);
    record_writer_free(builder->writer);
    if (builder->trace)
        trace_free(builder->trace);
    g_free(builder);
}

Trace *builder_trace(TraceBuilder *builder)
{
    return builder->trace;
}

static bool end_body(TraceBuilder *builder, GError **error)
{
    PackedBody *body = g_steal_pointer(&builder->body);
    builder->next_cta = builder->next_warp = 0;
    return !body || body_packer_finish(builder->packer, &body->base.counts, body->index, error);
}

bool builder_add_item(TraceBuilder *builder, const TraceItem *item, GError **error)
{
    if (!end_body(builder, error) || !trace_item_check(item, error))
        return false;
    if (builder->trace->items->len >= TRACE_MOST_ITEMS)
        return fail_input(error, "more program items than the limit of %d", TRACE_MOST_ITEMS);
    TraceItem added = *item;
    if (item->kind == ITEM_KERNEL) {
        builder->launch = item->launch;
        builder->body = packed_body_new(builder->trace, builder->file, &item->launch);
        added.launch.body = &builder->body->base;
    }
    trace_add(builder->trace, &added);
    return true;
}

bool builder_begin_cta(TraceBuilder *builder, uint64_t cta, GError **error)
{
    if (!builder->body)
        return fail_input(error, "a CTA outside any kernel");
    if (cta >= launch_ctas(&builder->launch))
        return fail_input(error, "CTA %" PRIu64 " is outside the grid of %" PRIu64, cta,
                          launch_ctas(&builder->launch));
    if (cta < builder->next_cta)
        return fail_input(error, "CTA %" PRIu64 " follows CTA %" PRIu64 "; they must ascend", cta,
                          builder->next_cta - 1);
    builder->next_cta = cta + 1;
    builder->next_warp = 0;
    return body_packer_begin_cta(builder->packer, cta, error);
}

bool builder_begin_warp(TraceBuilder *builder, uint64_t warp, GError **error)
{
    if (!builder->next_cta)
        return fail_input(error, "a warp outside any CTA; 'cta N' must come first");
    if (warp >= launch_warps_per_cta(&builder->launch))
        return fail_input(error, "warp %" PRIu64 " is outside the block, which has %u", warp,
                          launch_warps_per_cta(&builder->launch));
    if (warp < builder->next_warp)
        return fail_input(error, "warp %" PRIu64 " follows warp %" PRIu64 "; they must ascend",
                          warp, builder->next_warp - 1);
    builder->next_warp = warp + 1;
    body_packer_begin_warp(builder->packer, (uint32_t)warp);
    return true;
}

bool builder_add_op(TraceBuilder *builder, const TraceOp *op, GError **error)
{
    if (!builder->next_warp)
        return fail_input(error,
                          "this belongs in a warp; 'kernel', 'cta' and 'warp' must come first");
    if (op_is_access(op)) {
        TraceRun storage;
        uint32_t run_count = 0;
        const TraceRun *runs = op_runs(op, &storage, &run_count);
        if (!runs_check(runs, run_count, error))
            return false;
    } else if (op->kind == OP_COMPUTE && op->compute_ns > LONGEST_DURATION_NS) {
        return fail_input(error, "compute is longer than the limit of one day");
    }
    return body_packer_add(builder->packer, op, error);
}

Trace *builder_finish(TraceBuilder *builder, GError **error)
{
    if (!end_body(builder, error) || !record_writer_flush(builder->writer, error))
        return NULL;
    return g_steal_pointer(&builder->trace);
}
