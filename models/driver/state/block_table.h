/* An element for each VA block. Whoever needs state of its own for blocks keeps one of these, so
 * that the block itself holds only what the driver needs. */
#pragma once

#include "models/driver/state/va_block.h"

typedef struct {
    GArray *elements;
    size_t element_bytes;
} BlockTable;

static inline BlockTable block_table_new(size_t element_bytes)
{
    return (BlockTable){g_array_new(FALSE, TRUE, (guint)element_bytes), element_bytes};
}

static inline void block_table_clear(BlockTable *table)
{
    g_array_unref(table->elements);
}

/* Blocks from this number on have never been asked for. */
static inline uint32_t block_table_length(const BlockTable *table)
{
    return table->elements->len;
}

static inline void *block_table_element(const BlockTable *table, uint32_t number)
{
    return table->elements->data + number * table->element_bytes;
}

/* The element is zeroed at first. It may move when a newer block is asked for. */
static inline void *block_table_at(const BlockTable *table, const UmsimBlock *block)
{
    if (G_UNLIKELY(block->number >= table->elements->len))
        g_array_set_size(table->elements, block->number + 1);
    return block_table_element(table, block->number);
}
