/* Warp instructions emulated and recorded per second of processor time, on one core. Everything
 * counts: the program's own code, the recorder and its compression. The baseline is the emulator
 * that is built for any host. Usage: emulator UMSIM KERNELS PORTABLE-EMULATOR */
#include "benchmarks/measure.h"
#include "traces/trace_file.h"

#include <glib/gstdio.h>
#include <math.h>
#include <sched.h>
#include <sys/resource.h>

enum { ROUNDS = 4, TARGET_PER_SECOND = 50000000 };

static const char *const programs[] = {
    "triad 2097152 48",  "gather 1048576 100", "transpose 4096",           "matmul-naive 768",
    "matmul-tiled 1024", "stencil-loop 16 48", "stencil-persistent 16 48", "stencil-cached 48 24",
};

typedef struct {
    double processor_s, wall_s;
} Time;

static double processor_s_of_children(void)
{
    struct rusage usage;
    getrusage(RUSAGE_CHILDREN, &usage);
    return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
           (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

static void run_line(const char *line)
{
    g_autofree char *quoted = g_shell_quote(line), *command = g_strconcat("sh -c ", quoted, NULL);
    g_autofree char *printed = NULL, *said = NULL;
    int status = 0;
    if (!g_spawn_command_line_sync(command, &printed, &said, &status, NULL) || status)
        g_error("%s failed: %s", line, said);
}

/* Other work on the machine only adds time, so the best round counts. */
static void time_capture(Time *best, const char *umsim, const char *kernels, const char *program)
{
    g_autofree char *line =
        g_strdup_printf("'%s' capture --emulate -o t.umt -- '%s' %s", umsim, kernels, program);
    double before_s = processor_s_of_children();
    int64_t before_us = g_get_monotonic_time();
    run_line(line);
    Time time = {processor_s_of_children() - before_s,
                 (double)(g_get_monotonic_time() - before_us) / 1e6};
    *best = best->wall_s > 0
                ? (Time){MIN(best->processor_s, time.processor_s), MIN(best->wall_s, time.wall_s)}
                : time;
}

static double instructions_of_trace(void)
{
    g_autoptr(Trace) trace = trace_open("t.umt", false, NULL);
    uint64_t count = 0;
    for (size_t i = 0; i < trace->items->len; i++)
        if (trace_at(trace, i)->kind == ITEM_KERNEL)
            count += trace_at(trace, i)->launch.instructions;
    return (double)count;
}

/* umsim looks for the emulator beside itself, so a copy can be given the portable one. */
static void make_baseline(const char *umsim, const char *portable)
{
    g_autofree char *line = g_strdup_printf(
        "cp '%s' umsim && mkdir capture && ln -s \"$(dirname '%s')\" capture/emulator "
        "&& ln -s '%s' capture/libumsim-emulator-avx2.so",
        umsim, portable, portable);
    run_line(line);
}

int main(int argc, char **argv)
{
    if (argc < 4)
        return 2;
    g_autofree char *umsim = g_canonicalize_filename(argv[1], NULL),
                    *kernels = g_canonicalize_filename(argv[2], NULL),
                    *portable = g_canonicalize_filename(argv[3], NULL),
                    *scratch = g_dir_make_tmp("emulator-XXXXXX", NULL);
    cpu_set_t cores;
    if (g_chdir(scratch) != 0 || sched_getaffinity(0, sizeof cores, &cores) != 0)
        return 2;
    make_baseline(umsim, portable);
    double logs = 0, all_instructions = 0, all_s = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(programs); i++) {
        Time alone = {0}, baseline = {0}, shared = {0};
        for (int round = 0; round < ROUNDS; round++) {
            measure_on_one_core();
            time_capture(&baseline, "./umsim", kernels, programs[i]);
            run_line("mv t.umt baseline.umt");
            time_capture(&alone, umsim, kernels, programs[i]);
            sched_setaffinity(0, sizeof cores, &cores);
            time_capture(&shared, umsim, kernels, programs[i]);
            run_line("cmp t.umt baseline.umt");
        }
        double count = instructions_of_trace();
        printf("%-26s %5.1f M instructions/s; portable %5.1f; on %d cores %5.1f, by the clock\n",
               programs[i], count / alone.processor_s / 1e6, count / baseline.processor_s / 1e6,
               CPU_COUNT(&cores), count / shared.wall_s / 1e6);
        logs += log(count / alone.processor_s);
        all_instructions += count;
        all_s += alone.processor_s;
    }
    run_line("rm -r \"$PWD\"");
    double mean = exp(logs / (double)G_N_ELEMENTS(programs));
    printf("geometric mean %.1f M instructions/s (target: %d); all together %.1f\n", mean / 1e6,
           TARGET_PER_SECOND / 1000000, all_instructions / all_s / 1e6);
    return mean < TARGET_PER_SECOND;
}
