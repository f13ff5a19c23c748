#include "sim/engine/pool.h"

#include "sim/cores.h"

#include <stdint.h>

enum { SLAB_BYTES = 16384 };

void pool_init(Pool *pool, size_t object_bytes)
{
    *pool = (Pool){object_bytes, NULL, g_ptr_array_new_with_free_func(g_free)};
}

void pool_clear(Pool *pool)
{
    g_ptr_array_unref(pool->slabs);
}

void pool_grow(Pool *pool)
{
    size_t count = MAX(1, SLAB_BYTES / pool->object_bytes);
    char *slab = g_malloc(count * pool->object_bytes + CORE_LINE_BYTES);
    g_ptr_array_add(pool->slabs, slab);
    slab += -(uintptr_t)slab % CORE_LINE_BYTES;
    while (count--)
        pool_return(pool, slab + count * pool->object_bytes);
}
