#include "sim/engine/address_map.h"

#include <glib.h>

enum { FIRST_SLOTS = 64 };

void address_map_init(AddressMap *map)
{
    *map = (AddressMap){.slots = g_new0(AddressMapSlot, FIRST_SLOTS), .mask = FIRST_SLOTS - 1};
}

void address_map_clear(AddressMap *map, void (*free_value)(void *))
{
    for (size_t i = 0; free_value && map->slots && i <= map->mask; i++)
        if (map->slots[i].value)
            free_value(map->slots[i].value);
    g_free(map->slots);
    *map = (AddressMap){0};
}

static void place(AddressMap *map, AddressMapSlot slot)
{
    uint32_t index = hash_quick(slot.key) & map->mask;
    while (map->slots[index].value)
        index = (index + 1) & map->mask;
    map->slots[index] = slot;
}

void address_map_insert(AddressMap *map, uint64_t key, void *value)
{
    if (++map->count > map->mask / 2) {
        g_autofree AddressMapSlot *old_slots = map->slots;
        size_t old_size = (size_t)map->mask + 1;
        map->slots = g_new0(AddressMapSlot, 2 * old_size);
        map->mask = 2 * map->mask + 1;
        for (size_t i = 0; i < old_size; i++)
            if (old_slots[i].value)
                place(map, old_slots[i]);
    }
    place(map, (AddressMapSlot){key, value});
}
