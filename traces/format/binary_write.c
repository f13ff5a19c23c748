#include "traces/format/binary.h"

#include "traces/format/body_packer.h"
#include "traces/format/text_item.h"
#include "traces/format/varint.h"

enum { COMPRESSION_LEVEL = 7, PROGRAM_TEXT_BYTES = 1 << 20 };

typedef struct {
    RecordWriter *records;
    BodyPacker *packer; /* null if the bodies are in the file already */
    GString *text;      /* items not yet written */
    GString *offsets;   /* of program records, each relative to the one before */
    uint64_t last_offset;
    uint64_t kernels, ctas, accesses;
} BinaryWriter;

static bool put_marker(RecordWriter *records, uint64_t value, GError **error)
{
    BinaryMarker marker = {BINARY_MAGIC, GUINT64_TO_LE(value)};
    return record_writer_put_bytes(records, &marker, sizeof marker, error);
}

static bool pack_cta(BodyPacker *packer, CtaReader *cta, GError **error)
{
    for (uint32_t warp = 0; warp < cta->warps; warp++) {
        body_packer_begin_warp(packer, warp);
        for (bool more = true; more;) {
            OpSpan ops;
            for (more = cta->next_ops(cta, warp, &ops); ops.next != ops.end; ops.next++)
                if (!body_packer_add(packer, ops.next, error))
                    return false;
        }
    }
    return true;
}

static bool pack_body(BodyPacker *packer, const KernelBody *body, GError **error)
{
    BodyReader *reader = body->open(body);
    bool packed = true;
    for (uint64_t index = reader->find_cta(reader, 0); packed && index != NO_CTA;
         index = reader->find_cta(reader, index + 1)) {
        CtaReader *cta = reader->open_cta(reader, index);
        packed = body_packer_begin_cta(packer, index, error) && pack_cta(packer, cta, error);
        cta->close(cta);
    }
    return body_reader_finish(reader, error) && packed;
}

/* Writes the body's chunks, and appends their description to `content`. */
static bool put_body(BinaryWriter *writer, const KernelBody *body, GString *content, GError **error)
{
    g_autoptr(GArray) index = writer->packer ? g_array_new(FALSE, FALSE, sizeof(ChunkIndexEntry))
                                             : g_array_ref(((const PackedBody *)body)->index);
    BodyCounts counts = body->counts;
    if (writer->packer && (!pack_body(writer->packer, body, error) ||
                           !body_packer_finish(writer->packer, &counts, index, error)))
        return false;
    const uint64_t fields[] = {counts.ctas,          counts.accesses,
                               counts.items,         counts.most_items_in_cta,
                               counts.grid_barriers, index->len};
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        varint_put(content, fields[i]);
    ChunkIndexEntry previous = {0};
    for (guint i = 0; i < index->len; i++) {
        ChunkIndexEntry entry = g_array_index(index, ChunkIndexEntry, i);
        varint_put(content, entry.first_cta - previous.last_cta);
        varint_put(content, entry.last_cta - entry.first_cta);
        varint_put(content, entry.offset - previous.offset);
        previous = entry;
    }
    writer->kernels++;
    writer->ctas += counts.ctas;
    writer->accesses += counts.accesses;
    return true;
}

/* `body` is that of the last pending item, if it is a kernel. */
static bool put_program(BinaryWriter *writer, const KernelBody *body, GError **error)
{
    g_autoptr(GString) content = g_string_new(NULL);
    section_put(content, writer->text);
    g_string_truncate(writer->text, 0);
    if (body && !put_body(writer, body, content, error))
        return false;
    uint64_t offset = record_writer_offset(writer->records);
    varint_put(writer->offsets, offset - writer->last_offset);
    writer->last_offset = offset;
    return record_writer_put(writer->records, RECORD_PROGRAM, content, error);
}

static bool put_end(BinaryWriter *writer, uint64_t items, GError **error)
{
    g_autoptr(GString) content = g_string_new(NULL);
    varint_put(content, items);
    varint_put(content, writer->kernels);
    varint_put(content, writer->ctas);
    varint_put(content, writer->accesses);
    section_put(content, writer->offsets);
    uint64_t offset = record_writer_offset(writer->records);
    return record_writer_put(writer->records, RECORD_END, content, error) &&
           put_marker(writer->records, offset, error);
}

static bool put_items(const Trace *trace, RecordWriter *records, BodyPacker *packer, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GString) offsets = g_string_new(NULL);
    BinaryWriter writer = {.records = records, .packer = packer, .text = text, .offsets = offsets};
    text_meta_append(text, trace);
    for (size_t i = 0; i < trace->items->len; i++) {
        const TraceItem *item = trace_at(trace, i);
        const KernelBody *body = item->kind == ITEM_KERNEL ? item->launch.body : NULL;
        text_item_append(text, item);
        if ((body || text->len >= PROGRAM_TEXT_BYTES) && !put_program(&writer, body, error))
            return false;
    }
    return (!text->len || put_program(&writer, NULL, error)) &&
           put_end(&writer, trace->items->len, error);
}

bool binary_trace_begin(RecordWriter *records, GError **error)
{
    return put_marker(records, BINARY_VERSION, error);
}

bool binary_trace_end(const Trace *trace, RecordWriter *records, GError **error)
{
    return put_items(trace, records, NULL, error);
}

bool binary_trace_write(const Trace *trace, FILE *stream, const char *name, GError **error)
{
    g_autoptr(RecordWriter) records = record_writer_new(stream, name, COMPRESSION_LEVEL);
    g_autoptr(BodyPacker) packer = body_packer_new(records);
    return binary_trace_begin(records, error) && put_items(trace, records, packer, error);
}
