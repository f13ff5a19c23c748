/* Ten times the trace, the footprint, the kernels or the allocations may cost twelve times the
 * time, and memory follows the footprint alone. Usage: scaling UMSIM. */
#include "benchmarks/measure.h"

#include <glib.h>
#include <glib/gstdio.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>

enum { FACTOR = 10, TARGET = 12, ROUNDS = 3 };

static bool compare(const char *umsim, const char *what, const char *small, const char *large,
                    double footprint_gib)
{
    Measured before = measure_run(umsim, small, ""), after = measure_run(umsim, large, "");
    for (int round = 1; round < ROUNDS; round++) {
        before.seconds = fmin(before.seconds, measure_run(umsim, small, "").seconds);
        after.seconds = fmin(after.seconds, measure_run(umsim, large, "").seconds);
    }
    printf("ten times the %-12s %5.2f s to %5.2f s, %4.1fx (target: %dx); peak %.0f MiB (target: "
           "%.0f)\n",
           what, before.seconds, after.seconds, after.seconds / before.seconds, TARGET,
           after.peak_mib, allowed_mib(footprint_gib, 1));
    return after.seconds <= TARGET * before.seconds &&
           after.peak_mib < allowed_mib(footprint_gib, 1);
}

/* Each is a page, which one kernel reads. */
static char *write_allocations(const char *folder, unsigned count)
{
    char *path = g_strdup_printf("%s/%u.umt.txt", folder, count);
    g_autoptr(GString) text = g_string_new("umtrace 1\n");
    for (unsigned i = 1; i <= count; i++)
        g_string_append_printf(text, "alloc 0x%x000 4096\n", i);
    g_string_append_printf(text, "kernel k grid=%u,1,1 block=32,1,1\n", count);
    for (unsigned i = 1; i <= count; i++)
        g_string_append_printf(text, "cta %u\nwarp 0\nr 0 0x%x000:128\n", i - 1, i);
    g_file_set_contents(path, text->str, -1, NULL);
    return path;
}

int main(int argc, char **argv)
{
    if (argc < 2)
        return 2;
    g_autofree char *folder = g_dir_make_tmp("scaling-XXXXXX", NULL);
    g_autofree char *few = write_allocations(folder, 1000),
                    *many = write_allocations(folder, 1000 * FACTOR);
    bool met = compare(argv[1], "trace", "gen:triad,bytes=64MiB,passes=8",
                       "gen:triad,bytes=64MiB,passes=80", 0.19);
    met &= compare(argv[1], "footprint", "gen:triad,bytes=128MiB", "gen:triad,bytes=1280MiB", 3.75);
    met &= compare(argv[1], "kernels", "gen:triad,bytes=64KiB,passes=2000",
                   "gen:triad,bytes=64KiB,passes=20000", 0);
    met &= compare(argv[1], "allocations", few, many, 0.04);
    g_unlink(few);
    g_unlink(many);
    g_rmdir(folder);
    return !met;
}
