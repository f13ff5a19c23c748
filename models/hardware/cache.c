#include "models/hardware/cache.h"

static bool has_divisor(uint64_t number)
{
    for (uint64_t divisor = 2; divisor * divisor <= number; divisor++)
        if (number % divisor == 0)
            return true;
    return false;
}

CacheShape cache_shape(uint64_t bytes)
{
    uint64_t sets = bytes / ((uint64_t)LINE_BYTES * CACHE_WAYS);
    while (has_divisor(sets))
        sets--;
    return (CacheShape){sets ? UINT64_MAX / sets + 1 : 0, (uint32_t)sets};
}
