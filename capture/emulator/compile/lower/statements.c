#include "capture/emulator/compile/lower/statements.h"

#include "capture/emulator/compile/lower/accesses.h"
#include "capture/emulator/compile/lower/bits.h"
#include "capture/emulator/compile/lower/collectives.h"
#include "capture/emulator/compile/lower/comparisons.h"
#include "capture/emulator/compile/lower/control.h"
#include "capture/emulator/compile/lower/conversions.h"
#include "capture/emulator/compile/lower/costs.h"
#include "capture/emulator/compile/lower/integers.h"
#include "capture/emulator/compile/lower/operands.h"
#include "capture/emulator/compile/lower/reals.h"
#include "capture/emulator/compile/lower/tensors.h"

static const Opcode *find_opcode(const char *name, PtxType type)
{
    static const Opcode *const tables[] = {
        conversion_opcodes, access_opcodes,  integer_opcodes,    real_opcodes,  bit_opcodes,
        comparison_opcodes, control_opcodes, collective_opcodes, tensor_opcodes};
    OpcodeDomain domain = type.class >= TYPE_FLOAT ? FOR_REALS : FOR_INTEGERS;
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        for (const Opcode *opcode = tables[i]; opcode->name; opcode++)
            if (!strcmp(opcode->name, name) && (!opcode->domain || opcode->domain == domain))
                return opcode;
    return NULL;
}

static void apply_formula(Lowering *lowering, const Opcode *opcode)
{
    PtxType type = lowering->types[0];
    unsigned parts = MAX(type.parts, lowering->types[1].parts);
    if (!type.class || type.bits / parts < 16 || type.bits > 64 || (parts > 1 && type.bits != 32)) {
        lower_fail(lowering, "it lacks a type that the emulator has");
        return;
    }
    PtxType part_type = {type.class, type.bits / parts, 1};
    Row value = opcode->formula(lowering, part_type, opcode->variant);
    if (parts > 1) {
        lowering->part = 1;
        Row high = lower_with(lowering, LANES_SHIFT_LEFT_32,
                              opcode->formula(lowering, part_type, opcode->variant), 16);
        value = lower_ternary(lowering, LANES_MERGE_32, value, high,
                              lower_number(lowering, UINT16_MAX, false));
    }
    operand_write(lowering, operand_at(lowering, 0), value,
                  lower_is_wide(lowering, value) ? U64_TYPE : U32_TYPE);
    if (lowering->statement->second_result.kind)
        lower_fail(lowering, "it has a second result");
}

static void lower_instruction(Lowering *lowering)
{
    const Statement *statement = lowering->statement;
    unsigned type_count = 0;
    lowering->used_modifiers = lowering->used_operands = lowering->part = 0;
    memset(lowering->types, 0, sizeof lowering->types);
    for (unsigned i = 0; i < statement->modifier_count && type_count < MOST_TYPES; i++) {
        PtxType type = ptx_type_named(statement->modifiers[i], strlen(statement->modifiers[i]));
        lowering->types[type_count] = type;
        lowering->used_modifiers |= type.class ? 1U << i : 0;
        type_count += type.class != TYPE_NONE;
    }
    const Opcode *opcode = find_opcode(statement->opcode, lowering->types[0]);
    if (!opcode || statement->problem)
        lower_fail(lowering, "%s", opcode ? statement->problem : "");
    else if (opcode->formula)
        apply_formula(lowering, opcode);
    else
        opcode->lower(lowering, opcode->variant);
    for (unsigned i = 0; i < statement->modifier_count; i++)
        if (!(lowering->used_modifiers >> i & 1))
            lower_fail(lowering, "%s is not known there", statement->modifiers[i]);
    if (operand_count(lowering) > (unsigned)__builtin_popcount(lowering->used_operands))
        lower_fail(lowering, "it has too many operands");
}

static void replace_with_failure(Lowering *lowering, guint first_action)
{
    const Statement *statement = lowering->statement;
    g_autofree char *problem = g_steal_pointer(&lowering->problem);
    GString *message = g_string_new("the instruction ");
    g_string_append(message, statement->opcode);
    for (unsigned i = 0; i < statement->modifier_count; i++)
        g_string_append(message, statement->modifiers[i]);
    g_string_append_printf(message,
                           " is not emulated%s%s; change the kernel, or record it on a GPU",
                           *problem ? ": " : "", problem);
    g_ptr_array_add(lowering->code->owned, message->str);
    g_array_set_size(lowering->listing->actions, first_action);
    lower_action(lowering, ACTION_FAIL)->message = g_string_free(message, FALSE);
}

/* A guard becomes a branch around the instruction, since nvcc guards little but branches. */
static void lower_statement(Lowering *lowering)
{
    const Statement *statement = lowering->statement;
    GArray *actions = lowering->listing->actions;
    guint first = actions->len;
    uint32_t after = NO_BLOCK;
    if (statement->guard.kind && strcmp(statement->opcode, "bra") != 0) {
        Operand guard = statement->guard;
        guard.is_negated = false;
        Row predicate = operand_read(lowering, guard, PREDICATE_TYPE);
        lower_branch(lowering, predicate, !statement->guard.is_negated,
                     after = lower_new_label(lowering));
        first = lowering->problem ? first : actions->len;
    }
    lowering->first_action = actions->len;
    lower_instruction(lowering);
    if (lowering->problem)
        replace_with_failure(lowering, lowering->first_action = first);
    if (actions->len == lowering->first_action)
        lower_action(lowering, ACTION_NOTHING);
    statement_costs(lowering, listing_action(lowering->listing, actions->len - 1)->costs);
    if (after != NO_BLOCK)
        lower_place_label(lowering, after);
}

static void mark_targets(Operand operand, bool *is_target)
{
    if (operand.kind == OPERAND_LABEL)
        is_target[operand.number] = true;
    for (uint32_t i = 0; operand.kind == OPERAND_LIST && i < operand.number; i++)
        if (operand.elements[i].kind == OPERAND_LABEL)
            is_target[operand.elements[i].number] = true;
}

/* A statement's label has the statement's number. */
void lower_body(Lowering *lowering)
{
    const PtxBody *body = lowering->body;
    guint count = body->statements->len;
    const Statement *statements = (const Statement *)(void *)body->statements->data;
    const Statement last = {.opcode = "ret",
                            .line = count ? statements[count - 1].line : body->function->body.line};
    g_autofree bool *is_target = g_new0(bool, count + 1);
    for (guint i = 0; i < count; i++)
        for (uint32_t operand = 0; operand < statements[i].operands.number; operand++)
            mark_targets(statements[i].operands.elements[operand], is_target);
    for (guint i = 0; i < body->register_bits->len; i++)
        lower_register(lowering, g_array_index(body->register_bits, uint8_t, i) == 64);
    lowering->carry = lower_register(lowering, false);
    g_array_set_size(lowering->listing->labels, count + 1);
    for (guint i = 0; i <= count; i++, lowering->pc += INSTRUCTION_BYTES) {
        lowering->statement = i < count ? &statements[i] : &last;
        if (is_target[i])
            lower_place_label(lowering, i);
        lower_statement(lowering);
    }
}
