#include "models/hardware/summary/summary.h"

#include "sim/engine/address_map.h"
#include "sim/random.h"

#include <lz4.h>

enum { CHUNK_BYTES = 16 * 1024, RECENT_VISITS = 256 };

/* A summary's pages are given back about once for this much of it that is read. */
enum { SET_ASIDE_BYTES = 1 << 20 };

struct SummaryWriter {
    BlobWriter whole;
    GString *chunk, *visits, *compressed;
    uint32_t recent_visits[RECENT_VISITS]; /* by hash: where in the chunk a step's may lie */
    GArray *chunks, *blocks;
    AddressMap known_blocks;
    SummaryShape shape;
    uint64_t groups;
    uint64_t first_group, group, last_group, last_address; /* of the chunk */
};

SummaryWriter *summary_writer_new(const SummaryShape *shape)
{
    SummaryWriter *writer = g_new(SummaryWriter, 1);
    *writer = (SummaryWriter){.compressed = g_string_new(NULL),
                              .chunk = g_string_new(NULL),
                              .visits = g_string_new(NULL),
                              .chunks = g_array_new(FALSE, FALSE, sizeof(SummaryChunk)),
                              .blocks = g_array_new(FALSE, FALSE, sizeof(uint64_t)),
                              .shape = *shape};
    address_map_init(&writer->known_blocks);
    return writer;
}

/* Empties the content. */
static ChunkPart write_part(SummaryWriter *writer, GString *content)
{
    int bytes = (int)content->len;
    GString *room = g_string_set_size(writer->compressed, (size_t)LZ4_compressBound(bytes));
    size_t stored = (size_t)LZ4_compress_default(content->str, room->str, bytes, (int)room->len);
    ChunkPart part = {writer->whole.bytes, (uint32_t)stored, (uint32_t)content->len};
    blob_writer_append(&writer->whole, room->str, stored);
    g_string_truncate(content, 0);
    return part;
}

static void end_chunk(SummaryWriter *writer)
{
    SummaryChunk chunk = {writer->first_group, writer->group,
                          .steps = write_part(writer, writer->chunk)};
    chunk.visits = write_part(writer, writer->visits);
    g_array_append_val(writer->chunks, chunk);
}

/* Steps of a regular kernel have the same visits, and share them. */
static void add_visits(SummaryWriter *writer, Step *step, Visits visits)
{
    uint64_t hash = 0;
    for (const Visit *visit = visits.first; visit != visits.end; visit++, step->visit_count++)
        hash = hash * 31 + visit->pages + visit->touch;
    uint32_t *recent = &writer->recent_visits[hash_mix(hash) % RECENT_VISITS];
    size_t offset = *recent * sizeof(Visit), bytes = step->visit_count * sizeof(Visit);
    if (!bytes)
        return;
    if (offset + bytes > writer->visits->len ||
        memcmp(writer->visits->str + offset, visits.first, bytes) != 0) {
        *recent = (uint32_t)(writer->visits->len / sizeof(Visit));
        g_string_append_len(writer->visits, (const char *)visits.first, (gssize)bytes);
    }
    step->first_visit = *recent;
}

Step *summary_writer_begin_step(SummaryWriter *writer, uint64_t group, uint32_t touch_count)
{
    size_t offset = writer->chunk->len;
    if (!offset) {
        writer->first_group = writer->last_group = group;
        writer->last_address = 0;
    }
    writer->group = group;
    g_string_set_size(writer->chunk, offset + sizeof(Step) + touch_count * sizeof(Touch));
    return (Step *)(void *)(writer->chunk->str + offset);
}

void summary_writer_end_step(SummaryWriter *writer, Step *step, Visits visits)
{
    add_visits(writer, step, visits);
    step->groups_on = writer->group - writer->last_group;
    writer->last_group = writer->group;
    writer->groups += step->is_last;
    for (Touch *touch = step->touches; touch < step->touches + step->touch_count; touch++) {
        uint64_t address = touch->address, block = address >> BLOCK_SHIFT;
        if (!address_map_find(&writer->known_blocks, block)) {
            address_map_insert(&writer->known_blocks, block, writer);
            g_array_append_val(writer->blocks, block);
        }
        touch->address -= writer->last_address;
        writer->last_address = address;
    }
    if (writer->chunk->len + writer->visits->len >= CHUNK_BYTES)
        end_chunk(writer);
}

Summary *summary_writer_finish(SummaryWriter *writer, GError **error)
{
    BlobWriter *whole = &writer->whole;
    if (writer->chunk->len)
        end_chunk(writer);
    SummaryTotals totals = {writer->shape, writer->groups, writer->chunks->len,
                            writer->blocks->len};
    blob_writer_append(whole, &(uint64_t){0}, -whole->bytes % sizeof(uint64_t));
    blob_writer_append(whole, writer->chunks->data, totals.chunk_count * sizeof(SummaryChunk));
    blob_writer_append(whole, writer->blocks->data, totals.block_count * sizeof(uint64_t));
    blob_writer_append(whole, &totals, sizeof totals);
    Blob blob = blob_writer_finish(whole, error);
    g_string_free(writer->compressed, TRUE);
    g_string_free(writer->chunk, TRUE);
    g_string_free(writer->visits, TRUE);
    g_array_unref(writer->chunks);
    g_array_unref(writer->blocks);
    address_map_clear(&writer->known_blocks, NULL);
    g_free(writer);
    return blob.data ? summary_open(blob) : NULL;
}

Summary *summary_open(Blob blob)
{
    const SummaryTotals *totals = (const SummaryTotals *)(const void *)(blob.data + blob.bytes) - 1;
    const uint64_t *blocks = (const uint64_t *)totals - totals->block_count;
    Summary summary = {blob, *totals, (const SummaryChunk *)blocks - totals->chunk_count, blocks};
    return g_memdup2(&summary, sizeof summary);
}

void summary_free(Summary *summary)
{
    blob_free(summary->blob);
    g_free(summary);
}

void summary_set_aside(const Summary *summary)
{
    blob_set_aside(&summary->blob, 0, summary->blob.bytes);
}

static void *unpack(const Summary *summary, ChunkPart part)
{
    void *content = g_malloc(part.bytes);
    int bytes = LZ4_decompress_safe((const char *)summary->blob.data + part.offset, content,
                                    (int)part.stored_bytes, (int)part.bytes);
    g_assert(bytes == (int)part.bytes);
    return content;
}

Step *summary_unpack_steps(const Summary *summary, const SummaryChunk *chunk)
{
    Step *steps = unpack(summary, chunk->steps);
    if (chunk->steps.offset / SET_ASIDE_BYTES !=
        (chunk->visits.offset + chunk->visits.stored_bytes) / SET_ASIDE_BYTES)
        summary_set_aside(summary);
    uint64_t address = 0;
    for (Step *step = steps; (char *)step < (char *)steps + chunk->steps.bytes;
         step = (Step *)(step->touches + step->touch_count))
        for (Touch *touch = step->touches; touch < step->touches + step->touch_count; touch++)
            touch->address = address += touch->address;
    return steps;
}

Visit *summary_unpack_visits(const Summary *summary, const SummaryChunk *chunk)
{
    return unpack(summary, chunk->visits);
}
