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

static Site *add_site(ChunkEncoder *encoder, uint64_t key, uint64_t start)
{
    Site *site = g_new0(Site, 1);
    site->code = FIRST_SITE_CODE + encoder->sites.count;
    address_map_insert(&encoder->sites, key, site);
    varint_put(encoder->columns[COLUMN_SITES], zigzag(key - encoder->newest_site_key));
    site->last_start = encoder->newest_site_start;
    encoder->newest_site_key = key;
    encoder->newest_site_start = start;
    return site;
}

/* Nearly all distances are whole sectors; the low bit marks one that is not. */
ALWAYS_INLINE char *write_distance(char *next, uint64_t distance)
{
    return varint_write(next, distance % SECTOR_BYTES
                                  ? zigzag(distance) << 1 | 1
                                  : zigzag((uint64_t)((int64_t)distance / SECTOR_BYTES)) << 1);
}

/* Returns the end of the shapes. */
static char *write_runs(ChunkEncoder *encoder, char *shapes, const TraceRun *runs,
                        uint32_t run_count)
{
    char *gaps = varints_begin(encoder->columns[COLUMN_GAPS], run_count);
    for (uint32_t i = 0; i < run_count; i++) {
        if (i)
            gaps = write_distance(gaps, runs[i].start - runs[i - 1].start);
        shapes = varint_write(shapes, (uint64_t)runs[i].bytes << 1 | (runs[i].count > 1));
        if (runs[i].count > 1)
            shapes = write_distance(varint_write(shapes, runs[i].count), (uint64_t)runs[i].stride);
    }
    varints_end(encoder->columns[COLUMN_GAPS], gaps);
    encoder->run_count += run_count;
    return shapes;
}

void chunk_encoder_add_warp(ChunkEncoder *encoder, uint32_t warp, const TraceOp *ops,
                            uint32_t op_count, bool continues)
{
    GString **columns = encoder->columns;
    varint_put(columns[COLUMN_DIRECTORY], warp - encoder->next_warp);
    varint_put(columns[COLUMN_DIRECTORY], (uint64_t)op_count << 1 | continues);
    encoder->next_warp = warp + 1;
    encoder->warp_count++;
    encoder->op_count += op_count;
    char *codes = varints_begin(columns[COLUMN_CODES], op_count),
         *starts = varints_begin(columns[COLUMN_STARTS], op_count);
    char *shapes = varints_begin(columns[COLUMN_SHAPES], op_count);
    for (uint32_t i = 0; i < op_count; i++) {
        TraceOp op = ops[i];
        if (!op_is_access(&op)) {
            codes = varint_write(codes, op.kind - (uint64_t)OP_WAIT);
            shapes = op.kind == OP_COMPUTE ? varint_write(shapes, op.compute_ns) : shapes;
            continue;
        }
        uint64_t start = op.has_runs ? op.runs->start : op.address,
                 key = (uint64_t)op.pc << 2 | op.kind;
        Site *site = address_map_find(&encoder->sites, key);
        site = site ? site : add_site(encoder, key, start);
        codes = varint_write(codes, site->code);
        starts = write_distance(starts, start - site->last_start);
        site->last_start = start;
        shapes = varint_write(shapes, (uint64_t)op.size << 1 | op.has_runs);
        if (op.has_runs) {
            varints_end(columns[COLUMN_SHAPES], shapes);
            shapes = write_runs(
                encoder, varints_begin(columns[COLUMN_SHAPES], 3 * (size_t)op.size + op_count - i),
                op.runs, op.size);
        }
    }
    varints_end(columns[COLUMN_CODES], codes);
    varints_end(columns[COLUMN_STARTS], starts);
    varints_end(columns[COLUMN_SHAPES], shapes);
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
