#include "traces/format/chunk.h"

#include "sim/engine/address_map.h"
#include "traces/format/varint.h"

/* An instruction: accesses are stored relative to the same one's previous access. */
typedef struct {
    uint64_t code;
    uint64_t last_start;
} Site;

struct ChunkEncoder {
    GString *columns[CHUNK_COLUMNS];
    GString *encoded;
    AddressMap sites;
    /* A new site is stored relative to the one before it: unrolled loops have hundreds. */
    uint64_t newest_site_key, newest_site_start;
    uint64_t next_cta;
    uint32_t next_warp;
    uint64_t cta_count, warp_count, op_count, run_count;
};

ChunkEncoder *chunk_encoder_new(void)
{
    ChunkEncoder *encoder = g_new0(ChunkEncoder, 1);
    for (int i = 0; i < CHUNK_COLUMNS; i++)
        encoder->columns[i] = g_string_new(NULL);
    encoder->encoded = g_string_new(NULL);
    address_map_init(&encoder->sites);
    return encoder;
}

void chunk_encoder_free(ChunkEncoder *encoder)
{
    for (int i = 0; i < CHUNK_COLUMNS; i++)
        g_string_free(encoder->columns[i], TRUE);
    g_string_free(encoder->encoded, TRUE);
    address_map_clear(&encoder->sites, g_free);
    g_free(encoder);
}

void chunk_encoder_add_cta(ChunkEncoder *encoder, uint64_t cta, uint32_t warp_count)
{
    varint_put(encoder->columns[COLUMN_DIRECTORY], cta - encoder->next_cta);
    varint_put(encoder->columns[COLUMN_DIRECTORY], warp_count);
    encoder->next_cta = cta + 1;
    encoder->next_warp = 0;
    encoder->cta_count++;
}

static Site *site_of(ChunkEncoder *encoder, const TraceOp *op, uint64_t start)
{
    uint64_t key = (uint64_t)op->pc << 2 | op->kind;
    Site *site = address_map_find(&encoder->sites, key);
    if (!site) {
        site = g_new0(Site, 1);
        site->code = FIRST_SITE_CODE + encoder->sites.count;
        address_map_insert(&encoder->sites, key, site);
        varint_put(encoder->columns[COLUMN_SITES], zigzag(key - encoder->newest_site_key));
        site->last_start = encoder->newest_site_start;
        encoder->newest_site_key = key;
        encoder->newest_site_start = start;
    }
    return site;
}

/* Nearly all distances are whole sectors; the low bit marks one that is not. */
static void put_distance(GString *column, uint64_t distance)
{
    if (distance % SECTOR_BYTES)
        varint_put(column, zigzag(distance) << 1 | 1);
    else
        varint_put(column, zigzag((uint64_t)((int64_t)distance / SECTOR_BYTES)) << 1);
}

static void put_runs(ChunkEncoder *encoder, const TraceRun *runs, uint32_t run_count)
{
    GString *shapes = encoder->columns[COLUMN_SHAPES];
    for (uint32_t i = 0; i < run_count; i++) {
        if (i)
            put_distance(encoder->columns[COLUMN_GAPS], runs[i].start - runs[i - 1].start);
        varint_put(shapes, (uint64_t)runs[i].bytes << 1 | (runs[i].count > 1));
        if (runs[i].count > 1) {
            varint_put(shapes, runs[i].count);
            put_distance(shapes, (uint64_t)runs[i].stride);
        }
    }
    encoder->run_count += run_count;
}

static void put_op(ChunkEncoder *encoder, const TraceOp *op)
{
    if (!op_is_access(op)) {
        varint_put(encoder->columns[COLUMN_CODES], op->kind - (uint64_t)OP_WAIT);
        if (op->kind == OP_COMPUTE)
            varint_put(encoder->columns[COLUMN_SHAPES], op->compute_ns);
        return;
    }
    uint64_t start = op->has_runs ? op->runs->start : op->address;
    Site *site = site_of(encoder, op, start);
    varint_put(encoder->columns[COLUMN_CODES], site->code);
    put_distance(encoder->columns[COLUMN_STARTS], start - site->last_start);
    site->last_start = start;
    varint_put(encoder->columns[COLUMN_SHAPES], (uint64_t)op->size << 1 | op->has_runs);
    if (op->has_runs)
        put_runs(encoder, op->runs, op->size);
}

void chunk_encoder_add_warp(ChunkEncoder *encoder, uint32_t warp, const TraceOp *ops,
                            uint32_t op_count, bool continues)
{
    varint_put(encoder->columns[COLUMN_DIRECTORY], warp - encoder->next_warp);
    varint_put(encoder->columns[COLUMN_DIRECTORY], (uint64_t)op_count << 1 | continues);
    encoder->next_warp = warp + 1;
    encoder->warp_count++;
    encoder->op_count += op_count;
    for (uint32_t i = 0; i < op_count; i++)
        put_op(encoder, &ops[i]);
}

const GString *chunk_encoder_finish(ChunkEncoder *encoder)
{
    GString *encoded = g_string_truncate(encoder->encoded, 0);
    varint_put(encoded, encoder->cta_count);
    varint_put(encoded, encoder->warp_count);
    varint_put(encoded, encoder->op_count);
    varint_put(encoded, encoder->run_count);
    varint_put(encoded, encoder->sites.count);
    for (int i = 0; i < CHUNK_COLUMNS; i++) {
        section_put(encoded, encoder->columns[i]);
        g_string_truncate(encoder->columns[i], 0);
    }
    address_map_clear(&encoder->sites, g_free);
    address_map_init(&encoder->sites);
    encoder->next_cta = encoder->cta_count = encoder->warp_count = 0;
    encoder->op_count = encoder->run_count = 0;
    encoder->newest_site_key = encoder->newest_site_start = 0;
    return encoded;
}
