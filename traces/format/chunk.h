/* A chunk: the ops of some short CTAs, or one slice of a long one, as columns of small numbers.
 * docs/trace-format.md specifies the encoding. */
#pragma once

#include "traces/ops.h"

enum { MOST_OPS_PER_CHUNK = 1 << 20, MOST_RUNS_PER_CHUNK = 1 << 23 };

typedef struct {
    uint32_t first_op;
    uint32_t op_count;
    uint16_t warp;
    bool continues; /* in the next chunk */
} ChunkWarp;

typedef struct {
    uint64_t cta;
    uint32_t first_warp;
    uint32_t warp_count;
} ChunkCta;

typedef struct {
    ChunkCta *ctas;
    ChunkWarp *warps;
    TraceOp *ops;
    TraceRun *runs;
    uint32_t cta_count, warp_count, op_count, run_count;
} Chunk;

typedef struct ChunkEncoder ChunkEncoder;

ChunkEncoder *chunk_encoder_new(void);
void chunk_encoder_free(ChunkEncoder *encoder);
void chunk_encoder_add_cta(ChunkEncoder *encoder, uint64_t cta, uint32_t warp_count);
void chunk_encoder_add_warp(ChunkEncoder *encoder, uint32_t warp, const TraceOp *ops,
                            uint32_t op_count, bool continues);

/* Returns the encoded chunk, valid until the next call, and starts another. */
const GString *chunk_encoder_finish(ChunkEncoder *encoder);

/* False if the bytes are not a valid chunk. Either way the chunk must be cleared. */
bool chunk_decode(const GString *bytes, uint32_t warps_per_cta, Chunk *chunk);
void chunk_clear(Chunk *chunk);

enum {
    COLUMN_DIRECTORY,
    COLUMN_SITES,
    COLUMN_CODES,
    COLUMN_STARTS,
    COLUMN_SHAPES,
    COLUMN_GAPS,
    CHUNK_COLUMNS
};

/* Codes below this are the kinds from OP_WAIT on; the rest index the sites. */
enum { FIRST_SITE_CODE = 4 };
