/* Accesses replayed per second of processor time, as a share of what an untimed LRU serves in the
 * same run, and peak memory. Usage: replay-speed UMSIM [FOLDER of captured traces]. */
#include "benchmarks/measure.h"
#include "traces/trace_file.h"

#include <glib/gstdio.h>
#include <math.h>
#include <time.h>

#define TRIAD "gen:triad,bytes=256MiB,passes=16"

/* Cycles over a million pages, of which two thirds fit, so that every request misses. */
static double lru_requests_per_second(void)
{
    enum { PAGES = 1000000, CAPACITY = 666667, REQUESTS = 200000000 };
    static uint32_t older[PAGES + 1], newer[PAGES + 1];
    static bool cached[PAGES + 1];
    static uint32_t used;
    clock_t start = clock();
    for (uint32_t request = 0; request < REQUESTS; request++) {
        uint32_t page = request % PAGES + 1;
        if (cached[page] || used == CAPACITY) {
            uint32_t leaving = cached[page] ? page : newer[0];
            older[newer[leaving]] = older[leaving];
            newer[older[leaving]] = newer[leaving];
            cached[leaving] = false;
        } else {
            used++;
        }
        older[page] = older[0];
        newer[page] = 0;
        newer[older[0]] = page;
        older[0] = page;
        cached[page] = true;
    }
    return REQUESTS / ((double)(clock() - start) / CLOCKS_PER_SEC);
}

static bool report(const char *what, double rate, double baseline, double target_divisor)
{
    printf("%-46s %6.1f M accesses/s  1/%-5.1f of the LRU (target: 1/%.0f)\n", what, rate / 1e6,
           baseline / rate, target_divisor);
    return rate * target_divisor >= baseline;
}

static double rate_of(const char *umsim, const char *trace, const char *options)
{
    Measured run = measure_run(umsim, trace, options);
    printf("  %-44s %6.2f s, peak %.0f MiB\n",
           strrchr(trace, '/') ? strrchr(trace, '/') + 1 : trace, run.seconds, run.peak_mib);
    return run.accesses / run.seconds;
}

static bool measure_captured(const char *umsim, const char *path, double baseline)
{
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    g_autofree char *scratch = g_dir_make_tmp("replay-speed-XXXXXX", NULL);
    double paged = 0, pinned = 0, count = 0;
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        if (!strstr(name, ".umt"))
            continue;
        g_autofree char *text = g_build_filename(path, name, NULL);
        g_autofree char *binary =
            g_strdup_printf("%s/%.*s.umt", scratch, (int)strcspn(name, "."), name);
        g_autoptr(Trace) trace = trace_open(text, false, NULL);
        if (!trace || !trace_save(trace, binary, NULL))
            g_error("cannot convert %s", text);
        paged += log(rate_of(umsim, binary, ""));
        pinned += log(rate_of(umsim, binary, "--policy zero-copy"));
        count++;
        g_unlink(binary);
    }
    g_rmdir(scratch);
    if (count == 0)
        return puts("SKIPPED: no folder of captured traces") >= 0;
    bool met = report("captured, nvidia-uvm (geometric mean)", exp(paged / count), baseline, 15);
    return report("captured, zero-copy (geometric mean)", exp(pinned / count), baseline, 20) && met;
}

int main(int argc, char **argv)
{
    if (argc < 2)
        return 2;
    measure_on_one_core();
    double baseline = lru_requests_per_second();
    printf("untimed LRU: %.0f M requests/s\n", baseline / 1e6);
    bool met = report("triad", rate_of(argv[1], TRIAD, ""), baseline, 5);
    met &= report("triad, --oversub 1.5", rate_of(argv[1], TRIAD, "--oversub 1.5"), baseline, 10);
    met &= report("triad, --gpus 8", rate_of(argv[1], TRIAD, "--gpus 8"), baseline, 10);
    met &= argc < 3 || measure_captured(argv[1], argv[2], baseline);
    return !met;
}
