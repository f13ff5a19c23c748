#include "capture/inject/modules.h"

#include "capture/client/selection.h"

#include <pthread.h>
#include <stdlib.h>

/* An entry with no handle says that its context has the patches loaded. */
typedef struct Module {
    struct Module *next;
    CUcontext context;
    CUmodule handle;
    bool is_patched;
} Module;

/* Guards the list, and the patching API, which is not thread-safe. Patching may load a module. */
static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static Module *modules;
static bool has_graphs;

static Module *add(CUcontext context, CUmodule handle)
{
    Module *added = malloc(sizeof *added);
    *added = (Module){modules, context, handle, false};
    return modules = added;
}

static bool load_patches(CUcontext context)
{
    for (const Module *module = modules; module; module = module->next)
        if (module->context == context && !module->handle)
            return true;
    add(context, NULL);
    return succeeded(sanitizerAddPatchesFromFile(getenv(ENV_PATCHES), context),
                     "loading the patches");
}

static void patch(Module *module)
{
    static const struct {
        Sanitizer_InstructionId instruction;
        const char *patch, *loss; /* a patch with no `loss` is essential */
    } patches[] = {
        {SANITIZER_INSTRUCTION_BLOCK_ENTER, "on_entry", NULL},
        {SANITIZER_INSTRUCTION_GLOBAL_MEMORY_ACCESS, "on_global", NULL},
        {SANITIZER_INSTRUCTION_BARRIER, "on_barrier", NULL},
        {SANITIZER_INSTRUCTION_MEMCPY_ASYNC, "on_async_copy", "asynchronous copies"},
        {SANITIZER_INSTRUCTION_SHARED_MEMORY_ACCESS, "on_shared", "counts of shared accesses"},
#ifdef HAS_BULK_COPY_GLOBAL_TO_SHARED
        {SANITIZER_INSTRUCTION_BULK_COPY_GLOBAL_TO_SHARED, "on_bulk_load", "bulk copies"},
#endif
#ifdef HAS_BULK_REDUCTION_SHARED_TO_GLOBAL
        {SANITIZER_INSTRUCTION_BULK_COPY_SHARED_TO_GLOBAL, "on_bulk_store", "bulk copies"},
        {SANITIZER_INSTRUCTION_BULK_REDUCTION_SHARED_TO_GLOBAL, "on_bulk_reduction", "bulk copies"},
#endif
    };
    if (!module->handle || module->is_patched || channel_is_closed() ||
        !load_patches(module->context))
        return;
    for (size_t i = 0; i < sizeof patches / sizeof *patches; i++) {
        SanitizerResult result =
            sanitizerPatchInstructions(patches[i].instruction, module->handle, patches[i].patch);
        if (result != SANITIZER_SUCCESS && patches[i].loss)
            channel_say(MESSAGE_WARNING, "the Sanitizer API refuses a patch, so any %s are missing",
                        patches[i].loss);
        else if (!succeeded(result, "choosing instructions"))
            return;
    }
    module->is_patched = succeeded(sanitizerPatchModule(module->handle), "patching a module");
}

void modules_add(CUcontext context, CUmodule handle)
{
    pthread_mutex_lock(&lock);
    Module *module = add(context, handle);
    if (selection_takes_all() || has_graphs)
        patch(module);
    pthread_mutex_unlock(&lock);
}

static void remove_where(CUcontext context, CUmodule handle)
{
    pthread_mutex_lock(&lock);
    for (Module **link = &modules, *module; (module = *link);)
        if (handle ? module->handle == handle : module->context == context) {
            *link = module->next;
            free(module);
        } else {
            link = &module->next;
        }
    pthread_mutex_unlock(&lock);
}

void modules_remove(CUmodule handle)
{
    remove_where(NULL, handle);
}

void modules_remove_context(CUcontext context)
{
    remove_where(context, NULL);
}

void modules_expect_graphs(void)
{
    pthread_mutex_lock(&lock);
    has_graphs = true;
    for (Module *module = modules; module; module = module->next)
        patch(module);
    pthread_mutex_unlock(&lock);
}

/* Patching is slow too, so patches stay until no launch can need them again. */
void modules_suit(CUmodule handle, bool records)
{
    pthread_mutex_lock(&lock);
    Module *module = modules;
    while (module && module->handle != handle)
        module = module->next;
    if (module && records)
        patch(module);
    else if (module && module->is_patched && !has_graphs && selection_has_ended())
        module->is_patched = !succeeded(sanitizerUnpatchModule(handle), "removing patches");
    pthread_mutex_unlock(&lock);
}
