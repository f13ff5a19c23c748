#include "capture/emulator/machine/lanes/rows.h"

#define FOUR_BITS(first, one)                                                                      \
    (one) << (first), (one) << ((first) + 1), (one) << ((first) + 2), (one) << ((first) + 3)
#define ALL_BITS(one)                                                                              \
    {                                                                                              \
        FOUR_BITS(0, one), FOUR_BITS(4, one), FOUR_BITS(8, one), FOUR_BITS(12, one),               \
            FOUR_BITS(16, one), FOUR_BITS(20, one), FOUR_BITS(24, one), FOUR_BITS(28, one)         \
    }

const uint32_t lane_bits[WARP_LANES] = ALL_BITS(1U);

/* In both halves, so that they can be compared as 32-bit numbers. */
const uint64_t wide_lane_bits[WARP_LANES] = ALL_BITS(UINT64_C(0x100000001));
