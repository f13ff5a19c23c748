#include "models/hardware/summary/summary.h"

#include "sim/engine/address_map.h"

#include <zstd.h>

enum { CHUNK_BYTES = 32 * 1024, COMPRESSION_LEVEL = 1 };

/* A summary's pages are given back about once for this much of it that is read. */
enum { SET_ASIDE_BYTES = 1 << 20 };

struct SummaryWriter {
    BlobWriter whole;
    GString *chunk, *compressed;
    GArray *chunks, *blocks;
    AddressMap known_blocks;
    ZSTD_CCtx *compressor;
    SummaryShape shape;
    uint64_t groups;
    uint64_t first_group, group, last_group, last_address; /* of the chunk */
};

SummaryWriter *summary_writer_new(const SummaryShape *shape)
{
    SummaryWriter *writer = g_new(SummaryWriter, 1);
    *writer = (SummaryWriter){.compressed = g_string_new(NULL),
                              .chunk = g_string_new(NULL),
                              .chunks = g_array_new(FALSE, FALSE, sizeof(SummaryChunk)),
                              .blocks = g_array_new(FALSE, FALSE, sizeof(uint64_t)),
                              .compressor = ZSTD_createCCtx(),
                              .shape = *shape};
    address_map_init(&writer->known_blocks);
    return writer;
}

static void end_chunk(SummaryWriter *writer)
{
    size_t offset = writer->whole.bytes;
    GString *room = g_string_set_size(writer->compressed, ZSTD_compressBound(writer->chunk->len));
    size_t stored = ZSTD_compressCCtx(writer->compressor, room->str, room->len, writer->chunk->str,
                                      writer->chunk->len, COMPRESSION_LEVEL);
    if (ZSTD_isError(stored))
        g_error("cannot compress a summary: %s", ZSTD_getErrorName(stored));
    blob_writer_append(&writer->whole, room->str, stored);
    SummaryChunk chunk = {writer->first_group, writer->group, offset, (uint32_t)stored,
                          (uint32_t)writer->chunk->len};
    g_array_append_val(writer->chunks, chunk);
    g_string_truncate(writer->chunk, 0);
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

void summary_writer_end_step(SummaryWriter *writer, Step *step)
{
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
    if (writer->chunk->len >= CHUNK_BYTES)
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
    g_array_unref(writer->chunks);
    g_array_unref(writer->blocks);
    address_map_clear(&writer->known_blocks, NULL);
    ZSTD_freeCCtx(writer->compressor);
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

void summary_unpack(const Summary *summary, const SummaryChunk *chunk, ZSTD_DCtx *context,
                    Step *steps)
{
    size_t bytes = ZSTD_decompressDCtx(context, steps, chunk->bytes,
                                       summary->blob.data + chunk->offset, chunk->stored_bytes);
    g_assert(bytes == chunk->bytes);
    if (chunk->offset / SET_ASIDE_BYTES !=
            (chunk->offset + chunk->stored_bytes) / SET_ASIDE_BYTES ||
        chunk + 1 == summary->chunks + summary->totals.chunk_count)
        blob_set_aside(&summary->blob, 0, summary->blob.bytes);
    uint64_t address = 0;
    for (Step *step = steps; (char *)step < (char *)steps + bytes;
         step = (Step *)(step->touches + step->touch_count))
        for (Touch *touch = step->touches; touch < step->touches + step->touch_count; touch++)
            touch->address = address += touch->address;
}
