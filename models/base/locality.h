/* Counts of accesses by where their data was. */
#pragma once

#include <stdint.h>

/* These are in order of distance, since an access counts under the farthest that it touches. */
typedef enum { LOCALITY_LOCAL, LOCALITY_PEER, LOCALITY_HOST, LOCALITIES } Locality;

typedef struct {
    uint64_t by_locality[LOCALITIES];
} AccessCounts;

static inline uint64_t access_counts_total(const AccessCounts *counts)
{
    return counts->by_locality[LOCALITY_LOCAL] + counts->by_locality[LOCALITY_PEER] +
           counts->by_locality[LOCALITY_HOST];
}
