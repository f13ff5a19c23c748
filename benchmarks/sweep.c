/* What a sweep adds to each run, and what a second worker gains. Both are wall-clock figures, so
 * the machine should be idle. Usage: sweep UMSIM [TINY_RUNS] */
#include <glib.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/resource.h>

#define TARGET_MS_PER_RUN 20.0
#define TARGET_GAIN 1.8

typedef struct {
    double wall_s, processor_s;
} Cost;

static Cost cost_so_far(void)
{
    struct rusage usage;
    getrusage(RUSAGE_CHILDREN, &usage);
    return (Cost){(double)g_get_monotonic_time() / 1e6,
                  (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
                      (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6};
}

static void run(const char *line)
{
    g_autofree char *output = NULL;
    int status = 0;
    if (!g_spawn_command_line_sync(line, &output, NULL, &status, NULL) || status)
        g_error("failed: %s", line);
}

static Cost time_sweep(const char *umsim, const char *trace, const char *runs, int workers)
{
    g_autofree char *folder = g_dir_make_tmp("umsim-benchmark-XXXXXX", NULL);
    g_autofree char *path = g_build_filename(folder, "sweep.ini", NULL);
    g_autofree char *grid = g_strdup_printf("[sweep]\ntrace = \"%s\"\nseed = 1..%s\n", trace, runs);
    g_autofree char *line =
        g_strdup_printf("'%s' sweep '%s' -o '%s' -j %d", umsim, path, folder, workers);
    g_autofree char *removal = g_strdup_printf("rm -r '%s'", folder);
    g_file_set_contents(path, grid, -1, NULL);
    Cost before = cost_so_far();
    run(line);
    Cost after = cost_so_far();
    run(removal);
    return (Cost){after.wall_s - before.wall_s, after.processor_s - before.processor_s};
}

int main(int argc, char **argv)
{
    if (argc < 2)
        return 2;
    const char *tiny_runs = argc > 2 ? argv[2] : "10000";
    Cost tiny = time_sweep(argv[1], "gen:triad,bytes=4KiB", tiny_runs, 1);
    double to_ms_per_run = 1000 / g_ascii_strtod(tiny_runs, NULL);
    printf("%s tiny runs, one worker: %.1f ms each, simulation included, and %.1f ms of processor "
           "time (target: under %.0f)\n",
           tiny_runs, tiny.wall_s * to_ms_per_run, tiny.processor_s * to_ms_per_run,
           TARGET_MS_PER_RUN);
    Cost one = time_sweep(argv[1], "gen:triad,bytes=32MiB", "40", 1),
         two = time_sweep(argv[1], "gen:triad,bytes=32MiB", "40", 2);
    printf("40 runs: %.2f s with one worker, %.2f s with two, which is %.2f times as fast (target: "
           "%.1f); processor time %.2f and %.2f s\n",
           one.wall_s, two.wall_s, one.wall_s / two.wall_s, TARGET_GAIN, one.processor_s,
           two.processor_s);
    return tiny.wall_s * to_ms_per_run >= TARGET_MS_PER_RUN ||
           one.wall_s / two.wall_s < TARGET_GAIN;
}
