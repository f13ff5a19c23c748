#include "capture/record/capture.h"
#include "capture/record/self_test.h"
#include "cli/options.h"
#include "cli/progress.h"
#include "models/hardware/machine_config.h"
#include "sim/cores.h"

#include <string.h>

enum { MOST_HOST_THREADS = 64 };

/* The options as they were typed. */
typedef struct {
    char *output, *kernels, *regex, *buffer, *host_init;
    char *devices, *system, *threads, *cta_limit, *out_of_bounds;
    gboolean skips_timing, tests_itself, emulates;
} Typed;

static void typed_clear(Typed *typed)
{
    char *texts[] = {typed->output,    typed->kernels,      typed->regex,  typed->buffer,
                     typed->host_init, typed->devices,      typed->system, typed->threads,
                     typed->cta_limit, typed->out_of_bounds};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Typed, typed_clear)

/* `*is_second` stays false without a text. */
static bool read_choice(const char *option, const char *text, const char *first, const char *second,
                        bool *is_second, GError **error)
{
    *is_second = text && !strcmp(text, second);
    return !text || *is_second || !strcmp(text, first) ||
           fail_input(error, "%s: expected %s or %s, not '%.80s'", option, first, second, text);
}

/* `*count` keeps its value without a text. */
static bool read_count(const char *option, const char *text, uint64_t most, uint64_t *count,
                       GError **error)
{
    if (text && !quantity_parse(text, UNIT_COUNT, count, error))
        return fail_at(error, option, 0);
    return (*count >= 1 && *count <= most) ||
           fail_input(error, "%s: it must be from 1 to %" PRIu64, option, most);
}

static bool read_emulation(const Typed *typed, Emulation *emulation, GError **error)
{
    const char *system = typed->system ? typed->system : DEFAULT_SYSTEM;
    uint64_t devices = 1, threads = MIN(usable_cores(), MOST_HOST_THREADS), cta_limit = 1000000000;
    bool skips = false;
    g_autoptr(Setup) setup = setup_new();
    g_autoptr(Config) config = setup_configure(setup, system, DEFAULT_POLICY, NULL, error);
    MachineConfig machine;
    if (!config || !machine_config_read(config, &machine, error) ||
        !read_count("--devices", typed->devices, TRACE_MOST_GPUS, &devices, error) ||
        !read_count("--threads", typed->threads, MOST_HOST_THREADS, &threads, error) ||
        !read_count("--cta-limit", typed->cta_limit, INT64_MAX, &cta_limit, error) ||
        !read_choice("--out-of-bounds", typed->out_of_bounds, "stop", "skip", &skips, error))
        return false;
    const GpuConfig *gpu = &machine.gpu;
    *emulation = (Emulation){.devices = (uint32_t)devices,
                             .sms = (uint32_t)gpu->sms,
                             .clock_khz = (uint32_t)(gpu->clock_hz / 1000),
                             .threads_per_sm = (uint32_t)gpu->threads_per_sm,
                             .ctas_per_sm = (uint32_t)gpu->ctas_per_sm,
                             .registers_per_sm = (uint32_t)gpu->registers_per_sm,
                             .shared_bytes_per_sm = (uint32_t)gpu->shared_bytes_per_sm,
                             .memory_bytes = gpu->memory_bytes,
                             .memory_bandwidth = gpu->memory_bandwidth,
                             .l2_bytes = machine.cache.l2_bytes,
                             .most_instructions_per_cta = cta_limit,
                             .host_threads = (uint32_t)threads,
                             .skips_out_of_bounds = skips};
    g_autofree char *name = g_path_get_basename(system);
    g_strlcpy(emulation->system, name, sizeof emulation->system);
    return true;
}

static bool read_values(const Typed *typed, CaptureRequest *request, GError **error)
{
    bool is_left_empty = false;
    if (typed->emulates && (typed->buffer || typed->tests_itself))
        return fail_input(error,
                          "--buffer and --self-test are for a GPU, and do not go with --emulate");
    if (!typed->emulates && (typed->devices || typed->system || typed->threads ||
                             typed->cta_limit || typed->out_of_bounds))
        return fail_input(
            error,
            "--devices, --system, --threads, --cta-limit and --out-of-bounds need --emulate");
    if (!read_choice("--host-init", typed->host_init, "all", "none", &is_left_empty, error))
        return false;
    request->host_initialises = !is_left_empty;
    if (!quantity_parse(typed->buffer ? typed->buffer : "32MiB", UNIT_BYTES, &request->buffer_bytes,
                        error))
        return fail_at(error, "--buffer", 0);
    return (request->buffer_bytes >= 4 * KIB && request->buffer_bytes <= 4 * GIB) ||
           fail_input(error, "--buffer: it must be from 4KiB to 4GiB");
}

/* How many kernels are to come is unknown, so the bar is that of the one that is running. Each
 * process of the program reports from a thread of its own. */
static void show_progress(const char *label, double share_done)
{
    static GMutex lock;
    static ProgressBar bar;
    static char shown[128];
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    if (!label) {
        progress_bar_erase(&bar);
        return;
    }
    if (strcmp(label, shown) != 0) {
        g_strlcpy(shown, label, sizeof shown);
        progress_bar_erase(&bar);
        bar = progress_bar_new(shown);
    }
    progress_bar_draw(&bar, share_done);
}

#define TEXT_OPTION(name, letter, field, description, value)                                       \
    {                                                                                              \
        name, letter, 0, G_OPTION_ARG_FILENAME, &typed->field, description, value                  \
    }

static bool parse(Typed *typed, int count, char **words, GError **error)
{
    const GOptionEntry own[] = {
        TEXT_OPTION("output", 'o', output, "The trace to write", "OUT.umt"),
        TEXT_OPTION("kernels", 0, kernels, "Record only these launches, counted from 0", "A-B"),
        TEXT_OPTION("kernel-regex", 0, regex, "Record only kernels whose names match", "REGEX"),
        TEXT_OPTION("host-init", 0, host_init,
                    "Whether the CPU is taken to fill memory first, where its accesses cannot be "
                    "seen; default all",
                    "all|none"),
        {"emulate", 0, 0, G_OPTION_ARG_NONE, &typed->emulates,
         "Use no GPU; the program must be built with nvcc -cudart shared", NULL},
        TEXT_OPTION("devices", 0, devices, "Emulate this many GPUs; default 1", "N"),
        TEXT_OPTION("system", 0, system, "Emulate this machine's GPU; default " DEFAULT_SYSTEM,
                    "NAME|FILE"),
        TEXT_OPTION("threads", 0, threads, "Emulate on this many cores; default all", "N"),
        TEXT_OPTION("cta-limit", 0, cta_limit,
                    "The warp instructions after which an emulated CTA is taken to spin; default "
                    "1000000000",
                    "N"),
        TEXT_OPTION("out-of-bounds", 0, out_of_bounds,
                    "What an emulated access outside all memory does; default stop", "stop|skip"),
        {"no-timing", 0, 0, G_OPTION_ARG_NONE, &typed->skips_timing,
         "Skip the second run on a GPU, which measures the kernels untraced", NULL},
        TEXT_OPTION("buffer", 0, buffer,
                    "The most pinned memory for each context on a GPU; default 32MiB", "SIZE"),
        {"self-test", 0, 0, G_OPTION_ARG_NONE, &typed->tests_itself,
         "Check that this machine's GPU can capture", NULL},
        {0},
    };
    g_auto(Options) options = {0};
    g_autofree char **own_words = g_new0(char *, (size_t)count + 1);
    memcpy(own_words, words, (size_t)count * sizeof *words);
    return options_parse(&options, &capture_command, 0, own, 0, count, own_words, error);
}

static int run(int argc, char **argv, GError **error)
{
    /* What follows -- is the program's, whatever it looks like. */
    int own_count = 0;
    while (own_count < argc && strcmp(argv[own_count], "--") != 0)
        own_count++;
    g_auto(Typed) typed = {0};
    if (!parse(&typed, own_count, argv, error))
        return SIM_ERROR_INPUT;
    Emulation emulation;
    CaptureRequest request = {argv + own_count + 1,
                              typed.output,
                              typed.kernels,
                              typed.regex,
                              .skips_timing = typed.skips_timing,
                              .emulation = typed.emulates ? &emulation : NULL,
                              .show_progress = show_progress};
    if (!read_values(&typed, &request, error) ||
        (typed.emulates && !read_emulation(&typed, &emulation, error)))
        return SIM_ERROR_INPUT;
    if (typed.tests_itself)
        return !capture_self_test(error);
    if (!typed.output || own_count + 1 >= argc)
        return fail_input(error, "usage: umsim capture %s", capture_command.arguments);
    return capture_run(&request, error);
}

const Command capture_command = {"capture", "[--emulate] -o OUT.umt -- PROGRAM...",
                                 "Record an unmodified CUDA program, with or without a GPU", run};
