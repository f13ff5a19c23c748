/* Floating-point formats narrower than float: half, bfloat16, tf32 and the two of eight bits. */
#pragma once

#include "sim/units.h"

#include <math.h>
#include <string.h>

typedef enum { ROUND_NEAREST, ROUND_TO_ZERO, ROUND_DOWN, ROUND_UP, ROUND_AWAY } Rounding;

ALWAYS_INLINE uint32_t bits_of_float(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

ALWAYS_INLINE float float_of_bits(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* A GPU's single-precision arithmetic has one NaN, where hosts differ. */
ALWAYS_INLINE float with_canonical_nan(float value)
{
    return isnan(value) ? float_of_bits(INT32_MAX) : value;
}

ALWAYS_INLINE float float_from_half(uint32_t half)
{
    uint32_t magnitude = half & 0x7fff, sign = (half & 0x8000) << 16;
    uint32_t normal = (magnitude << 13) + (magnitude >= 0x7c00 ? 224U << 23 : 112U << 23);
    uint32_t subnormal = bits_of_float((float)(int32_t)magnitude * 0x1p-24F);
    return with_canonical_nan(float_of_bits((magnitude < 0x400 ? subnormal : normal) | sign));
}

/* With `saturates`, what is too large becomes the largest number, and never infinity. */
static inline uint32_t small_format(unsigned exponent_bits, unsigned fraction_bits,
                                    Rounding rounding, bool saturates)
{
    return exponent_bits | fraction_bits << 4 | (unsigned)rounding << 8 | (unsigned)saturates << 12;
}

ALWAYS_INLINE uint32_t small_from_float(uint32_t bits, uint32_t format)
{
    int32_t exponent_bits = format & 15, fraction_bits = format >> 4 & 15;
    int32_t magnitude = bits & INT32_MAX, is_negative = (int32_t)(bits >> 31);
    int32_t rounding = format >> 8 & 15, nan = (1 << (exponent_bits + fraction_bits)) - 1;
    int32_t infinity = nan >> fraction_bits << fraction_bits;
    /* e4m3 gives up its infinities for seven more numbers. */
    int32_t largest = exponent_bits == 4 ? nan - 1 : infinity - 1;

    int32_t exponent = MAX(magnitude >> 23, 1) - 128 + (1 << (exponent_bits - 1));
    int32_t significand = (magnitude & 0x7fffff) | (magnitude >> 23 ? 1 << 23 : 0);
    int32_t shift = MIN(23 - fraction_bits + MAX(1 - exponent, 0), 30);
    int32_t kept = ((MAX(exponent, 1) - 1) << fraction_bits) + (significand >> shift);
    int32_t lost = significand & ((1 << shift) - 1), half = 1 << (shift - 1);
    int32_t is_outwards = rounding == ROUND_UP - is_negative;
    int32_t is_inwards = (rounding == ROUND_TO_ZERO) | (rounding == ROUND_DOWN + is_negative);
    int32_t bias = (kept & 1) | (rounding == ROUND_AWAY);
    int32_t rounded = kept + (is_outwards ? lost > 0 : (lost + bias > half) & !is_inwards);

    int32_t stays_finite = (int32_t)(format >> 12) | (is_inwards & (magnitude != 0x7f800000));
    rounded = rounded <= largest ? rounded : stays_finite ? largest : infinity;
    return (uint32_t)(magnitude > 0x7f800000 ? nan : rounded | (is_negative ? nan + 1 : 0));
}

/* Its last bit is set if anything was lost, so that rounding it again is as good as once. */
ALWAYS_INLINE float float_rounded_to_odd(double value)
{
    float nearest = (float)value;
    uint32_t bits = bits_of_float(nearest) - (fabs((double)nearest) > fabs(value));
    return float_of_bits(bits | ((double)nearest != value));
}

/* The product is exact in a double, and Knuth's two-sum finds what the addition loses. */
ALWAYS_INLINE float multiply_add_to_odd(float a, float b, float c)
{
    double product = (double)a * (double)b, sum = product + (double)c, part = sum - product;
    double lost = (product - (sum - part)) + ((double)c - part);
    bool hides_loss = (double)(float)sum == sum && fabs(lost) > 0;
    return float_rounded_to_odd(hides_loss ? sum + copysign(sum * 0x1p-40, lost) : sum);
}
