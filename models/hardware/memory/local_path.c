#include "models/hardware/memory/local_path.h"

static bool stream_through_l2(Gpu *gpu, OpKind kind, uint64_t line, unsigned lines,
                              MemoryWork *work)
{
    const Machine *machine = gpu->machine;
    uint64_t dirty = 0, sectors = kind == OP_WRITE ? 0 : lines * SECTORS_PER_LINE;
    if (!cache_add_absent(&gpu->l2, line, lines, ALL_SECTORS | (kind == OP_READ ? 0 : LINE_DIRTY),
                          &dirty))
        return false;
    work->reached_l2 = true;
    work->read_memory |= sectors != 0;
    work->memory_ps += sectors ? (uint64_t)lines * machine->memory_read_ps[SECTORS_PER_LINE] : 0;
    for (unsigned each = 1; dirty && each <= SECTORS_PER_LINE; each++) {
        uint64_t written_lines = dirty >> 8 * each & UINT8_MAX;
        sectors += written_lines * each;
        work->memory_ps += written_lines * machine->memory_write_ps[each];
    }
    gpu->stats.l2_lookups += lines;
    gpu->stats.l2_misses += lines;
    gpu->stats.memory_bytes += sectors * SECTOR_BYTES;
    return true;
}

/* Whole lines of one small page. */
static void use_whole_lines(Sm *sm, OpKind kind, uint64_t line, unsigned lines, bool paced,
                            MemoryWork *work)
{
    Gpu *gpu = sm->gpu;
    if (kind == OP_READ && !paced) {
        if (!cache_add_absent(&sm->l1, line, lines, ALL_SECTORS, NULL)) {
            for (unsigned i = 0; i < lines; i++)
                use_local_line(sm, kind, line + i, ALL_SECTORS, work);
            return;
        }
        gpu->stats.l1_lookups += lines;
        gpu->stats.l1_misses += lines;
    }
    work->port_ps += (uint64_t)lines * gpu->machine->l2_ps[kind != OP_READ][SECTORS_PER_LINE];
    if (!stream_through_l2(gpu, kind, line, lines, work))
        for (unsigned i = 0; i < lines; i++)
            use_l2(gpu, kind, line + i, ALL_SECTORS, work);
}

void use_local_range(Sm *sm, OpKind kind, uint64_t address, uint64_t bytes, bool paced,
                     MemoryWork *work)
{
    if (bytes <= 1 << SMALL_PAGE_SHIFT && !((address | bytes) % LINE_BYTES))
        use_whole_lines(sm, kind, address / LINE_BYTES, (unsigned)(bytes / LINE_BYTES), paced,
                        work);
    else
        FOR_EACH_LINE (at, kind, address, bytes)
            use_local_line_as(sm, sm->gpu, kind, paced, at, work);
}
