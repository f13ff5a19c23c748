#include "sim/fingerprint.h"

/* Another shared library would add to the time that every run takes to start. */
#define XXH_INLINE_ALL
#include <xxhash.h>

void fingerprint_add_bytes(Fingerprint *print, const void *bytes, size_t size)
{
    XXH128_hash_t more = XXH3_128bits(bytes, size);
    uint64_t both[] = {print->halves[0], print->halves[1], more.low64, more.high64};
    XXH128_hash_t sum = XXH3_128bits(both, sizeof both);
    *print = (Fingerprint){{sum.low64, sum.high64}};
}
