/* What each online policy costs to simulate beside nvidia-uvm: processor time over the sum of
 * accesses and faults. Usage: policy-speed UMSIM [PART of the options of those to run]. */
#include "benchmarks/measure.h"
#include "models/setup/setup.h"

#include <string.h>

enum { TARGET = 3 };

#define RETIMED_ABOVE 2.5

static const char *const traces[] = {"gen:triad,bytes=64MiB,passes=2",
                                     "gen:stencil2d,bytes=16MiB,passes=2",
                                     "gen:gather,bytes=32MiB,lookups=500000"};

static const char *const machines[] = {"--system v100-pcie --oversub 1.25", "--gpus 4"};

/* Those that no preset uses. */
static const char *const single_policies[] = {
    "eviction=lru",
    "eviction=mru",
    "eviction=fifo",
    "eviction=clock",
    "eviction=lfu",
    "eviction=random-eviction",
    "eviction=proactive",
    "prefetch=sequential",
    "prefetch=random-prefetch",
    "prefetch=stride",
    "prefetch=range-expansion",
    "migration=delayed",
    "migration=adaptive-threshold",
};

/* The others read the trace before they replay it. */
static bool is_online(const json_t *preset)
{
    const json_t *needs = json_object_get(preset, "needs");
    for (size_t i = 0; i < json_array_size(needs); i++)
        if (strcmp(json_string_value(json_array_get(needs, i)), "new hardware") != 0)
            return false;
    return !json_is_true(json_object_get(preset, "bound"));
}

static GPtrArray *online_designs(void)
{
    g_autoptr(Setup) setup = setup_new();
    g_autoptr(json_t) presets = setup_policies_json(setup);
    GPtrArray *designs = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < json_array_size(presets); i++) {
        const json_t *preset = json_array_get(presets, i);
        if (is_online(preset))
            g_ptr_array_add(
                designs,
                g_strconcat("--policy ", json_string_value(json_object_get(preset, "name")), NULL));
    }
    for (size_t i = 0; i < G_N_ELEMENTS(single_policies); i++)
        g_ptr_array_add(designs, g_strconcat("--set policy.", single_policies[i], NULL));
    return designs;
}

static double seconds_each(const char *umsim, const char *trace, const char *machine,
                           const char *design)
{
    g_autofree char *options = g_strjoin(" ", machine, design, NULL);
    Measured run = measure_run(umsim, trace, options);
    return run.seconds / (run.accesses + run.faults);
}

static double paired_ratio(const char *umsim, const char *trace, const char *machine,
                           const char *design, double *driver_s)
{
    *driver_s = seconds_each(umsim, trace, machine, "");
    return seconds_each(umsim, trace, machine, design) / *driver_s;
}

/* A machine's speed drifts, so a ratio near the target becomes the median of three, each against a
 * run of nvidia-uvm just before it. */
static double slowdown(const char *umsim, const char *trace, const char *machine,
                       const char *design, double *driver_s)
{
    double ratio = seconds_each(umsim, trace, machine, design) / *driver_s;
    if (ratio <= RETIMED_ABOVE)
        return ratio;
    double first = paired_ratio(umsim, trace, machine, design, driver_s);
    double second = paired_ratio(umsim, trace, machine, design, driver_s);
    double third = paired_ratio(umsim, trace, machine, design, driver_s);
    return CLAMP(third, MIN(first, second), MAX(first, second));
}

int main(int argc, char **argv)
{
    if (argc < 2)
        return 2;
    g_autoptr(GPtrArray) designs = online_designs();
    double driver_s[G_N_ELEMENTS(machines)][G_N_ELEMENTS(traces)];
    measure_on_one_core();
    for (size_t machine = 0; machine < G_N_ELEMENTS(machines); machine++)
        for (size_t trace = 0; trace < G_N_ELEMENTS(traces); trace++) {
            driver_s[machine][trace] = seconds_each(argv[1], traces[trace], machines[machine], "");
            printf("%s %s: nvidia-uvm takes %.0f ns each\n", traces[trace], machines[machine],
                   driver_s[machine][trace] * 1e9);
        }
    unsigned missed = 0, measured = 0;
    for (guint i = 0; i < designs->len; i++) {
        if (argc > 2 && !strstr(designs->pdata[i], argv[2]))
            continue;
        double most = 0;
        printf("%-42s", (char *)designs->pdata[i]);
        for (size_t machine = 0; machine < G_N_ELEMENTS(machines); machine++)
            for (size_t trace = 0; trace < G_N_ELEMENTS(traces); trace++) {
                double ratio = slowdown(argv[1], traces[trace], machines[machine],
                                        designs->pdata[i], &driver_s[machine][trace]);
                most = MAX(most, ratio);
                printf(" %6.2f", ratio);
            }
        puts(most > TARGET ? "  missed" : "");
        fflush(stdout);
        missed += most > TARGET;
        measured++;
    }
    printf("%u of %u policies stay within %dx\n", measured - missed, measured, TARGET);
    return missed != 0;
}
