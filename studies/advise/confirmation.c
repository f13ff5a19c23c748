#include "studies/advise/confirmation.h"

#include "sim/io/json_path.h"

#include <math.h>

enum { SEEDS = 3 };

/* A run without hints may thrash for long, so it is given up once it has lost by this much. */
enum { CLEAR_LOSS = 4 };

static Trial *trial_with_seed(const TrialBench *bench, const Hints *hints, unsigned later,
                              uint64_t limit_ns)
{
    Trial *trial = trial_new(bench, hints, limit_ns);
    uint64_t first = 0, used = 0;
    quantity_parse(config_text(bench->config, "run.seed"), UNIT_COUNT, &first, NULL);
    quantity_parse(config_text(bench->config, "run.seeds"), UNIT_COUNT, &used, NULL);
    g_autofree char *seed = g_strdup_printf("%" PRIu64, (first + used + later) & INT64_MAX);
    overrides_add(trial->overrides, "run.seed", seed, "advise", 0);
    overrides_add(trial->overrides, "run.seeds", "1", "advise", 0);
    overrides_add(trial->overrides, "run.fidelity", fidelity_names[bench->fidelity.confirmation],
                  "advise", 0);
    return trial;
}

/* For a run that was given up, this is a lower bound. */
static double speedup_of(const Trial *advised, const Trial *plain)
{
    if (!advised->result)
        return 0;
    double job_ns = MAX(1, json_number_at(advised->result, "job_time_ns"));
    return plain->result ? json_number_at(plain->result, "job_time_ns") / job_ns : CLEAR_LOSS;
}

json_t *confirm_on_other_seeds(const TrialBench *bench, const Hints *hints, double least_gain)
{
    g_autoptr(GPtrArray) advised = g_ptr_array_new_with_free_func((GDestroyNotify)trial_free);
    g_autoptr(GPtrArray) plain = g_ptr_array_new_with_free_func((GDestroyNotify)trial_free);
    for (unsigned i = 0; i < SEEDS; i++)
        g_ptr_array_add(advised, trial_with_seed(bench, hints, i, 0));
    trials_run(bench, advised);
    for (unsigned i = 0; i < SEEDS; i++) {
        double whole_ns = json_number_or(((Trial *)advised->pdata[i])->result, "time_ns", 1);
        g_ptr_array_add(plain, trial_with_seed(bench, NULL, i, (uint64_t)(CLEAR_LOSS * whole_ns)));
    }
    trials_run(bench, plain);
    double least = INFINITY;
    unsigned wins = 0;
    for (unsigned i = 0; i < SEEDS; i++) {
        double speedup = speedup_of(advised->pdata[i], plain->pdata[i]);
        least = MIN(least, speedup);
        wins += speedup * (1 - least_gain) > 1;
    }
    return json_pack("{s:i, s:o, s:b, s:s}", "seeds", SEEDS, "least_speedup", json_ratio(least),
                     "holds", wins == SEEDS, "fidelity",
                     fidelity_names[bench->fidelity.confirmation]);
}
