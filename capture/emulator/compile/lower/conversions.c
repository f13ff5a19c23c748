#include "capture/emulator/compile/lower/conversions.h"

#include "capture/emulator/compile/lower/operands.h"
#include "capture/emulator/compile/lower/reals.h"

/* `below` holds the parts so far, whose bits end at `offset`. */
static Row pack(Lowering *lowering, Row below, Row part, unsigned bits, unsigned offset,
                bool is_wide)
{
    if (bits == 32)
        return offset ? lower_binary(lowering, LANES_JOIN_HALVES, below, part) : part;
    part = lower_extend(lowering, part, (PtxType){TYPE_UNSIGNED, bits, 1}, is_wide);
    return offset ? lower_binary(lowering, LANES_OR_32 + is_wide, below,
                                 lower_with(lowering, LANES_SHIFT_LEFT_32, part, offset))
                  : part;
}

static void move(Lowering *lowering, int variant G_GNUC_UNUSED)
{
    Operand target = operand_at(lowering, 0), source = operand_at(lowering, 1);
    PtxType type = lowering->types[0];
    bool is_vector = lower_choice(lowering, ".v2 .v4") >= 0;
    unsigned count = target.kind == OPERAND_LIST   ? target.number
                     : source.kind == OPERAND_LIST ? source.number
                                                   : 1;
    PtxType part = {type.class, is_vector || !count ? type.bits : type.bits / count, 1};
    if (count > 4 || !is_power_of_two(count) || part.bits < 8 || part.bits > 64 ||
        (count > 1 && !is_vector && type.bits > 64 && target.kind != source.kind)) {
        lower_fail(lowering, "its operands do not fit its type");
        return;
    }
    Row values[4] = {0};
    for (unsigned i = 0; i < count; i++) {
        if (source.kind == OPERAND_LIST || count == 1) {
            values[i] = operand_read(lowering, operand_element(lowering, source, i, count), part);
            continue;
        }
        values[i] = operand_read(lowering, source, type);
        if (i && part.bits == 32)
            values[i] = lower_unary(lowering, LANES_HIGH_HALF, values[i]);
        else if (i)
            values[i] = lower_with(lowering, LANES_SHIFT_RIGHT_U32, values[i], i * part.bits);
    }
    if (target.kind == OPERAND_LIST || count == 1) {
        for (unsigned i = 0; i < count; i++)
            operand_write(lowering, operand_element(lowering, target, i, count), values[i], part);
        return;
    }
    Row packed = 0;
    for (unsigned i = 0; i < count; i++)
        packed = pack(lowering, packed, values[i], part.bits, i * part.bits, type_is_wide(type));
    operand_write(lowering, target, packed, type);
}

/* `value` has the sign of `from`, in all its row. */
static Row clamped(Lowering *lowering, Row value, PtxType from, PtxType to)
{
    bool is_signed = from.class == TYPE_SIGNED;
    unsigned magnitude_bits = MAX(to.bits, 1) - (to.class == TYPE_SIGNED);
    if (magnitude_bits < from.bits - is_signed)
        value = lower_with(lowering, is_signed ? LANES_MINIMUM_S32 : LANES_MINIMUM_U32, value,
                           (UINT64_C(1) << magnitude_bits) - 1);
    if (is_signed && (to.class != TYPE_SIGNED || to.bits < from.bits))
        value = lower_with(lowering, LANES_MAXIMUM_S32, value,
                           to.class == TYPE_SIGNED ? UINT64_MAX << magnitude_bits : 0);
    return value;
}

static Row integer_from_integer(Lowering *lowering, PtxType to, PtxType from)
{
    Row value = operand_source(lowering, 1, from);
    if (to.bits > from.bits || lower_has(lowering, ".sat"))
        value = lower_extend(lowering, value, from, type_is_wide(from) || type_is_wide(to));
    return lower_has(lowering, ".sat") ? clamped(lowering, value, from, to) : value;
}

/* .ftz means only a single-precision value here. */
static Row real_operand(Lowering *lowering, unsigned index, PtxType from)
{
    Row bits = operand_source(lowering, index, from);
    if (from.bits == 8 && lowering->part)
        bits = lower_with(lowering, LANES_SHIFT_RIGHT_U32, bits, 8);
    return real_widen(lowering, from.bits == 32 ? real_flush(lowering, bits, from) : bits, from);
}

static Row rounded_to_whole(Lowering *lowering, Row value, int rounding)
{
    return lower_unary(
        lowering, LANES_ROUND_NEAREST_F32 + 2 * (unsigned)rounding + lower_is_wide(lowering, value),
        value);
}

static Row integer_from_real(Lowering *lowering, PtxType to, PtxType from)
{
    Row value = real_operand(lowering, 1, from);
    int rounding = lower_required_choice(lowering, ".rni .rzi .rmi .rpi");
    lower_has(lowering, ".sat");
    if (rounding != ROUND_TO_ZERO)
        value = rounded_to_whole(lowering, value, rounding);
    if (!type_is_wide(from))
        value = lower_unary(lowering, LANES_F64_FROM_F32, value);
    uint64_t for_nan = type_is_wide(from) || type_is_wide(to) ? UINT64_C(1) << (to.bits - 1) : 0;
    value = lower_binary(
        lowering, by_type(LANES_U32_FROM_F64, to), value,
        lower_number(lowering, to.class == TYPE_SIGNED ? -for_nan : for_nan, type_is_wide(to)));
    return to.bits < 32 ? clamped(lowering, value, (PtxType){to.class, 32, 1}, to) : value;
}

static Row real_from(Lowering *lowering, PtxType to, PtxType from, unsigned index)
{
    Rounding rounding = lower_has(lowering, ".rna") ? ROUND_AWAY : real_rounding(lowering);
    Rounding host_rounding = rounding == ROUND_AWAY ? ROUND_NEAREST : rounding;
    bool is_single = to.class == TYPE_FLOAT && !type_is_wide(to);
    int to_whole = lower_choice(lowering, ".rni .rzi .rmi .rpi");
    Row value = from.class < TYPE_FLOAT ? operand_extended(lowering, index, from)
                                        : real_operand(lowering, index, from);
    if (from.class < TYPE_FLOAT)
        value = lower_rounded(lowering,
                              by_type(is_single ? LANES_F32_FROM_U32 : LANES_F64_FROM_U32, from),
                              host_rounding, value, value, value);
    else if (to_whole >= 0)
        value = rounded_to_whole(lowering, value, to_whole);
    if (is_single && lower_is_wide(lowering, value))
        value = lower_rounded(lowering, LANES_F32_FROM_F64, host_rounding, value, value, value);
    else if (type_is_wide(to) && !lower_is_wide(lowering, value))
        value = lower_unary(lowering, LANES_F64_FROM_F32, value);
    value = real_narrow(lowering, value, to, rounding);
    return is_single ? real_flush(lowering, value, to) : value;
}

/* Of two sources, the first goes to the upper part. */
static Row real_pair(Lowering *lowering, PtxType to, PtxType from)
{
    PtxType to_part = {to.class, to.bits / 2, 1},
            from_part = {from.class, from.bits / from.parts, 1};
    Row packed = 0;
    for (unsigned part = 0; part < 2; part++) {
        lowering->part = from.parts > 1 ? part : 0;
        packed = pack(lowering, packed,
                      real_from(lowering, to_part, from_part, from.parts > 1 ? 1 : 2 - part),
                      to_part.bits, part * to_part.bits, false);
    }
    return packed;
}

static Row saturated_pair(Lowering *lowering, PtxType to)
{
    lower_has(lowering, ".sat");
    Row packed = 0;
    for (unsigned part = 0; part < 2; part++)
        packed = pack(lowering, packed,
                      clamped(lowering, operand_source(lowering, 2 - part, S32_TYPE), S32_TYPE, to),
                      to.bits, part * to.bits, false);
    return to.bits == 8
               ? pack(lowering, packed, operand_source(lowering, 3, U32_TYPE), 16, 16, false)
               : packed;
}

static void convert(Lowering *lowering, int variant G_GNUC_UNUSED)
{
    PtxType to = lowering->types[0], from = lowering->types[1];
    bool packs = lower_has(lowering, ".pack");
    if (!from.class || MAX(to.bits, from.bits) > 64 || from.parts > to.parts ||
        (to.parts > 1 && to.class < TYPE_FLOAT) || (packs && to.bits > 16)) {
        lower_fail(lowering, "it is between other types than the emulator has");
        return;
    }
    Row value = packs                      ? saturated_pair(lowering, to)
                : to.parts > 1             ? real_pair(lowering, to, from)
                : to.class >= TYPE_FLOAT   ? real_from(lowering, to, from, 1)
                : from.class >= TYPE_FLOAT ? integer_from_real(lowering, to, from)
                                           : integer_from_integer(lowering, to, from);
    operand_write(lowering, operand_at(lowering, 0), value, packs ? U32_TYPE : to);
}

/* Global, constant and parameter addresses are generic already. */
static uint64_t window_of(Lowering *lowering)
{
    static const uint64_t windows[] = {SHARED_WINDOW, LOCAL_WINDOW, PARAMETER_WINDOW, 0, 0};
    return windows[lower_required_choice(lowering, ".shared .local .param .global .const")];
}

static Row convert_address(Lowering *lowering, PtxType type, int variant G_GNUC_UNUSED)
{
    uint64_t window = window_of(lowering);
    bool leaves_generic = lower_has(lowering, ".to");
    Row address = operand_source(lowering, 1, type);
    return window && window != PARAMETER_WINDOW
               ? lower_with(lowering, LANES_ADD_32, address, leaves_generic ? -window : window)
               : address;
}

static void test_space(Lowering *lowering, int variant G_GNUC_UNUSED)
{
    uint64_t window = window_of(lowering);
    Row high = lower_unary(lowering, LANES_HIGH_HALF, operand_source(lowering, 1, U64_TYPE));
    if (!window && !lower_has(lowering, ".global"))
        lower_fail(lowering, "constant memory has no window of its own here");
    operand_write(lowering, operand_at(lowering, 0),
                  window ? lower_with(lowering, LANES_EQUAL_U32, high, window >> 32)
                         : lower_with(lowering, LANES_LESS_U32, high, SHARED_WINDOW >> 32),
                  PREDICATE_TYPE);
}

const Opcode conversion_opcodes[] = {
    {"mov", NULL, move, 0, FOR_ANY_TYPE},
    {"cvt", NULL, convert, 0, FOR_ANY_TYPE},
    {"cvta", convert_address, NULL, 0, FOR_INTEGERS},
    {"isspacep", NULL, test_space, 0, FOR_ANY_TYPE},
    {0},
};
