/* Applies the hints file that $UMSIM_HINTS names to a program that links the CUDA runtime
 * dynamically. It declares the little of the runtime that it needs, so it builds without CUDA. */
#include "traces/hint_syntax.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPORTED __attribute__((visibility("default")))
#define SAY(format, ...) fprintf(stderr, "umsim-hints: " format "\n", __VA_ARGS__)

/* From driver_types.h. */
enum { CUDA_SUCCESS = 0, CUDA_INITIALIZATION_ERROR = 3, CUDA_ATTACH_GLOBAL = 1 };
enum { CUDA_LOCATION_DEVICE = 1, CUDA_LOCATION_HOST = 2, FIRST_VERSION_WITH_LOCATIONS = 13000 };
enum { CUDA_SET_READ_MOSTLY = 1, CUDA_SET_PREFERRED_LOCATION = 3, CUDA_SET_ACCESSED_BY = 5 };
#define CUDA_STREAM_PER_THREAD ((void *)2)

typedef struct {
    unsigned x, y, z;
} Dim3;

typedef struct {
    int type, id;
} Location;

typedef struct {
    Dim3 grid, block;
    size_t shared_bytes;
    void *stream;
} LaunchConfig;

/* The other fields are those of an allocation line, once the program has made it. */
typedef struct {
    Hint hint;
    char *pointer;
    size_t bytes;
} Entry;

static Entry *entries;
static size_t entry_count;
static bool makes_managed;
static atomic_uint_fast64_t allocations, launches;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* A runtime that a Python module loaded is not in the global scope. */
static void *runtime_symbol(const char *name)
{
    static const char *const libraries[] = {"libcudart.so.13", "libcudart.so.12",
                                            "libcudart.so.11.0"};
    void *symbol = dlsym(RTLD_NEXT, name);
    for (size_t i = 0; !symbol && i < sizeof libraries / sizeof *libraries; i++) {
        void *library = dlopen(libraries[i], RTLD_LAZY | RTLD_NOLOAD);
        symbol = library ? dlsym(library, name) : NULL;
    }
    return symbol;
}

/* The parameter types and the arguments each come in parentheses. */
#define RUNTIME(name, types, arguments)                                                            \
    __extension__({                                                                                \
        static void *_Atomic symbol;                                                               \
        if (!symbol)                                                                               \
            symbol = runtime_symbol(name);                                                         \
        symbol ? ((int(*) types)symbol)arguments : CUDA_INITIALIZATION_ERROR; /* NOLINT */         \
    })

/* A bad file stops the program, since a run that looks hinted and is not would mislead. */
__attribute__((constructor)) static void read_hints(void)
{
    const char *path = getenv("UMSIM_HINTS"), *managed = getenv("UMSIM_HINTS_MANAGED");
    makes_managed = managed && !strcmp(managed, "1");
    FILE *file = path ? fopen(path, "re") : NULL;
    const char *problem = !path ? NULL : file ? NULL : "cannot open it";
    HintParser parser = {0};
    char *line = NULL;
    for (size_t capacity = 0; file && !problem && getline(&line, &capacity, file) >= 0;) {
        Entry *grown = realloc(entries, (entry_count + 1) * sizeof *entries);
        if (!grown)
            abort();
        entries = grown;
        entries[entry_count] = (Entry){0};
        Hint *hint = &entries[entry_count].hint;
        problem = hint_parse(&parser, line, hint);
        if (!problem && hint->kind == HINT_MODULE)
            SAY("%s:%" PRIu64 ": only modprobe can set %s", path, parser.line, hint->name);
        hint->name = NULL;
        entry_count += hint->kind >= HINT_ALLOCATION && hint->kind != HINT_MODULE;
    }
    free(line);
    if (file)
        fclose(file);
    if (problem || (path && !parser.has_header)) {
        SAY("%s:%" PRIu64 ": %s", path, parser.line, problem ? problem : "it is empty");
        exit(2);
    }
}

__attribute__((destructor)) static void report_unused_hints(void)
{
    if (entry_count && !allocations)
        SAY("%s", "no allocation was seen; a CUDA program must be linked with -cudart shared");
}

static int call_runtime(const Hint *hint, const char *start, size_t bytes, void *stream)
{
    int version = 0, device = hint->kind == HINT_READ_MOSTLY ? 0 : hint->place;
    RUNTIME("cudaRuntimeGetVersion", (int *), (&version));
    Location location = {device < 0 ? CUDA_LOCATION_HOST : CUDA_LOCATION_DEVICE,
                         device < 0 ? 0 : device};
    int advice = hint->kind == HINT_READ_MOSTLY ? CUDA_SET_READ_MOSTLY
                 : hint->kind == HINT_PREFERRED ? CUDA_SET_PREFERRED_LOCATION
                                                : CUDA_SET_ACCESSED_BY;
    if (version >= FIRST_VERSION_WITH_LOCATIONS)
        return hint->kind == HINT_PREFETCH
                   ? RUNTIME("cudaMemPrefetchAsync",
                             (const void *, size_t, Location, unsigned, void *),
                             (start, bytes, location, 0, stream))
                   : RUNTIME("cudaMemAdvise", (const void *, size_t, int, Location),
                             (start, bytes, advice, location));
    return hint->kind == HINT_PREFETCH
               ? RUNTIME("cudaMemPrefetchAsync", (const void *, size_t, int, void *),
                         (start, bytes, device, stream))
               : RUNTIME("cudaMemAdvise", (const void *, size_t, int, int),
                         (start, bytes, advice, device));
}

/* A prefetch to another GPU goes in that one's default stream, as it does in a replay. */
static void apply(const Entry *allocation, const Hint *hint, void *stream)
{
    uint64_t offset = 0, bytes = 0;
    hint_scale(hint, &allocation->hint, allocation->bytes, &offset, &bytes);
    if (!bytes)
        return;
    int current = 0, status = CUDA_SUCCESS;
    RUNTIME("cudaGetDevice", (int *), (&current));
    bool is_elsewhere = hint->kind == HINT_PREFETCH && hint->place >= 0 && hint->place != current;
    if (is_elsewhere)
        status = RUNTIME("cudaSetDevice", (int), (hint->place));
    if (status == CUDA_SUCCESS)
        status =
            call_runtime(hint, allocation->pointer + offset, bytes, is_elsewhere ? NULL : stream);
    if (is_elsewhere)
        RUNTIME("cudaSetDevice", (int), (current));
    if (status != CUDA_SUCCESS) {
        SAY("line %" PRIu64 " failed with CUDA error %d", hint->line, status);
        /* Or the program would take the error for its own. */
        RUNTIME("cudaGetLastError", (void), ());
    }
}

static void note_allocation(void *pointer, size_t bytes, bool is_managed)
{
    pthread_mutex_lock(&lock);
    uint64_t order = allocations++;
    const Entry *allocation = NULL;
    for (Entry *entry = entries; entry && entry < entries + entry_count; entry++) {
        const Hint *hint = &entry->hint;
        if (hint->kind == HINT_ALLOCATION && hint->order == order && !is_managed)
            SAY("allocation %" PRIu64
                " is device memory, and takes no hints; set UMSIM_HINTS_MANAGED=1",
                order);
        if (hint->kind == HINT_ALLOCATION)
            allocation = hint->order == order && is_managed ? entry : NULL;
        if (allocation == entry) {
            entry->pointer = pointer;
            entry->bytes = bytes;
        } else if (allocation && hint->kind != HINT_PREFETCH) {
            apply(allocation, hint, NULL);
        }
    }
    pthread_mutex_unlock(&lock);
}

static void prefetch_around(uint64_t launch, bool is_after, void *stream)
{
    pthread_mutex_lock(&lock);
    const Entry *allocation = NULL;
    for (const Entry *entry = entries; entry && entry < entries + entry_count; entry++)
        if (entry->hint.kind == HINT_ALLOCATION)
            allocation = entry->pointer ? entry : NULL;
        else if (allocation && hint_is_due(&entry->hint, launch, is_after))
            apply(allocation, &entry->hint, stream);
    pthread_mutex_unlock(&lock);
}

EXPORTED int cudaMallocManaged(void **pointer, size_t bytes, unsigned flags);
EXPORTED int cudaMalloc(void **pointer, size_t bytes);
EXPORTED int cudaFree(void *pointer);

int cudaMallocManaged(void **pointer, size_t bytes, unsigned flags)
{
    int status = RUNTIME("cudaMallocManaged", (void **, size_t, unsigned), (pointer, bytes, flags));
    if (status == CUDA_SUCCESS && bytes)
        note_allocation(*pointer, bytes, true);
    return status;
}

int cudaMalloc(void **pointer, size_t bytes)
{
    if (makes_managed && bytes)
        return cudaMallocManaged(pointer, bytes, CUDA_ATTACH_GLOBAL);
    int status = RUNTIME("cudaMalloc", (void **, size_t), (pointer, bytes));
    if (status == CUDA_SUCCESS && bytes)
        note_allocation(*pointer, bytes, false);
    return status;
}

int cudaFree(void *pointer)
{
    pthread_mutex_lock(&lock);
    for (Entry *entry = entries; entry && entry < entries + entry_count; entry++)
        entry->pointer = entry->pointer == pointer ? NULL : entry->pointer;
    pthread_mutex_unlock(&lock);
    return RUNTIME("cudaFree", (void *), (pointer));
}

#define WRAP_LAUNCH(name, parameters, arguments, in_stream)                                        \
    EXPORTED int name parameters;                                                                  \
    int name parameters                                                                            \
    {                                                                                              \
        uint64_t launch = launches++;                                                              \
        prefetch_around(launch, false, in_stream);                                                 \
        int status = RUNTIME(#name, parameters, arguments);                                        \
        prefetch_around(launch, true, in_stream);                                                  \
        return status;                                                                             \
    }

/* Code built with --default-stream per-thread calls the forms that end in _ptsz. */
#define WRAP_BOTH(name, parameters, arguments, in_stream)                                          \
    WRAP_LAUNCH(name, parameters, arguments, in_stream)                                            \
    WRAP_LAUNCH(name##_ptsz, parameters, arguments,                                                \
                (in_stream) ? (in_stream) : CUDA_STREAM_PER_THREAD)

#define WRAP_PLAIN(name)                                                                           \
    WRAP_BOTH(                                                                                     \
        name,                                                                                      \
        (const void *kernel, Dim3 grid, Dim3 block, void **values, size_t shared, void *stream),   \
        (kernel, grid, block, values, shared, stream), stream)

WRAP_PLAIN(cudaLaunchKernel)
WRAP_PLAIN(cudaLaunchCooperativeKernel)
/* What <<< >>> compiles to from CUDA 13 on. */
WRAP_PLAIN(__cudaLaunchKernel) /* NOLINT(bugprone-reserved-identifier) */
WRAP_BOTH(cudaLaunchKernelExC, (const LaunchConfig *config, const void *kernel, void **values),
          (config, kernel, values), config ? config->stream : NULL)
