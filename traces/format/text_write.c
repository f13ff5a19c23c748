#include "traces/format/text.h"

#include "sim/engine/address_map.h"
#include "traces/format/text_item.h"

#include <errno.h>

typedef struct {
    FILE *stream;
    AddressMap last_start_by_pc;
} BodyWriter;

static void write_access(BodyWriter *writer, const TraceOp *op)
{
    TraceRun storage;
    uint32_t run_count = 0;
    const TraceRun *runs = op_runs(op, &storage, &run_count);
    uint64_t *last_start = address_map_find(&writer->last_start_by_pc, op->pc);
    fprintf(writer->stream, "%c 0x%" PRIx64, "rwa"[op->kind], (uint64_t)op -> pc);
    for (uint32_t i = 0; i < run_count; i++) {
        const uint64_t *base = i ? &runs[i - 1].start : last_start;
        if (base)
            fprintf(writer->stream, " %+" PRId64 ":%u", (int64_t)(runs[i].start - *base),
                    runs[i].bytes);
        else
            fprintf(writer->stream, " 0x%" PRIx64 ":%u", runs[i].start, runs[i].bytes);
        if (runs[i].count > 1)
            fprintf(writer->stream, ":%u:%" PRId64, runs[i].count, runs[i].stride);
    }
    fputc('\n', writer->stream);
    if (!last_start) {
        last_start = g_new(uint64_t, 1);
        address_map_insert(&writer->last_start_by_pc, op->pc, last_start);
    }
    *last_start = runs[0].start;
}

static void write_op(BodyWriter *writer, const TraceOp *op)
{
    static const char *const lines[] = {
        [OP_WAIT] = "wait\n", [OP_BAR] = "bar\n", [OP_GRIDBAR] = "gridbar\n"};
    if (op_is_access(op))
        write_access(writer, op);
    else if (op->kind == OP_COMPUTE)
        fprintf(writer->stream, "compute %" PRIu64 "\n", op->compute_ns);
    else
        fputs(lines[op->kind], writer->stream);
}

static void write_warp(BodyWriter *writer, CtaReader *cta, uint32_t warp)
{
    for (bool more = true, first = true; more; first = false) {
        OpSpan ops;
        more = cta->next_ops(cta, warp, &ops);
        if (first && ops.next != ops.end)
            fprintf(writer->stream, "warp %u\n", warp);
        for (; ops.next != ops.end; ops.next++)
            write_op(writer, ops.next);
    }
}

static bool write_body(const KernelBody *body, FILE *stream, GError **error)
{
    BodyWriter writer = {.stream = stream};
    address_map_init(&writer.last_start_by_pc);
    BodyReader *reader = body->open(body);
    for (uint64_t index = reader->find_cta(reader, 0); index != NO_CTA && !ferror(stream);
         index = reader->find_cta(reader, index + 1)) {
        fprintf(stream, "cta %" PRIu64 "\n", index);
        CtaReader *cta = reader->open_cta(reader, index);
        for (uint32_t warp = 0; warp < cta->warps; warp++)
            write_warp(&writer, cta, warp);
        cta->close(cta);
    }
    address_map_clear(&writer.last_start_by_pc, g_free);
    return body_reader_finish(reader, error);
}

bool text_trace_write(const Trace *trace, FILE *stream, const char *name, GError **error)
{
    g_autoptr(GString) text = g_string_new("umtrace 1\n");
    text_meta_append(text, trace);
    fputs(text->str, stream);
    for (size_t i = 0; i < trace->items->len; i++) {
        const TraceItem *item = trace_at(trace, i);
        text_item_append(g_string_truncate(text, 0), item);
        fputs(text->str, stream);
        if (item->kind == ITEM_KERNEL && !write_body(item->launch.body, stream, error))
            return false;
        if (ferror(stream))
            return fail_run(error, "%s: cannot write: %s", name, g_strerror(errno));
    }
    return true;
}
