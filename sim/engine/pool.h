/* Objects of one size, recycled quickly and all freed together, wherever a run stopped. */
#pragma once

#include <glib.h>

typedef struct PoolSpare {
    struct PoolSpare *next;
} PoolSpare;

typedef struct {
    size_t object_bytes;
    PoolSpare *spare;
    GPtrArray *slabs;
} Pool;

void pool_init(Pool *pool, size_t object_bytes);
void pool_clear(Pool *pool);
void pool_grow(Pool *pool);

/* The content is undefined. */
static inline void *pool_take(Pool *pool)
{
    if (G_UNLIKELY(!pool->spare))
        pool_grow(pool);
    PoolSpare *object = pool->spare;
    pool->spare = object->next;
    __builtin_prefetch(pool->spare);
    return object;
}

static inline void pool_return(Pool *pool, void *object)
{
    ((PoolSpare *)object)->next = pool->spare;
    pool->spare = object;
}
