/* Contexts, their modules' patches, and the launches that are recorded. */
#include "capture/inject/inject.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

typedef struct Module {
    struct Module *next;
    CUmodule handle;
    bool is_patched;
} Module;

typedef struct Context {
    struct Context *next;
    CUcontext handle;
    CUdevice device;
    Module *modules;
    bool has_patches;
    /* The rest belong to whoever holds this, from a batch's beginning to its end. */
    pthread_mutex_t batch_lock;
    Drain *drain;
    RingLaunch *totals_before;
} Context;

typedef struct {
    Context *context;
    CUstream stream;
    Sanitizer_StreamHandle handle;
    uint32_t recorded;
} Batch;

/* Guards the lists, and the patching API, which is not thread-safe. Patching may load a module. */
static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static Context *contexts;
static _Thread_local Batch batch;

static Context *context_of(CUcontext handle)
{
    pthread_mutex_lock(&lock);
    Context *context = contexts;
    while (context && context->handle != handle)
        context = context->next;
    if (!context) {
        context = malloc(sizeof *context);
        *context =
            (Context){.next = contexts, .handle = handle, .batch_lock = PTHREAD_MUTEX_INITIALIZER};
        contexts = context;
    }
    pthread_mutex_unlock(&lock);
    return context;
}

void launches_add_context(CUcontext context, CUdevice device)
{
    context_of(context)->device = device;
}

int32_t launches_device_of(CUcontext context)
{
    return context_of(context)->device;
}

/* Its entry stays, emptied, since the handle may be used again. */
void launches_remove_context(CUcontext handle)
{
    Context *context = context_of(handle);
    while (context->modules)
        launches_remove_module(handle, context->modules->handle);
    if (context->drain)
        drain_free(context->drain);
    free(context->totals_before);
    context->drain = NULL;
    context->totals_before = NULL;
    context->has_patches = false;
}

static bool patch(Context *context, CUmodule module)
{
    static const struct {
        Sanitizer_InstructionId instruction;
        const char *patch;
    } patches[] = {
        {SANITIZER_INSTRUCTION_GLOBAL_MEMORY_ACCESS, "on_global"},
        {SANITIZER_INSTRUCTION_SHARED_MEMORY_ACCESS, "on_shared"},
        {SANITIZER_INSTRUCTION_MEMCPY_ASYNC, "on_async_copy"},
        {SANITIZER_INSTRUCTION_BARRIER, "on_barrier"},
        {SANITIZER_INSTRUCTION_BULK_COPY_GLOBAL_TO_SHARED, "on_bulk_load"},
#ifdef HAS_BULK_STORE_PATCHES
        {SANITIZER_INSTRUCTION_BULK_COPY_SHARED_TO_GLOBAL, "on_bulk_store"},
        {SANITIZER_INSTRUCTION_BULK_REDUCTION_SHARED_TO_GLOBAL, "on_bulk_reduction"},
#endif
    };
    if (!context->has_patches)
        context->has_patches =
            succeeded(sanitizerAddPatchesFromFile(getenv(ENV_PATCHES), context->handle),
                      "loading the patches");
    bool marked = context->has_patches;
    for (size_t i = 0; marked && i < sizeof patches / sizeof *patches; i++)
        marked =
            succeeded(sanitizerPatchInstructions(patches[i].instruction, module, patches[i].patch),
                      "choosing instructions");
    return marked && succeeded(sanitizerPatchModule(module), "patching a module");
}

static Module **link_of(Context *context, CUmodule handle)
{
    Module **link = &context->modules;
    while (*link && (*link)->handle != handle)
        link = &(*link)->next;
    return link;
}

/* Patched code is slow even when it records nothing, so with a selection it is patched on demand.
 */
void launches_add_module(CUcontext handle, CUmodule module)
{
    Context *context = context_of(handle);
    Module *added = malloc(sizeof *added);
    pthread_mutex_lock(&lock);
    bool is_patched = selection_takes_all() && !channel_is_closed() && patch(context, module);
    *added = (Module){context->modules, module, is_patched};
    context->modules = added;
    pthread_mutex_unlock(&lock);
}

void launches_remove_module(CUcontext context, CUmodule module)
{
    pthread_mutex_lock(&lock);
    Module **link = link_of(context_of(context), module), *removed = *link;
    *link = removed ? removed->next : NULL;
    free(removed);
    pthread_mutex_unlock(&lock);
}

/* Earlier launches of a graph are still to run, so their modules must stay patched. */
static void suit_module(CUmodule handle, bool records)
{
    pthread_mutex_lock(&lock);
    Module *module = *link_of(batch.context, handle);
    if (module && records && !module->is_patched)
        module->is_patched = patch(batch.context, handle);
    else if (module && !records && module->is_patched && !batch.recorded)
        module->is_patched = !succeeded(sanitizerUnpatchModule(handle), "removing patches");
    pthread_mutex_unlock(&lock);
}

void batch_begin(CUcontext context, CUstream stream, Sanitizer_StreamHandle handle)
{
    /* A launch that the driver refused may have had no end. */
    batch_end();
    batch = (Batch){context_of(context), stream, handle, 0};
    pthread_mutex_lock(&batch.context->batch_lock);
}

static bool can_record(const Sanitizer_LaunchData *launch)
{
    Context *context = batch.context;
    if (launch->context != context->handle || batch.recorded == RING_MOST_LAUNCHES) {
        channel_say(MESSAGE_WARNING,
                    "a graph's kernels in other contexts, and past %d, are missing",
                    RING_MOST_LAUNCHES);
        return false;
    }
    if (!context->drain && !channel_is_closed() &&
        (context->drain = drain_new(context->handle, batch.handle)))
        context->totals_before = calloc(RING_MOST_LAUNCHES, sizeof(RingLaunch));
    return !channel_is_closed();
}

void batch_add(const Sanitizer_LaunchData *launch)
{
    if (!batch.context)
        return;
    uint64_t pc = 0, code_bytes = 0;
    char *name = demangle(launch->functionName);
    bool records = selection_takes_next(name) && can_record(launch);
    suit_module(launch->module, records);
    /* Without it, PCs are merely not counted from the kernel's start. */
    if (records)
        sanitizerGetFunctionPcAndSize(launch->module, launch->functionName, &pc, &code_bytes);
    Shape shape = {{launch->gridDim_x, launch->gridDim_y, launch->gridDim_z},
                   {launch->blockDim_x, launch->blockDim_y, launch->blockDim_z}};
    channel_send_texts((Message){.kind = MESSAGE_LAUNCH,
                                 .device = launch->device,
                                 .context = (uintptr_t)launch->context,
                                 .stream = (uintptr_t)batch.stream,
                                 .launch = {shape, batch.recorded, (uint32_t)pc, 0, 0, records}},
                       (const char *const[]){launch->functionName, name, nvtx_ranges(), NULL});
    free(name);
    Drain *drain = batch.context->drain;
    if (records && !batch.recorded)
        drain_start(drain);
    batch.recorded += records;
    /* A graph's node would otherwise keep what its last launch was given. */
    if (drain)
        succeeded(sanitizerSetLaunchCallbackData(launch->hLaunch, launch->function, launch->hStream,
                                                 records && !channel_is_closed()
                                                     ? drain_launches(drain) + batch.recorded - 1
                                                     : NULL),
                  "preparing a launch");
}

static void send_ends(Context *context)
{
    size_t bytes = batch.recorded * sizeof(RingLaunch);
    RingLaunch *now = malloc(bytes), *before = context->totals_before;
    bool is_read = succeeded(
        sanitizerMemcpyDeviceToHost(now, drain_launches(context->drain), bytes, batch.handle),
        "reading totals");
    for (uint32_t i = 0; is_read && i < batch.recorded; i++) {
        channel_send(
            (Message){.kind = MESSAGE_LAUNCH_END,
                      .context = (uintptr_t)context->handle,
                      .totals = {now[i].shared_accesses - before[i].shared_accesses,
                                 now[i].shared_transactions - before[i].shared_transactions, 0}},
            NULL, 0);
        before[i] = now[i];
    }
    free(now);
}

void batch_end(void)
{
    Context *context = batch.context;
    if (!context)
        return;
    if (batch.recorded) {
        bool ran =
            succeeded(sanitizerStreamSynchronize(batch.handle), "running a kernel on the device");
        drain_finish(context->drain);
        if (ran)
            send_ends(context);
    }
    batch = (Batch){0};
    pthread_mutex_unlock(&context->batch_lock);
}
