#include "models/base/destinations.h"

#include "sim/units.h"

#include <string.h>

/* For the pages of one word of a mask. */
static uint64_t bound_for(const uint8_t *destinations, uint64_t pages, UmsimProcessor to)
{
    if (pages == UINT64_MAX && *destinations == to && !memcmp(destinations, destinations + 1, 63))
        return pages;
    uint64_t bound = 0;
    FOR_EACH_BIT (page, pages)
        bound |= (uint64_t)(destinations[page] == to) << page;
    return bound;
}

UmsimPages destinations_take_group(const UmsimFault *fault, UmsimPages *pages, UmsimProcessor *to)
{
    *to = fault->destination[umsim_pages_next(pages, 0)];
    UmsimPages group = *pages;
    for (size_t word = 0; word < UMSIM_PAGE_WORDS; word++)
        if (group.words[word]) {
            uint64_t bound = bound_for(fault->destination + 64 * word, group.words[word], *to);
            if (bound != group.words[word])
                group.words[word] = bound;
        }
    *pages = umsim_pages_without(*pages, group);
    return group;
}
