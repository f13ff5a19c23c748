#include "capture/emulator/compile/lower/lowering.h"

void lower_fail(Lowering *lowering, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!lowering->problem)
        lowering->problem = g_strdup_vprintf(format, arguments);
    va_end(arguments);
}

static int index_among(const char *modifier, const char *choices)
{
    size_t length = strcspn(modifier, ":");
    for (int index = 0; *choices; index++) {
        size_t choice_length = strcspn(choices, " ");
        if (choice_length == length && !memcmp(modifier, choices, length))
            return index;
        choices += choice_length + (choices[choice_length] != '\0');
    }
    return -1;
}

int lower_choice(Lowering *lowering, const char *choices)
{
    for (unsigned i = 0; i < lowering->statement->modifier_count; i++) {
        int index = index_among(lowering->statement->modifiers[i], choices);
        if (index >= 0) {
            lowering->used_modifiers |= 1U << i;
            return index;
        }
    }
    return -1;
}

bool lower_has(Lowering *lowering, const char *modifier)
{
    return lower_choice(lowering, modifier) >= 0;
}

int lower_required_choice(Lowering *lowering, const char *choices)
{
    int index = lower_choice(lowering, choices);
    if (index < 0)
        lower_fail(lowering, "it needs one of %s", choices);
    return MAX(index, 0);
}

void lower_ignore(Lowering *lowering, const char *modifiers)
{
    for (unsigned i = 0; i < lowering->statement->modifier_count; i++)
        if (index_among(lowering->statement->modifiers[i], modifiers) >= 0)
            lowering->used_modifiers |= 1U << i;
}

Row lower_register(Lowering *lowering, bool is_wide)
{
    return (Row)g_byte_array_append(lowering->listing->is_wide, &(uint8_t){is_wide}, 1)->len - 1;
}

bool lower_is_wide(const Lowering *lowering, Row row)
{
    return row < 0 ? constant_pool_at(lowering->pool, row).bytes == sizeof(uint64_t)
                   : lowering->listing->is_wide->data[row];
}

Row lower_number(Lowering *lowering, uint64_t value, bool is_wide)
{
    return constant_pool_add(
        lowering->pool,
        (ConstantRow){.bytes = is_wide ? 8 : 4, .value = is_wide ? value : (uint32_t)value});
}

Action *lower_action(Lowering *lowering, ActionKind kind)
{
    const Statement *statement = lowering->statement;
    Action action = {.kind = (uint8_t)kind,
                     .pc = lowering->pc,
                     .line = statement->line,
                     .source_line = statement->source_line,
                     .source = statement->source};
    GArray *actions = g_array_append_val(lowering->listing->actions, action);
    return listing_action(lowering->listing, actions->len - 1);
}

Row lower_add_result(Lowering *lowering, bool is_wide)
{
    Action *action = listing_action(lowering->listing, lowering->listing->actions->len - 1);
    return action->results[action->result_count++] = lower_register(lowering, is_wide);
}

Row lower_rounded(Lowering *lowering, LaneOperation operation, Rounding rounding, Row a, Row b,
                  Row c)
{
    Action *action = lower_action(lowering, rounding ? ACTION_ROUNDED : ACTION_COMPUTE);
    action->operation = operation;
    action->variant = (uint8_t)rounding;
    action->operand_count = 3;
    memcpy(action->operands, (Row[]){a, b, c}, 3 * sizeof(Row));
    return lower_add_result(lowering, lane_operations[operation].is_wide);
}

Row lower_ternary(Lowering *lowering, LaneOperation operation, Row a, Row b, Row c)
{
    return lower_rounded(lowering, operation, ROUND_NEAREST, a, b, c);
}

Row lower_binary(Lowering *lowering, LaneOperation operation, Row a, Row b)
{
    return lower_ternary(lowering, operation, a, b, b);
}

Row lower_unary(Lowering *lowering, LaneOperation operation, Row a)
{
    return lower_ternary(lowering, operation, a, a, a);
}

Row lower_with(Lowering *lowering, LaneOperation family, Row a, uint64_t number)
{
    bool is_wide = lower_is_wide(lowering, a);
    return lower_binary(lowering, family + is_wide, a, lower_number(lowering, number, is_wide));
}

Row lower_select(Lowering *lowering, Row predicate, Row if_true, Row if_false)
{
    return lower_ternary(lowering, LANES_SELECT_32 + lower_is_wide(lowering, if_true), if_true,
                         if_false, predicate);
}

Row lower_special(Lowering *lowering, Special special)
{
    lower_action(lowering, ACTION_SPECIAL)->variant = (uint8_t)special;
    return lower_add_result(lowering, special >= SPECIAL_CLOCK);
}

Row lower_extend(Lowering *lowering, Row row, PtxType type, bool is_wide)
{
    bool is_signed = type.class == TYPE_SIGNED;
    if (lower_is_wide(lowering, row) && (type.bits < 64 || !is_wide))
        row = lower_unary(lowering, LANES_LOW_HALF, row);
    if (type.bits < 32)
        row = is_signed ? lower_with(lowering, LANES_EXTEND_SIGN, row, 32 - type.bits)
                        : lower_with(lowering, LANES_AND_32, row, (1U << type.bits) - 1);
    if (is_wide && !lower_is_wide(lowering, row))
        row = lower_unary(lowering, is_signed ? LANES_EXTEND_S32 : LANES_EXTEND_U32, row);
    return row;
}

uint32_t lower_new_label(Lowering *lowering)
{
    return g_array_set_size(lowering->listing->labels, lowering->listing->labels->len + 1)->len - 1;
}

void lower_place_label(Lowering *lowering, uint32_t label)
{
    Listing *listing = lowering->listing;
    if (!listing->actions->len ||
        listing_action(listing, listing->actions->len - 1)->kind < ACTION_JUMP)
        lower_action(lowering, ACTION_JUMP)->labels[0] = label;
    g_array_index(listing->labels, uint32_t, label) = listing->actions->len;
}

void lower_branch(Lowering *lowering, Row predicate, bool if_false, uint32_t label)
{
    uint32_t next = lower_new_label(lowering);
    Action *action = lower_action(lowering, ACTION_BRANCH);
    action->operands[action->operand_count++] = predicate;
    action->labels[if_false] = label;
    action->labels[!if_false] = next;
    lower_place_label(lowering, next);
}
