/* The binary form of a trace, .umt. docs/trace-format.md specifies it. */
#pragma once

#include "traces/format/record.h"

#define BINARY_MAGIC "\x89UMT\r\n\x1a\n"

enum { BINARY_VERSION = 1 };

/* The file's first and last 16 bytes: the magic, then the version or the end record's offset. */
typedef struct {
    char magic[8];
    uint64_t value; /* little-endian */
} BinaryMarker;

/* Takes over the stream, which must be seekable. With `salvage`, a cut or damaged file yields its
 * items up to the last whole kernel before the damage. */
Trace *binary_trace_read(FILE *stream, const char *name, bool salvage, GError **error);
bool binary_trace_write(const Trace *trace, FILE *stream, const char *name, GError **error);

/* For a writer that packs bodies into the file as they come, between these two calls. Every body of
 * the trace must then be the PackedBody that indexes its chunks. */
bool binary_trace_begin(RecordWriter *records, GError **error);
bool binary_trace_end(const Trace *trace, RecordWriter *records, GError **error);
