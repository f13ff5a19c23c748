#include "traces/format/varint.h"

Varint varint_read(const uint8_t *next, const uint8_t *end)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && next < end; shift += 7) {
        value |= (uint64_t)(*next & 0x7f) << shift;
        if (*next++ < 0x80)
            return (Varint){value, next};
    }
    return (Varint){0, NULL};
}
