#include "capture/emulator/compile/lower/bits.h"

#include "capture/emulator/compile/lower/operands.h"

static Row logic(Lowering *lowering, PtxType type, int family)
{
    Row a = operand_source(lowering, 1, type), b = operand_source(lowering, 2, type);
    return lower_binary(lowering, by_width((LaneOperation)family, type), a, b);
}

static Row invert(Lowering *lowering, PtxType type, int is_logical)
{
    if (!is_logical)
        return lower_with(lowering, LANES_XOR_32, operand_source(lowering, 1, type), UINT64_MAX);
    Row is_zero = lower_with(lowering, LANES_EQUAL_U32, operand_extended(lowering, 1, type), 0);
    return lower_with(lowering, LANES_AND_32, is_zero, 1);
}

static Row unary(Lowering *lowering, PtxType type, int family)
{
    return lower_unary(lowering, by_width((LaneOperation)family, type),
                       operand_source(lowering, 1, type));
}

/* A 32-bit operand, in a row as wide as the type. */
static Row count_at(Lowering *lowering, unsigned index, PtxType type)
{
    return operand_read(lowering, operand_at(lowering, index),
                        type_is_wide(type) ? U64_TYPE : U32_TYPE);
}

static Row shift(Lowering *lowering, PtxType type, int is_right)
{
    Row a = (is_right ? operand_extended : operand_source)(lowering, 1, type);
    return lower_binary(lowering,
                        is_right ? by_type(LANES_SHIFT_RIGHT_U32, type)
                                 : by_width(LANES_SHIFT_LEFT_32, type),
                        a, count_at(lowering, 2, type));
}

static Row wrapped_or_clamped(Lowering *lowering, unsigned index)
{
    Row count = operand_source(lowering, index, U32_TYPE);
    return lower_required_choice(lowering, ".clamp .wrap")
               ? lower_with(lowering, LANES_AND_32, count, 31)
               : lower_with(lowering, LANES_MINIMUM_U32, count, 32);
}

static Row funnel_shift(Lowering *lowering, PtxType type G_GNUC_UNUSED, int variant G_GNUC_UNUSED)
{
    Row count = wrapped_or_clamped(lowering, 3);
    Row rest = lower_binary(lowering, LANES_SUBTRACT_32, lower_number(lowering, 32, false), count);
    bool is_right = lower_required_choice(lowering, ".l .r");
    Row low = lower_binary(lowering, LANES_SHIFT_RIGHT_U32, operand_source(lowering, 1, U32_TYPE),
                           is_right ? count : rest);
    Row high = lower_binary(lowering, LANES_SHIFT_LEFT_32, operand_source(lowering, 2, U32_TYPE),
                            is_right ? rest : count);
    return lower_binary(lowering, LANES_OR_32, low, high);
}

/* `count` ones from `position` on, all three as wide as each other. */
static Row ones(Lowering *lowering, Row count, Row position)
{
    bool is_wide = lower_is_wide(lowering, count);
    Row above = lower_binary(lowering, LANES_SHIFT_LEFT_32 + is_wide,
                             lower_number(lowering, UINT64_MAX, is_wide), count);
    return lower_binary(lowering, LANES_SHIFT_LEFT_32 + is_wide,
                        lower_with(lowering, LANES_XOR_32, above, UINT64_MAX), position);
}

static Row low_bits(Lowering *lowering, PtxType type, Row value, Row count)
{
    bool is_wide = type_is_wide(type);
    Row zero = lower_number(lowering, 0, is_wide);
    value =
        lower_binary(lowering, by_width(LANES_AND_32, type), value, ones(lowering, count, zero));
    if (type.class != TYPE_SIGNED)
        return value;
    Row sign = lower_binary(lowering, by_width(LANES_SHIFT_LEFT_32, type),
                            lower_number(lowering, 1, is_wide),
                            lower_with(lowering, LANES_SUBTRACT_32, count, 1));
    return lower_binary(lowering, by_width(LANES_SUBTRACT_32, type),
                        lower_binary(lowering, by_width(LANES_XOR_32, type), value, sign), sign);
}

static Row field_bound(Lowering *lowering, unsigned index, PtxType type)
{
    return lower_with(lowering, LANES_AND_32, count_at(lowering, index, type), 0xff);
}

static Row extract_field(Lowering *lowering, PtxType type, int variant G_GNUC_UNUSED)
{
    Row a = operand_source(lowering, 1, type);
    Row shifted = lower_binary(lowering, by_type(LANES_SHIFT_RIGHT_U32, type), a,
                               field_bound(lowering, 2, type));
    return low_bits(lowering, type, shifted, field_bound(lowering, 3, type));
}

static Row insert_field(Lowering *lowering, PtxType type, int variant G_GNUC_UNUSED)
{
    Row position = field_bound(lowering, 3, type);
    Row mask = ones(lowering, field_bound(lowering, 4, type), position);
    Row field = lower_binary(lowering, by_width(LANES_SHIFT_LEFT_32, type),
                             operand_source(lowering, 1, type), position);
    return lower_ternary(lowering, by_width(LANES_MERGE_32, type), field,
                         operand_source(lowering, 2, type), mask);
}

static Row extend_bits(Lowering *lowering, PtxType type, int variant G_GNUC_UNUSED)
{
    type.bits = 32;
    Row value = operand_source(lowering, 1, type);
    return low_bits(lowering, type, value, wrapped_or_clamped(lowering, 2));
}

static Row make_mask(Lowering *lowering, PtxType type G_GNUC_UNUSED, int variant G_GNUC_UNUSED)
{
    Row position = wrapped_or_clamped(lowering, 1);
    return ones(lowering, wrapped_or_clamped(lowering, 2), position);
}

static Row find_top_bit(Lowering *lowering, PtxType type, int variant G_GNUC_UNUSED)
{
    Row a = operand_source(lowering, 1, type);
    if (type.class == TYPE_SIGNED)
        a = lower_binary(lowering, by_width(LANES_XOR_32, type), a,
                         lower_with(lowering, LANES_SHIFT_RIGHT_S32, a, type.bits - 1));
    Row zeros = lower_unary(lowering, by_width(LANES_COUNT_LEADING_ZEROS_32, type), a);
    if (lower_has(lowering, ".shiftamt"))
        return lower_binary(lowering, LANES_OR_32, zeros,
                            lower_with(lowering, LANES_EQUAL_U32, a, 0));
    return lower_binary(lowering, LANES_SUBTRACT_32, lower_number(lowering, type.bits - 1, false),
                        zeros);
}

static Row of_three_words(Lowering *lowering, PtxType type G_GNUC_UNUSED, int operation)
{
    /* For each of prmt's modes, the selectors that the last two bits of c stand for. */
    static const uint64_t modes[] = {0x6543543243213210, 0x0123701267015670, 0x3333222211110000,
                                     0x3333322232113210, 0x3210221011100000, 0x3232101032321010};
    Row a = operand_source(lowering, 1, U32_TYPE), b = operand_source(lowering, 2, U32_TYPE);
    Row c = operand_source(lowering, 3, U32_TYPE);
    int mode =
        operation == LANES_PERMUTE ? lower_choice(lowering, ".f4e .b4e .rc8 .ecl .ecr .rc16") : -1;
    if (mode >= 0) {
        Row offset =
            lower_with(lowering, LANES_SHIFT_LEFT_32, lower_with(lowering, LANES_AND_32, c, 3), 4);
        c = lower_unary(lowering, LANES_LOW_HALF,
                        lower_binary(lowering, LANES_SHIFT_RIGHT_U64,
                                     lower_number(lowering, modes[mode], true),
                                     lower_unary(lowering, LANES_EXTEND_U32, offset)));
    }
    return lower_ternary(lowering, (LaneOperation)operation, a, b, c);
}

/* The first source chooses between the upper and the lower half of the table, and so on. */
static Row look_up(Lowering *lowering, uint64_t table, unsigned source)
{
    if (source > 3)
        return lower_number(lowering, -(table & 1), false);
    Row if_set = look_up(lowering, table >> (8 >> source), source + 1);
    Row if_clear = look_up(lowering, table, source + 1),
        chooser = operand_source(lowering, source, U32_TYPE);
    return if_set == if_clear ? if_set
                              : lower_ternary(lowering, LANES_MERGE_32, if_set, if_clear, chooser);
}

static Row logic_by_table(Lowering *lowering, PtxType type G_GNUC_UNUSED, int variant G_GNUC_UNUSED)
{
    Operand table = operand_at(lowering, 4);
    if (table.kind != OPERAND_CONSTANT)
        lower_fail(lowering, "its table must be a constant");
    return look_up(lowering, table.kind == OPERAND_CONSTANT ? table.constant.bits : 0, 1);
}

const Opcode bit_opcodes[] = {
    {"and", logic, NULL, LANES_AND_32, FOR_INTEGERS},
    {"or", logic, NULL, LANES_OR_32, FOR_INTEGERS},
    {"xor", logic, NULL, LANES_XOR_32, FOR_INTEGERS},
    {"not", invert, NULL, false, FOR_INTEGERS},
    {"cnot", invert, NULL, true, FOR_INTEGERS},
    {"lop3", logic_by_table, NULL, 0, FOR_INTEGERS},
    {"shl", shift, NULL, false, FOR_INTEGERS},
    {"shr", shift, NULL, true, FOR_INTEGERS},
    {"shf", funnel_shift, NULL, 0, FOR_INTEGERS},
    {"popc", unary, NULL, LANES_COUNT_ONES_32, FOR_INTEGERS},
    {"clz", unary, NULL, LANES_COUNT_LEADING_ZEROS_32, FOR_INTEGERS},
    {"brev", unary, NULL, LANES_REVERSE_32, FOR_INTEGERS},
    {"bfind", find_top_bit, NULL, 0, FOR_INTEGERS},
    {"bfe", extract_field, NULL, 0, FOR_INTEGERS},
    {"bfi", insert_field, NULL, 0, FOR_INTEGERS},
    {"szext", extend_bits, NULL, 0, FOR_INTEGERS},
    {"bmsk", make_mask, NULL, 0, FOR_INTEGERS},
    {"fns", of_three_words, NULL, LANES_FIND_NTH_ONE, FOR_INTEGERS},
    {"prmt", of_three_words, NULL, LANES_PERMUTE, FOR_INTEGERS},
    {0},
};
