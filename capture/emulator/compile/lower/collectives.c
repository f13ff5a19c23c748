#include "capture/emulator/compile/lower/collectives.h"

#include "capture/emulator/compile/lower/operands.h"

Row collective_exchange(Lowering *lowering, Collective collective, const Row *operands,
                        unsigned count)
{
    Action *action = lower_action(lowering, ACTION_COLLECTIVE);
    action->variant = (uint8_t)collective;
    action->operand_count = (uint8_t)count;
    memcpy(action->operands, operands, count * sizeof *operands);
    return collective == COLLECTIVE_MEET || collective == COLLECTIVE_MATRIX
               ? 0
               : lower_add_result(lowering, false);
}

/* Without .sync, the members are whichever lanes are running. */
static Row members_at(Lowering *lowering, unsigned index)
{
    return lower_has(lowering, ".sync") ? operand_source(lowering, index, U32_TYPE)
                                        : lower_special(lowering, SPECIAL_ACTIVE_LANES);
}

static Row ballot(Lowering *lowering, Row members, Row predicate)
{
    return collective_exchange(lowering, COLLECTIVE_BALLOT, (Row[]){members, predicate}, 2);
}

static void write_both(Lowering *lowering, Row value, Row predicate)
{
    operand_write(lowering, operand_at(lowering, 0), value, U32_TYPE);
    operand_write(lowering, lowering->statement->second_result, predicate, PREDICATE_TYPE);
}

static void shuffle(Lowering *lowering, int variant G_GNUC_UNUSED)
{
    Row operands[4] = {members_at(lowering, 4)};
    for (unsigned i = 1; i < 4; i++)
        operands[i] = operand_source(lowering, i, U32_TYPE);
    int mode = lower_required_choice(lowering, ".up .down .bfly .idx");
    Row value =
        collective_exchange(lowering, (Collective)(COLLECTIVE_SHUFFLE_UP + mode), operands, 4);
    write_both(lowering, value,
               lowering->statement->second_result.kind ? lower_add_result(lowering, false) : 0);
}

static Row vote(Lowering *lowering, PtxType type G_GNUC_UNUSED, int variant G_GNUC_UNUSED)
{
    enum { BALLOT, ANY, ALL, UNIFORM };
    int mode = lower_required_choice(lowering, ".ballot .any .all .uni");
    Row members = members_at(lowering, 2), predicate = operand_source(lowering, 1, PREDICATE_TYPE);
    Row ayes = mode == ALL ? 0 : ballot(lowering, members, predicate);
    if (mode <= ANY)
        return mode == BALLOT ? ayes : lower_with(lowering, LANES_UNEQUAL_U32, ayes, 0);
    Row noes = ballot(lowering, members, lower_with(lowering, LANES_XOR_32, predicate, UINT32_MAX));
    return lower_with(lowering, LANES_EQUAL_U32,
                      mode == ALL ? noes : lower_binary(lowering, LANES_MINIMUM_U32, ayes, noes),
                      0);
}

static void match(Lowering *lowering, int variant G_GNUC_UNUSED)
{
    Row members = members_at(lowering, 2), value = operand_source(lowering, 1, lowering->types[0]);
    Row low = lower_extend(lowering, value, U32_TYPE, false);
    Row equals = collective_exchange(lowering, COLLECTIVE_MATCH, (Row[]){members, low}, 2),
        are_all = 0;
    if (lower_is_wide(lowering, value)) {
        Row high = lower_unary(lowering, LANES_HIGH_HALF, value);
        equals = lower_binary(
            lowering, LANES_AND_32, equals,
            collective_exchange(lowering, COLLECTIVE_MATCH, (Row[]){members, high}, 2));
    }
    if (lower_required_choice(lowering, ".any .all")) {
        are_all =
            lower_binary(lowering, LANES_EQUAL_U32, equals,
                         ballot(lowering, members, lower_number(lowering, UINT32_MAX, false)));
        equals = lower_binary(lowering, LANES_AND_32, equals, are_all);
    }
    write_both(lowering, equals, are_all);
}

static Row reduce(Lowering *lowering, PtxType type, int variant G_GNUC_UNUSED)
{
    Row members = members_at(lowering, 2), value = operand_source(lowering, 1, U32_TYPE);
    Row result = collective_exchange(lowering, COLLECTIVE_REDUCE, (Row[]){members, value}, 2);
    Action *action = listing_action(lowering->listing, lowering->listing->actions->len - 1);
    action->reduction =
        (AtomicOperation)lower_required_choice(lowering, ".add .inc .dec .and .or .xor .min .max");
    action->type_class = (uint8_t)type.class;
    return result;
}

static void elect(Lowering *lowering, int variant G_GNUC_UNUSED)
{
    Row members = members_at(lowering, 1), lane = lower_special(lowering, SPECIAL_LANE);
    Row present = ballot(lowering, members, lower_number(lowering, UINT32_MAX, false));
    Row leader = lower_unary(lowering, LANES_COUNT_LEADING_ZEROS_32,
                             lower_unary(lowering, LANES_REVERSE_32, present));
    write_both(lowering, leader, lower_binary(lowering, LANES_EQUAL_U32, leader, lane));
}

static Row active_lanes(Lowering *lowering, PtxType type G_GNUC_UNUSED, int variant G_GNUC_UNUSED)
{
    return lower_special(lowering, SPECIAL_ACTIVE_LANES);
}

const Opcode collective_opcodes[] = {
    {"shfl", NULL, shuffle, 0, FOR_INTEGERS},
    {"vote", vote, NULL, 0, FOR_INTEGERS},
    {"match", NULL, match, 0, FOR_INTEGERS},
    {"redux", reduce, NULL, 0, FOR_INTEGERS},
    {"elect", NULL, elect, 0, FOR_ANY_TYPE},
    {"activemask", active_lanes, NULL, 0, FOR_INTEGERS},
    {0},
};
