/* Gives the steps of a launch's groups, in any order of groups, whether they are kept or stated. */
#pragma once

#include "models/hardware/summary/statement.h"
#include "models/hardware/summary/summary.h"

#define NO_GROUP UINT64_MAX

enum { IDLE_CHUNKS = 32 };

typedef struct UnpackedChunk UnpackedChunk;

typedef struct {
    const KernelBody *body;
    SummaryShape shape;
    uint64_t groups;
    const Summary *summary; /* null if the body states its steps */
    StatedStep stated;
    UnpackedChunk **unpacked;           /* by position */
    UnpackedChunk *recent[IDLE_CHUNKS]; /* kept for the groups that come next */
    unsigned next_recent;
} StepReader;

/* Fails if the body is damaged; clear the reader anyway. */
bool step_reader_open(StepReader *reader, const KernelBody *body, const SummaryShape *shape,
                      GError **error);
void step_reader_clear(StepReader *reader);

/* Where one group has got to. It starts as all zeroes, and may serve one group after another. */
typedef struct {
    const Step *step;
    GroupPosition at;
    UnpackedChunk *chunk;
    StepBuffer buffer;
} StepCursor;

/* Moves to the first step of the first group in [from, end) that has any CTA, and returns that
 * group, or NO_GROUP. */
uint64_t step_reader_seek(StepReader *reader, StepCursor *cursor, uint64_t from, uint64_t end);

/* The cursor must not be at its group's last step. */
void step_reader_advance(StepReader *reader, StepCursor *cursor);

/* Those of the cursor's step. They last until it moves. */
Visits step_reader_visits(StepReader *reader, StepCursor *cursor);

void step_cursor_clear(StepReader *reader, StepCursor *cursor);
