#include "capture/emulator/compile/lower/operands.h"

enum { MOST_WARPS_PER_SM = 64 };

unsigned operand_count(const Lowering *lowering)
{
    return lowering->statement->operands.number;
}

Operand operand_at(Lowering *lowering, unsigned index)
{
    if (index >= operand_count(lowering)) {
        lower_fail(lowering, "it has too few operands");
        return (Operand){0};
    }
    lowering->used_operands |= 1U << index;
    return lowering->statement->operands.elements[index];
}

Operand operand_element(Lowering *lowering, Operand list, unsigned index, unsigned count)
{
    if (list.kind == OPERAND_LIST && list.number == count)
        return list.elements[index];
    if (list.kind == OPERAND_NONE || (list.kind != OPERAND_LIST && count == 1))
        return list;
    lower_fail(lowering, "an operand must have %u elements", count);
    return (Operand){0};
}

LocalSlot operand_slot(Lowering *lowering, const PtxVariable *variable)
{
    const LocalSlot *slot = g_hash_table_lookup(lowering->slots, variable);
    if (!slot)
        lower_fail(lowering, "%s is not declared where it can be used", variable->name);
    return slot ? *slot : (LocalSlot){0};
}

bool operand_is_kernel_parameter(const Lowering *lowering, Operand operand)
{
    const PtxFunction *function = lowering->body->function;
    return operand.kind == OPERAND_VARIABLE && function->is_kernel &&
           g_ptr_array_find(function->parameters, operand.symbol.variable, NULL);
}

static Row read_address(Lowering *lowering, Operand operand, bool is_wide)
{
    const PtxVariable *variable = operand.symbol.variable;
    if (variable->space == SPACE_GLOBAL || variable->space == SPACE_CONSTANT) {
        if (variable->is_extern)
            lower_fail(lowering, "the variable %s is defined in no PTX", variable->name);
        return constant_pool_add(
            lowering->pool,
            (ConstantRow){CONSTANT_VARIABLE, 8, .value = operand.offset, .variable = variable});
    }
    uint64_t offset = operand_slot(lowering, variable).offset + operand.offset;
    if (operand_is_kernel_parameter(lowering, operand))
        return lower_number(lowering, PARAMETER_WINDOW + offset, true);
    if (variable->space == SPACE_SHARED || lowering->body->function->is_kernel)
        return lower_number(lowering, offset, is_wide);
    return lower_with(lowering, LANES_ADD_32, lower_special(lowering, SPECIAL_FRAME), offset);
}

static Row read_lane_mask(Lowering *lowering, const char *relation)
{
    Row lane = lower_special(lowering, SPECIAL_LANE);
    bool includes_own = !strcmp(relation, "le") || !strcmp(relation, "gt");
    Row bit = lower_binary(lowering, LANES_SHIFT_LEFT_32,
                           lower_number(lowering, 1U + includes_own, false), lane);
    if (!strcmp(relation, "eq"))
        return bit;
    Row below = lower_with(lowering, LANES_SUBTRACT_32, bit, 1);
    return *relation == 'l' ? below : lower_with(lowering, LANES_XOR_32, below, UINT32_MAX);
}

/* Each CTA is a cluster of its own. */
static Row read_special(Lowering *lowering, const char *name)
{
    static const struct {
        const char *name;
        int special; /* or -1 for a constant */
        ConstantKind kind;
        unsigned value;
    } specials[] = {
        {"%tid.", SPECIAL_THREAD, 0, 0},
        {"%ctaid.", SPECIAL_CTA, 0, 0},
        {"%clusterid.", SPECIAL_CTA, 0, 0},
        {"%laneid", SPECIAL_LANE, 0, 0},
        {"%warpid", SPECIAL_WARP, 0, 0},
        {"%smid", SPECIAL_SM, 0, 0},
        {"%clock", SPECIAL_CLOCK, 0, 0},
        {"%globaltimer", SPECIAL_TIME_NS, 0, 0},
        {"%ntid.", -1, CONSTANT_BLOCK, 0},
        {"%nctaid.", -1, CONSTANT_GRID, 0},
        {"%nclusterid.", -1, CONSTANT_GRID, 0},
        {"%nsmid", -1, CONSTANT_SMS, 0},
        {"%gridid", -1, CONSTANT_LAUNCH, 0},
        {"%dynamic_smem_size", -1, CONSTANT_DYNAMIC_SHARED_BYTES, 0},
        {"%nwarpid", -1, CONSTANT_NUMBER, MOST_WARPS_PER_SM},
        {"%reserved_smem_offset_1", -1, CONSTANT_NUMBER, 0},
        {"%envreg", -1, CONSTANT_NUMBER, 0},
        {"%cluster_cta", -1, CONSTANT_NUMBER, 0},
        {"%cluster_ncta", -1, CONSTANT_NUMBER, 1},
        {"%is_explicit_cluster", -1, CONSTANT_NUMBER, 0},
    };
    if (g_str_has_prefix(name, "%lanemask_"))
        return read_lane_mask(lowering, name + strlen("%lanemask_"));
    /* Cooperative groups find the grid's workspace in %envreg1 and %envreg2. */
    if (!strcmp(name, "%envreg1") || !strcmp(name, "%total_smem_size"))
        return constant_pool_add(
            lowering->pool, name[1] == 'e' ? (ConstantRow){CONSTANT_WORKSPACE_HIGH, 4, .value = 0}
                                           : (ConstantRow){CONSTANT_DYNAMIC_SHARED_BYTES, 4,
                                                           .value = lowering->code->shared_bytes});
    for (size_t i = 0; i < G_N_ELEMENTS(specials); i++) {
        if (!g_str_has_prefix(name, specials[i].name))
            continue;
        const char *rest = name + strlen(specials[i].name);
        unsigned axis = rest[-1] == '.' ? (unsigned)(*rest - 'x') : 0;
        if (axis > 2)
            break;
        if (specials[i].special < 0)
            return constant_pool_add(
                lowering->pool,
                (ConstantRow){specials[i].kind, 4, .value = specials[i].value + axis});
        Row row = lower_special(lowering, (Special)((unsigned)specials[i].special + axis));
        return !strcmp(rest, "_hi") && lower_is_wide(lowering, row)
                   ? lower_unary(lowering, LANES_HIGH_HALF, row)
                   : row;
    }
    lower_fail(lowering, "the register %s is not declared, or not emulated", name);
    return lower_number(lowering, 0, false);
}

Row operand_read(Lowering *lowering, Operand operand, PtxType type)
{
    bool is_wide = type_is_wide(type);
    Row row = lower_number(lowering, 0, is_wide);
    if (operand.kind == OPERAND_REGISTER)
        row = (Row)operand.number;
    else if (operand.kind == OPERAND_CONSTANT)
        row = lower_number(lowering, constant_as(operand.constant, type), is_wide);
    else if (operand.kind == OPERAND_VARIABLE)
        row = read_address(lowering, operand, is_wide);
    else if (operand.kind == OPERAND_FUNCTION)
        row = lower_number(lowering, function_address(operand.symbol.function), true);
    else if (operand.kind == OPERAND_SPECIAL)
        row = read_special(lowering, operand.name);
    else
        lower_fail(lowering, "an operand is no value");
    if (lower_is_wide(lowering, row) != is_wide)
        row = lower_extend(lowering, row, U32_TYPE, is_wide);
    if (operand.offset && operand.kind != OPERAND_VARIABLE)
        row = lower_with(lowering, LANES_ADD_32, row, operand.offset);
    return operand.is_negated ? lower_with(lowering, LANES_XOR_32, row, UINT64_MAX) : row;
}

Row operand_source(Lowering *lowering, unsigned index, PtxType type)
{
    Row row = operand_read(lowering, operand_at(lowering, index), type);
    return lowering->part && type.bits == 16 ? lower_with(lowering, LANES_SHIFT_RIGHT_U32, row, 16)
                                             : row;
}

Row operand_extended(Lowering *lowering, unsigned index, PtxType type)
{
    return lower_extend(lowering, operand_source(lowering, index, type), type, type_is_wide(type));
}

static bool reads(const Action *action, Row row)
{
    for (unsigned i = 0; i < action->operand_count; i++)
        if (action->operands[i] == row)
            return true;
    return false;
}

/* The action that made the value can write the register itself, if nothing since reads either. */
static bool redirect(const Lowering *lowering, Row value, Row target)
{
    for (guint index = lowering->listing->actions->len; index-- > lowering->first_action;) {
        Action *action = listing_action(lowering->listing, index);
        for (unsigned i = 0;
             value >= (Row)lowering->body->register_bits->len && i < action->result_count; i++)
            if (action->results[i] == value) {
                action->results[i] = target;
                return true;
            }
        if (reads(action, value) || reads(action, target) || action->kind >= ACTION_JUMP)
            break;
    }
    return false;
}

void operand_write(Lowering *lowering, Operand operand, Row value, PtxType type)
{
    if (operand.kind != OPERAND_REGISTER) {
        if (operand.kind != OPERAND_NONE)
            lower_fail(lowering, "a result must go to a register");
        return;
    }
    unsigned bits = g_array_index(lowering->body->register_bits, uint8_t, operand.number);
    if (bits > type.bits || lower_is_wide(lowering, value) != (bits == 64))
        value = lower_extend(lowering, value, type, bits == 64);
    if (!redirect(lowering, value, (Row)operand.number))
        redirect(lowering, lower_unary(lowering, LANES_MOVE_32 + (bits == 64), value),
                 (Row)operand.number);
}
