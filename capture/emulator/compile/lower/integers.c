#include "capture/emulator/compile/lower/integers.h"

#include "capture/emulator/compile/lower/operands.h"

enum { LOW, HIGH, WIDE };

static Row saturated_sum(Lowering *lowering, LaneOperation family, Row a, Row b)
{
    Row sum =
        lower_binary(lowering, family + MEMBER_WIDE, lower_extend(lowering, a, S32_TYPE, true),
                     lower_extend(lowering, b, S32_TYPE, true));
    sum = lower_with(lowering, LANES_MINIMUM_S32, sum, INT32_MAX);
    return lower_unary(lowering, LANES_LOW_HALF,
                       lower_with(lowering, LANES_MAXIMUM_S32, sum, (uint64_t)INT32_MIN));
}

/* The carry is a predicate, so -1 when set. A subtraction sets it when it does not borrow: the
 * manual leaves that open, but nvcc's 128-bit division reads it with addc. */
static Row sum_of(Lowering *lowering, PtxType type, LaneOperation family, Row a, Row b)
{
    if (lower_has(lowering, ".sat") && type.bits == 32)
        return saturated_sum(lowering, family, a, b);
    bool is_wide = lower_is_wide(lowering, a), subtracts = family == LANES_SUBTRACT_32;
    bool takes_carry = g_str_has_suffix(lowering->statement->opcode, "c");
    if (!takes_carry && !lower_has(lowering, ".cc"))
        return lower_binary(lowering, family + is_wide, a, b);
    Row plain = lower_binary(lowering, LANES_ADD_32 + is_wide, a,
                             subtracts ? lower_with(lowering, LANES_XOR_32, b, UINT64_MAX) : b);
    Row carry = takes_carry ? lower_extend(lowering, lowering->carry, S32_TYPE, is_wide)
                            : lower_number(lowering, subtracts ? UINT64_MAX : 0, is_wide);
    Row sum = lower_binary(lowering, LANES_SUBTRACT_32 + is_wide, plain, carry);
    if (lower_has(lowering, ".cc")) {
        Row first = lower_binary(lowering, LANES_LESS_U32 + is_wide, plain, a);
        lower_binary(lowering, LANES_OR_32, first,
                     lower_binary(lowering, LANES_LESS_U32 + is_wide, sum, plain));
        listing_action(lowering->listing, lowering->listing->actions->len - 1)->results[0] =
            lowering->carry;
    }
    return sum;
}

static Row add(Lowering *lowering, PtxType type, int family)
{
    Row a = operand_source(lowering, 1, type), b = operand_source(lowering, 2, type);
    return sum_of(lowering, type, (LaneOperation)family, a, b);
}

static Row product_of(Lowering *lowering, PtxType type, int part)
{
    Row (*read)(Lowering *, unsigned, PtxType) = part == LOW ? operand_source : operand_extended;
    Row a = read(lowering, 1, type), b = read(lowering, 2, type);
    if (part == LOW || type.bits < 32) {
        Row product = lower_binary(lowering, by_width(LANES_MULTIPLY_32, type), a, b);
        return part == HIGH ? lower_with(lowering, LANES_SHIFT_RIGHT_U32, product, 16) : product;
    }
    if (part == WIDE && type_is_wide(type))
        lower_fail(lowering, "a wide product is of 16 or 32 bits");
    return lower_binary(lowering,
                        part == HIGH ? by_type(LANES_MULTIPLY_HIGH_U32, type)
                                     : LANES_MULTIPLY_WIDE_U32 + (type.class == TYPE_SIGNED),
                        a, b);
}

static Row product_of_24_bits(Lowering *lowering, PtxType type, int part)
{
    PtxType narrow = {type.class, 24, 1};
    Row a = operand_extended(lowering, 1, narrow), b = operand_extended(lowering, 2, narrow);
    if (part == LOW)
        return lower_binary(lowering, LANES_MULTIPLY_32, a, b);
    Row product = lower_binary(lowering, LANES_MULTIPLY_WIDE_S32, a, b);
    return lower_unary(lowering, LANES_LOW_HALF,
                       lower_with(lowering, LANES_SHIFT_RIGHT_U32, product, 16));
}

static Row multiply(Lowering *lowering, PtxType type, int has_24_bits)
{
    int part = lower_required_choice(lowering, ".lo .hi .wide");
    return (has_24_bits ? product_of_24_bits : product_of)(lowering, type, part);
}

static Row multiply_add(Lowering *lowering, PtxType type, int has_24_bits)
{
    if (!strcmp(lowering->statement->opcode, "mad") && lower_has(lowering, ".lo") &&
        !lower_has(lowering, ".cc")) {
        Row a = operand_source(lowering, 1, type), b = operand_source(lowering, 2, type);
        return lower_ternary(lowering, by_width(LANES_MULTIPLY_ADD_32, type), a, b,
                             operand_source(lowering, 3, type));
    }
    Row product = multiply(lowering, type, has_24_bits);
    type.bits = lower_is_wide(lowering, product) ? 64 : 32;
    return sum_of(lowering, type, LANES_ADD_32, product, operand_source(lowering, 3, type));
}

static Row divide(Lowering *lowering, PtxType type, int gives_remainder)
{
    Row a = operand_extended(lowering, 1, type), b = operand_extended(lowering, 2, type);
    Row quotient = lower_binary(lowering, by_type(LANES_DIVIDE_U32, type), a, b);
    if (!gives_remainder)
        return quotient;
    return lower_binary(lowering, by_width(LANES_SUBTRACT_32, type), a,
                        lower_binary(lowering, by_width(LANES_MULTIPLY_32, type), quotient, b));
}

static Row negate(Lowering *lowering, PtxType type, int only_if_negative)
{
    Row a = operand_extended(lowering, 1, type);
    Row negated = lower_binary(lowering, by_width(LANES_SUBTRACT_32, type),
                               lower_number(lowering, 0, type_is_wide(type)), a);
    return only_if_negative ? lower_binary(lowering, by_width(LANES_MAXIMUM_S32, type), a, negated)
                            : negated;
}

static Row extreme(Lowering *lowering, PtxType type, int family)
{
    Row a = operand_extended(lowering, 1, type), b = operand_extended(lowering, 2, type);
    Row result = lower_binary(lowering, by_type((LaneOperation)family, type), a, b);
    return lower_has(lowering, ".relu") ? lower_with(lowering, LANES_MAXIMUM_S32, result, 0)
                                        : result;
}

static Row absolute_difference(Lowering *lowering, PtxType type, Row a, Row b)
{
    Row most = lower_binary(lowering, by_type(LANES_MAXIMUM_U32, type), a, b);
    return lower_binary(lowering, by_width(LANES_SUBTRACT_32, type), most,
                        lower_binary(lowering, by_type(LANES_MINIMUM_U32, type), a, b));
}

static Row add_difference(Lowering *lowering, PtxType type, int variant G_GNUC_UNUSED)
{
    Row a = operand_extended(lowering, 1, type), b = operand_extended(lowering, 2, type);
    Row difference = absolute_difference(lowering, type, a, b);
    return lower_binary(lowering, by_width(LANES_ADD_32, type), difference,
                        operand_source(lowering, 3, type));
}

static Row field_of(Lowering *lowering, unsigned operand, TypeClass class, unsigned bits,
                    unsigned index)
{
    Row shifted = lower_with(lowering, LANES_SHIFT_RIGHT_U32,
                             operand_source(lowering, operand, U32_TYPE), bits * index);
    return lower_extend(lowering, shifted, (PtxType){class, bits, 1}, false);
}

static Row dot_product(Lowering *lowering, PtxType type, int terms)
{
    unsigned count = (unsigned)terms;
    unsigned first_byte = terms == 2 ? 2 * (unsigned)lower_required_choice(lowering, ".lo .hi") : 0;
    Row sum = operand_source(lowering, 3, U32_TYPE);
    for (unsigned i = 0; i < count; i++) {
        Row a = field_of(lowering, 1, type.class, 32 / count, i);
        sum =
            lower_ternary(lowering, LANES_MULTIPLY_ADD_32, a,
                          field_of(lowering, 2, lowering->types[1].class, 8, first_byte + i), sum);
    }
    return sum;
}

/* Of the video instructions, GPUs since Maxwell have only this one, and nvcc uses no other. */
static Row byte_differences(Lowering *lowering, PtxType type G_GNUC_UNUSED,
                            int variant G_GNUC_UNUSED)
{
    bool sums = lower_has(lowering, ".add");
    Row result = operand_source(lowering, 3, U32_TYPE);
    result = sums ? result : lower_number(lowering, 0, false);
    for (unsigned i = 0; i < 4; i++) {
        Row a = field_of(lowering, 1, lowering->types[1].class, 8, i);
        Row difference = absolute_difference(lowering, S32_TYPE, a,
                                             field_of(lowering, 2, lowering->types[2].class, 8, i));
        result = lower_ternary(lowering, LANES_MULTIPLY_ADD_32, difference,
                               lower_number(lowering, sums ? 1 : 1U << 8 * i, false), result);
    }
    return result;
}

const Opcode integer_opcodes[] = {
    {"add", add, NULL, LANES_ADD_32, FOR_INTEGERS},
    {"addc", add, NULL, LANES_ADD_32, FOR_INTEGERS},
    {"sub", add, NULL, LANES_SUBTRACT_32, FOR_INTEGERS},
    {"subc", add, NULL, LANES_SUBTRACT_32, FOR_INTEGERS},
    {"mul", multiply, NULL, false, FOR_INTEGERS},
    {"mul24", multiply, NULL, true, FOR_INTEGERS},
    {"mad", multiply_add, NULL, false, FOR_INTEGERS},
    {"madc", multiply_add, NULL, false, FOR_INTEGERS},
    {"mad24", multiply_add, NULL, true, FOR_INTEGERS},
    {"div", divide, NULL, false, FOR_INTEGERS},
    {"rem", divide, NULL, true, FOR_INTEGERS},
    {"neg", negate, NULL, false, FOR_INTEGERS},
    {"abs", negate, NULL, true, FOR_INTEGERS},
    {"min", extreme, NULL, LANES_MINIMUM_U32, FOR_INTEGERS},
    {"max", extreme, NULL, LANES_MAXIMUM_U32, FOR_INTEGERS},
    {"sad", add_difference, NULL, 0, FOR_INTEGERS},
    {"dp2a", dot_product, NULL, 2, FOR_INTEGERS},
    {"dp4a", dot_product, NULL, 4, FOR_INTEGERS},
    {"vabsdiff4", byte_differences, NULL, 0, FOR_INTEGERS},
    {0},
};
