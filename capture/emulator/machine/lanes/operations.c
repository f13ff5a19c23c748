#include "capture/emulator/machine/lanes/operations.h"

#include "capture/emulator/machine/lanes/small_floats.h"

#include <tgmath.h>

typedef uint32_t U32;
typedef uint64_t U64;
typedef int32_t S32;
typedef int64_t S64;
typedef float F32;
typedef double F64;
__extension__ typedef unsigned __int128 U128;
__extension__ typedef __int128 S128;

#define PREDICATE(holds) ((holds) ? UINT32_MAX : 0)

/* Division by zero is unspecified; a GPU gives all ones. */
ALWAYS_INLINE U32 signed_quotient(S32 dividend, S32 divisor)
{
    bool is_plain = (U32)divisor + 1 > 1;
    U32 quotient = (U32)(S32)((F64)dividend / (is_plain ? divisor : 1));
    return is_plain ? quotient : divisor ? -quotient : UINT32_MAX;
}

ALWAYS_INLINE U64 reversed_bits(U64 bits)
{
    bits = (bits >> 1 & 0x5555555555555555) | (bits & 0x5555555555555555) << 1;
    bits = (bits >> 2 & 0x3333333333333333) | (bits & 0x3333333333333333) << 2;
    bits = (bits >> 4 & 0x0f0f0f0f0f0f0f0f) | (bits & 0x0f0f0f0f0f0f0f0f) << 4;
    return __builtin_bswap64(bits);
}

static U32 nth_one(U32 mask, U32 base, S32 nth)
{
    if (!nth)
        return base < 32 && mask >> base & 1 ? base : UINT32_MAX;
    S64 left = nth < 0 ? -(S64)nth : nth;
    for (U32 bit = base; bit < 32; bit += nth < 0 ? UINT32_MAX : 1)
        if (mask >> bit & 1 && !--left)
            return bit;
    return UINT32_MAX;
}

/* Each nibble of `selectors` picks one of eight bytes, or with its top bit that byte's sign. */
ALWAYS_INLINE U32 permuted_bytes(U32 low, U32 high, U32 selectors)
{
    U32 result = 0;
    for (unsigned i = 0; i < 4; i++, selectors >>= 4) {
        U32 byte = (selectors & 4 ? high : low) >> (selectors & 3) * 8 & 0xff;
        result |= (selectors & 8 ? (byte >> 7) * 0xff : byte) << i * 8;
    }
    return result;
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define OPERATION(name, Result, A, B, C, value)                                                    \
    static void run_##name(void *result, const void *row_a, const void *row_b, const void *row_c)  \
    {                                                                                              \
        LANES_ARE_INDEPENDENT                                                                      \
        FOR_EACH_LANE (lane) {                                                                     \
            A a = ((const A *)row_a)[lane];                                                        \
            B b = ((const B *)row_b)[lane];                                                        \
            C c = ((const C *)row_c)[lane];                                                        \
            (void)b, (void)c;                                                                      \
            ((Result *)result)[lane] = (Result)(value);                                            \
        }                                                                                          \
    }
#include "capture/emulator/machine/lanes/operations.inc"
// NOLINTEND(bugprone-macro-parentheses)

const LaneOperationInfo lane_operations[LANE_OPERATIONS] = {
#define OPERATION(name, Result, ...) {run_##name, sizeof(Result) == sizeof(U64)},
#include "capture/emulator/machine/lanes/operations.inc"
};
