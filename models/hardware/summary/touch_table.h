/* The touches of one turn or step while they are gathered, in the order in which they first came.
 */
#pragma once

#include "models/hardware/summary/step.h"
#include "sim/random.h"

typedef struct {
    Touch touch;
    uint64_t key;
    uint64_t place_bits;
    uint64_t cta_pages; /* that `cta` has asked for so far */
    uint32_t cta, slot;
    uint32_t position; /* in the finished step */
} DraftTouch;

typedef struct {
    DraftTouch *drafts;
    uint32_t count, capacity;
    uint32_t *slots; /* indices; one that its draft does not point back to is empty */
} TouchTable;

TouchTable touch_table_new(void);
void touch_table_clear(TouchTable *table);
void touch_table_grow(TouchTable *table);

static inline uint64_t touch_key(uint64_t address, OpKind kind)
{
    return address >> SPAN_SHIFT << 2 | kind;
}

/* The draft with the key; or null, and then `free_slot` is where it would go. */
ALWAYS_INLINE DraftTouch *touch_table_find(const TouchTable *table, uint64_t key,
                                           uint32_t *free_slot)
{
    uint32_t mask = 2 * table->capacity - 1;
    for (uint32_t slot = hash_reduce(hash_quick(key), mask + 1);; slot = (slot + 1) & mask) {
        uint32_t index = table->slots[slot];
        if (index >= table->count || table->drafts[index].slot != slot) {
            *free_slot = slot;
            return NULL;
        }
        if (table->drafts[index].key == key)
            return &table->drafts[index];
    }
}

/* A new draft is all zeroes but for its key and slot. It may move the others. */
ALWAYS_INLINE DraftTouch *touch_table_at(TouchTable *table, uint64_t key)
{
    if (G_UNLIKELY(table->count == table->capacity))
        touch_table_grow(table);
    uint32_t slot = 0;
    DraftTouch *draft = touch_table_find(table, key, &slot);
    if (draft)
        return draft;
    table->slots[slot] = table->count;
    draft = &table->drafts[table->count++];
    *draft = (DraftTouch){.key = key, .slot = slot};
    return draft;
}

uint64_t touch_table_count_pages(const TouchTable *table);

/* Whether at most `most` of the turn's pages are missing from the step. */
bool touch_table_nearly_covers(const TouchTable *step, const TouchTable *turn, uint64_t most);

void touch_table_merge(TouchTable *step, const TouchTable *turn);

/* Writes the finished touches into the step, which must have room for them. */
void touch_table_finish(TouchTable *table, Step *step);
