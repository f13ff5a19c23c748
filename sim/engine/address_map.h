/* A flat hash table from 64-bit keys to non-null pointers, for lookups on the hot path. */
#pragma once

#include "sim/random.h"

#include <stddef.h>

typedef struct {
    uint64_t key;
    void *value;
} AddressMapSlot;

typedef struct {
    AddressMapSlot *slots;
    uint32_t mask;
    uint32_t count;
} AddressMap;

void address_map_init(AddressMap *map);

/* Calls `free_value`, if given, on every value. */
void address_map_clear(AddressMap *map, void (*free_value)(void *));

/* The key must be absent. */
void address_map_insert(AddressMap *map, uint64_t key, void *value);

static inline void *address_map_find(const AddressMap *map, uint64_t key)
{
    uint32_t index = hash_quick(key) & map->mask;
    while (map->slots[index].key != key && map->slots[index].value)
        index = (index + 1) & map->mask;
    return map->slots[index].value;
}
