#include "studies/tune/confirmation.h"

#include "models/setup/run_config.h"
#include "sim/io/json_path.h"
#include "studies/sweep/workers.h"

#include <math.h>

/* Values that are no better than the start win this often by chance once in 32 times. */
enum { SEEDS = 5 };

/* There is a task for each seed and trace, with the start and then with the winner. */
typedef struct {
    const Tuning *tuning;
    json_t *values;
    double *times_ns; /* shared with the tasks; 0 for one that failed */
} Confirmation;

static bool replay_one(void *user, size_t task, atomic_uint *progress, GError **error)
{
    const Confirmation *confirmation = user;
    const Tuning *tuning = confirmation->tuning;
    Config *config = tuning_configure(tuning, task % 2 ? confirmation->values : NULL, error);
    if (!config)
        return false;
    RunConfig run;
    config_read(config, "run", &run);
    config_resolve(config, "run.seed",
                   (run.seed + run.seeds + task / 2 / tuning->traces->len) & INT64_MAX);
    config_resolve(config, "run.seeds", 1);
    config_use_fidelity(config, tuning->fidelity.confirmation);
    confirmation->times_ns[task] =
        tuning_time_ns(tuning, task / 2 % tuning->traces->len, config, progress, error);
    return !*error;
}

static bool go_on(void *user G_GNUC_UNUSED, size_t task G_GNUC_UNUSED,
                  const TaskOutcome *outcome G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    return true;
}

static void show_progress(void *user, double share_done G_GNUC_UNUSED)
{
    const Tuning *tuning = ((const Confirmation *)user)->tuning;
    tuning->show_progress(tuning->user, 1);
}

/* A run that failed shows no gain. */
static double mean_speedup(const double *pairs_ns, guint traces)
{
    double log_sum = 0;
    for (const double *pair = pairs_ns; pair < pairs_ns + 2 * (size_t)traces; pair += 2)
        log_sum += pair[0] > 0 && pair[1] > 0 ? log(pair[0] / pair[1]) : -(double)INFINITY;
    return exp(log_sum / traces);
}

json_t *tuning_confirm(const Tuning *tuning, json_t *values, GError **error)
{
    size_t tasks_per_seed = 2 * (size_t)tuning->traces->len, tasks = SEEDS * tasks_per_seed;
    Confirmation confirmation = {tuning, values, workers_share(tasks * sizeof(double))};
    Workers workers = {.count = tasks,
                       .at_once = tuning->workers,
                       .timeout_ps = tuning->timeout_ps,
                       .user = &confirmation,
                       .work = replay_one,
                       .finish = go_on,
                       .tick = show_progress};
    bool ran = workers_run(&workers, error), holds = true;
    g_autoptr(json_t) speedups = json_array();
    for (size_t seed = 0; seed < SEEDS; seed++) {
        double speedup =
            mean_speedup(confirmation.times_ns + seed * tasks_per_seed, tuning->traces->len);
        holds &= speedup > 1;
        json_array_append_new(speedups, json_ratio(speedup));
    }
    workers_unshare(confirmation.times_ns, tasks * sizeof(double));
    return ran ? json_pack("{s:i, s:O, s:b, s:s}", "seeds", SEEDS, "speedups", speedups, "holds",
                           holds, "fidelity", fidelity_names[tuning->fidelity.confirmation])
               : NULL;
}
