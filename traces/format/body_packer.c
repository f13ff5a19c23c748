#include "traces/format/body_packer.h"

#include "sim/io/spill_array.h"
#include "traces/format/chunk.h"

/* Weights count ops and runs. Every running CTA keeps a chunk decoded, so slices are small; CTAs
 * that share a chunk run together, so those chunks can be larger, which compresses better. */
enum { SLICE_WEIGHT = 5120, SHARED_CHUNK_WEIGHT = 32768 };

typedef struct {
    uint32_t warp;
    uint64_t next_op, end_op, next_run;
} HeldWarp;

struct BodyPacker {
    RecordWriter *writer;
    ChunkEncoder *encoder;
    ChunkIndexEntry entry;
    uint64_t chunk_weight;
    GArray *index;
    BodyCounts counts;

    /* A CTA is held whole, because each slice takes from all its warps. */
    uint64_t cta;
    GArray *warps;
    SpillArray ops, runs;
    uint32_t warp;
    bool warp_is_new;
    uint64_t cta_items, cta_grid_barriers;

    TraceOp slice_ops[SLICE_WEIGHT];
    TraceRun slice_runs[SLICE_WEIGHT + MOST_RUNS_PER_ACCESS];
};

BodyPacker *body_packer_new(RecordWriter *writer)
{
    BodyPacker *packer = g_new0(BodyPacker, 1);
    packer->writer = writer;
    packer->encoder = chunk_encoder_new();
    packer->index = g_array_new(FALSE, FALSE, sizeof(ChunkIndexEntry));
    packer->cta = NO_CTA;
    packer->warps = g_array_new(FALSE, FALSE, sizeof(HeldWarp));
    spill_array_init(&packer->ops, sizeof(TraceOp));
    spill_array_init(&packer->runs, sizeof(TraceRun));
    return packer;
}

void body_packer_free(BodyPacker *packer)
{
    spill_array_clear(&packer->runs);
    spill_array_clear(&packer->ops);
    g_array_unref(packer->warps);
    g_array_unref(packer->index);
    chunk_encoder_free(packer->encoder);
    g_free(packer);
}

static bool flush_chunk(BodyPacker *packer, GError **error)
{
    if (!packer->chunk_weight)
        return true;
    packer->chunk_weight = 0;
    packer->entry.offset = record_writer_offset(packer->writer);
    g_array_append_val(packer->index, packer->entry);
    return record_writer_put(packer->writer, RECORD_CHUNK, chunk_encoder_finish(packer->encoder),
                             error);
}

/* Encodes the warp's next ops, until they weigh `quota`. */
static bool encode_warp(BodyPacker *packer, HeldWarp *held, uint32_t quota, GError **error)
{
    uint32_t available = (uint32_t)MIN(quota, held->end_op - held->next_op);
    if (!spill_array_read(&packer->ops, held->next_op, available, packer->slice_ops, error))
        return false;
    uint32_t ops = 0, runs = 0;
    for (; ops < available && ops + runs < quota; ops++) {
        TraceOp *op = &packer->slice_ops[ops];
        if (op->has_runs) {
            op->runs = packer->slice_runs + runs;
            runs += op->size;
        }
    }
    if (!spill_array_read(&packer->runs, held->next_run, runs, packer->slice_runs, error))
        return false;
    held->next_op += ops;
    held->next_run += runs;
    packer->chunk_weight += ops + runs;
    chunk_encoder_add_warp(packer->encoder, held->warp, packer->slice_ops, ops,
                           held->next_op < held->end_op);
    return true;
}

/* Encodes the next slice of every warp, and drops those that end with it. */
static bool encode_slice(BodyPacker *packer, uint32_t quota, GError **error)
{
    if (!packer->chunk_weight++)
        packer->entry.first_cta = packer->cta;
    packer->entry.last_cta = packer->cta;
    chunk_encoder_add_cta(packer->encoder, packer->cta, packer->warps->len);
    guint kept = 0;
    for (guint i = 0; i < packer->warps->len; i++) {
        HeldWarp held = g_array_index(packer->warps, HeldWarp, i);
        if (!encode_warp(packer, &held, quota, error))
            return false;
        if (held.next_op < held.end_op)
            g_array_index(packer->warps, HeldWarp, kept++) = held;
    }
    g_array_set_size(packer->warps, kept);
    return true;
}

static bool encode_cta(BodyPacker *packer, GError **error)
{
    if (packer->ops.length + packer->runs.length <= SLICE_WEIGHT)
        return encode_slice(packer, SLICE_WEIGHT, error) &&
               (packer->chunk_weight < SHARED_CHUNK_WEIGHT || flush_chunk(packer, error));
    if (!flush_chunk(packer, error))
        return false;
    while (packer->warps->len)
        if (!encode_slice(packer, SLICE_WEIGHT / packer->warps->len, error) ||
            !flush_chunk(packer, error))
            return false;
    return true;
}

static bool end_cta(BodyPacker *packer, GError **error)
{
    if (packer->cta == NO_CTA)
        return true;
    BodyCounts *counts = &packer->counts;
    counts->ctas++;
    counts->items += packer->cta_items;
    counts->most_items_in_cta = MAX(counts->most_items_in_cta, packer->cta_items);
    counts->grid_barriers = MAX(counts->grid_barriers, packer->cta_grid_barriers);
    bool encoded = encode_cta(packer, error);
    spill_array_truncate(&packer->ops);
    spill_array_truncate(&packer->runs);
    packer->cta = NO_CTA;
    packer->cta_items = packer->cta_grid_barriers = 0;
    return encoded;
}

bool body_packer_begin_cta(BodyPacker *packer, uint64_t cta, GError **error)
{
    bool ended = end_cta(packer, error);
    packer->cta = cta;
    return ended;
}

void body_packer_begin_warp(BodyPacker *packer, uint32_t warp)
{
    packer->warp = warp;
    packer->warp_is_new = true;
}

bool body_packer_add(BodyPacker *packer, const TraceOp *op, GError **error)
{
    return body_packer_add_many(packer, op, 1, op->has_runs ? op->runs : NULL,
                                op->has_runs ? op->size : 0, error);
}

bool body_packer_add_many(BodyPacker *packer, const TraceOp *ops, uint32_t op_count,
                          const TraceRun *runs, uint32_t run_count, GError **error)
{
    if (packer->warp_is_new) {
        HeldWarp held = {packer->warp, packer->ops.length, packer->ops.length, packer->runs.length};
        g_array_append_val(packer->warps, held);
        packer->warp_is_new = false;
        packer->cta_items++;
    }
    g_array_index(packer->warps, HeldWarp, packer->warps->len - 1).end_op += op_count;
    uint32_t accesses = 0, barriers = 0, grid_barriers = 0;
    for (const TraceOp *op = ops; op < ops + op_count; op++) {
        accesses += op_is_access(op);
        barriers += op->kind == OP_BAR;
        grid_barriers += op->kind == OP_GRIDBAR;
    }
    packer->counts.accesses += accesses;
    packer->cta_items += accesses + barriers;
    packer->cta_grid_barriers += grid_barriers;
    return spill_array_append(&packer->ops, ops, op_count, error) &&
           (!run_count || spill_array_append(&packer->runs, runs, run_count, error));
}

bool body_packer_finish(BodyPacker *packer, BodyCounts *counts, GArray *index, GError **error)
{
    if (!end_cta(packer, error) || !flush_chunk(packer, error))
        return false;
    *counts = packer->counts;
    g_array_append_vals(index, packer->index->data, packer->index->len);
    packer->counts = (BodyCounts){0};
    g_array_set_size(packer->index, 0);
    return true;
}
