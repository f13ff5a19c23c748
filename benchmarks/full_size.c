/* One pass of triad at the size of real machines. Usage: full-size UMSIM. */
#include "benchmarks/measure.h"

#include <stdbool.h>
#include <stdio.h>

static bool run(const char *umsim, const char *what, const char *trace, const char *options,
                double footprint_gib, double gpus)
{
    Measured run = measure_run(umsim, trace, options);
    printf("%-28s %5.0f s, %.0f M accesses/s, peak %.0f MiB (target: %.0f)\n", what, run.seconds,
           run.accesses / run.seconds / 1e6, run.peak_mib, allowed_mib(footprint_gib, gpus));
    fflush(stdout);
    return run.peak_mib < allowed_mib(footprint_gib, gpus);
}

int main(int argc, char **argv)
{
    if (argc < 2)
        return 2;
    bool met = run(argv[1], "an 80 GiB GPU at 150%", "gen:triad,bytes=40GiB",
                   "--set gpu.memory=80GiB", 120, 1);
    return !(run(argv[1], "8 GPUs sharing 640 GiB", "gen:triad,bytes=218454MiB",
                 "--gpus 8 --set gpu.memory=80GiB", 640, 8) &&
             met);
}
