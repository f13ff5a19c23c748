#include "studies/advise/trials.h"

#include "models/replay/batch.h"

#include <string.h>

Trial *trial_new(const TrialBench *bench, const Hints *hints, uint64_t limit_ns)
{
    Trial *trial = g_new(Trial, 1);
    *trial = (Trial){
        .trace = trace_new_like(bench->trace), .overrides = overrides_new(), .limit_ns = limit_ns};
    g_array_append_vals(trial->trace->items, bench->trace->items->data, bench->trace->items->len);
    if (hints) {
        hints_apply(hints, trial->trace, &trial->error);
        hints_configure(hints, trial->overrides);
    }
    return trial;
}

void trial_free(Trial *trial)
{
    trace_free(trial->trace);
    g_ptr_array_unref(trial->overrides);
    json_decref(trial->result);
    g_clear_error(&trial->error);
    g_free(trial);
}

static void run_trial(const TrialBench *bench, Trial *trial)
{
    Config *config = config_copy(bench->config);
    /* The memory is sized already, which spares each variant a pass over the trace. */
    config_resolve(config, "run.oversub", SETTING_AUTO);
    config_use_fidelity(config, bench->fidelity.search);
    for (guint i = 0; i < trial->overrides->len; i++) {
        const Override *override = trial->overrides->pdata[i];
        config_set(config, override->key, override->value, "advise", 0, &trial->error);
    }
    bool counts_from_start = !strcmp(config_text(config, "run.warmup"), "0");
    g_autoptr(Replay) replay = replay_new(trial->trace, config, &bench->options, &trial->error);
    if (trial->error)
        return;
    if (trial->limit_ns && counts_from_start)
        replay_give_up_at(replay, (trial->limit_ns + 1000) * PS_PER_NS);
    trial->result = replay_run(replay, &trial->error);
}

typedef struct {
    const TrialBench *bench;
    GPtrArray *trials;
} Round;

/* A trial keeps its own error, since failing is one of its outcomes. */
static bool run_in_batch(void *user, size_t index, GError **error G_GNUC_UNUSED)
{
    const Round *round = user;
    run_trial(round->bench, round->trials->pdata[index]);
    return true;
}

void trials_run(const TrialBench *bench, GPtrArray *trials)
{
    batch_run(&(Batch){trials->len, run_in_batch, .user = &(Round){bench, trials}}, NULL);
}
