#include "models/hardware/summary/step_reader.h"

#include "models/hardware/summary/store.h"

struct UnpackedChunk {
    size_t position;
    uint32_t users;
    Step *steps;
    Visit *visits; /* null until a step needs them */
    /* Groups mostly start in order, so a search goes on from where the last one ended. */
    const Step *found;
    uint64_t found_group;
};

bool step_reader_open(StepReader *reader, const KernelBody *body, const SummaryShape *shape,
                      GError **error)
{
    *reader = (StepReader){.body = body, .shape = *shape};
    if (body->state_step) {
        reader->groups = divide_up(body->counts.ctas, shape->ctas_per_group);
        return true;
    }
    reader->summary = summary_of(body, shape, error);
    if (!reader->summary)
        return false;
    reader->groups = reader->summary->totals.groups;
    reader->unpacked = g_new0(UnpackedChunk *, reader->summary->totals.chunk_count);
    return true;
}

static void release(StepReader *reader, UnpackedChunk *chunk)
{
    if (!chunk || --chunk->users)
        return;
    reader->unpacked[chunk->position] = NULL;
    g_free(chunk->steps);
    g_free(chunk->visits);
    g_free(chunk);
}

void step_reader_clear(StepReader *reader)
{
    for (int i = 0; i < IDLE_CHUNKS; i++)
        release(reader, reader->recent[i]);
    if (reader->summary)
        summary_set_aside(reader->summary);
    g_free(reader->unpacked);
    stated_step_clear(&reader->stated);
}

void step_cursor_clear(StepReader *reader, StepCursor *cursor)
{
    release(reader, cursor->chunk);
    step_buffer_clear(&cursor->buffer);
}

static UnpackedChunk *unpack(StepReader *reader, size_t position)
{
    const SummaryChunk *entry = &reader->summary->chunks[position];
    UnpackedChunk **recent = &reader->recent[reader->next_recent++ % IDLE_CHUNKS];
    release(reader, *recent);
    UnpackedChunk *chunk = *recent = reader->unpacked[position] = g_new(UnpackedChunk, 1);
    Step *steps = summary_unpack_steps(reader->summary, entry);
    *chunk = (UnpackedChunk){position, 1, steps, NULL, steps, entry->first_group};
    return chunk;
}

static void move_to_chunk(StepReader *reader, StepCursor *cursor, size_t position)
{
    UnpackedChunk *chunk =
        reader->unpacked[position] ? reader->unpacked[position] : unpack(reader, position);
    chunk->users++;
    release(reader, cursor->chunk);
    cursor->chunk = chunk;
}

static const Step *step_after(const Step *step)
{
    return (const Step *)(step->touches + step->touch_count);
}

/* The first chunk that holds the group or a later one. */
static size_t find_position(const Summary *summary, const UnpackedChunk *guess, uint64_t group)
{
    const SummaryChunk *chunks = summary->chunks;
    if (guess && chunks[guess->position].first_group < group &&
        group <= chunks[guess->position].last_group)
        return guess->position;
    size_t position = 0;
    for (size_t count = summary->totals.chunk_count; count;) {
        bool is_before = chunks[position + count / 2].last_group < group;
        position += is_before ? count / 2 + 1 : 0;
        count = is_before ? count - count / 2 - 1 : count / 2;
    }
    return position;
}

static uint64_t seek_kept(StepReader *reader, StepCursor *cursor, uint64_t from)
{
    size_t position = find_position(reader->summary,
                                    reader->recent[(reader->next_recent - 1) % IDLE_CHUNKS], from);
    if (position == reader->summary->totals.chunk_count)
        return NO_GROUP;
    move_to_chunk(reader, cursor, position);
    UnpackedChunk *chunk = cursor->chunk;
    if (chunk->found_group > from) {
        chunk->found = chunk->steps;
        chunk->found_group = reader->summary->chunks[position].first_group;
    }
    while (chunk->found_group < from) {
        chunk->found = step_after(chunk->found);
        chunk->found_group += chunk->found->groups_on;
    }
    cursor->step = chunk->found;
    return chunk->found_group;
}

static void state(StepReader *reader, StepCursor *cursor)
{
    state_step(reader->body, &reader->shape, &cursor->at, &reader->stated, &cursor->buffer);
    cursor->step = cursor->buffer.step;
}

uint64_t step_reader_seek(StepReader *reader, StepCursor *cursor, uint64_t from, uint64_t end)
{
    uint64_t size = reader->shape.ctas_per_group;
    uint64_t group = from >= end       ? NO_GROUP
                     : reader->summary ? seek_kept(reader, cursor, from)
                                       : from;
    if (group >= end)
        return NO_GROUP;
    cursor->at = (GroupPosition){
        group * size,
        reader->summary ? cursor->step->ctas : MIN(size, reader->body->counts.ctas - group * size),
        0};
    if (!reader->summary)
        state(reader, cursor);
    return group;
}

void step_reader_advance(StepReader *reader, StepCursor *cursor)
{
    cursor->at.step++;
    if (!reader->summary) {
        state(reader, cursor);
        return;
    }
    const UnpackedChunk *chunk = cursor->chunk;
    cursor->step = step_after(cursor->step);
    if ((const char *)cursor->step <
        (const char *)chunk->steps + reader->summary->chunks[chunk->position].steps.bytes)
        return;
    move_to_chunk(reader, cursor, chunk->position + 1);
    cursor->step = cursor->chunk->steps;
}

Visits step_reader_visits(StepReader *reader, StepCursor *cursor)
{
    UnpackedChunk *chunk = cursor->chunk;
    if (!reader->summary)
        return step_buffer_visits(&cursor->buffer);
    if (!cursor->step->visit_count)
        return (Visits){0};
    if (!chunk->visits)
        chunk->visits =
            summary_unpack_visits(reader->summary, &reader->summary->chunks[chunk->position]);
    const Visit *first = chunk->visits + cursor->step->first_visit;
    return (Visits){first, first + cursor->step->visit_count};
}
