#include "capture/emulator/compile/lower/control.h"

#include "capture/emulator/compile/lower/collectives.h"
#include "capture/emulator/compile/lower/operands.h"

static uint32_t label_of(Lowering *lowering, Operand operand)
{
    if (operand.kind != OPERAND_LABEL)
        lower_fail(lowering, "its target is no label");
    return operand.kind == OPERAND_LABEL ? operand.number : 0;
}

/* It is the one instruction that sees to its own guard. */
static void branch(Lowering *lowering, int variant G_GNUC_UNUSED)
{
    uint32_t label = label_of(lowering, operand_at(lowering, 0));
    Operand guard = lowering->statement->guard;
    lower_has(lowering, ".uni");
    guard.is_negated = false;
    if (guard.kind)
        lower_branch(lowering, operand_read(lowering, guard, PREDICATE_TYPE),
                     lowering->statement->guard.is_negated, label);
    else
        lower_action(lowering, ACTION_JUMP)->labels[0] = label;
}

static void stop(Lowering *lowering, int kind)
{
    lower_has(lowering, ".uni");
    bool ends_thread = kind == ACTION_RETURN && lowering->body->function == lowering->code->entry;
    Action *action = lower_action(lowering, ends_thread ? ACTION_EXIT : (ActionKind)kind);
    if (kind == ACTION_FAIL)
        action->message = "it traps, which ends a kernel on a GPU too; if it calls grid.sync(), it "
                          "needs cudaLaunchCooperativeKernel";
}

static void branch_by_index(Lowering *lowering, int variant G_GNUC_UNUSED)
{
    Operand targets = operand_at(lowering, 1);
    lower_ignore(lowering, ".idx .uni");
    for (uint32_t i = 0; targets.kind == OPERAND_LIST && i < targets.number; i++)
        lower_branch(
            lowering,
            lower_with(lowering, LANES_EQUAL_U32, operand_source(lowering, 0, U32_TYPE), i), false,
            label_of(lowering, targets.elements[i]));
    lower_action(lowering, ACTION_FAIL)->message =
        "it branches by an index beyond its list of targets";
}

static LocalSlot slot_of(Lowering *lowering, Operand operand)
{
    if (operand.kind == OPERAND_VARIABLE && operand.symbol.variable->space == SPACE_PARAMETER &&
        !operand_is_kernel_parameter(lowering, operand))
        return operand_slot(lowering, operand.symbol.variable);
    lower_fail(lowering, "its arguments must be in .param space");
    return (LocalSlot){0};
}

static Service service_of(Lowering *lowering, Operand callee)
{
    static const char *const names[] = {[SERVICE_PRINT] = "vprintf",
                                        [SERVICE_ALLOCATE] = "malloc",
                                        [SERVICE_FREE] = "free",
                                        [SERVICE_ASSERT] = "__assertfail"};
    if (callee.kind != OPERAND_FUNCTION || callee.symbol.function->has_body)
        return SERVICE_NONE;
    const char *name = callee.symbol.function->name;
    for (Service service = SERVICE_PRINT; service <= SERVICE_ASSERT; service++)
        if (!strcmp(name, names[service]))
            return service;
    lower_fail(lowering, "%s %s", name,
               strstr(name, "cuda") || strstr(name, "cnp") ? "is part of dynamic parallelism"
                                                           : "has no PTX");
    return SERVICE_NONE;
}

/* call [(RESULT),] CALLEE [, (ARGUMENTS)] [, PROTOTYPE] */
static void call(Lowering *lowering, int variant G_GNUC_UNUSED)
{
    Operand first = operand_at(lowering, 0), arguments = {0};
    unsigned index = first.kind == OPERAND_LIST;
    Operand callee = operand_at(lowering, index);
    for (unsigned i = index + 1; i < MIN(operand_count(lowering), 4); i++)
        arguments = operand_at(lowering, i).kind == OPERAND_LIST && i == index + 1
                        ? operand_at(lowering, i)
                        : arguments;
    lower_has(lowering, ".uni");
    CallSite *site = g_malloc0(sizeof *site + arguments.number * sizeof(LocalSlot));
    g_ptr_array_add(lowering->code->owned, site);
    site->service = service_of(lowering, callee);
    lowering->code->uses_heap |= site->service == SERVICE_ALLOCATE || site->service == SERVICE_FREE;
    site->argument_count = arguments.number;
    if (index && first.number)
        site->result = slot_of(lowering, operand_element(lowering, first, 0, 1));
    for (unsigned i = 0; i < arguments.number; i++)
        site->arguments[i] = slot_of(lowering, arguments.elements[i]);
    Row address = operand_read(lowering, callee, U64_TYPE);
    Action *action = lower_action(lowering, ACTION_CALL);
    action->call = site;
    action->operands[action->operand_count++] = address;
}

/* Every reduction is a count: .and counts the predicates that are false. A cluster is one CTA, so
 * its barrier is that of a CTA, with a number that nvcc leaves alone. */
static void barrier(Lowering *lowering, int variant G_GNUC_UNUSED)
{
    enum { COUNTS, NEEDS_ALL, NEEDS_ANY, CLUSTER_BARRIER = 15 };
    lower_ignore(lowering, ".cta .sync .aligned .red");
    Row zero = lower_number(lowering, 0, false), operands[3] = {zero, zero, zero};
    if (lower_has(lowering, ".warp")) {
        collective_exchange(lowering, COLLECTIVE_MEET,
                            (Row[]){operand_source(lowering, 0, U32_TYPE)}, 1);
        return;
    }
    int reduction = lower_choice(lowering, ".popc .and .or");
    unsigned first = reduction >= 0, count = operand_count(lowering);
    bool arrives = lower_has(lowering, ".arrive"), is_of_cluster = lower_has(lowering, ".cluster");
    if (is_of_cluster)
        lower_ignore(lowering, ".wait .release .relaxed .acquire");
    if (is_of_cluster && arrives)
        return;
    operands[0] = is_of_cluster ? lower_number(lowering, CLUSTER_BARRIER, false)
                                : operand_source(lowering, first, U32_TYPE);
    if (count > 1 + 2 * first)
        operands[1] = operand_source(lowering, first + 1, U32_TYPE);
    if (first)
        operands[2] = lower_with(lowering, LANES_XOR_32,
                                 operand_source(lowering, CLAMP(count, 3, 4) - 1, PREDICATE_TYPE),
                                 reduction == NEEDS_ALL ? UINT32_MAX : 0);
    Action *action = lower_action(lowering, ACTION_BARRIER);
    action->variant = arrives ? BARRIER_ARRIVE : BARRIER_SYNC;
    action->operand_count = 3;
    memcpy(action->operands, operands, sizeof operands);
    if (!first)
        return;
    Row result = lower_add_result(lowering, false);
    if (reduction != COUNTS)
        result = lower_with(lowering, reduction == NEEDS_ALL ? LANES_EQUAL_U32 : LANES_UNEQUAL_U32,
                            result, 0);
    operand_write(lowering, operand_at(lowering, 0), result, U32_TYPE);
}

static void sleep_for(Lowering *lowering, int variant G_GNUC_UNUSED)
{
    Row time_ns = operand_source(lowering, 0, U32_TYPE);
    Action *action = lower_action(lowering, ACTION_SLEEP);
    action->operands[action->operand_count++] = time_ns;
}

const Opcode control_opcodes[] = {
    {"bra", NULL, branch, 0, FOR_ANY_TYPE},
    {"brx", NULL, branch_by_index, 0, FOR_ANY_TYPE},
    {"call", NULL, call, 0, FOR_ANY_TYPE},
    {"ret", NULL, stop, ACTION_RETURN, FOR_ANY_TYPE},
    {"exit", NULL, stop, ACTION_EXIT, FOR_ANY_TYPE},
    {"trap", NULL, stop, ACTION_FAIL, FOR_ANY_TYPE},
    {"brkpt", NULL, stop, ACTION_FAIL, FOR_ANY_TYPE},
    {"bar", NULL, barrier, 0, FOR_ANY_TYPE},
    {"barrier", NULL, barrier, 0, FOR_ANY_TYPE},
    {"nanosleep", NULL, sleep_for, 0, FOR_ANY_TYPE},
    {0},
};
