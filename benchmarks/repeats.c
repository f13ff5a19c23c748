/* --skip-repeats beside the replay of every round. Usage: repeats UMSIM. */
#include "benchmarks/measure.h"

#include <math.h>
#include <stdbool.h>
#include <stdio.h>

/* They are small, and so is the GPU, so that a thousand rounds can be replayed for comparison. */
static const char *const workloads[] = {"triad,bytes=8MiB",
                                        "stencil2d,bytes=4MiB",
                                        "llm-decode,bytes=12MiB,layers=2,prompt=16",
                                        "dnn-training,bytes=2MiB,layers=2,batch=32",
                                        "embedding,bytes=16MiB,lookups=4096",
                                        "ping-pong,bytes=4MiB"};
static const char *const settings[] = {"", "--oversub 1.5", "--gpus 4",
                                       "--oversub 1.5 --policy accord",
                                       "--gpus 4 --policy first-touch"};

/* A run counts as settled if anything was skipped. */
static bool run_all(const char *umsim, unsigned rounds, double least_speedup)
{
    g_autoptr(GArray) speedups = g_array_new(FALSE, FALSE, sizeof(double)),
                      errors = g_array_copy(speedups);
    for (size_t i = 0; i < G_N_ELEMENTS(workloads) * G_N_ELEMENTS(settings); i++) {
        const char *setting = settings[i % G_N_ELEMENTS(settings)];
        g_autofree char *trace =
            g_strdup_printf("gen:%s,passes=%u", workloads[i / G_N_ELEMENTS(settings)], rounds);
        g_autofree char *options = g_strconcat(setting, " --set gpu.sms=16", NULL),
                        *skipping = g_strconcat(options, " --skip-repeats", NULL);
        Measured whole = measure_run(umsim, trace, options),
                 skipped = measure_run(umsim, trace, skipping);
        double speedup = whole.seconds / skipped.seconds,
               error = 100 * fabs(skipped.job_time_ns / whole.job_time_ns - 1);
        printf("  %-58s %-32s %5.1fx, error %.2f%%%s\n", trace, setting, speedup, error,
               skipped.extrapolated_launches > 0 ? "" : ", never settled");
        fflush(stdout);
        if (skipped.extrapolated_launches > 0) {
            g_array_append_val(speedups, speedup);
            g_array_append_val(errors, error);
        }
    }
    double speedup = geometric_mean_of(speedups), median = quantile_of(errors, 0.5),
           most = quantile_of(errors, 0.95);
    printf("%u rounds: %u of %zu settled; %.1f times the speed (target: %.0f); error %.2f%% in the "
           "median (1%%), and %.2f%% for 95%% of runs (5%%)\n",
           rounds, errors->len, G_N_ELEMENTS(workloads) * G_N_ELEMENTS(settings), speedup,
           least_speedup, median, most);
    return speedup >= least_speedup && median <= 1 && most <= 5;
}

int main(int argc, char **argv)
{
    if (argc < 2)
        return 2;
    measure_on_one_core();
    bool met = run_all(argv[1], 100, 10);
    return !(run_all(argv[1], 1000, 50) && met);
}
