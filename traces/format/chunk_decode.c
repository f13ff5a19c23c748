#include "traces/format/chunk.h"

#include "traces/format/varint.h"
#include "traces/trace.h"

ALWAYS_INLINE uint64_t get_distance(ByteCursor *column)
{
    uint64_t code = varint_get(column);
    return G_UNLIKELY(code & 1) ? unzigzag(code >> 1) : unzigzag(code >> 1) * SECTOR_BYTES;
}

static bool decode_directory(ByteCursor *column, uint32_t warps_per_cta, Chunk *chunk)
{
    uint64_t next_cta = 0;
    uint32_t warps = 0, ops = 0;
    for (uint32_t i = 0; i < chunk->cta_count; i++) {
        uint64_t skipped_ctas = varint_get(column);
        uint64_t warp_count = varint_get(column);
        if (skipped_ctas >= TRACE_MOST_CTAS || warp_count > chunk->warp_count - warps)
            return false;
        chunk->ctas[i] = (ChunkCta){next_cta + skipped_ctas, warps, (uint32_t)warp_count};
        next_cta += skipped_ctas + 1;
        for (uint64_t next_warp = 0; warp_count--; next_warp++) {
            uint64_t skipped_warps = varint_get(column);
            uint64_t length = varint_get(column);
            if (skipped_warps >= warps_per_cta - next_warp || length < 2 ||
                length >> 1 > chunk->op_count - ops)
                return false;
            next_warp += skipped_warps;
            chunk->warps[warps++] =
                (ChunkWarp){ops, (uint32_t)(length >> 1), (uint16_t)next_warp, length & 1};
            ops += (uint32_t)(length >> 1);
        }
    }
    return warps == chunk->warp_count && ops == chunk->op_count;
}

/* A site is kept as its latest access, so that the next one is a copy with two fields changed. */
static bool decode_sites(ByteCursor *column, TraceOp *sites, uint64_t site_count)
{
    for (uint64_t i = 0, key = 0; i < site_count; i++) {
        key += unzigzag(varint_get(column));
        if ((key & 3) > OP_ATOMIC || key >> 2 >= PC_LIMIT)
            return false;
        sites[i] = op_plain((OpKind)(key & 3), key >> 2, 0, 0);
    }
    return true;
}

/* Below these, no access can pass a limit, so that the exact check is seldom needed. */
#define SAFE_START (ADDRESS_LIMIT / 2)
enum { SAFE_PIECE_BYTES = 1024, SAFE_PIECES = 256 };
G_STATIC_ASSERT((uint64_t)MOST_RUNS_PER_ACCESS *SAFE_PIECES <= MOST_PIECES_PER_ACCESS &&
                MOST_PIECES_PER_ACCESS * SAFE_PIECE_BYTES <= MOST_BYTES_PER_ACCESS);

ALWAYS_INLINE bool decode_runs(ByteCursor *shapes, ByteCursor *gaps, uint64_t start, TraceRun *runs,
                               uint32_t run_count)
{
    uint64_t is_large = 0;
    for (TraceRun *run = runs;; start += get_distance(gaps)) {
        uint64_t shape = varint_get(shapes), bytes = shape >> 1, count = 1, stride = 0;
        if (shape & 1) {
            count = varint_get(shapes);
            stride = get_distance(shapes);
            is_large |= (count - 1) / SAFE_PIECES | stride / (SAFE_START / SAFE_PIECES / 2);
        }
        if ((bytes | count) > UINT32_MAX)
            return false;
        is_large |= (bytes - 1) / SAFE_PIECE_BYTES | start / SAFE_START;
        *run = (TraceRun){start, (int64_t)stride, (uint32_t)bytes, (uint32_t)count};
        if (++run == runs + run_count)
            return run_count <= MOST_RUNS_PER_ACCESS &&
                   (!is_large || runs_check(runs, run_count, NULL));
    }
}

typedef struct {
    TraceOp *latest;
    uint64_t count, used;
    uint64_t newest_start;
} Sites;

/* A site's first access is stored relative to that of the site before. */
static bool use_next_site(Sites *sites, uint64_t index, uint64_t distance)
{
    if (index != sites->used || index == sites->count)
        return false;
    sites->latest[sites->used++].address = sites->newest_start;
    sites->newest_start += distance;
    return true;
}

static bool decode_ops(ByteCursor *columns, Sites *sites, Chunk *chunk)
{
    ByteCursor codes = columns[COLUMN_CODES], starts = columns[COLUMN_STARTS];
    ByteCursor shapes = columns[COLUMN_SHAPES], gaps = columns[COLUMN_GAPS];
    uint32_t runs_used = 0;
    TraceOp *op = chunk->ops;
    for (uint32_t left = chunk->op_count; left; left--, op++) {
        uint64_t code = varint_get(&codes);
        if (code < FIRST_SITE_CODE) {
            OpKind kind = (OpKind)(OP_WAIT + code);
            *op = op_simple(kind);
            if (kind == OP_COMPUTE && (op->compute_ns = varint_get(&shapes)) > LONGEST_DURATION_NS)
                return false;
            continue;
        }
        uint64_t index = code - FIRST_SITE_CODE, distance = get_distance(&starts);
        if (G_UNLIKELY(index >= sites->used) && !use_next_site(sites, index, distance))
            return false;
        TraceOp *site = &sites->latest[index];
        uint64_t start = site->address += distance;
        uint64_t shape = varint_get(&shapes), size = shape >> 1;
        if (size - 1 >= LARGEST_PLAIN_ACCESS_BYTES)
            return false;
        op->shape = site->shape | op_plain(OP_READ, 0, 0, (uint32_t)size).shape;
        op->address = start;
        if (shape & 1) {
            if (size > chunk->run_count - runs_used ||
                !decode_runs(&shapes, &gaps, start, chunk->runs + runs_used, (uint32_t)size))
                return false;
            op->runs = chunk->runs + runs_used;
            op->has_runs = true;
            runs_used += (uint32_t)size;
        } else if (start > ADDRESS_LIMIT - size) {
            return false;
        }
    }
    return byte_cursor_finished(&codes) && byte_cursor_finished(&starts) &&
           byte_cursor_finished(&shapes) && byte_cursor_finished(&gaps) &&
           runs_used == chunk->run_count;
}

bool chunk_decode(const GString *bytes, uint32_t warps_per_cta, Chunk *chunk)
{
    *chunk = (Chunk){0};
    ByteCursor cursor = byte_cursor(bytes);
    uint64_t ctas = varint_get(&cursor), warps = varint_get(&cursor), ops = varint_get(&cursor);
    uint64_t runs = varint_get(&cursor), site_count = varint_get(&cursor);
    ByteCursor columns[CHUNK_COLUMNS];
    for (int i = 0; i < CHUNK_COLUMNS; i++)
        columns[i] = section_get(&cursor);
    if (!byte_cursor_finished(&cursor) || !ctas || ctas > MOST_OPS_PER_CHUNK ||
        ops > MOST_OPS_PER_CHUNK || warps > ops || site_count > ops || runs > MOST_RUNS_PER_CHUNK)
        return false;
    *chunk = (Chunk){g_new(ChunkCta, ctas), g_new(ChunkWarp, warps), g_new(TraceOp, ops),
                     g_new(TraceRun, runs), (uint32_t)ctas,          (uint32_t)warps,
                     (uint32_t)ops,         (uint32_t)runs};
    g_autofree TraceOp *sites = g_new(TraceOp, site_count);
    return decode_directory(&columns[COLUMN_DIRECTORY], warps_per_cta, chunk) &&
           decode_sites(&columns[COLUMN_SITES], sites, site_count) &&
           decode_ops(columns, &(Sites){.latest = sites, .count = site_count}, chunk) &&
           byte_cursor_finished(&columns[COLUMN_DIRECTORY]) &&
           byte_cursor_finished(&columns[COLUMN_SITES]);
}

void chunk_clear(Chunk *chunk)
{
    g_free(chunk->ctas);
    g_free(chunk->warps);
    g_free(chunk->ops);
    g_free(chunk->runs);
}
