#include "cli/heap.h"

#include "sim/units.h"

#include <malloc.h>
#include <sys/mman.h>

enum { HUGE_HEAP_BYTES = 64 * MIB, HUGE_PAGE_BYTES = 2 * MIB, GLIBC_MOST_MAPPINGS = 65536 };

/* A block is taken from the heap, advised and given back. The advice lasts, since the heap is not
 * trimmed. What lies before the first huge page stays taken, so that it is never touched. */
void heap_use_huge_pages(void)
{
    mallopt(M_ARENA_MAX, 1);
    mallopt(M_TRIM_THRESHOLD, 2 * HUGE_HEAP_BYTES);
    mallopt(M_MMAP_THRESHOLD, 2 * HUGE_PAGE_BYTES);
    mallopt(M_MMAP_MAX, 0);
    static char *block;
    block = g_try_malloc(HUGE_HEAP_BYTES);
    mallopt(M_MMAP_MAX, GLIBC_MOST_MAPPINGS);
    if (!block)
        return;
    size_t front_bytes = HUGE_PAGE_BYTES - (uintptr_t)block % HUGE_PAGE_BYTES;
    madvise(block + front_bytes, HUGE_HEAP_BYTES - HUGE_PAGE_BYTES, MADV_HUGEPAGE);
    block = g_realloc(block, front_bytes);
}
