/* What each online paging policy costs to simulate, beside nvidia-uvm, per access and fault. A
 * fault is charged what it costs under nvidia-uvm; that follows from a run with ideal memory.
 * Usage: policy-speed UMSIM. */
#include "benchmarks/measure.h"

#include <glib.h>
#include <stdio.h>

enum { TARGET = 3, REPEATS = 3 };

static const char *const traces[] = {"gen:triad,bytes=64MiB,passes=2",
                                     "gen:stencil2d,bytes=16MiB,passes=2",
                                     "gen:gather,bytes=64MiB,lookups=1000000"};

static const char *const designs[] = {
    "--policy access-counter",
    "--policy duplication",
    "--policy zheng",
    "--policy uvmsmart",
    "--policy adaptive",
    "--policy etc",
    "--policy batch-aware",
    "--policy forest",
    "--policy suv",
    "--policy deepum",
    "--policy hpe",
    "--policy partial",
    "--policy object-paging",
    "--set policy.eviction=lru",
    "--set policy.eviction=mru",
    "--set policy.eviction=fifo",
    "--set policy.eviction=clock",
    "--set policy.eviction=lfu",
    "--set policy.eviction=random-eviction",
    "--set policy.eviction=proactive",
    "--set policy.prefetch=sequential",
    "--set policy.prefetch=random-prefetch",
    "--set policy.prefetch=stride",
    "--set policy.prefetch=range-expansion",
    "--set policy.migration=delayed",
    "--set policy.migration=adaptive-threshold",
};

static Measured fastest(const char *umsim, const char *trace, const char *design)
{
    g_autofree char *options = g_strconcat("--system v100-pcie --oversub 1.25 ", design, NULL);
    Measured best = measure_run(umsim, trace, options);
    for (int i = 1; i < REPEATS; i++) {
        double seconds = measure_run(umsim, trace, options).seconds;
        best.seconds = MIN(best.seconds, seconds);
    }
    return best;
}

int main(int argc, char **argv)
{
    if (argc < 2)
        return 2;
    double most = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(traces); i++) {
        Measured driver = fastest(argv[1], traces[i], "--policy nvidia-uvm");
        double accesses_s = fastest(argv[1], traces[i], "--policy ideal").seconds;
        double fault_s = MAX(0, driver.seconds - accesses_s) / driver.faults;
        printf("%s: nvidia-uvm takes %.2f s, of which faults take %.0f ns each\n", traces[i],
               driver.seconds, fault_s * 1e9);
        for (size_t j = 0; j < G_N_ELEMENTS(designs); j++) {
            Measured run = fastest(argv[1], traces[i], designs[j]);
            double ratio = run.seconds / (accesses_s + run.faults * fault_s);
            printf("  %-44s %5.2f s %9.0f faults %5.2fx\n", designs[j], run.seconds, run.faults,
                   ratio);
            most = MAX(most, ratio);
        }
    }
    printf("the slowest: %.2fx (target: %dx)\n", most, TARGET);
    return most > TARGET;
}
