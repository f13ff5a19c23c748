/* A name for some content. It has 128 bits, so that two contents never share one by chance, but it
 * is no defence against content that was made to collide. */
#pragma once

#include "sim/random.h"

#include <string.h>

typedef struct {
    uint64_t halves[2];
} Fingerprint;

static inline void fingerprint_add(Fingerprint *print, uint64_t word)
{
    print->halves[0] = hash_mix(print->halves[0] + word + UINT64_C(0x9e3779b97f4a7c15));
    print->halves[1] = hash_mix(print->halves[1] ^ (word << 23 | word >> 41)) + print->halves[0];
}

static inline void fingerprint_add_bytes(Fingerprint *print, const void *bytes, size_t size)
{
    uint64_t word = 0;
    size_t done = 0;
    for (; done + sizeof word <= size; done += sizeof word) {
        memcpy(&word, (const char *)bytes + done, sizeof word);
        fingerprint_add(print, word);
    }
    word = 0;
    if (done < size)
        memcpy(&word, (const char *)bytes + done, size - done);
    fingerprint_add(print, word);
    fingerprint_add(print, size);
}
