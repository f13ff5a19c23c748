/* One pass of triad at the size of real machines, in detail and fast. Usage: full-size UMSIM. */
#include "benchmarks/measure.h"

#include <stdbool.h>
#include <stdio.h>

static bool run(const char *umsim, const char *what, const char *trace, const char *options,
                double footprint_gib, double gpus)
{
    const double least_speedup = 10;
    g_autofree char *fast_options = g_strconcat(options, " --fidelity fast", NULL);
    Measured fast = measure_run(umsim, trace, fast_options),
             detailed = measure_run(umsim, trace, options);
    double most_mib = allowed_mib(footprint_gib, gpus), speedup = detailed.seconds / fast.seconds;
    printf("%s\n  detailed %6.1f s, peak %.0f MiB (target: %.0f)\n", what, detailed.seconds,
           detailed.peak_mib, most_mib);
    printf(
        "  fast     %6.1f s, peak %.0f MiB, %.1f times the speed (target: %.0f), error %+.1f%%\n",
        fast.seconds, fast.peak_mib, speedup, least_speedup,
        100 * (fast.job_time_ns / detailed.job_time_ns - 1));
    fflush(stdout);
    return MAX(fast.peak_mib, detailed.peak_mib) < most_mib && speedup >= least_speedup;
}

int main(int argc, char **argv)
{
    if (argc < 2)
        return 2;
    g_setenv("UMSIM_CACHE", "off", TRUE);
    bool met = run(argv[1], "an 80 GiB GPU at 150%", "gen:triad,bytes=40GiB",
                   "--set gpu.memory=80GiB", 120, 1);
    return !(run(argv[1], "8 GPUs sharing 640 GiB", "gen:triad,bytes=218454MiB",
                 "--gpus 8 --set gpu.memory=80GiB", 640, 8) &&
             met);
}
