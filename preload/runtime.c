#include "preload/runtime.h"

#include <elf.h>
#include <fcntl.h>
#include <link.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

/* From driver_types.h. */
enum { CUDA_LOCATION_DEVICE = 1, CUDA_LOCATION_HOST = 2, FIRST_VERSION_WITH_LOCATIONS = 13000 };
enum { CUDA_SET_READ_MOSTLY = 1, CUDA_SET_PREFERRED_LOCATION = 3, CUDA_SET_ACCESSED_BY = 5 };

enum { REMEMBERED_CALLERS = 61 };

typedef struct {
    int type, id;
} Location;

/* A handle of the file that holds the address. */
static void *file_at(const void *address)
{
    Dl_info symbol;
    struct link_map *file = NULL;
    if (!address || !dladdr1(address, &symbol, (void **)&file, RTLD_DL_LINKMAP))
        return NULL;
    return dlopen(*file->l_name ? file->l_name : NULL, RTLD_LAZY | RTLD_NOLOAD);
}

/* A file's handle searches that file and its own libraries, so it finds a runtime that a Python
 * module loaded too. */
static void *find_runtime(const void *caller)
{
    static const char *const libraries[] = {"libcudart.so.13", "libcudart.so.12",
                                            "libcudart.so.11.0"};
    const char *own_symbol = "cudaRuntimeGetVersion";
    void *file = file_at(caller), *next = dlsym(RTLD_NEXT, own_symbol);
    void *own = file ? dlsym(file, own_symbol) : NULL;
    /* The usual way lets other preloaded libraries have their turn. */
    void *runtime = next && (!own || own == next) ? RTLD_NEXT : file_at(own);
    for (size_t i = 0; !runtime && i < sizeof libraries / sizeof *libraries; i++)
        runtime = dlopen(libraries[i], RTLD_LAZY | RTLD_NOLOAD);
    return runtime;
}

void *runtime_of(const void *caller)
{
    static _Thread_local struct Known {
        const void *caller;
        void *runtime;
    } known[REMEMBERED_CALLERS];
    struct Known *entry = &known[(uintptr_t)caller % REMEMBERED_CALLERS];
    if (entry->caller != caller || !entry->runtime)
        *entry = (struct Known){caller, find_runtime(caller)};
    return entry->runtime;
}

static int call_for(void *runtime, const Hint *hint, const char *start, size_t bytes, void *stream)
{
    int version = 0, device = hint->kind == HINT_READ_MOSTLY ? 0 : hint->place;
    RUNTIME_CALL(runtime, "cudaRuntimeGetVersion", (int *), (&version));
    Location location = {device < 0 ? CUDA_LOCATION_HOST : CUDA_LOCATION_DEVICE,
                         device < 0 ? 0 : device};
    int advice = hint->kind == HINT_READ_MOSTLY ? CUDA_SET_READ_MOSTLY
                 : hint->kind == HINT_PREFERRED ? CUDA_SET_PREFERRED_LOCATION
                                                : CUDA_SET_ACCESSED_BY;
    if (version >= FIRST_VERSION_WITH_LOCATIONS)
        return hint->kind == HINT_PREFETCH
                   ? RUNTIME_CALL(runtime, "cudaMemPrefetchAsync",
                                  (const void *, size_t, Location, unsigned, void *),
                                  (start, bytes, location, 0, stream))
                   : RUNTIME_CALL(runtime, "cudaMemAdvise", (const void *, size_t, int, Location),
                                  (start, bytes, advice, location));
    return hint->kind == HINT_PREFETCH
               ? RUNTIME_CALL(runtime, "cudaMemPrefetchAsync", (const void *, size_t, int, void *),
                              (start, bytes, device, stream))
               : RUNTIME_CALL(runtime, "cudaMemAdvise", (const void *, size_t, int, int),
                              (start, bytes, advice, device));
}

/* A prefetch to another GPU goes in that one's default stream, as it does in a replay. */
int runtime_apply(void *runtime, const Hint *hint, const char *start, size_t bytes, void *stream)
{
    int current = 0, status = CUDA_SUCCESS;
    RUNTIME_CALL(runtime, "cudaGetDevice", (int *), (&current));
    bool is_elsewhere = hint->kind == HINT_PREFETCH && hint->place >= 0 && hint->place != current;
    if (is_elsewhere)
        status = RUNTIME_CALL(runtime, "cudaSetDevice", (int), (hint->place));
    if (status == CUDA_SUCCESS)
        status = call_for(runtime, hint, start, bytes, is_elsewhere ? NULL : stream);
    if (is_elsewhere)
        RUNTIME_CALL(runtime, "cudaSetDevice", (int), (current));
    if (status != CUDA_SUCCESS)
        RUNTIME_CALL(runtime, "cudaGetLastError", (void), ());
    return status;
}

bool runtime_is_capturing(void *runtime, void *stream)
{
    int status = 0;
    RUNTIME_CALL(runtime, "cudaStreamIsCapturing", (void *, int *), (stream, &status));
    return status;
}

static bool read_at(int file, uint64_t offset, void *value, size_t bytes)
{
    return pread(file, value, bytes, (off_t)offset) == (ssize_t)bytes;
}

/* nvcc puts a program's kernels in a section of their own. */
static bool program_has_kernels(void)
{
    static const char wanted[] = ".nv_fatbin";
    int file = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
    Elf64_Ehdr header;
    Elf64_Shdr names, section;
    char name[sizeof wanted];
    bool is_found = false,
         has_names =
             read_at(file, 0, &header, sizeof header) &&
             read_at(file, header.e_shoff + header.e_shstrndx * sizeof names, &names, sizeof names);
    for (size_t i = 0; has_names && !is_found && i < header.e_shnum; i++)
        is_found = read_at(file, header.e_shoff + i * sizeof section, &section, sizeof section) &&
                   read_at(file, names.sh_offset + section.sh_name, name, sizeof name) &&
                   !memcmp(name, wanted, sizeof name);
    close(file);
    return is_found;
}

bool process_uses_cuda(void)
{
    return find_runtime(NULL) || dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD) ||
           program_has_kernels();
}
