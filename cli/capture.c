#include "capture/record/capture.h"
#include "capture/record/self_test.h"
#include "cli/options.h"

#include <string.h>

static bool read_values(CaptureRequest *request, const char *buffer, const char *host_init,
                        GError **error)
{
    request->host_initialises = !host_init || !strcmp(host_init, "all");
    if (!request->host_initialises && strcmp(host_init, "none") != 0)
        return fail_input(error, "--host-init: expected all or none, not '%.80s'", host_init);
    if (!quantity_parse(buffer ? buffer : "32MiB", UNIT_BYTES, &request->buffer_bytes, error))
        return fail_at(error, "--buffer", 0);
    return (request->buffer_bytes >= 4 * KIB && request->buffer_bytes <= 4 * GIB) ||
           fail_input(error, "--buffer: it must be from 4KiB to 4GiB");
}

static int run(int argc, char **argv, GError **error)
{
    g_auto(Options) options = {0};
    g_autofree char *output = NULL, *kernels = NULL, *regex = NULL, *buffer = NULL,
                    *host_init = NULL;
    gboolean skips_timing = FALSE, tests_itself = FALSE;
    const GOptionEntry own[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output, "The trace to write", "OUT.umt"},
        {"kernels", 0, 0, G_OPTION_ARG_FILENAME, &kernels,
         "Record only these launches, counted from 0", "A-B"},
        {"kernel-regex", 0, 0, G_OPTION_ARG_FILENAME, &regex,
         "Record only kernels whose names match", "REGEX"},
        {"no-timing", 0, 0, G_OPTION_ARG_NONE, &skips_timing,
         "Skip the second run, which measures the kernels untraced", NULL},
        {"host-init", 0, 0, G_OPTION_ARG_FILENAME, &host_init,
         "Whether the CPU is taken to fill managed and malloc memory first; default all",
         "all|none"},
        {"buffer", 0, 0, G_OPTION_ARG_FILENAME, &buffer,
         "The most pinned memory for each context; default 32MiB", "SIZE"},
        {"self-test", 0, 0, G_OPTION_ARG_NONE, &tests_itself, "Check that this machine can capture",
         NULL},
        {0},
    };
    /* What follows -- is the program's, whatever it looks like. */
    int own_count = 0;
    while (own_count < argc && strcmp(argv[own_count], "--") != 0)
        own_count++;
    g_autofree char **own_words = g_new0(char *, (size_t)own_count + 1);
    memcpy(own_words, argv, (size_t)own_count * sizeof *argv);
    if (!options_parse(&options, &capture_command, 0, own, 0, own_count, own_words, error))
        return SIM_ERROR_INPUT;
    if (tests_itself)
        return !capture_self_test(error);
    if (!output || own_count + 1 >= argc)
        return fail_input(error, "usage: umsim capture %s", capture_command.arguments);
    CaptureRequest request = {argv + own_count + 1, output, kernels, regex,
                              .skips_timing = skips_timing};
    return read_values(&request, buffer, host_init, error) ? capture_run(&request, error)
                                                           : SIM_ERROR_INPUT;
}

const Command capture_command = {"capture", "-o OUT.umt -- PROGRAM...",
                                 "Record an unmodified CUDA program", run};
