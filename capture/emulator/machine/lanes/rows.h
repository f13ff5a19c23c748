/* Whole rows at a time, in the host's vectors. These are written out, since the C compiler does not
 * find them reliably by itself. */
#pragma once

#include "capture/emulator/machine/lanes/operations.h"

#ifdef __AVX2__
#define VECTOR_BYTES 32
#else
#define VECTOR_BYTES 16
#endif

typedef uint32_t Vector __attribute__((vector_size(VECTOR_BYTES), aligned(1), may_alias));
typedef uint64_t WideVector __attribute__((vector_size(VECTOR_BYTES), aligned(1), may_alias));

enum { VECTOR_LANES = VECTOR_BYTES / 4, ROW_VECTORS = WARP_LANES / VECTOR_LANES };

/* Each lane's own bit, in a row of either width. */
extern const uint32_t lane_bits[WARP_LANES];
extern const uint64_t wide_lane_bits[WARP_LANES];

/* Sanitizers put checks into a loop's condition, and gcc then refuses to unroll it. */
#ifdef __SANITIZE_ADDRESS__
#define UNROLLED
#else
#define UNROLLED _Pragma("GCC unroll 16")
#endif

// NOLINTBEGIN(bugprone-macro-parentheses)
#define FOR_EACH_VECTOR(index, is_wide)                                                            \
    UNROLLED for (unsigned index = 0; (index) < (unsigned)ROW_VECTORS << (is_wide); (index)++)
// NOLINTEND(bugprone-macro-parentheses)

ALWAYS_INLINE bool vector_is_zero(Vector vector)
{
#ifdef __AVX2__
    typedef long long Builtin __attribute__((vector_size(VECTOR_BYTES)));
    return __builtin_ia32_ptestz256((Builtin)vector, (Builtin)vector);
#else
    return !(((WideVector)vector)[0] | ((WideVector)vector)[1]);
#endif
}

ALWAYS_INLINE Vector vector_of(uint64_t value, bool is_wide)
{
    return is_wide ? (Vector)((WideVector){0} + value) : (Vector)((Vector){0} + (uint32_t)value);
}

/* All ones in those of its lanes that the mask has. */
ALWAYS_INLINE Vector vector_mask(uint32_t lanes, unsigned index, bool is_wide)
{
    Vector bits =
        is_wide ? ((const Vector *)wide_lane_bits)[index] : ((const Vector *)lane_bits)[index];
    return (Vector)((bits & lanes) == bits);
}

ALWAYS_INLINE uint64_t row_value(const void *row, bool is_wide, unsigned lane)
{
    return is_wide ? ((const uint64_t *)row)[lane] : ((const uint32_t *)row)[lane];
}

ALWAYS_INLINE void row_set(void *row, bool is_wide, unsigned lane, uint64_t value)
{
    if (is_wide)
        ((uint64_t *)row)[lane] = value;
    else
        ((uint32_t *)row)[lane] = (uint32_t)value;
}

ALWAYS_INLINE void row_fill(void *row, bool is_wide, uint64_t value)
{
    FOR_EACH_VECTOR (i, is_wide)
        ((Vector *)row)[i] = vector_of(value, is_wide);
}

ALWAYS_INLINE void row_copy(void *row, const void *values, bool is_wide)
{
    FOR_EACH_VECTOR (i, is_wide)
        ((Vector *)row)[i] = ((const Vector *)values)[i];
}

ALWAYS_INLINE void row_blend_as(void *row, const void *values, bool is_wide, uint32_t lanes)
{
    FOR_EACH_VECTOR (i, is_wide)
        ((Vector *)row)[i] ^=
            (((Vector *)row)[i] ^ ((const Vector *)values)[i]) & vector_mask(lanes, i, is_wide);
}

ALWAYS_INLINE void row_blend(void *row, const void *values, bool is_wide, uint32_t lanes)
{
    if (is_wide)
        row_blend_as(row, values, true, lanes);
    else
        row_blend_as(row, values, false, lanes);
}

ALWAYS_INLINE uint32_t lanes_where(const uint32_t *predicate)
{
    uint32_t lanes = 0;
#ifdef __AVX2__
    typedef float Builtin __attribute__((vector_size(VECTOR_BYTES)));
    FOR_EACH_VECTOR (i, false)
        lanes |= (uint32_t)__builtin_ia32_movmskps256((Builtin)((const Vector *)predicate)[i])
                 << i * VECTOR_LANES;
#else
    FOR_EACH_LANE (lane)
        lanes |= (uint32_t)((int32_t)predicate[lane] >> 31) & lane_bits[lane];
#endif
    return lanes;
}
