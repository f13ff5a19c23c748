/* Decodes a body's chunks in a thread of its own, before they are needed. It changes no result: a
 * chunk that it lacks, or cannot read, is read as usual. */
#pragma once

#include "traces/format/chunk.h"
#include "traces/format/packed_body.h"

typedef struct ReadAhead ReadAhead;

ReadAhead *read_ahead_new(const PackedBody *body);
void read_ahead_free(ReadAhead *ahead);

/* By position in the body's index. */
void read_ahead_ask(ReadAhead *ahead, size_t position);
bool read_ahead_take(ReadAhead *ahead, size_t position, Chunk *chunk);
