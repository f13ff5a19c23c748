/* A name for some content. It has 128 bits, so that two contents never share one by chance, but it
 * is no defence against content that was made to collide. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t halves[2];
} Fingerprint;

void fingerprint_add_bytes(Fingerprint *print, const void *bytes, size_t size);

static inline void fingerprint_add(Fingerprint *print, uint64_t word)
{
    fingerprint_add_bytes(print, &word, sizeof word);
}
