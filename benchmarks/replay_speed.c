/* Accesses replayed per second of processor time, as a share of what an untimed LRU serves in the
 * same run, and peak memory. Usage: replay-speed UMSIM FOLDER [RELEASED-UMSIM], which holds
 * captured traces. After the first round, fast replays have their summaries at hand. */
#include "benchmarks/measure.h"

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <time.h>

#define TRIAD "gen:triad,bytes=256MiB,passes=16"

/* Against the released build, for equal numbers of fault batches. */
#define MOST_SLOWDOWN 1.15

/* Other work on the machine only adds time, so the best round counts, for the LRU too. */
enum { ROUNDS = 4 };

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

typedef struct {
    const char *what, *options;
    bool is_captured;
    double target_divisor;
} Target;

static const Target targets[] = {
    {"triad", "", false, 5},
    {"triad, --oversub 1.5", "--oversub 1.5", false, 10},
    {"triad, --gpus 8", "--gpus 8", false, 10},
    {"captured, nvidia-uvm (geometric mean)", "", true, 15},
    {"captured, zero-copy (geometric mean)", "--policy zero-copy", true, 20},
    {"captured, fast (geometric mean)", "--fidelity fast", true, 4},
};

typedef struct {
    const Target *target;
    const char *trace;
    double best_rate, worst_rate, peak_mib;
    double released_rate, batch_ratio; /* its fault batches over the released build's */
} Case;

static GArray *list_cases(const GPtrArray *captured)
{
    GArray *cases = g_array_new(FALSE, FALSE, sizeof(Case));
    for (const Target *target = targets; target < targets + G_N_ELEMENTS(targets); target++)
        for (guint i = 0; i < (target->is_captured ? captured->len : 1); i++) {
            Case added = {target, target->is_captured ? captured->pdata[i] : TRIAD,
                          .worst_rate = INFINITY};
            g_array_append_val(cases, added);
        }
    return cases;
}

static void time_case(const char *umsim, const char *released, Case *timed)
{
    Measured run = measure_run(umsim, timed->trace, timed->target->options);
    if (released && !strstr(timed->target->options, "--fidelity")) {
        Measured before = measure_run(released, timed->trace, timed->target->options);
        timed->released_rate = MAX(timed->released_rate, before.accesses / before.seconds);
        timed->batch_ratio = MAX(1, run.batches) / MAX(1, before.batches);
    }
    timed->best_rate = MAX(timed->best_rate, run.accesses / run.seconds);
    timed->worst_rate = MIN(timed->worst_rate, run.accesses / run.seconds);
    timed->peak_mib = MAX(timed->peak_mib, run.peak_mib);
}

static bool report(const Target *target, const GArray *cases, double baseline)
{
    double best_logs = 0, worst_logs = 0, released_logs = 0, batch_logs = 0, count = 0;
    for (guint i = 0; i < cases->len; i++) {
        const Case *timed = &g_array_index(cases, Case, i);
        if (timed->target != target)
            continue;
        g_autofree char *name = g_path_get_basename(timed->trace);
        printf("  %-36s %5.1f M accesses/s, peak %.0f MiB\n", name, timed->best_rate / 1e6,
               timed->peak_mib);
        best_logs += log(timed->best_rate);
        worst_logs += log(timed->worst_rate);
        released_logs += log(timed->released_rate);
        batch_logs += log(timed->batch_ratio);
        count++;
    }
    double rate = exp(best_logs / count);
    printf("%-38s %5.1f M accesses/s, 1/%.1f of the LRU (target: 1/%.0f); at worst 1/%.1f\n",
           target->what, rate / 1e6, baseline / rate, target->target_divisor,
           baseline / exp(worst_logs / count));
    double slowdown = exp(released_logs / count) / rate, batch_ratio = exp(batch_logs / count);
    if (slowdown > 0)
        printf("%38s %.2f times the released build's time (target: %.2f), for %.2f times its fault "
               "batches\n",
               "", slowdown, MOST_SLOWDOWN, batch_ratio);
    return rate * target->target_divisor >= baseline &&
           slowdown <= MOST_SLOWDOWN * MAX(1, batch_ratio);
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    g_autofree char *scratch = measure_make_scratch();
    g_autoptr(GPtrArray) captured = measure_convert_traces(argv[2], scratch);
    g_autoptr(GArray) cases = list_cases(captured);
    measure_on_one_core();
    double baseline = 0;
    for (int round = 0; round < ROUNDS; round++) {
        double rate = lru_requests_per_second();
        baseline = MAX(baseline, rate);
        for (guint i = 0; i < cases->len; i++)
            time_case(argv[1], argv[3], &g_array_index(cases, Case, i));
    }
    measure_remove_scratch(scratch);
    printf("untimed LRU: %.0f M requests/s\n", baseline / 1e6);
    bool met = true;
    for (size_t i = 0; i < G_N_ELEMENTS(targets); i++)
        met &= report(&targets[i], cases, baseline);
    return !met;
}
