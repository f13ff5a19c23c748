#include "capture/record/environment.h"

#include "capture/capture_paths.h"
#include "capture/record/gpu.h"
#include "traces/selection.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <regex.h>
#include <string.h>
#include <sys/personality.h>
#include <unistd.h>

char *capture_find_file(const char *name, GError **error)
{
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *build_folder = g_path_get_dirname(program ? program : ".");
    g_autofree char *beside_program = g_build_filename(build_folder, "capture", NULL);
    g_autofree char *of_emulator = g_build_filename(beside_program, "emulator", NULL);
    const char *const folders[] = {beside_program, of_emulator, INSTALLED_CAPTURE_FOLDER};
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
        g_autofree char *path = g_build_filename(folders[i], name, NULL);
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            return g_steal_pointer(&path);
    }
    fail_run(error, "%s is neither in %s nor in %s%s", name, beside_program,
             INSTALLED_CAPTURE_FOLDER,
             strstr(name, "emulator")
                 ? "; install umsim, or build all of it"
                 : "; capture on a GPU is built only with the CUDA toolkit, its Sanitizer API and "
                   "CUPTI (see docs/capture.md), and --emulate needs none of them");
    return NULL;
}

static GStrv with_number(GStrv environment, const char *name, uint64_t value)
{
    g_autofree char *text = g_strdup_printf("%" PRIu64, value);
    return g_environ_setenv(environment, name, text, TRUE);
}

static bool check_request(const CaptureRequest *request, uint64_t *first, uint64_t *last,
                          GError **error)
{
    if (!g_str_has_suffix(request->output, ".umt"))
        return fail_input(error, "%s: the name must end in .umt", request->output);
    if (request->kernels && !launch_range_parse(request->kernels, first, last, error))
        return fail_at(error, "--kernels", 0);
    regex_t pattern;
    char cause[128];
    int result =
        regcomp(&pattern, request->kernel_regex ? request->kernel_regex : "", REG_EXTENDED);
    regerror(result, &pattern, cause, sizeof cause);
    if (result)
        return fail_input(error, "--kernel-regex: %s", cause);
    regfree(&pattern);
    /* Before the program has run for hours. */
    g_autoptr(OutputFile) trial = output_file_open(request->output, error);
    return trial != NULL;
}

/* A library goes by a link in our folder, since LD_PRELOAD cannot name a path with blanks. Returns
 * the link, which is valid as long as `preloaded`. */
static const char *preload(GPtrArray *preloaded, const char *folder, const char *name,
                           GError **error)
{
    g_autofree char *library = capture_find_file(name, error);
    char *link = g_build_filename(folder, name, NULL);
    g_ptr_array_add(preloaded, link);
    if (library && symlink(library, link) != 0)
        fail_run(error, "%s: %s", link, g_strerror(errno));
    return link;
}

static GStrv for_gpu(const CaptureRequest *request, const char *folder, GPtrArray *preloaded,
                     GError **error)
{
    const char *library = preload(preloaded, folder, "libumsim-capture.so", error);
    /* Its versions lay structures out differently under one soname, so it must be the one that was
     * built against, whatever LD_LIBRARY_PATH says. */
    preload(preloaded, folder, "libsanitizer-public.so", error);
    g_autofree char *patches = capture_find_file("patches.fatbin", error);
    if (*error || !gpu_check(error))
        return NULL;
    GStrv environment = g_environ_setenv(g_get_environ(), "NVTX_INJECTION64_PATH", library, TRUE);
    environment = g_environ_setenv(environment, ENV_PATCHES, patches, TRUE);
    return with_number(environment, ENV_RECORDS,
                       UINT64_C(1)
                           << (g_bit_storage(request->buffer_bytes / sizeof(RingRecord)) - 1));
}

static const char *quickest_emulator(void)
{
#ifdef HAS_AVX2_EMULATOR
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
        __builtin_cpu_supports("bmi2"))
        return "libumsim-emulator-avx2.so";
#endif
    return "libumsim-emulator.so";
}

/* The stand-ins have the sonames of NVIDIA's libraries, so the loader looks for no others, even
 * along a program's RPATH. */
static GStrv for_emulator(const Emulation *emulation, const char *folder, GPtrArray *preloaded,
                          GError **error)
{
    const char *const names[] = {quickest_emulator(), "libumsim-cudart12.so",
                                 "libumsim-cudart13.so", "libumsim-driver.so"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        preload(preloaded, folder, names[i], error);
    if (*error)
        return NULL;
    /* So that a kernel finds the program's own memory at the same addresses each time. */
    personality((unsigned long)personality(0xffffffff) | ADDR_NO_RANDOMIZE);
    g_autofree char *encoded = g_base64_encode((const guchar *)emulation, sizeof *emulation);
    return g_environ_setenv(g_get_environ(), ENV_EMULATION, encoded, TRUE);
}

GStrv environment_for(const CaptureRequest *request, const char *folder, GError **error)
{
    uint64_t first = 0, last = UINT64_MAX;
    g_autoptr(GPtrArray) preloaded = g_ptr_array_new_with_free_func(g_free);
    GStrv environment = !check_request(request, &first, &last, error) ? NULL
                        : request->emulation
                            ? for_emulator(request->emulation, folder, preloaded, error)
                            : for_gpu(request, folder, preloaded, error);
    if (!environment)
        return NULL;
    /* The emulator stands in for libraries, which the user's own would come before. */
    if (g_getenv("LD_PRELOAD"))
        g_ptr_array_insert(preloaded, request->emulation ? 0 : -1,
                           g_strdup(g_getenv("LD_PRELOAD")));
    g_ptr_array_add(preloaded, NULL);
    g_autofree char *libraries = g_strjoinv(":", (GStrv)preloaded->pdata);
    environment = g_environ_setenv(environment, "LD_PRELOAD", libraries, TRUE);
    if (request->kernel_regex)
        environment = g_environ_setenv(environment, ENV_KERNEL_REGEX, request->kernel_regex, TRUE);
    return with_number(with_number(environment, ENV_FIRST_LAUNCH, first), ENV_LAST_LAUNCH, last);
}

void environment_remove(const char *folder)
{
    g_autoptr(GDir) links = g_dir_open(folder, 0, NULL);
    for (const char *name; links && (name = g_dir_read_name(links));) {
        g_autofree char *link = g_build_filename(folder, name, NULL);
        g_unlink(link);
    }
    g_rmdir(folder);
}
