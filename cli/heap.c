#include "cli/heap.h"

#include "sim/units.h"

#include <malloc.h>
#include <sys/mman.h>

enum { HUGE_HEAP_BYTES = 64 * MIB, HUGE_PAGE_BYTES = 2 * MIB, GLIBC_MOST_MAPPINGS = 65536 };

/* A block is taken from the heap, advised and given back. The advice lasts, since the heap is not
 * trimmed. */
void heap_use_huge_pages(void)
{
    mallopt(M_ARENA_MAX, 1);
    mallopt(M_TRIM_THRESHOLD, 2 * HUGE_HEAP_BYTES);
    mallopt(M_MMAP_THRESHOLD, 2 * HUGE_PAGE_BYTES);
    mallopt(M_MMAP_MAX, 0);
    g_autofree char *block = g_try_malloc(HUGE_HEAP_BYTES);
    mallopt(M_MMAP_MAX, GLIBC_MOST_MAPPINGS);
    if (block)
        madvise(block + -(uintptr_t)block % HUGE_PAGE_BYTES, HUGE_HEAP_BYTES - HUGE_PAGE_BYTES,
                MADV_HUGEPAGE);
}
