#include "models/hardware/memory/local_path.h"

/* The lines are whole, and lie in one small page. */
static void use_whole_lines(L1Cache *l1, GpuMemory *memory, OpKind kind, bool paced, uint64_t line,
                            unsigned lines, MemoryWork *work)
{
    if (kind == OP_READ && !paced) {
        if (!cache_add_absent(&l1->tags, line, lines, ALL_SECTORS, NULL)) {
            for (unsigned i = 0; i < lines; i++)
                use_local_line(l1, memory, OP_READ, false, line + i, ALL_SECTORS, work);
            return;
        }
        l1->stats->lookups += lines;
        l1->stats->misses += lines;
    }
    work->port_ps += (uint64_t)lines * memory->l2_ps[kind != OP_READ][SECTORS_PER_LINE];
    use_l2_for_lines(memory, kind, line, lines, work);
}

void use_local_range(L1Cache *l1, GpuMemory *memory, OpKind kind, bool paced, uint64_t address,
                     uint64_t bytes, MemoryWork *work)
{
    if (bytes <= 1 << SMALL_PAGE_SHIFT && !((address | bytes) % LINE_BYTES))
        use_whole_lines(l1, memory, kind, paced, address / LINE_BYTES,
                        (unsigned)(bytes / LINE_BYTES), work);
    else
        FOR_EACH_LINE (at, kind, address, bytes)
            use_local_line(l1, memory, kind, paced, at.line, at.sectors, work);
}
