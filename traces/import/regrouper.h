/* Sorts interleaved records by kernel, CTA and warp, keeping each warp's in order. Memory is
 * bounded: sorted batches go to a temporary file, and are merged on the way out. */
#pragma once

#include "traces/format/varint.h"
#include "traces/ops.h"

enum { LARGEST_REGROUPED_RECORD_BYTES = 32 << 10 };

typedef struct {
    uint64_t kernel;
    uint64_t cta; /* from cta_key */
    uint64_t warp;
} WarpKey;

/* Sorts as the linear index does, without the grid. CUDA keeps y and z below 2^16. */
static inline bool cta_key(const uint32_t cta[3], uint64_t *key, GError **error)
{
    *key = (uint64_t)cta[2] << 48 | (uint64_t)cta[1] << 32 | cta[0];
    return MAX(cta[1], cta[2]) <= UINT16_MAX ||
           fail_input(error, "a CTA's y or z is beyond CUDA's limit of 65535");
}

static inline uint64_t cta_key_index(uint64_t key, const uint32_t grid[3])
{
    return ((key >> 48) * grid[1] + (uint16_t)(key >> 32)) * grid[0] + (uint32_t)key;
}

/* Whole records of one warp, which may have more in the next segment. */
typedef struct {
    WarpKey key;
    ByteCursor records;
} Segment;

typedef struct Regrouper Regrouper;

Regrouper *regrouper_new(size_t batch_bytes);
void regrouper_free(Regrouper *regrouper);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Regrouper, regrouper_free)

/* Where to append the warp's next record, before any other call. Null on an error. */
GString *regrouper_record(Regrouper *regrouper, const WarpKey *key, GError **error);

/* Moves to the first segment. The segments can be read any number of times. */
bool regrouper_rewind(Regrouper *regrouper, GError **error);
bool regrouper_advance(Regrouper *regrouper, GError **error);

/* Null after the last. */
const Segment *regrouper_current(const Regrouper *regrouper);
