#include "traces/format/record.h"

#include "sim/io/output_file.h"

#include <errno.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

typedef struct {
    uint32_t tag, stored_bytes, content_bytes, checksum; /* little-endian */
} RecordHeader;

G_STATIC_ASSERT(sizeof(RecordHeader) == RECORD_HEADER_BYTES);

static uint32_t checksum_of(const RecordHeader *header, const GString *stored)
{
    uLong crc = crc32(0, (const Bytef *)header, offsetof(RecordHeader, checksum));
    return GUINT32_TO_LE((uint32_t)crc32(crc, (const Bytef *)stored->str, (uInt)stored->len));
}

struct RecordWriter {
    FILE *stream;
    char *name;
    int compression_level;
    uint64_t offset;
    ZSTD_CCtx *compressor;
    GString *stored;
};

RecordWriter *record_writer_new(FILE *stream, const char *name, int compression_level)
{
    RecordWriter *writer = g_new(RecordWriter, 1);
    *writer = (RecordWriter){stream, g_strdup(name),    compression_level,
                             0,      ZSTD_createCCtx(), g_string_new(NULL)};
    return writer;
}

void record_writer_free(RecordWriter *writer)
{
    g_string_free(writer->stored, TRUE);
    ZSTD_freeCCtx(writer->compressor);
    g_free(writer->name);
    g_free(writer);
}

uint64_t record_writer_offset(const RecordWriter *writer)
{
    return writer->offset;
}

static bool fail_writing(const RecordWriter *writer, GError **error)
{
    return fail_run(error, "%s: cannot write: %s", writer->name, g_strerror(errno));
}

bool record_writer_put_bytes(RecordWriter *writer, const void *bytes, size_t size, GError **error)
{
    writer->offset += size;
    return fwrite(bytes, 1, size, writer->stream) == size || fail_writing(writer, error);
}

bool record_writer_put(RecordWriter *writer, RecordTag tag, const GString *content, GError **error)
{
    GString *stored = g_string_set_size(writer->stored, ZSTD_compressBound(content->len));
    if (stored->len > LARGEST_RECORD_BYTES)
        return fail_input(error, "a record would pass the format's limit of 128 MiB");
    size_t size = ZSTD_compressCCtx(writer->compressor, stored->str, stored->len, content->str,
                                    content->len, writer->compression_level);
    if (ZSTD_isError(size))
        return fail_run(error, "%s: cannot compress: %s", writer->name, ZSTD_getErrorName(size));
    g_string_truncate(stored, size);
    RecordHeader header = {GUINT32_TO_LE((uint32_t)tag), GUINT32_TO_LE((uint32_t)size),
                           GUINT32_TO_LE((uint32_t)content->len), 0};
    header.checksum = checksum_of(&header, stored);
    return record_writer_put_bytes(writer, &header, sizeof header, error) &&
           record_writer_put_bytes(writer, stored->str, size, error);
}

bool record_writer_flush(RecordWriter *writer, GError **error)
{
    return fflush(writer->stream) == 0 || fail_writing(writer, error);
}

bool record_writer_rewind(RecordWriter *writer, uint64_t offset, GError **error)
{
    clearerr(writer->stream);
    writer->offset = offset;
    return (ftruncate(fileno(writer->stream), (off_t)offset) == 0 &&
            fseeko(writer->stream, (off_t)offset, SEEK_SET) == 0) ||
           fail_writing(writer, error);
}

static void close_record_file(void *data)
{
    RecordFile *file = data;
    fclose(file->stream);
    g_free(file);
}

const RecordFile *record_file_adopt(Trace *trace, FILE *stream)
{
    RecordFile *file = g_new(RecordFile, 1);
    *file = (RecordFile){stream, g_string_chunk_insert(trace->strings, trace->name)};
    return trace_own(trace, file, close_record_file);
}

struct RecordReader {
    const RecordFile *file;
    ZSTD_DCtx *decompressor;
    GString *stored;
    Record record;
};

RecordReader *record_reader_new(const RecordFile *file)
{
    RecordReader *reader = g_new(RecordReader, 1);
    *reader = (RecordReader){
        file, ZSTD_createDCtx(), g_string_new(NULL), {.content = g_string_new(NULL)}};
    return reader;
}

void record_reader_free(RecordReader *reader)
{
    g_string_free(reader->record.content, TRUE);
    g_string_free(reader->stored, TRUE);
    ZSTD_freeDCtx(reader->decompressor);
    g_free(reader);
}

bool record_fail(const RecordFile *file, uint64_t offset, const char *cause, GError **error)
{
    return fail_input(error, "%s: at byte %" PRIu64 ": %s", file->name, offset, cause);
}

/* Returns the cause of failure, or null. */
static const char *load(RecordReader *reader, uint64_t offset)
{
    int descriptor = fileno(reader->file->stream);
    RecordHeader header;
    if (!read_exactly_at(descriptor, &header, sizeof header, offset))
        return "the file is cut short, before its end marker";
    size_t stored_bytes = GUINT32_FROM_LE(header.stored_bytes);
    size_t content_bytes = GUINT32_FROM_LE(header.content_bytes);
    if (MAX(stored_bytes, content_bytes) > LARGEST_RECORD_BYTES)
        return "the record is damaged: it claims more than the limit of 128 MiB";
    GString *stored = g_string_set_size(reader->stored, stored_bytes);
    if (!read_exactly_at(descriptor, stored->str, stored_bytes, offset + sizeof header))
        return "the file is cut short, within this record";
    if (header.checksum != checksum_of(&header, stored))
        return "the record is damaged: its checksum does not match";
    GString *content = g_string_set_size(reader->record.content, content_bytes);
    if (ZSTD_decompressDCtx(reader->decompressor, content->str, content_bytes, stored->str,
                            stored_bytes) != content_bytes)
        return "the record is damaged: it does not decompress to its stated size";
    reader->record.tag = (RecordTag)GUINT32_FROM_LE(header.tag);
    reader->record.next_offset = offset + sizeof header + stored_bytes;
    return NULL;
}

const Record *record_read(RecordReader *reader, uint64_t offset, GError **error)
{
    const char *cause = load(reader, offset);
    if (!cause)
        return &reader->record;
    record_fail(reader->file, offset, cause, error);
    return NULL;
}

bool record_fingerprint(const RecordFile *file, uint64_t offset, Fingerprint *fingerprint)
{
    RecordHeader header;
    if (!read_exactly_at(fileno(file->stream), &header, sizeof header, offset) ||
        GUINT32_FROM_LE(header.stored_bytes) > LARGEST_RECORD_BYTES)
        return false;
    size_t bytes = GUINT32_FROM_LE(header.stored_bytes);
    g_autofree char *stored = g_malloc(bytes);
    if (!read_exactly_at(fileno(file->stream), stored, bytes, offset + sizeof header))
        return false;
    fingerprint_add_bytes(fingerprint, &header, sizeof header);
    fingerprint_add_bytes(fingerprint, stored, bytes);
    return true;
}
