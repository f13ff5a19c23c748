/* Every operation that treats the lanes alike: its name, the types of the result and of the operands
 * a, b and c, and its value in one lane. Families list their members in a fixed order, so that the
 * compiler can count to the one that it wants. A predicate is 0 or all ones. */

#define BOTH_WIDTHS(name, value)                                                                   \
    OPERATION(name##_32, U32, U32, U32, U32, value)                                                \
    OPERATION(name##_64, U64, U64, U64, U64, value)
#define INTEGERS(name, value)                                                                      \
    OPERATION(name##_U32, U32, U32, U32, U32, value)                                               \
    OPERATION(name##_U64, U64, U64, U64, U64, value)                                               \
    OPERATION(name##_S32, S32, S32, S32, S32, value)                                               \
    OPERATION(name##_S64, S64, S64, S64, S64, value)
#define REALS(name, value)                                                                         \
    OPERATION(name##_F32, F32, F32, F32, F32, with_canonical_nan(value))                           \
    OPERATION(name##_F64, F64, F64, F64, F64, value)
#define COMPARISONS(name, holds)                                                                   \
    OPERATION(name##_U32, U32, U32, U32, U32, PREDICATE(holds))                                    \
    OPERATION(name##_U64, U32, U64, U64, U64, PREDICATE(holds))                                    \
    OPERATION(name##_S32, U32, S32, S32, S32, PREDICATE(holds))                                    \
    OPERATION(name##_S64, U32, S64, S64, S64, PREDICATE(holds))                                    \
    OPERATION(name##_F32, U32, F32, F32, F32, PREDICATE(holds))                                    \
    OPERATION(name##_F64, U32, F64, F64, F64, PREDICATE(holds))

BOTH_WIDTHS(MOVE, a)
BOTH_WIDTHS(ADD, a + b)
BOTH_WIDTHS(SUBTRACT, a - b)
BOTH_WIDTHS(MULTIPLY, a * b)
BOTH_WIDTHS(MULTIPLY_ADD, a * b + c)
BOTH_WIDTHS(AND, a & b)
BOTH_WIDTHS(OR, a | b)
BOTH_WIDTHS(XOR, a ^ b)
BOTH_WIDTHS(MERGE, (a & c) | (b & ~c))
BOTH_WIDTHS(SHIFT_LEFT, b < 8 * sizeof a ? a << b : 0)
BOTH_WIDTHS(SHIFT_LEFT_ADD, (b < 8 * sizeof a ? a << b : 0) + c)
OPERATION(SHIFT_RIGHT_U32, U32, U32, U32, U32, b < 32 ? a >> b : 0)
OPERATION(SHIFT_RIGHT_U64, U64, U64, U64, U64, b < 64 ? a >> b : 0)
OPERATION(SHIFT_RIGHT_S32, S32, S32, U32, U32, a >> MIN(b, 31))
OPERATION(SHIFT_RIGHT_S64, S64, S64, U64, U64, a >> MIN(b, 63))
OPERATION(SELECT_32, U32, U32, U32, U32, c ? a : b)
OPERATION(SELECT_64, U64, U64, U64, U32, c ? a : b)
INTEGERS(MINIMUM, MIN(a, b))
REALS(MINIMUM, isnan(b) || a < b || (a == b && copysign(1.0F, a) < 0) ? a : b)
INTEGERS(MAXIMUM, MAX(a, b))
REALS(MAXIMUM, isnan(b) || a > b || (a == b && copysign(1.0F, a) > 0) ? a : b)
COMPARISONS(EQUAL, a == b)
COMPARISONS(UNEQUAL, a < b || a > b)
COMPARISONS(LESS, a < b)
COMPARISONS(AT_MOST, a <= b)

OPERATION(MULTIPLY_WIDE_U32, U64, U32, U32, U32, (U64)a * b)
OPERATION(MULTIPLY_WIDE_S32, S64, S32, S32, S32, (S64)a * b)
OPERATION(MULTIPLY_WIDE_ADD_U32, U64, U32, U32, U64, (U64)a * b + c)
OPERATION(MULTIPLY_WIDE_ADD_S32, U64, S32, S32, U64, (U64)((S64)a * b) + c)
OPERATION(MULTIPLY_HIGH_U32, U32, U32, U32, U32, (U64)a * b >> 32)
OPERATION(MULTIPLY_HIGH_U64, U64, U64, U64, U64, (U128)a * b >> 64)
OPERATION(MULTIPLY_HIGH_S32, S32, S32, S32, S32, (S64)a * b >> 32)
OPERATION(MULTIPLY_HIGH_S64, S64, S64, S64, S64, (S128)a * b >> 64)
/* A double holds every 32-bit quotient, and the host divides those a vector at a time. */
OPERATION(DIVIDE_U32, U32, U32, U32, U32, b > 1 ? (U32)(S32)((F64)a / MAX(b, 2)) : b ? a : ~0U)
OPERATION(DIVIDE_U64, U64, U64, U64, U64, b ? a / b : UINT64_MAX)
OPERATION(DIVIDE_S32, U32, S32, S32, S32, signed_quotient(a, b))
OPERATION(DIVIDE_S64, U64, S64, S64, S64, b == -1 ? -(U64)a : b ? (U64)(a / b) : UINT64_MAX)

OPERATION(EXTEND_U32, U64, U32, U32, U32, a)
OPERATION(EXTEND_S32, S64, S32, S32, S32, a)
OPERATION(LOW_HALF, U32, U64, U64, U64, a)
OPERATION(HIGH_HALF, U32, U64, U64, U64, a >> 32)
OPERATION(JOIN_HALVES, U64, U32, U32, U32, (U64)b << 32 | a)
OPERATION(EXTEND_SIGN, S32, U32, U32, U32, (S32)(a << b % 32) >> b % 32) /* over the top b bits */

OPERATION(COUNT_ONES_32, U32, U32, U32, U32, __builtin_popcount(a))
OPERATION(COUNT_ONES_64, U32, U64, U64, U64, __builtin_popcountll(a))
OPERATION(COUNT_LEADING_ZEROS_32, U32, U32, U32, U32, a ? __builtin_clz(a) : 32)
OPERATION(COUNT_LEADING_ZEROS_64, U32, U64, U64, U64, a ? __builtin_clzll(a) : 64)
OPERATION(REVERSE_32, U32, U32, U32, U32, reversed_bits(a) >> 32)
OPERATION(REVERSE_64, U64, U64, U64, U64, reversed_bits(a))
OPERATION(FIND_NTH_ONE, U32, U32, U32, S32, nth_one(a, b, c))
OPERATION(PERMUTE, U32, U32, U32, U32, permuted_bytes(a, b, c))

REALS(ADD, a + b)
REALS(SUBTRACT, a - b)
REALS(MULTIPLY, a * b)
REALS(MULTIPLY_ADD, fma(a, b, c))
REALS(DIVIDE, a / b)
REALS(SQUARE_ROOT, sqrt(a))
REALS(SATURATE, a > 0 ? MIN(a, 1) : 0)
/* In the order of Rounding. */
REALS(ROUND_NEAREST, nearbyint(a))
REALS(ROUND_TO_ZERO, trunc(a))
REALS(ROUND_DOWN, floor(a))
REALS(ROUND_UP, ceil(a))
OPERATION(FLUSH_32, U32, U32, U32, U32, a & b ? a : a & ~(b | (b - 1))) /* b: the exponent's bits */
OPERATION(FLUSH_64, U64, U64, U64, U64, a & b ? a : a & ~(b | (b - 1)))
/* PTX only bounds the error of these. */
OPERATION(SINE, F32, F32, F32, F32, with_canonical_nan(sin(a)))
OPERATION(COSINE, F32, F32, F32, F32, with_canonical_nan(cos(a)))
OPERATION(LOGARITHM, F32, F32, F32, F32, with_canonical_nan(log2(a)))
OPERATION(EXPONENTIAL, F32, F32, F32, F32, with_canonical_nan(exp2(a)))
OPERATION(HYPERBOLIC_TANGENT, F32, F32, F32, F32, with_canonical_nan(tanh(a)))

OPERATION(F32_FROM_U32, F32, U32, U32, U32, a)
OPERATION(F32_FROM_U64, F32, U64, U64, U64, a)
OPERATION(F32_FROM_S32, F32, S32, S32, S32, a)
OPERATION(F32_FROM_S64, F32, S64, S64, S64, a)
OPERATION(F64_FROM_U32, F64, U32, U32, U32, a)
OPERATION(F64_FROM_U64, F64, U64, U64, U64, a)
OPERATION(F64_FROM_S32, F64, S32, S32, S32, a)
OPERATION(F64_FROM_S64, F64, S64, S64, S64, a)
OPERATION(F64_FROM_F32, F64, F32, F32, F32, a)
OPERATION(F32_FROM_F64, F32, F64, F64, F64, with_canonical_nan((F32)a))
/* These truncate and saturate. A NaN gives b. */
OPERATION(U32_FROM_F64, U32, F64, U32, U32, isnan(a) ? b : (U32)CLAMP(a, 0, UINT32_MAX))
OPERATION(U64_FROM_F64, U64, F64, U64, U64, isnan(a) ? b : a >= 0x1p64 ? UINT64_MAX : (U64)MAX(a, 0))
OPERATION(S32_FROM_F64, S32, F64, S32, S32, isnan(a) ? b : (S32)CLAMP(a, INT32_MIN, INT32_MAX))
OPERATION(S64_FROM_F64, S64, F64, S64, S64,
          isnan(a) ? b : a >= 0x1p63 ? INT64_MAX : (S64)MAX(a, -0x1p63))

OPERATION(F32_FROM_HALF, F32, U32, U32, U32, float_from_half(a))
OPERATION(SMALL_FROM_F32, U32, U32, U32, U32, small_from_float(a, b)) /* b: from small_format */
OPERATION(ODD_F32_FROM_F64, F32, F64, F64, F64, float_rounded_to_odd(a))
OPERATION(ODD_MULTIPLY_ADD, F32, F32, F32, F32, multiply_add_to_odd(a, b, c))

#undef BOTH_WIDTHS
#undef INTEGERS
#undef REALS
#undef COMPARISONS
#undef OPERATION
