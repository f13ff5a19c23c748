#include "traces/format/binary.h"

#include "sim/io/line_reader.h"
#include "sim/io/output_file.h"
#include "traces/format/packed_body.h"
#include "traces/format/text_fields.h"
#include "traces/format/text_item.h"
#include "traces/format/varint.h"

#include <string.h>
#include <sys/stat.h>

typedef struct {
    Trace *trace;
    const RecordFile *file;
    RecordReader *records;
    uint64_t kernels, ctas, accesses;
} BinaryReader;

static bool read_marker(const BinaryReader *reader, uint64_t offset, uint64_t *value)
{
    BinaryMarker marker;
    if (!read_exactly_at(fileno(reader->file->stream), &marker, sizeof marker, offset))
        return false;
    *value = GUINT64_FROM_LE(marker.value);
    return !memcmp(marker.magic, BINARY_MAGIC, sizeof marker.magic);
}

static bool read_body(BinaryReader *reader, ByteCursor *cursor, Launch *launch, GError **error)
{
    PackedBody *body = packed_body_new(reader->trace, reader->file, launch);
    BodyCounts *counts = &body->base.counts;
    counts->ctas = varint_get(cursor);
    counts->accesses = varint_get(cursor);
    counts->items = varint_get(cursor);
    counts->most_items_in_cta = varint_get(cursor);
    counts->grid_barriers = varint_get(cursor);
    ChunkIndexEntry entry = {0};
    for (uint64_t chunks = varint_get(cursor); chunks && !cursor->overrun; chunks--) {
        uint64_t skipped = varint_get(cursor), span = varint_get(cursor);
        entry.first_cta = entry.last_cta + skipped;
        entry.last_cta = entry.first_cta + span;
        entry.offset += varint_get(cursor);
        if (MAX(entry.last_cta, MAX(skipped, span)) >= launch_ctas(launch))
            return fail_input(error, "the index names a CTA outside the grid");
        g_array_append_val(body->index, entry);
    }
    launch->body = &body->base;
    reader->kernels++;
    reader->ctas += counts->ctas;
    reader->accesses += counts->accesses;
    return true;
}

static bool read_items(BinaryReader *reader, ByteCursor *cursor, GError **error)
{
    ByteCursor text = section_get(cursor);
    g_autoptr(LineReader) lines =
        line_reader_open_memory("its items", text.next, (size_t)(text.end - text.next));
    ParsedItem parsed;
    for (char *line; (line = line_reader_next(lines, error));) {
        const char *keyword = field_next(&line, error);
        if (!keyword || reader->trace->items->len >= TRACE_MOST_ITEMS)
            return false;
        if (!strcmp(keyword, "meta")) {
            if (!text_meta_parse(line, reader->trace, error))
                return false;
            continue;
        }
        if (!text_item_parse(keyword, line, &parsed, error) ||
            (parsed.item.kind == ITEM_KERNEL &&
             !read_body(reader, cursor, &parsed.item.launch, error)))
            return false;
        trace_add(reader->trace, &parsed.item);
    }
    return !*error && byte_cursor_finished(cursor);
}

static bool read_program(BinaryReader *reader, const Record *record, uint64_t offset,
                         GError **error)
{
    g_autoptr(GError) cause = NULL;
    ByteCursor cursor = byte_cursor(record->content);
    guint items_before = reader->trace->items->len;
    if (record->tag == RECORD_PROGRAM && read_items(reader, &cursor, &cause))
        return true;
    g_array_set_size(reader->trace->items, items_before);
    g_autofree char *message = g_strconcat("the program record is malformed", cause ? ": " : NULL,
                                           cause ? cause->message : NULL, NULL);
    return record_fail(reader->file, offset, message, error);
}

/* Reads every record in turn, up to the end record or the first damage. */
static bool read_by_walking(BinaryReader *reader, GError **error)
{
    for (uint64_t offset = sizeof(BinaryMarker);;) {
        const Record *record = record_read(reader->records, offset, error);
        if (!record)
            return false;
        if (record->tag == RECORD_END)
            return true;
        if (record->tag != RECORD_CHUNK && !read_program(reader, record, offset, error))
            return false;
        offset = record->next_offset;
    }
}

/* Reads only the program records, which the end record lists. */
static bool read_by_index(BinaryReader *reader, GError **error)
{
    struct stat status;
    uint64_t size = fstat(fileno(reader->file->stream), &status) ? 0 : (uint64_t)status.st_size;
    uint64_t trailer = size - sizeof(BinaryMarker), end_offset = 0;
    if (!read_marker(reader, trailer, &end_offset) || end_offset < sizeof(BinaryMarker) ||
        end_offset >= trailer)
        return read_by_walking(reader, error) &&
               record_fail(reader->file, trailer, "the end marker is cut short or damaged", error);
    g_autoptr(RecordReader) end_reader = record_reader_new(reader->file);
    const Record *end = record_read(end_reader, end_offset, error);
    if (!end)
        return false;
    ByteCursor cursor = byte_cursor(end->content);
    uint64_t items = varint_get(&cursor), kernels = varint_get(&cursor);
    uint64_t ctas = varint_get(&cursor), accesses = varint_get(&cursor);
    ByteCursor offsets = section_get(&cursor);
    if (end->tag != RECORD_END || end->next_offset != trailer || !byte_cursor_finished(&cursor))
        return record_fail(reader->file, end_offset, "the end record is malformed", error);
    for (uint64_t offset = 0; offsets.next < offsets.end;) {
        offset += varint_get(&offsets);
        const Record *record = record_read(reader->records, offset, error);
        if (!record || !read_program(reader, record, offset, error))
            return false;
    }
    return (items == reader->trace->items->len && kernels == reader->kernels &&
            ctas == reader->ctas && accesses == reader->accesses) ||
           record_fail(reader->file, end_offset, "the totals disagree with the content", error);
}

static void read_what_is_whole(BinaryReader *reader)
{
    g_autoptr(GError) damage = NULL;
    if (read_by_walking(reader, &damage))
        return;
    trace_set_meta(reader->trace, "incomplete", "salvaged");
    trace_warn(reader->trace, "%s; salvaged the %" PRIu64 " whole kernels before it",
               damage->message, reader->kernels);
}

Trace *binary_trace_read(FILE *stream, const char *name, bool salvage, GError **error)
{
    g_autoptr(Trace) trace = trace_new(name, "umt");
    const RecordFile *file = record_file_adopt(trace, stream);
    g_autoptr(RecordReader) records = record_reader_new(file);
    BinaryReader reader = {.trace = trace, .file = file, .records = records};
    uint64_t version = 0;
    if (!read_marker(&reader, 0, &version)) {
        record_fail(file, 0, "the header is cut short or damaged", error);
        return NULL;
    }
    if (version != BINARY_VERSION) {
        fail_input(error,
                   "%s: at byte 8: format version %" PRIu64 " is unknown; this umsim reads "
                   "version %d",
                   name, version, BINARY_VERSION);
        return NULL;
    }
    g_autoptr(GError) damage = NULL;
    if (salvage) {
        read_what_is_whole(&reader);
    } else if (!read_by_index(&reader, &damage)) {
        fail_input(error, "%s (--salvage keeps the whole kernels)", damage->message);
        return NULL;
    }
    return g_steal_pointer(&trace);
}
