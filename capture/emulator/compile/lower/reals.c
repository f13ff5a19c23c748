#include "capture/emulator/compile/lower/reals.h"

#include "capture/emulator/compile/lower/operands.h"

static unsigned exponent_bits(PtxType type)
{
    return type.class == TYPE_HALF || type.class == TYPE_E5M2 ? 5
           : type.class == TYPE_E4M3                          ? 4
           : type_is_wide(type)                               ? 11
                                                              : 8;
}

static uint64_t sign_bit(PtxType type)
{
    return UINT64_C(1) << (type.bits - 1);
}

static uint64_t infinity_of(PtxType type)
{
    return sign_bit(type) - (sign_bit(type) >> exponent_bits(type));
}

static Row real_number(Lowering *lowering, int64_t value, bool is_wide)
{
    PtxType type = {TYPE_FLOAT, is_wide ? 64 : 32, 1};
    return lower_number(lowering, constant_as((Constant){TOKEN_INTEGER, (uint64_t)value}, type),
                        is_wide);
}

Rounding real_rounding(Lowering *lowering)
{
    return (Rounding)MAX(lower_choice(lowering, ".rn .rz .rm .rp"), 0);
}

Row real_flush(Lowering *lowering, Row bits, PtxType type)
{
    return lower_has(lowering, ".ftz")
               ? lower_with(lowering, LANES_FLUSH_32, bits, infinity_of(type))
               : bits;
}

Row real_is_number(Lowering *lowering, Row value)
{
    return lower_binary(lowering, LANES_EQUAL_F32 + lower_is_wide(lowering, value), value, value);
}

Row real_widen(Lowering *lowering, Row bits, PtxType type)
{
    if (type.class == TYPE_FLOAT || type.class == TYPE_TF32)
        return bits;
    if (type.class == TYPE_BFLOAT)
        return lower_with(lowering, LANES_SHIFT_LEFT_32, bits, 16);
    Row half = type.class == TYPE_HALF ? bits : lower_with(lowering, LANES_SHIFT_LEFT_32, bits, 8);
    if (type.class != TYPE_E4M3)
        return lower_unary(lowering, LANES_F32_FROM_HALF, half);
    /* One place further right, its bits are those of a half that is 256 times smaller. */
    Row magnitude = lower_with(lowering, LANES_AND_32, bits, 0x7f);
    half = lower_binary(lowering, LANES_OR_32, lower_with(lowering, LANES_AND_32, half, 0x8000),
                        lower_with(lowering, LANES_SHIFT_LEFT_32, magnitude, 7));
    half = lower_binary(lowering, LANES_OR_32, half,
                        lower_with(lowering, LANES_EQUAL_U32, magnitude, 0x7f));
    return lower_binary(lowering, LANES_MULTIPLY_F32,
                        lower_unary(lowering, LANES_F32_FROM_HALF, half),
                        real_number(lowering, 256, false));
}

Row real_source(Lowering *lowering, unsigned index, PtxType type)
{
    return real_widen(lowering, real_flush(lowering, operand_source(lowering, index, type), type),
                      type);
}

Row real_narrow(Lowering *lowering, Row value, PtxType type, Rounding rounding)
{
    bool is_wide = lower_is_wide(lowering, value);
    if (lower_has(lowering, ".sat"))
        value = lower_unary(lowering, LANES_SATURATE_F32 + is_wide, value);
    if (lower_has(lowering, ".relu"))
        value = lower_select(lowering, lower_with(lowering, LANES_AT_MOST_F32, value, 0),
                             lower_number(lowering, 0, is_wide), value);
    if (type.class == TYPE_FLOAT)
        return value;
    if (is_wide)
        value = lower_unary(lowering, LANES_ODD_F32_FROM_F64, value);
    unsigned bits = type.class == TYPE_TF32 ? 19 : type.bits;
    value = lower_with(lowering, LANES_SMALL_FROM_F32, value,
                       small_format(exponent_bits(type), bits - 1 - exponent_bits(type), rounding,
                                    lower_has(lowering, ".satfinite")));
    return bits == type.bits ? value : lower_with(lowering, LANES_SHIFT_LEFT_32, value, 32 - bits);
}

static Row result_of(Lowering *lowering, Row value, PtxType type)
{
    return real_flush(lowering, real_narrow(lowering, value, type, ROUND_NEAREST), type);
}

static Row arithmetic(Lowering *lowering, PtxType type, int family)
{
    Row a = real_source(lowering, 1, type), b = real_source(lowering, 2, type);
    Row c = family == LANES_MULTIPLY_ADD_F32 ? real_source(lowering, 3, type) : b;
    LaneOperation operation = by_width((LaneOperation)family, type);
    if (type.class != TYPE_FLOAT &&
        (family == LANES_MULTIPLY_ADD_F32 || family == LANES_MULTIPLY_F32)) {
        operation = LANES_ODD_MULTIPLY_ADD;
        c = family == LANES_MULTIPLY_F32 ? lower_number(lowering, sign_bit(F32_TYPE), false) : c;
    }
    if (family == LANES_DIVIDE_F32 && !lower_has(lowering, ".full") &&
        lower_has(lowering, ".approx")) {
        Row inverse =
            lower_binary(lowering, operation, real_number(lowering, 1, type_is_wide(type)), b);
        b = c = lower_with(lowering, LANES_FLUSH_32, inverse, infinity_of(type));
        operation = by_width(LANES_MULTIPLY_F32, type);
    }
    return result_of(lowering, lower_rounded(lowering, operation, real_rounding(lowering), a, b, c),
                     type);
}

enum { TAKES_ROOT = 1, TAKES_RECIPROCAL = 2 };

static Row root_or_reciprocal(Lowering *lowering, PtxType type, int steps)
{
    /* The gross approximations of doubles see and give only the upper word. */
    bool is_gross =
        lower_has(lowering, ".approx") && type_is_wide(type) && lower_has(lowering, ".ftz");
    Row value = real_source(lowering, 1, type);
    Rounding rounding = real_rounding(lowering);
    if (is_gross)
        value = lower_with(lowering, LANES_AND_32, value, ~(uint64_t)UINT32_MAX);
    if (steps & TAKES_ROOT)
        value = lower_rounded(lowering, by_width(LANES_SQUARE_ROOT_F32, type), rounding, value,
                              value, value);
    if (steps & TAKES_RECIPROCAL)
        value = lower_rounded(lowering, by_width(LANES_DIVIDE_F32, type), rounding,
                              real_number(lowering, 1, type_is_wide(type)), value, value);
    if (is_gross)
        value = lower_with(lowering, LANES_AND_32, value, ~(uint64_t)UINT32_MAX);
    return result_of(lowering, value, type);
}

static Row transcendental(Lowering *lowering, PtxType type, int operation)
{
    if (!lower_has(lowering, ".approx") || type_is_wide(type))
        lower_fail(lowering, "it must be approximate, and no wider than 32 bits");
    return result_of(
        lowering, lower_unary(lowering, (LaneOperation)operation, real_source(lowering, 1, type)),
        type);
}

static Row change_sign(Lowering *lowering, PtxType type, int clears)
{
    Row bits = real_flush(lowering, operand_source(lowering, 1, type), type);
    return clears ? lower_with(lowering, LANES_AND_32, bits, sign_bit(type) - 1)
                  : lower_with(lowering, LANES_XOR_32, bits, sign_bit(type));
}

static Row copy_sign(Lowering *lowering, PtxType type, int variant G_GNUC_UNUSED)
{
    Row sign = operand_source(lowering, 1, type), magnitude = operand_source(lowering, 2, type);
    return lower_ternary(lowering, by_width(LANES_MERGE_32, type), sign, magnitude,
                         lower_number(lowering, sign_bit(type), type_is_wide(type)));
}

static Row extreme(Lowering *lowering, PtxType type, int family)
{
    bool is_wide = type_is_wide(type), is_absolute = lower_has(lowering, ".abs");
    uint64_t sign = UINT64_C(1) << (is_wide ? 63 : 31);
    Row result = 0, signs = lower_number(lowering, 0, is_wide);
    for (unsigned i = 1; i <= 2 || (i == 3 && operand_count(lowering) > 3); i++) {
        Row value = real_source(lowering, i, type), before = result;
        if (lower_has(lowering, ".xorsign"))
            signs = lower_binary(lowering, by_width(LANES_XOR_32, type), signs,
                                 lower_with(lowering, LANES_AND_32, value, sign));
        value = is_absolute ? lower_with(lowering, LANES_AND_32, value, sign - 1) : value;
        result = i == 1
                     ? value
                     : lower_binary(lowering, by_width((LaneOperation)family, type), before, value);
        if (i > 1 && lower_has(lowering, ".NaN")) {
            Row is_first_number = real_is_number(lowering, before);
            result = lower_select(lowering,
                                  lower_binary(lowering, LANES_AND_32, is_first_number,
                                               real_is_number(lowering, value)),
                                  result, lower_number(lowering, sign - 1, is_wide));
        }
    }
    if (lower_has(lowering, ".xorsign"))
        result = lower_select(lowering, real_is_number(lowering, result),
                              lower_binary(lowering, by_width(LANES_OR_32, type), result, signs),
                              result);
    return result_of(lowering, result, type);
}

/* Each property is a range of the magnitude's bits. The manual counts zero as normal. */
static Row test_property(Lowering *lowering, PtxType type, int variant G_GNUC_UNUSED)
{
    uint64_t infinity = infinity_of(type), least_normal = sign_bit(type) - infinity;
    const uint64_t ranges[][2] = {{0, infinity - 1},
                                  {infinity, infinity},
                                  {0, infinity},
                                  {infinity + 1, sign_bit(type) - 1},
                                  {least_normal, infinity - 1},
                                  {1, least_normal - 1}};
    int property =
        lower_required_choice(lowering, ".finite .infinite .number .notanumber .normal .subnormal");
    const uint64_t *range = ranges[property];
    Row magnitude = change_sign(lowering, type, true);
    Row holds = lower_with(lowering, LANES_AT_MOST_U32,
                           lower_with(lowering, LANES_SUBTRACT_32, magnitude, range[0]),
                           range[1] - range[0]);
    return range[0] != least_normal
               ? holds
               : lower_binary(lowering, LANES_OR_32, holds,
                              lower_with(lowering, LANES_EQUAL_U32, magnitude, 0));
}

const Opcode real_opcodes[] = {
    {"add", arithmetic, NULL, LANES_ADD_F32, FOR_REALS},
    {"sub", arithmetic, NULL, LANES_SUBTRACT_F32, FOR_REALS},
    {"mul", arithmetic, NULL, LANES_MULTIPLY_F32, FOR_REALS},
    {"fma", arithmetic, NULL, LANES_MULTIPLY_ADD_F32, FOR_REALS},
    {"mad", arithmetic, NULL, LANES_MULTIPLY_ADD_F32, FOR_REALS},
    {"div", arithmetic, NULL, LANES_DIVIDE_F32, FOR_REALS},
    {"sqrt", root_or_reciprocal, NULL, TAKES_ROOT, FOR_REALS},
    {"rcp", root_or_reciprocal, NULL, TAKES_RECIPROCAL, FOR_REALS},
    {"rsqrt", root_or_reciprocal, NULL, TAKES_ROOT | TAKES_RECIPROCAL, FOR_REALS},
    {"sin", transcendental, NULL, LANES_SINE, FOR_REALS},
    {"cos", transcendental, NULL, LANES_COSINE, FOR_REALS},
    {"lg2", transcendental, NULL, LANES_LOGARITHM, FOR_REALS},
    {"ex2", transcendental, NULL, LANES_EXPONENTIAL, FOR_REALS},
    {"tanh", transcendental, NULL, LANES_HYPERBOLIC_TANGENT, FOR_REALS},
    {"neg", change_sign, NULL, false, FOR_REALS},
    {"abs", change_sign, NULL, true, FOR_REALS},
    {"copysign", copy_sign, NULL, 0, FOR_REALS},
    {"min", extreme, NULL, LANES_MINIMUM_F32, FOR_REALS},
    {"max", extreme, NULL, LANES_MAXIMUM_F32, FOR_REALS},
    {"testp", test_property, NULL, 0, FOR_REALS},
    {0},
};
