/* A kernel's summary as it is kept: one run of bytes, the same in memory and in the cache's files.
 * Its steps are compressed in chunks. Addresses are stored as differences, so that the groups of a
 * regular kernel look alike and take almost no room. */
#pragma once

#include "models/hardware/summary/step.h"
#include "sim/io/blob.h"

typedef struct {
    uint64_t offset; /* from the start of the summary */
    uint32_t stored_bytes, bytes;
} ChunkPart;

/* A group's steps may run on into the next chunk. */
typedef struct {
    uint64_t first_group, last_group;
    ChunkPart steps, visits;
} SummaryChunk;

/* The blob has the chunks' content, their index, the numbers of the VA blocks touched, and this. */
typedef struct {
    SummaryShape shape;
    uint64_t groups; /* that have any CTA */
    uint64_t chunk_count, block_count;
} SummaryTotals;

typedef struct {
    Blob blob;
    SummaryTotals totals;
    const SummaryChunk *chunks;
    const uint64_t *blocks;
} Summary;

/* Takes over a blob that a writer has made, in this process or another. */
Summary *summary_open(Blob blob);
void summary_free(Summary *summary);

/* Gives back the memory into which its file has been read. It can still be used. */
void summary_set_aside(const Summary *summary);

typedef struct SummaryWriter SummaryWriter;

SummaryWriter *summary_writer_new(const SummaryShape *shape);

/* Gives room for the next step, to be filled in and then ended. Groups must come in order. */
Step *summary_writer_begin_step(SummaryWriter *writer, uint64_t group, uint32_t touch_count);
void summary_writer_end_step(SummaryWriter *writer, Step *step, Visits visits);

/* Frees the writer. */
Summary *summary_writer_finish(SummaryWriter *writer, GError **error);

/* These give a chunk's steps, one after another, and its visits. Free them with g_free. */
Step *summary_unpack_steps(const Summary *summary, const SummaryChunk *chunk);
Visit *summary_unpack_visits(const Summary *summary, const SummaryChunk *chunk);
