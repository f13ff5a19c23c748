#include "capture/emulator/compile/lower/costs.h"

/* A scheduler issues an instruction a cycle. Its integer and double-precision units take half a
 * warp a cycle, and its special-function unit an eighth, as on the data-centre GPUs since Volta. */
typedef struct {
    uint8_t issue, latency, integer_unit, double_unit, special_unit;
} Price;

static const Price FREE = {0}, PLAIN = {1, 4, 0, 0, 0}, LOGIC = {1, 4, 2, 0, 0},
                   DOUBLE = {1, 8, 0, 2, 0}, SPECIAL = {1, 18, 0, 0, 8}, SHARED = {1, 24, 0, 0, 0},
                   CONTROL = {1, 10, 0, 0, 0};

/* These become a first guess by the special-function unit, and steps that refine it. */
static const Price REAL_QUOTIENT = {8, 45, 0, 0, 8}, DOUBLE_QUOTIENT = {14, 100, 0, 16, 8},
                   INTEGER_QUOTIENT = {18, 120, 16, 0, 24};

static bool is_among(const char *opcode, const char *names)
{
    size_t length = strlen(opcode);
    for (const char *found = names; length && (found = strstr(found, opcode)); found++)
        if ((found == names || found[-1] == ' ') && (!found[length] || found[length] == ' '))
            return true;
    return false;
}

static Price price_of_arithmetic(Lowering *lowering, const char *opcode, PtxType type)
{
    bool is_real = type.class >= TYPE_FLOAT, is_wide = type_is_wide(type);
    if (lower_has(lowering, ".approx") || lower_has(lowering, ".full") ||
        is_among(opcode, "popc clz brev bfind"))
        return SPECIAL;
    if (is_among(opcode, "div rem sqrt rcp"))
        return !is_real ? INTEGER_QUOTIENT : is_wide ? DOUBLE_QUOTIENT : REAL_QUOTIENT;
    /* A sign is part of the instruction that uses it. */
    if (is_real && is_among(opcode, "neg abs"))
        return FREE;
    if (is_real && is_wide && strcmp(opcode, "selp") != 0)
        return DOUBLE;
    Price price = is_among(opcode, "add sub mul mad fma shl neg") ? PLAIN : LOGIC;
    /* A wide product, or a wide shift, merges with the addition that makes an address of it. */
    if (lower_has(lowering, ".wide") || (is_wide && !strcmp(opcode, "shl")) ||
        type.class == TYPE_PREDICATE)
        return FREE;
    return is_wide ? (Price){2 * price.issue, 2 * price.latency, 2 * price.integer_unit, 0, 0}
                   : price;
}

static Price price_of(Lowering *lowering)
{
    const char *opcode = lowering->statement->opcode;
    PtxType type = lowering->types[0], source = lowering->types[1];
    if (is_among(opcode, "mov cvta") || lower_has(lowering, ".param"))
        return FREE;
    if (!strcmp(opcode, "cvt"))
        return MAX(type.class, source.class) >= TYPE_FLOAT ? SPECIAL
               : source.class == TYPE_SIGNED               ? PLAIN
                                                           : FREE;
    /* A replay has the time of global memory. */
    if (is_among(opcode, "ld ldu st atom red cp"))
        return !strcmp(opcode, "st") || lower_has(lowering, ".global") ||
                       lower_has(lowering, ".const")
                   ? PLAIN
                   : SHARED;
    if (is_among(opcode, "shfl match redux mbarrier ldmatrix wmma mma"))
        return SHARED;
    if (is_among(opcode, "bra brx call ret exit bar barrier"))
        return CONTROL;
    return price_of_arithmetic(lowering, opcode, type);
}

void statement_costs(Lowering *lowering, int32_t costs[COSTS])
{
    /* A tensor core does 512 multiplications of halves a cycle on Hopper. */
    const uint32_t products_per_cycle = 512;
    Price price = price_of(lowering);
    costs[COST_INSTRUCTIONS] = 1;
    costs[COST_LATENCY] = price.latency;
    costs[COST_ISSUE] = price.issue;
    costs[COST_INTEGER_UNIT] = price.integer_unit;
    costs[COST_DOUBLE_UNIT] = price.double_unit;
    costs[COST_SPECIAL_UNIT] = price.special_unit;
    FOR_EACH_ACTION (action, lowering->listing, lowering->first_action,
                     lowering->listing->actions->len)
        if (action->kind == ACTION_COLLECTIVE && action->variant == COLLECTIVE_MATRIX) {
            const Fragment *a = &action->fragments[FRAGMENT_A];
            costs[COST_TENSOR_UNIT] =
                (int32_t)(a->rows * a->columns * action->fragments[FRAGMENT_B].columns *
                          a->element_bits / 16 / products_per_cycle);
        }
}
