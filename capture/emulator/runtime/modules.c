#include "capture/emulator/runtime/modules.h"

#include "capture/client/names.h"
#include "capture/emulator/compile/kernel.h"
#include "capture/emulator/ptx/cubin.h"
#include "capture/emulator/ptx/fatbin.h"
#include "capture/emulator/runtime/devices.h"

#include <stdlib.h>
#include <string.h>

enum { WRAPPER_OF_LINKED_CODE = 2, LONGEST_QUOTED_NAME = 200 };

/* __fatBinC_Wrapper_t. Code linked by -rdc has only machine code, but lists its parts' fatbins. */
typedef struct {
    int magic, version;
    const void *fatbin;
    const void *const *parts;
} Wrapper;

struct Module {
    const Wrapper *wrapper;
    PtxModule *ptx;
    GString *cubin;
    GHashTable *instances; /* from a PtxVariable to its Allocation on each device */
    GSList *managed;       /* of HostVariable, that are still to be initialised */
};

typedef struct {
    Module *module;
    const char *symbol;
    void **host_pointer; /* if it is managed */
} HostVariable;

static GHashTable *kernels, *variables;

Module *module_register(const void *wrapper)
{
    kernels = kernels ? kernels : g_hash_table_new(NULL, NULL);
    variables = variables ? variables : g_hash_table_new(NULL, NULL);
    Module module = {wrapper, NULL, NULL, g_hash_table_new(NULL, NULL), NULL};
    return g_memdup2(&module, sizeof module);
}

void module_add_kernel(Module *module, const void *host_function, const char *symbol)
{
    Kernel *kernel = g_memdup2(&(Kernel){.module = module, .symbol = symbol}, sizeof *kernel);
    g_hash_table_insert(kernels, (void *)(uintptr_t)host_function, kernel);
    g_hash_table_add(kernels, kernel);
}

void module_add_variable(Module *module, const void *host_variable, const char *symbol)
{
    g_hash_table_insert(variables, (void *)(uintptr_t)host_variable,
                        g_memdup2(&(HostVariable){module, symbol, NULL}, sizeof(HostVariable)));
}

void module_add_managed_variable(Module *module, void **host_pointer, const char *symbol)
{
    module_add_variable(module, host_pointer, symbol);
    HostVariable *variable = g_hash_table_lookup(variables, host_pointer);
    variable->host_pointer = host_pointer;
    module->managed = g_slist_append(module->managed, variable);
}

static bool read_ptx(Module *module, GError **error)
{
    const Wrapper *wrapper = module->wrapper;
    const void *const *fatbins = wrapper->version == WRAPPER_OF_LINKED_CODE
                                     ? wrapper->parts
                                     : (const void *const[]){wrapper->fatbin, NULL};
    unsigned architecture = device_architecture();
    if (module->ptx)
        return true;
    module->ptx = ptx_module_new();
    module->cubin = fatbin_image(wrapper->fatbin, fatbin_bytes(wrapper->fatbin), IMAGE_CUBIN,
                                 architecture, NULL);
    for (; *fatbins && !*error; fatbins++) {
        GString *text =
            fatbin_image(*fatbins, fatbin_bytes(*fatbins), IMAGE_PTX, architecture, error);
        if (text)
            ptx_module_add_file(module->ptx, g_string_free(text, FALSE), error);
    }
    return !*error;
}

static PtxSymbol find_symbol(Module *module, const char *name, bool is_function, GError **error)
{
    PtxSymbol symbol =
        read_ptx(module, error) ? ptx_module_find_anywhere(module->ptx, name) : (PtxSymbol){0};
    if (is_function ? !symbol.function || !symbol.function->is_kernel : !symbol.variable)
        fail_run(error,
                 "it comes as machine code with no PTX; build it with -arch=sm_XX or -gencode "
                 "arch=compute_XX,code=compute_XX, or record it on a GPU");
    return symbol;
}

Kernel *kernel_of(const void *function)
{
    return kernels ? g_hash_table_lookup(kernels, function) : NULL;
}

void kernel_fail(const Kernel *kernel, const char *cause)
{
    session_fail("kernel %.*s%s: %s", LONGEST_QUOTED_NAME, kernel->name,
                 strlen(kernel->name) > LONGEST_QUOTED_NAME ? "..." : "", cause);
}

void kernel_prepare(Kernel *kernel)
{
    if (kernel->code)
        return;
    Module *module = kernel->module;
    GError *error = NULL;
    kernel->name = demangle(kernel->symbol);
    PtxSymbol symbol = find_symbol(module, kernel->symbol, true, &error);
    if (error || !(kernel->code = kernel_compile(module->ptx, symbol.function, &error)))
        kernel_fail(kernel, error->message);
    kernel->architecture = module->ptx->architecture;
    kernel->registers = module->cubin ? cubin_registers(module->cubin, kernel->symbol) : 0;
    if (!kernel->registers)
        kernel->registers =
            MIN(kernel->code->registers,
                symbol.function->most_registers ? symbol.function->most_registers : UINT8_MAX);
}

static void relocate(Module *module, const PtxVariable *variable, Allocation *allocation,
                     int device)
{
    for (guint i = 0; variable->relocations && i < variable->relocations->len; i++) {
        const Relocation *relocation = &g_array_index(variable->relocations, Relocation, i);
        PtxSymbol symbol = ptx_module_find(module->ptx, variable->file, relocation->symbol);
        uint64_t address = symbol.function ? function_address(symbol.function)
                           : symbol.variable
                               ? variable_in(module, symbol.variable, device)->range.address
                               : 0;
        address = (address + relocation->addend) >> 8 * relocation->first_byte;
        memcpy(allocation->memory + relocation->offset, &address, relocation->bytes);
    }
}

const Allocation *variable_in(Module *module, const PtxVariable *variable, int device)
{
    Allocation **instances = g_hash_table_lookup(module->instances, variable);
    if (!instances)
        g_hash_table_insert(module->instances, (void *)(uintptr_t)variable,
                            instances = g_new0(Allocation *, MOST_DEVICES));
    Allocation **instance = &instances[variable->is_managed ? 0 : device];
    if (*instance)
        return *instance;
    g_autofree char *name = demangle(variable->name);
    Origin origin = variable->is_managed                ? ORIGIN_MANAGED
                    : variable->space == SPACE_CONSTANT ? ORIGIN_RUNTIME
                                                        : ORIGIN_MODULE;
    if (!(*instance = allocation_new(origin, device, MAX(variable->bytes, 1))))
        session_fail("the variable %.200s does not fit the GPU's memory; choose a larger --system",
                     name);
    (*instance)->is_variable = true;
    channel_send_texts((Message){.kind = MESSAGE_NAME, .range = {(*instance)->range.address, 1, 0}},
                       (const char *const[]){name, NULL});
    if (variable->initial)
        memcpy((*instance)->memory, variable->initial->data, variable->initial->len);
    relocate(module, variable, *instance, device);
    return *instance;
}

static const Allocation *memory_of(const HostVariable *variable, int device)
{
    GError *error = NULL;
    PtxSymbol symbol = find_symbol(variable->module, variable->symbol, false, &error);
    if (error)
        session_fail("the variable %.200s: %s", variable->symbol, error->message);
    return variable_in(variable->module, symbol.variable, device);
}

void module_initialise(Module *module)
{
    for (; module->managed;
         module->managed = g_slist_delete_link(module->managed, module->managed)) {
        const HostVariable *variable = module->managed->data;
        *variable->host_pointer = (void *)memory_of(variable, 0)->range.address;
    }
}

/* The host names a managed variable by its memory. */
const Allocation *variable_of_host(const void *host_variable, int device)
{
    const HostVariable *variable = variables ? g_hash_table_lookup(variables, host_variable) : NULL;
    const Allocation *allocation =
        variable ? memory_of(variable, device) : allocation_over(host_variable, 1);
    return allocation && allocation->is_variable ? allocation : NULL;
}
