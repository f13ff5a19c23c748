/* A kernel's body held as chunks in a file, and decoded on demand. */
#pragma once

#include "traces/format/chunk.h"
#include "traces/format/record.h"

/* A long CTA has one entry per slice, in order. */
typedef struct {
    uint64_t first_cta;
    uint64_t last_cta;
    uint64_t offset;
} ChunkIndexEntry;

typedef struct {
    KernelBody base;
    const Trace *trace;
    const RecordFile *file;
    uint32_t warps_per_cta;
    GArray *index; /* ChunkIndexEntry */
} PackedBody;

/* Decodes the chunk at a position in the index. On failure, `error` is set only if the record could
 * not be read. Either way the chunk must be cleared. */
bool packed_body_decode(const PackedBody *body, RecordReader *records, size_t position,
                        Chunk *chunk, GError **error);

/* An empty body, which the trace owns. */
PackedBody *packed_body_new(Trace *trace, const RecordFile *file, const Launch *launch);
