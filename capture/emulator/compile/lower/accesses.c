#include "capture/emulator/compile/lower/accesses.h"

#include "capture/emulator/compile/lower/operands.h"

#define HINTS ".weak .nc .ca .cs .lu .wb .L1 .L2 .unified .mmio .noftz"
#define SCOPES ".cta .cluster .gpu .sys"
#define STRONG_ORDERS ".volatile .relaxed .acquire .release .acq_rel .cv .cg .wt"

enum { LARGEST_ACCESS_BYTES = 32 };

static Address address_in(Lowering *lowering, unsigned index, StateSpace space)
{
    Operand operand = operand_at(lowering, index);
    Address address = {space, 0, (int64_t)operand.offset, false};
    bool is_of_kernel = operand.kind == OPERAND_VARIABLE
                            ? operand_is_kernel_parameter(lowering, operand)
                            : lowering->body->function->is_kernel;
    operand.offset = 0;
    if (operand.kind == OPERAND_VARIABLE)
        space = operand.symbol.variable->space;
    address.space = space == SPACE_PARAMETER  ? (is_of_kernel ? SPACE_GLOBAL : SPACE_LOCAL)
                    : space == SPACE_CONSTANT ? SPACE_GLOBAL
                                              : space;
    if (operand.kind == OPERAND_VARIABLE && address.space == SPACE_LOCAL) {
        address.row =
            lower_number(lowering, operand_slot(lowering, operand.symbol.variable).offset, false);
        address.is_in_frame = true;
    } else {
        bool is_narrow = operand.kind == OPERAND_REGISTER
                             ? !lower_is_wide(lowering, (Row)operand.number)
                             : address.space == SPACE_SHARED;
        address.row = operand_read(lowering, operand, is_narrow ? U32_TYPE : U64_TYPE);
    }
    return address;
}

Address access_address(Lowering *lowering, unsigned index)
{
    return address_in(
        lowering, index,
        (StateSpace)(lower_choice(lowering, ".global .const .shared .local .param") + 1));
}

Action *access_action(Lowering *lowering, ActionKind kind, Address address, unsigned element_bytes,
                      unsigned elements)
{
    Action *action = lower_action(lowering, kind);
    action->space = (uint8_t)address.space;
    action->operands[action->operand_count++] = address.row;
    action->offset = address.offset;
    action->has_wide_address = lower_is_wide(lowering, address.row);
    action->is_in_frame = address.is_in_frame;
    action->element_bytes = (uint8_t)element_bytes;
    action->elements = (uint8_t)elements;
    action->is_strong = kind == ACTION_ATOMIC;
    action->site = lowering->code->sites++;
    return action;
}

/* The last operand may be a cache policy. */
static void ignore_hints(Lowering *lowering)
{
    for (unsigned i = 0; i < lowering->statement->modifier_count; i++)
        if (!strcmp(lowering->statement->modifiers[i], ".L2::cache_hint"))
            operand_at(lowering, MIN(operand_count(lowering) - 1, 31));
    lower_ignore(lowering, HINTS " " SCOPES " " STRONG_ORDERS);
}

/* A value of 128 bits counts as two. Returns their number. */
static unsigned elements_of(Lowering *lowering, PtxType *type)
{
    unsigned elements = 1U << (lower_choice(lowering, ".v2 .v4 .v8") + 1);
    *type = lowering->types[0];
    elements *= type->bits > 64 ? 2 : 1;
    type->bits = MIN(type->bits, 64);
    if (type->class > TYPE_PREDICATE && elements * type->bits <= LARGEST_ACCESS_BYTES * 8)
        return elements;
    lower_fail(lowering, "it needs a type, of at most %d bytes", LARGEST_ACCESS_BYTES);
    *type = U32_TYPE;
    return 1;
}

/* A load leaves the upper bits of a row clear. */
static void write_loaded(Lowering *lowering, const Row *values, unsigned elements, PtxType type)
{
    Operand target = operand_at(lowering, 0);
    type.bits = type.class == TYPE_SIGNED ? type.bits : MAX(type.bits, 32);
    for (unsigned i = 0; i < elements; i++)
        operand_write(lowering, operand_element(lowering, target, i, elements), values[i], type);
}

static void load(Lowering *lowering, int variant G_GNUC_UNUSED)
{
    PtxType type;
    unsigned elements = elements_of(lowering, &type), bytes = type.bits / 8;
    Operand source = operand_at(lowering, 1);
    Row values[MOST_RESULTS];
    uint64_t offset = operand_is_kernel_parameter(lowering, source)
                          ? operand_slot(lowering, source.symbol.variable).offset + source.offset
                          : UINT64_MAX;
    if (offset < lowering->code->parameter_bytes &&
        offset + elements * bytes <= lowering->code->parameter_bytes) {
        lower_has(lowering, ".param");
        for (unsigned i = 0; i < elements; i++)
            values[i] =
                constant_pool_add(lowering->pool, (ConstantRow){CONSTANT_PARAMETER, bytes,
                                                                .value = offset + i * bytes});
    } else {
        Action *action =
            access_action(lowering, ACTION_LOAD, access_address(lowering, 1), bytes, elements);
        action->is_strong = lower_choice(lowering, STRONG_ORDERS) >= 0;
        for (unsigned i = 0; i < elements; i++)
            values[i] = lower_add_result(lowering, type_is_wide(type));
    }
    ignore_hints(lowering);
    write_loaded(lowering, values, elements, type);
}

/* The address is operand `index`, and `sources` operands follow it. */
static Action *access_with_values(Lowering *lowering, ActionKind kind, unsigned index,
                                  unsigned sources, PtxType *type)
{
    unsigned elements = elements_of(lowering, type);
    Row values[2 * MOST_RESULTS];
    for (unsigned i = 0; i < sources * elements; i++)
        values[i] =
            operand_read(lowering,
                         operand_element(lowering, operand_at(lowering, index + 1 + i / elements),
                                         i % elements, elements),
                         *type);
    ignore_hints(lowering);
    Action *action =
        access_action(lowering, kind, access_address(lowering, index), type->bits / 8, elements);
    memcpy(action->operands + 1, values, sources * elements * sizeof *values);
    action->operand_count += (uint8_t)(sources * elements);
    return action;
}

static void store(Lowering *lowering, int variant G_GNUC_UNUSED)
{
    access_with_values(lowering, ACTION_STORE, 0, 1, &(PtxType){0});
}

static void atomic(Lowering *lowering, int gives_result)
{
    int operation =
        lower_required_choice(lowering, ".add .inc .dec .and .or .xor .min .max .exch .cas");
    PtxType type;
    Action *action = access_with_values(lowering, ACTION_ATOMIC, (unsigned)gives_result,
                                        operation == ATOMIC_COMPARE_AND_SWAP ? 2 : 1, &type);
    action->variant = (uint8_t)operation;
    action->type_class = (uint8_t)type.class;
    if (type.bits < 16)
        lower_fail(lowering, "an atomic has at least 16 bits");
    Row values[MOST_RESULTS];
    for (unsigned i = 0; gives_result && i < action->elements; i++)
        values[i] = lower_add_result(lowering, type_is_wide(type));
    if (gives_result)
        write_loaded(lowering, values, action->elements, type);
}

/* Returns the mbarrier's state before. */
static Row update_mbarrier(Lowering *lowering, Address address, AtomicOperation operation,
                           Row count)
{
    count = lower_extend(lowering, count, S32_TYPE, true);
    Action *action = access_action(lowering, ACTION_ATOMIC, address, sizeof(uint64_t), 1);
    action->variant = (uint8_t)operation;
    action->operands[action->operand_count++] = count;
    return lower_add_result(lowering, true);
}

static Row negated(Lowering *lowering, Row count)
{
    return lower_binary(lowering, LANES_SUBTRACT_32, lower_number(lowering, 0, false), count);
}

static void await_loads(Lowering *lowering)
{
    lower_action(lowering, ACTION_FENCE)->awaited_loads = UINT64_MAX;
}

static void test_mbarrier(Lowering *lowering)
{
    access_action(lowering, ACTION_LOAD, access_address(lowering, 1), sizeof(uint64_t), 1)
        ->is_strong = true;
    Row state = lower_add_result(lowering, true), earlier = operand_source(lowering, 2, U64_TYPE);
    if (lower_has(lowering, ".parity"))
        earlier = lower_with(lowering, LANES_SHIFT_LEFT_32, earlier, MBARRIER_PHASE_BIT);
    if (operand_count(lowering) > 3)
        operand_at(lowering, 3);
    await_loads(lowering);
    Row has_flipped = lower_with(lowering, LANES_LESS_S32,
                                 lower_binary(lowering, LANES_XOR_64, state, earlier), 0);
    operand_write(lowering, operand_at(lowering, 0), has_flipped, PREDICATE_TYPE);
}

static void mbarrier(Lowering *lowering, int variant G_GNUC_UNUSED)
{
    lower_ignore(lowering, SCOPES " " STRONG_ORDERS " .noComplete");
    int drops = lower_choice(lowering, ".arrive .arrive_drop");
    if (lower_choice(lowering, ".test_wait .try_wait") >= 0) {
        test_mbarrier(lowering);
    } else if (lower_has(lowering, ".pending_count")) {
        operand_write(lowering, operand_at(lowering, 0),
                      lower_with(lowering, LANES_AND_32, operand_source(lowering, 1, U32_TYPE),
                                 (1 << MBARRIER_COUNT_BITS) - 1),
                      U32_TYPE);
    } else if (drops >= 0) {
        Address address = access_address(lowering, 1);
        Row one = lower_number(lowering, 1, false);
        Row count = operand_count(lowering) > 2 ? operand_source(lowering, 2, U32_TYPE) : one;
        if (lower_has(lowering, ".expect_tx")) {
            update_mbarrier(lowering, address, ATOMIC_EXPECT_BYTES, count);
            count = one;
        }
        Row state = update_mbarrier(lowering, address,
                                    drops ? ATOMIC_ARRIVE_AND_DROP : ATOMIC_ARRIVE, count);
        operand_write(lowering, operand_at(lowering, 0), state, U64_TYPE);
    } else {
        enum { INIT, EXPECT, COMPLETE, INVALIDATE };
        int use = lower_required_choice(lowering, ".init .expect_tx .complete_tx .inval");
        Address address = access_address(lowering, 0);
        Row count = use == INVALIDATE ? lower_number(lowering, 0, false)
                                      : operand_source(lowering, 1, U32_TYPE);
        update_mbarrier(lowering, address, use == INIT ? ATOMIC_START_PHASES : ATOMIC_EXPECT_BYTES,
                        use == COMPLETE ? negated(lowering, count) : count);
    }
}

static void ignore_all(Lowering *lowering, int variant G_GNUC_UNUSED)
{
    lowering->used_modifiers = lowering->used_operands = UINT32_MAX;
}

/* The bytes that cp.async reads: the rest of its target is cleared. */
static Row bytes_to_read(Lowering *lowering, Row bytes)
{
    if (operand_count(lowering) <= 3 || lowering->used_operands & 1U << 3)
        return bytes;
    Operand operand = operand_at(lowering, 3);
    Row value = operand_read(lowering, operand, U32_TYPE);
    bool is_predicate =
        operand.kind == OPERAND_REGISTER &&
        g_array_index(lowering->body->register_bits, uint8_t, operand.number) == PREDICATE_BITS;
    return is_predicate ? lower_select(lowering, value, lower_number(lowering, 0, false), bytes)
                        : value;
}

/* A copy completes at once, so an mbarrier that waits for copies can arrive at once too. */
static void copy(Lowering *lowering, int variant G_GNUC_UNUSED)
{
    bool is_bulk = lower_has(lowering, ".bulk");
    lower_has(lowering, ".async");
    if (lower_choice(lowering, ".commit_group .prefetch .wait_group .wait_all") >= 0) {
        if (lower_choice(lowering, ".wait_group .wait_all") >= 0)
            await_loads(lowering);
        ignore_all(lowering, 0);
        return;
    }
    if (!is_bulk && lower_has(lowering, ".mbarrier") && lower_has(lowering, ".arrive")) {
        Address address = access_address(lowering, 0);
        if (lower_has(lowering, ".noinc"))
            update_mbarrier(lowering, address, ATOMIC_ARRIVE, lower_number(lowering, 1, false));
        return;
    }
    bool writes = lower_required_choice(lowering, ".shared .global");
    if (!lower_has(lowering, ".shared") || !lower_has(lowering, ".global"))
        lower_fail(lowering, "it must be between global and shared memory");
    ignore_hints(lowering);
    lower_has(lowering, ".bulk_group");
    Row shared = operand_source(lowering, writes, U32_TYPE),
        bytes = operand_source(lowering, 2, U32_TYPE);
    Row read_bytes = is_bulk ? bytes : bytes_to_read(lowering, bytes);
    Action *action =
        access_action(lowering, ACTION_COPY, address_in(lowering, !writes, SPACE_GLOBAL), 1, 1);
    action->variant = writes ? COPY_TO_GLOBAL : COPY_TO_SHARED;
    memcpy(action->operands + 1, (Row[]){shared, bytes, read_bytes}, 3 * sizeof(Row));
    action->operand_count = 4;
    if (lower_has(lowering, ".mbarrier")) {
        Address address = address_in(lowering, 3, SPACE_SHARED);
        update_mbarrier(lowering, address, ATOMIC_EXPECT_BYTES, negated(lowering, bytes));
    }
}

static void fence(Lowering *lowering, int variant)
{
    await_loads(lowering);
    ignore_all(lowering, variant);
}

static void create_policy(Lowering *lowering, int variant)
{
    operand_write(lowering, operand_at(lowering, 0), lower_number(lowering, 0, true), U64_TYPE);
    ignore_all(lowering, variant);
}

const Opcode access_opcodes[] = {
    {"ld", NULL, load, 0, FOR_ANY_TYPE},
    {"ldu", NULL, load, 0, FOR_ANY_TYPE},
    {"st", NULL, store, 0, FOR_ANY_TYPE},
    {"atom", NULL, atomic, true, FOR_ANY_TYPE},
    {"red", NULL, atomic, false, FOR_ANY_TYPE},
    {"cp", NULL, copy, 0, FOR_ANY_TYPE},
    {"mbarrier", NULL, mbarrier, 0, FOR_ANY_TYPE},
    {"membar", NULL, fence, 0, FOR_ANY_TYPE},
    {"fence", NULL, fence, 0, FOR_ANY_TYPE},
    {"createpolicy", NULL, create_policy, 0, FOR_ANY_TYPE},
    /* Hints, which change no value. Hardware capture leaves prefetches out too. */
    {"prefetch", NULL, ignore_all, 0, FOR_ANY_TYPE},
    {"prefetchu", NULL, ignore_all, 0, FOR_ANY_TYPE},
    {"applypriority", NULL, ignore_all, 0, FOR_ANY_TYPE},
    {"discard", NULL, ignore_all, 0, FOR_ANY_TYPE},
    {"griddepcontrol", NULL, ignore_all, 0, FOR_ANY_TYPE},
    {"pmevent", NULL, ignore_all, 0, FOR_ANY_TYPE},
    {"setmaxnreg", NULL, ignore_all, 0, FOR_ANY_TYPE},
    {0},
};
