/* The framing of a .umt file: tagged, checksummed records, each one zstd frame. */
#pragma once

#include "traces/trace.h"

enum { RECORD_HEADER_BYTES = 16, LARGEST_RECORD_BYTES = 1 << 27 };

typedef enum {
    RECORD_CHUNK = 0x4b4e4843,   /* "CHNK" */
    RECORD_PROGRAM = 0x474f5250, /* "PROG" */
    RECORD_END = 0x21444e45,     /* "END!" */
} RecordTag;

typedef struct RecordWriter RecordWriter;

RecordWriter *record_writer_new(FILE *stream, const char *name, int compression_level);
void record_writer_free(RecordWriter *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RecordWriter, record_writer_free)

uint64_t record_writer_offset(const RecordWriter *writer);
bool record_writer_put_bytes(RecordWriter *writer, const void *bytes, size_t size, GError **error);
bool record_writer_put(RecordWriter *writer, RecordTag tag, const GString *content, GError **error);
bool record_writer_flush(RecordWriter *writer, GError **error);

/* Cuts an unbuffered file back, and forgets a failed write. */
bool record_writer_rewind(RecordWriter *writer, uint64_t offset, GError **error);

typedef struct {
    FILE *stream;
    const char *name;
} RecordFile;

/* The trace keeps the stream open for as long as it lives. */
const RecordFile *record_file_adopt(Trace *trace, FILE *stream);

typedef struct {
    RecordTag tag;
    GString *content;
    uint64_t next_offset;
} Record;

typedef struct RecordReader RecordReader;

RecordReader *record_reader_new(const RecordFile *file);
void record_reader_free(RecordReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RecordReader, record_reader_free)

/* Valid until the next call. The error names the file and the offset. */
const Record *record_read(RecordReader *reader, uint64_t offset, GError **error);

/* "FILE: at byte OFFSET: CAUSE". Returns false. */
bool record_fail(const RecordFile *file, uint64_t offset, const char *cause, GError **error);

/* Adds the record as it is stored, without checking or decompressing it. */
bool record_fingerprint(const RecordFile *file, uint64_t offset, Fingerprint *fingerprint);
