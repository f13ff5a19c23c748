#include "capture/emulator/compile/lower/tensors.h"

#include "capture/emulator/compile/lower/accesses.h"
#include "capture/emulator/compile/lower/collectives.h"
#include "capture/emulator/compile/lower/operands.h"
#include "capture/emulator/machine/warp/matrices.h"

enum { M, N, K };

/* A fragment of that type and role, with the registers that the operand lists. */
static Fragment fragment_of(Lowering *lowering, FragmentRole role, PtxType type, Operand registers,
                            FragmentLayout layout)
{
    static const unsigned shapes[][3] = {{16, 16, 16}, {8, 32, 16}, {32, 8, 16}, {16, 16, 8},
                                         {8, 8, 4},    {8, 8, 16},  {16, 8, 4},  {16, 8, 8},
                                         {16, 8, 16},  {16, 8, 32}};
    const unsigned *shape =
        shapes[lower_required_choice(lowering, ".m16n16k16 .m8n32k16 .m32n8k16 .m16n16k8 .m8n8k4 "
                                               ".m8n8k16 .m16n8k4 .m16n8k8 .m16n8k16 .m16n8k32")];
    Fragment fragment = {type.class,
                         layout,
                         shape[role == FRAGMENT_B ? K : M],
                         shape[role == FRAGMENT_A ? K : N],
                         type.bits,
                         registers.kind == OPERAND_LIST ? registers.number : 0};
    unsigned held = type.bits ? fragment.registers * MAX(32 / type.bits, 1) * WARP_LANES : 0;
    unsigned elements = fragment.rows * fragment.columns;
    lower_ignore(lowering, ".sync .aligned");
    if (type.parts != 1 || type.bits > 64 || fragment.registers > MOST_RESULTS || held < elements ||
        (layout == LAYOUT_OF_MMA && (held != elements || shape[M] > 16 || shape[N] > 8))) {
        lower_fail(lowering, "its shape and types are not among those that the emulator has");
        fragment.registers = 0;
        fragment.element_bits = 32;
    }
    return fragment;
}

static PtxType register_type(const Fragment *fragment)
{
    return fragment->element_bits == 64 ? U64_TYPE : U32_TYPE;
}

/* The nth of .row and .col, of which mma has two. */
static FragmentLayout layout_at(Lowering *lowering, unsigned nth)
{
    const Statement *statement = lowering->statement;
    lower_ignore(lowering, ".row .col");
    for (unsigned i = 0; i < statement->modifier_count; i++)
        if ((!strcmp(statement->modifiers[i], ".row") ||
             !strcmp(statement->modifiers[i], ".col")) &&
            !nth--)
            return statement->modifiers[i][1] == 'r' ? LAYOUT_BY_ROWS : LAYOUT_BY_COLUMNS;
    return LAYOUT_BY_ROWS;
}

static void multiply(Lowering *lowering, int is_wmma)
{
    const PtxType half = {TYPE_HALF, 16, 1}, *named = lowering->types;
    /* wmma names only the types of D and C if A and B are halves. */
    const PtxType types[FRAGMENTS] = {named[2].class ? named[1] : half,
                                      named[2].class ? named[2] : half,
                                      named[named[2].class ? 3 : 1], named[0]};
    Fragment *fragments = g_new(Fragment, FRAGMENTS);
    g_ptr_array_add(lowering->code->owned, fragments);
    Row operands[MOST_OPERANDS] = {lower_number(lowering, UINT32_MAX, false)},
        results[MOST_RESULTS];
    unsigned count = 1;
    lower_has(lowering, ".rn");
    for (FragmentRole role = FRAGMENT_A; role < FRAGMENTS; role++) {
        Operand registers = operand_at(lowering, (role + 1) % FRAGMENTS);
        FragmentLayout layout = layout_at(lowering, role);
        fragments[role] =
            fragment_of(lowering, role, types[role], registers, is_wmma ? layout : LAYOUT_OF_MMA);
        for (unsigned i = 0; role != FRAGMENT_D && i < fragments[role].registers; i++)
            operands[count++] =
                operand_read(lowering, registers.elements[i], register_type(&fragments[role]));
    }
    collective_exchange(lowering, COLLECTIVE_MATRIX, operands, count);
    listing_action(lowering->listing, lowering->listing->actions->len - 1)->fragments = fragments;
    const Fragment *result = &fragments[FRAGMENT_D];
    for (unsigned i = 0; i < result->registers; i++)
        results[i] = lower_add_result(lowering, result->element_bits == 64);
    for (unsigned i = 0; i < result->registers; i++)
        operand_write(lowering, operand_at(lowering, 0).elements[i], results[i],
                      register_type(result));
}

/* Loads into `values` or stores from them, at `offset` bytes from the address. */
static void transfer(Lowering *lowering, bool stores, Address address, Row offset, unsigned bytes,
                     Row *values, unsigned count)
{
    bool is_wide = lower_is_wide(lowering, address.row);
    address.row = lower_binary(lowering, LANES_ADD_32 + is_wide, address.row,
                               lower_extend(lowering, offset, U32_TYPE, is_wide));
    Action *action =
        access_action(lowering, stores ? ACTION_STORE : ACTION_LOAD, address, bytes, count);
    for (unsigned i = 0; i < count; i++)
        if (stores)
            action->operands[action->operand_count++] = values[i];
        else
            values[i] = lower_add_result(lowering, bytes == sizeof(uint64_t));
}

/* Two halves that lie apart share a register. */
static void transfer_halves(Lowering *lowering, bool stores, const Address addresses[2],
                            const Row offsets[2], Row *value)
{
    Row halves[2] = {*value, stores ? lower_with(lowering, LANES_SHIFT_RIGHT_U32, *value, 16) : 0};
    for (unsigned i = 0; i < 2; i++)
        transfer(lowering, stores, addresses[i], offsets[i], 2, &halves[i], 1);
    if (!stores)
        *value = lower_binary(lowering, LANES_OR_32, halves[0],
                              lower_with(lowering, LANES_SHIFT_LEFT_32, halves[1], 16));
}

/* The offset in bytes of a lane's nth element. Accumulators are held by rows, however they lie. */
static Row offset_of(Lowering *lowering, const Fragment *fragment, bool is_crosswise, Row stride,
                     unsigned nth)
{
    unsigned each = fragment->registers * MAX(32 / fragment->element_bits, 1);
    unsigned line = fragment->layout == LAYOUT_BY_ROWS ? fragment->columns : fragment->rows;
    Row place =
        lower_with(lowering, LANES_MULTIPLY_32, lower_special(lowering, SPECIAL_LANE), each);
    place = lower_with(lowering, LANES_AND_32, lower_with(lowering, LANES_ADD_32, place, nth),
                       fragment->rows * fragment->columns - 1);
    Row across = lower_with(lowering, LANES_SHIFT_RIGHT_U32, place, (unsigned)__builtin_ctz(line));
    Row along = lower_with(lowering, LANES_AND_32, place, line - 1);
    Row index = lower_ternary(lowering, LANES_MULTIPLY_ADD_32, is_crosswise ? along : across,
                              stride, is_crosswise ? across : along);
    return lower_with(lowering, LANES_MULTIPLY_32, index, fragment->element_bits / 8);
}

static void transfer_fragment(Lowering *lowering, bool stores)
{
    FragmentRole role = (FragmentRole)lower_required_choice(lowering, ".a .b .c .d");
    FragmentLayout layout = layout_at(lowering, 0);
    bool is_crosswise = role >= FRAGMENT_C && layout == LAYOUT_BY_COLUMNS;
    Operand registers = operand_at(lowering, stores);
    Fragment fragment = fragment_of(lowering, role, lowering->types[0], registers,
                                    is_crosswise ? LAYOUT_BY_ROWS : layout);
    Row stride =
        operand_count(lowering) > 2
            ? operand_source(lowering, 2, U32_TYPE)
            : lower_number(lowering, layout == LAYOUT_BY_ROWS ? fragment.columns : fragment.rows,
                           false);
    Address address = access_address(lowering, !stores);
    unsigned bytes = register_type(&fragment).bits / 8, packed = MAX(32 / fragment.element_bits, 1);
    unsigned line_bytes =
        (layout == LAYOUT_BY_ROWS ? fragment.columns : fragment.rows) * fragment.element_bits / 8;
    unsigned together =
        is_crosswise ? 1
                     : MIN(fragment.registers & -fragment.registers, MIN(line_bytes, 16) / bytes);
    Row values[MOST_RESULTS] = {0};
    for (unsigned i = 0; stores && i < fragment.registers; i++)
        values[i] = operand_read(lowering, registers.elements[i], register_type(&fragment));
    for (unsigned i = 0; together && i < fragment.registers; i += together) {
        Row offset = offset_of(lowering, &fragment, is_crosswise, stride, i * packed);
        if (is_crosswise && packed > 1)
            transfer_halves(
                lowering, stores, (Address[]){address, address},
                (Row[]){offset, offset_of(lowering, &fragment, true, stride, i * packed + 1)},
                values + i);
        else
            transfer(lowering, stores, address, offset, bytes, values + i, together);
    }
    for (unsigned i = 0; !stores && i < fragment.registers; i++)
        operand_write(lowering, registers.elements[i], values[i], register_type(&fragment));
}

static void wmma(Lowering *lowering, int variant G_GNUC_UNUSED)
{
    int use = lower_required_choice(lowering, ".load .store .mma");
    if (use == 2)
        multiply(lowering, true);
    else
        transfer_fragment(lowering, use);
}

/* Eight lanes each name a row of an 8 by 8 matrix of halves, of which four lanes hold each row. */
static void transfer_matrices(Lowering *lowering, int stores)
{
    unsigned count = 1U << lower_required_choice(lowering, ".x1 .x2 .x4");
    lower_required_choice(lowering, ".m8n8");
    lower_ignore(lowering, ".sync .aligned");
    bool is_transposed = lower_has(lowering, ".trans");
    Operand registers = operand_at(lowering, (unsigned)stores);
    Address address = access_address(lowering, !stores), lines[2] = {address, address};
    Row lane = lower_special(lowering, SPECIAL_LANE), values[4] = {0};
    Row named = lower_extend(lowering, address.row, U32_TYPE, false);
    Row group = lower_with(lowering, LANES_SHIFT_RIGHT_U32, lane, 2);
    Row pair =
        lower_with(lowering, LANES_SHIFT_LEFT_32, lower_with(lowering, LANES_AND_32, lane, 3), 1);
    Row offset = lower_with(lowering, LANES_SHIFT_LEFT_32, is_transposed ? group : pair, 1);
    for (unsigned i = 0; i < count; i++) {
        for (unsigned half = 0; half <= is_transposed; half++) {
            Row owner =
                lower_with(lowering, LANES_ADD_32, is_transposed ? pair : group, 8 * i + half);
            lines[half].space = SPACE_SHARED;
            lines[half].row =
                collective_exchange(lowering, COLLECTIVE_SHUFFLE_INDEX,
                                    (Row[]){lower_number(lowering, UINT32_MAX, false), named, owner,
                                            lower_number(lowering, 31, false)},
                                    4);
        }
        if (stores)
            values[i] =
                operand_read(lowering, operand_element(lowering, registers, i, count), U32_TYPE);
        if (is_transposed)
            transfer_halves(lowering, stores, lines, (Row[]){offset, offset}, values + i);
        else
            transfer(lowering, stores, lines[0], offset, 4, values + i, 1);
    }
    for (unsigned i = 0; !stores && i < count; i++)
        operand_write(lowering, operand_element(lowering, registers, i, count), values[i],
                      U32_TYPE);
}

const Opcode tensor_opcodes[] = {
    {"mma", NULL, multiply, false, FOR_ANY_TYPE},
    {"wmma", NULL, wmma, 0, FOR_ANY_TYPE},
    {"ldmatrix", NULL, transfer_matrices, false, FOR_ANY_TYPE},
    {"stmatrix", NULL, transfer_matrices, true, FOR_ANY_TYPE},
    {0},
};
