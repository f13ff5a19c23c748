#include "capture/emulator/compile/kernel.h"

#include "capture/emulator/compile/lower/statements.h"
#include "capture/emulator/compile/passes/flow.h"
#include "capture/emulator/compile/passes/loops.h"
#include "capture/emulator/compile/passes/registers.h"
#include "capture/emulator/compile/passes/simplify.h"
#include "capture/emulator/compile/passes/steps.h"
#include "capture/emulator/compile/passes/timing.h"
#include "capture/emulator/machine/memory/addressing.h"

enum {
    LARGEST_SPACE_BYTES = 1 << 20,
    RESERVED_SHARED_BYTES = 1024, /* which cooperative groups may use from Ampere on */
    DYNAMIC_SHARED_ALIGNMENT = 16,
    HIDDEN_REGISTERS = 8, /* an estimate of those that hold no value of the PTX */
};

typedef struct {
    const PtxModule *module;
    KernelCode *code;
    GHashTable *reached; /* functions */
    GPtrArray *functions, *shared;
    bool calls_by_pointer, uses_reserved_shared;
} Reach;

static void reach_function(Reach *reach, const PtxFunction *function)
{
    if (function->has_body && (!function->is_kernel || !reach->functions->len) &&
        g_hash_table_add(reach->reached, (void *)(uintptr_t)function))
        g_ptr_array_add(reach->functions, (void *)(uintptr_t)function);
}

static void reach_operands(Reach *reach, const Statement *statement)
{
    bool names_function = false;
    for (uint32_t i = 0; i < statement->operands.number; i++) {
        const Operand *operand = &statement->operands.elements[i];
        names_function |= operand->kind == OPERAND_FUNCTION;
        if (operand->kind == OPERAND_FUNCTION)
            reach_function(reach, operand->symbol.function);
        else if (operand->kind == OPERAND_SPECIAL)
            reach->uses_reserved_shared |= g_str_has_prefix(operand->name, "%reserved_smem");
        else if (operand->kind == OPERAND_VARIABLE &&
                 operand->symbol.variable->space == SPACE_SHARED &&
                 g_hash_table_add(reach->reached, (void *)(uintptr_t)operand->symbol.variable))
            g_ptr_array_add(reach->shared, (void *)(uintptr_t)operand->symbol.variable);
    }
    /* The pointer may have come from the host or another kernel, so it can be any function's. */
    if (!names_function && !reach->calls_by_pointer && !strcmp(statement->opcode, "call")) {
        reach->calls_by_pointer = true;
        for (guint i = 0; i < reach->module->functions->len; i++)
            reach_function(reach, reach->module->functions->pdata[i]);
    }
}

static bool parse_bodies(Reach *reach, GError **error)
{
    reach_function(reach, reach->code->entry);
    for (guint i = 0; i < reach->functions->len; i++) {
        PtxBody *body = ptx_body_parse(reach->module, reach->functions->pdata[i], error);
        if (!body)
            return false;
        g_ptr_array_add(reach->code->bodies, body);
        for (guint statement = 0; statement < body->statements->len; statement++)
            reach_operands(reach, &g_array_index(body->statements, Statement, statement));
    }
    return true;
}

static uint64_t aligned(uint64_t bytes, uint64_t alignment)
{
    return divide_up(bytes, alignment) * alignment;
}

/* Puts the variables of that space after `*end`, each in whole units. */
static LocalSlot lay_out(GHashTable *slots, const GPtrArray *variables, StateSpace space,
                         uint32_t unit, uint64_t *end, LocalSlot *each)
{
    uint64_t start = *end;
    for (guint i = 0; i < variables->len; i++) {
        const PtxVariable *variable = variables->pdata[i];
        if (variable->space != space || variable->is_extern)
            continue;
        uint64_t offset = aligned(*end, MAX(variable->alignment, unit));
        *end = offset + aligned(variable->bytes, unit);
        LocalSlot slot = {(uint32_t)offset, (uint32_t)(*end - offset)};
        g_hash_table_insert(slots, variables->pdata[i], g_memdup2(&slot, sizeof slot));
        if (each)
            each[i] = slot;
    }
    return (LocalSlot){(uint32_t)start, (uint32_t)(*end - start)};
}

static bool check_size(uint64_t bytes, const char *what, GError **error)
{
    return bytes <= LARGEST_SPACE_BYTES ||
           fail_input(error, "its %s need %" PRIu64 " bytes, more than any GPU has", what, bytes);
}

/* All extern arrays start where the dynamic shared memory does. */
static bool lay_out_kernel(Lowering *lowering, const Reach *reach, GError **error)
{
    KernelCode *code = lowering->code;
    uint64_t shared_bytes = reach->uses_reserved_shared ? RESERVED_SHARED_BYTES : 0,
             parameter_bytes = 0;
    lay_out(lowering->slots, reach->shared, SPACE_SHARED, 1, &shared_bytes, NULL);
    for (guint i = 0; i < reach->shared->len; i++) {
        const PtxVariable *variable = reach->shared->pdata[i];
        if (variable->is_extern)
            shared_bytes =
                aligned(shared_bytes, MAX(variable->alignment, DYNAMIC_SHARED_ALIGNMENT));
    }
    for (guint i = 0; i < reach->shared->len; i++)
        if (((const PtxVariable *)reach->shared->pdata[i])->is_extern)
            g_hash_table_insert(
                lowering->slots, reach->shared->pdata[i],
                g_memdup2(&(LocalSlot){(uint32_t)shared_bytes, 0}, sizeof(LocalSlot)));
    code->parameters = g_new0(LocalSlot, code->entry->parameters->len);
    lay_out(lowering->slots, code->entry->parameters, SPACE_PARAMETER, 1, &parameter_bytes,
            code->parameters);
    code->shared_bytes = (uint32_t)shared_bytes;
    code->parameter_bytes = (uint32_t)parameter_bytes;
    return check_size(shared_bytes, "shared variables", error) &&
           check_size(parameter_bytes, "parameters", error);
}

static bool lay_out_frame(GHashTable *slots, const PtxBody *body, Function *function,
                          GError **error)
{
    const PtxFunction *source = body->function;
    uint64_t bytes = 0;
    if (!source->is_kernel) {
        function->parameter_count = source->parameters->len;
        function->parameters = g_new0(LocalSlot, function->parameter_count);
        function->result =
            lay_out(slots, source->results, SPACE_PARAMETER, LOCAL_CELL_BYTES, &bytes, NULL);
        lay_out(slots, source->parameters, SPACE_PARAMETER, LOCAL_CELL_BYTES, &bytes,
                function->parameters);
    }
    function->variables =
        lay_out(slots, body->variables, SPACE_LOCAL, LOCAL_CELL_BYTES, &bytes, NULL);
    lay_out(slots, body->variables, SPACE_PARAMETER, LOCAL_CELL_BYTES, &bytes, NULL);
    function->local_bytes = (uint32_t)bytes;
    return check_size(bytes, "local variables", error);
}

static bool compile_function(Lowering *lowering, const PtxBody *body, GError **error)
{
    KernelCode *code = lowering->code;
    Function *function = g_new(Function, 1);
    *function = (Function){.name = body->function->name, .number = code->functions->len};
    g_ptr_array_add(code->functions, function);
    code->callable[body->function->index] = body->function->is_kernel ? NULL : function;
    if (!lay_out_frame(lowering->slots, body, function, error))
        return false;
    Listing listing = {g_array_new(FALSE, FALSE, sizeof(Action)),
                       g_array_new(FALSE, TRUE, sizeof(uint32_t)),
                       g_array_new(FALSE, FALSE, sizeof(Block)), g_byte_array_new()};
    lowering->body = body;
    lowering->listing = &listing;
    lower_body(lowering);
    lowering->listing = NULL;
    order_blocks(&listing);
    simplify(&listing, lowering->pool);
    watch_loops(&listing);
    find_dependences(&listing, body->function->is_kernel);
    find_neighbours(&listing);
    gather_costs(&listing);
    uint32_t registers = place_registers(&listing, function) + HIDDEN_REGISTERS;
    code->registers = MAX(code->registers, registers);
    make_steps(&listing, function);
    g_array_unref(listing.actions);
    g_array_unref(listing.labels);
    g_array_unref(listing.blocks);
    g_byte_array_unref(listing.is_wide);
    return true;
}

static void function_free(void *data)
{
    Function *function = data;
    g_free(function->steps);
    g_free(function->actions);
    g_free(function->parameters);
    g_free(function);
}

KernelCode *kernel_compile(const PtxModule *module, const PtxFunction *entry, GError **error)
{
    g_autoptr(KernelCode) code = g_new(KernelCode, 1);
    *code = (KernelCode){.entry = entry,
                         .functions = g_ptr_array_new_with_free_func(function_free),
                         .callable = g_new0(const Function *, module->functions->len),
                         .callable_count = module->functions->len,
                         .constants = g_array_new(FALSE, FALSE, sizeof(ConstantRow)),
                         .owned = g_ptr_array_new_with_free_func(g_free),
                         .bodies = g_ptr_array_new_with_free_func(ptx_body_free)};
    g_autoptr(GHashTable) reached = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) slots = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GPtrArray) functions = g_ptr_array_new(), shared = g_ptr_array_new();
    g_autoptr(ConstantPool) pool = constant_pool_new(code);
    Reach reach = {module, code, reached, functions, shared, false, false};
    Lowering lowering = {.code = code, .pool = pool, .slots = slots};
    if (!parse_bodies(&reach, error) || !lay_out_kernel(&lowering, &reach, error))
        return NULL;
    for (guint i = 0; i < code->bodies->len; i++)
        if (!compile_function(&lowering, code->bodies->pdata[i], error))
            return NULL;
    return g_steal_pointer(&code);
}

void kernel_code_free(KernelCode *code)
{
    g_ptr_array_unref(code->functions);
    g_free(code->callable);
    g_array_unref(code->constants);
    g_free(code->parameters);
    g_ptr_array_unref(code->owned);
    g_ptr_array_unref(code->bodies);
    g_free(code);
}
