/* A kernel's summary as it is kept: one run of bytes, the same in memory and in the cache's files.
 * Its steps are compressed in chunks. Addresses are stored as differences, so that the groups of a
 * regular kernel look alike and take almost no room. */
#pragma once

#include "models/hardware/summary/step.h"

/* A group's steps may run on into the next chunk. */
typedef struct {
    uint64_t first_group, last_group;
    uint64_t offset; /* from the start of the summary */
    uint32_t stored_bytes, bytes;
} SummaryChunk;

/* The chunks' content follows, then their index, and then the numbers of the VA blocks touched. */
typedef struct {
    uint64_t bytes; /* of the whole */
    SummaryShape shape;
    uint64_t groups; /* that have any CTA */
    uint64_t chunk_count, block_count;
} Summary;

static inline const uint64_t *summary_blocks(const Summary *summary)
{
    return (const uint64_t *)summary + summary->bytes / sizeof(uint64_t) - summary->block_count;
}

static inline const SummaryChunk *summary_chunks(const Summary *summary)
{
    return (const SummaryChunk *)summary_blocks(summary) - summary->chunk_count;
}

typedef struct SummaryWriter SummaryWriter;

SummaryWriter *summary_writer_new(const SummaryShape *shape);

/* Gives room for the next step, to be filled in and then ended. Groups must come in order. */
Step *summary_writer_begin_step(SummaryWriter *writer, uint64_t group, uint32_t touch_count);
void summary_writer_end_step(SummaryWriter *writer, Step *step);

/* Frees the writer. The summary is freed with g_free. */
Summary *summary_writer_finish(SummaryWriter *writer);

struct ZSTD_DCtx_s;

/* Restores a chunk's steps, one after another, to `steps`, which has room for its bytes. */
void summary_unpack(const Summary *summary, const SummaryChunk *chunk, struct ZSTD_DCtx_s *context,
                    Step *steps);
