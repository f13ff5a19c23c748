#include "capture/emulator/compile/lower/comparisons.h"

#include "capture/emulator/compile/lower/operands.h"
#include "capture/emulator/compile/lower/reals.h"

static Row inverted(Lowering *lowering, Row predicate)
{
    return lower_with(lowering, LANES_XOR_32, predicate, UINT32_MAX);
}

/* An unordered comparison is the opposite of an ordered one. */
static Row compare(Lowering *lowering, PtxType type)
{
    static const struct {
        LaneOperation family;
        bool swaps, inverts;
    } relations[] = {
        {LANES_EQUAL_U32, 0, 0},   {LANES_UNEQUAL_U32, 0, 0}, {LANES_LESS_U32, 0, 0},
        {LANES_AT_MOST_U32, 0, 0}, {LANES_LESS_U32, 1, 0},    {LANES_AT_MOST_U32, 1, 0},
        {LANES_LESS_U32, 0, 0},    {LANES_AT_MOST_U32, 0, 0}, {LANES_LESS_U32, 1, 0},
        {LANES_AT_MOST_U32, 1, 0}, {LANES_UNEQUAL_U32, 0, 1}, {LANES_EQUAL_U32, 0, 1},
        {LANES_AT_MOST_U32, 1, 1}, {LANES_LESS_U32, 1, 1},    {LANES_AT_MOST_U32, 0, 1},
        {LANES_LESS_U32, 0, 1},
    };
    Row (*read)(Lowering *, unsigned, PtxType) =
        type.class >= TYPE_FLOAT ? real_source : operand_extended;
    Row a = read(lowering, 1, type), b = read(lowering, 2, type);
    int wants_nan = lower_choice(lowering, ".num .nan");
    if (wants_nan >= 0) {
        Row is_first_number = real_is_number(lowering, a);
        Row are_numbers =
            lower_binary(lowering, LANES_AND_32, is_first_number, real_is_number(lowering, b));
        return wants_nan ? inverted(lowering, are_numbers) : are_numbers;
    }
    int i = lower_required_choice(
        lowering, ".eq .ne .lt .le .gt .ge .lo .ls .hi .hs .equ .neu .ltu .leu .gtu .geu");
    Row holds = lower_binary(lowering, by_type(relations[i].family, type),
                             relations[i].swaps ? b : a, relations[i].swaps ? a : b);
    return relations[i].inverts ? inverted(lowering, holds) : holds;
}

static Row combined(Lowering *lowering, Row predicate)
{
    static const LaneOperation operations[] = {LANES_AND_32, LANES_OR_32, LANES_XOR_32};
    int choice = lower_choice(lowering, ".and .or .xor");
    return choice < 0 ? predicate
                      : lower_binary(lowering, operations[choice], predicate,
                                     operand_source(lowering, 3, PREDICATE_TYPE));
}

/* The second result is the opposite of the first, or for a packed type that of its upper part. */
static void set_predicate(Lowering *lowering, int variant G_GNUC_UNUSED)
{
    PtxType type = lowering->types[0], part = {type.class, type.bits / MAX(type.parts, 1), 1};
    Row holds = compare(lowering, part), first = combined(lowering, holds);
    Operand other = lowering->statement->second_result;
    lowering->part = type.parts > 1;
    Row second = other.kind ? combined(lowering, lowering->part ? compare(lowering, part)
                                                                : inverted(lowering, holds))
                            : 0;
    operand_write(lowering, operand_at(lowering, 0), first, PREDICATE_TYPE);
    operand_write(lowering, other, second, PREDICATE_TYPE);
}

static Row set_value(Lowering *lowering, PtxType result, int variant G_GNUC_UNUSED)
{
    PtxType type = lowering->types[1];
    if (!type.class)
        lower_fail(lowering, "it needs two types");
    Row holds = combined(
        lowering,
        compare(lowering, (PtxType){type.class, MAX(type.bits, 8) / MAX(type.parts, 1), 1}));
    uint32_t one = result.class == TYPE_HALF     ? 0x3c00
                   : result.class == TYPE_BFLOAT ? 0x3f80
                                                 : 0x3f800000;
    return result.class >= TYPE_FLOAT ? lower_with(lowering, LANES_AND_32, holds, one) : holds;
}

static Row select_by(Lowering *lowering, PtxType type, int is_by_sign)
{
    Row a = operand_source(lowering, 1, type), b = operand_source(lowering, 2, type);
    if (!is_by_sign)
        return lower_select(lowering, operand_source(lowering, 3, PREDICATE_TYPE), a, b);
    bool is_real = lowering->types[1].class == TYPE_FLOAT;
    Row c = is_real ? real_source(lowering, 3, F32_TYPE) : operand_source(lowering, 3, S32_TYPE);
    return lower_select(lowering,
                        lower_binary(lowering, is_real ? LANES_AT_MOST_F32 : LANES_AT_MOST_S32,
                                     lower_number(lowering, 0, false), c),
                        a, b);
}

const Opcode comparison_opcodes[] = {
    {"setp", NULL, set_predicate, 0, FOR_ANY_TYPE},
    {"set", set_value, NULL, 0, FOR_ANY_TYPE},
    {"selp", select_by, NULL, false, FOR_ANY_TYPE},
    {"slct", select_by, NULL, true, FOR_ANY_TYPE},
    {0},
};
