/* Quantities with units, to and from text. All are held as whole numbers of a base unit. */
#pragma once

#include "sim/error.h"

#include <inttypes.h>

#define KIB UINT64_C(1024)
#define MIB (1024 * KIB)
#define GIB (1024 * MIB)
#define TIB (1024 * GIB)

#define PS_PER_NS UINT64_C(1000)
#define PS_PER_US (1000 * PS_PER_NS)
#define PS_PER_MS (1000 * PS_PER_US)
#define PS_PER_S (1000 * PS_PER_MS)

#define MILLIONTHS UINT64_C(1000000)

typedef enum {
    UNIT_COUNT,
    UNIT_BYTES,
    UNIT_TIME,      /* picoseconds */
    UNIT_BANDWIDTH, /* bytes per second */
    UNIT_FREQUENCY, /* hertz */
    UNIT_RATIO,     /* millionths; written 1.5 or 150% */
} Unit;

bool quantity_parse(const char *text, Unit unit, uint64_t *value, GError **error);

/* Text that parses back to exactly `value`. */
char *quantity_format(uint64_t value, Unit unit);

/* Three significant digits, for people. */
char *quantity_describe(double value, Unit unit);

const char *unit_name(Unit unit);

static inline uint64_t divide_up(uint64_t value, uint64_t divisor)
{
    return value / divisor + (value % divisor != 0);
}

/* The least mask of low bits that tells `count` things apart. */
static inline uint64_t mask_for(uint64_t count)
{
    return (UINT64_C(1) << g_bit_storage(count - 1)) - 1;
}

static inline uint64_t ps_to_ns(uint64_t time_ps)
{
    return (time_ps + PS_PER_NS / 2) / PS_PER_NS;
}

/* Rounded up, so that nothing ever beats its bandwidth. */
static inline uint64_t transfer_time_ps(uint64_t bytes, uint64_t bytes_per_s)
{
    __extension__ typedef unsigned __int128 Wide;
    return (uint64_t)(((Wide)bytes * PS_PER_S + bytes_per_s - 1) / bytes_per_s);
}

static inline bool is_power_of_two(uint64_t value)
{
    return value && !(value & (value - 1));
}

static inline unsigned log2_of(uint64_t power_of_two)
{
    return (unsigned)__builtin_ctzll(power_of_two);
}

/* For the innermost loop, which the compiler would otherwise cut into calls. */
#define ALWAYS_INLINE static inline __attribute__((always_inline))

/* Visits the index of each set bit of a 64-bit mask, lowest first. */
#define FOR_EACH_BIT(index, mask)                                                                  \
    for (uint64_t index##_left = (mask), (index) = 0;                                              \
         index##_left && ((index) = (uint64_t)__builtin_ctzll(index##_left), true);                \
         index##_left &= index##_left - 1)
