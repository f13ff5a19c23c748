#include "traces/format/chunk.h"

#include "traces/format/varint.h"
#include "traces/trace.h"

static inline uint64_t get_distance(ByteCursor *column)
{
    uint64_t code = varint_get(column);
    return unzigzag(code >> 1) * (code & 1 ? 1 : SECTOR_BYTES);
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

static bool decode_runs(ByteCursor *shapes, ByteCursor *gaps, uint64_t start, TraceRun *runs,
                        uint32_t run_count)
{
    for (uint32_t i = 0; i < run_count; i++) {
        start += i ? get_distance(gaps) : 0;
        uint64_t shape = varint_get(shapes);
        uint64_t count = shape & 1 ? varint_get(shapes) : 1;
        uint64_t stride = shape & 1 ? get_distance(shapes) : 0;
        if (shape >> 1 > UINT32_MAX || count > UINT32_MAX)
            return false;
        runs[i] = (TraceRun){start, (int64_t)stride, (uint32_t)(shape >> 1), (uint32_t)count};
    }
    return run_count <= MOST_RUNS_PER_ACCESS && runs_check(runs, run_count, NULL);
}

static bool decode_ops(ByteCursor *columns, TraceOp *sites, uint64_t site_count, Chunk *chunk)
{
    ByteCursor codes = columns[COLUMN_CODES], starts = columns[COLUMN_STARTS];
    ByteCursor shapes = columns[COLUMN_SHAPES];
    uint32_t runs_used = 0;
    uint64_t sites_used = 0, newest_site_start = 0;
    for (uint32_t i = 0, count = chunk->op_count; i < count; i++) {
        TraceOp *op = &chunk->ops[i];
        uint64_t code = varint_get(&codes);
        if (code < FIRST_SITE_CODE) {
            OpKind kind = (OpKind)(OP_WAIT + code);
            *op = kind == OP_COMPUTE ? op_compute(varint_get(&shapes)) : op_simple(kind);
            if (op->compute_ns > LONGEST_DURATION_NS)
                return false;
            continue;
        }
        uint64_t shape = varint_get(&shapes), size = shape >> 1;
        if (code - FIRST_SITE_CODE >= site_count || size - 1 >= LARGEST_PLAIN_ACCESS_BYTES)
            return false;
        TraceOp *site = &sites[code - FIRST_SITE_CODE];
        uint64_t distance = get_distance(&starts);
        if (G_LIKELY(code - FIRST_SITE_CODE < sites_used))
            site->address += distance;
        else if (code - FIRST_SITE_CODE == sites_used++)
            site->address = newest_site_start += distance;
        else
            return false;
        TraceOp access = *site;
        access.size = size & 0xfffU;
        if (shape & 1) {
            if (size > chunk->run_count - runs_used ||
                !decode_runs(&shapes, &columns[COLUMN_GAPS], site->address, chunk->runs + runs_used,
                             (uint32_t)size))
                return false;
            access.runs = chunk->runs + runs_used;
            access.has_runs = true;
            runs_used += (uint32_t)size;
        } else if (access.address > ADDRESS_LIMIT - size) {
            return false;
        }
        *op = access;
    }
    return byte_cursor_finished(&codes) && byte_cursor_finished(&starts) &&
           byte_cursor_finished(&shapes) && runs_used == chunk->run_count;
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
           decode_ops(columns, sites, site_count, chunk) &&
           byte_cursor_finished(&columns[COLUMN_DIRECTORY]) &&
           byte_cursor_finished(&columns[COLUMN_SITES]) &&
           byte_cursor_finished(&columns[COLUMN_GAPS]);
}

void chunk_clear(Chunk *chunk)
{
    g_free(chunk->ctas);
    g_free(chunk->warps);
    g_free(chunk->ops);
    g_free(chunk->runs);
}
