#include "studies/search/replayed_ranking.h"

#include "sim/io/json_path.h"
#include "studies/search/fidelity_plan.h"

static json_t *replay_entry(const RankedSubject *subject, const json_t *entry, bool confirms,
                            GError **error)
{
    ReplayOptions options = {.setup = subject->setup,
                             .system = subject->system,
                             .policy = json_text_at(entry, "policy")};
    Config *config =
        setup_configure(subject->setup, subject->system, options.policy, subject->overrides, error);
    if (config && confirms)
        config_use_fidelity(config, FIDELITY_DETAILED);
    return config ? replay_once(subject->trace, config, &options, error) : NULL;
}

static bool confirm(const RankedSubject *subject, json_t *entry, GError **error)
{
    g_autoptr(Config) config = setup_configure(
        subject->setup, subject->system, json_text_at(entry, "policy"), subject->overrides, error);
    if (!config || fidelity_plan(config, trace_estimate_accesses(subject->trace)).confirmation ==
                       FIDELITY_FAST)
        return config != NULL;
    g_autoptr(json_t) result = replay_entry(subject, entry, true, error);
    return result && !json_object_set(entry, "detailed_time_ns", json_at(result, "job_time_ns"));
}

bool ranking_add_replays(const RankedSubject *subject, json_t *ranking, GError **error)
{
    json_t *quickest = NULL;
    for (size_t i = 0; i < json_array_size(ranking); i++) {
        json_t *entry = json_array_get(ranking, i);
        g_autoptr(json_t) result = replay_entry(subject, entry, false, error);
        if (!result)
            return false;
        json_object_set(entry, "replayed_time_ns", json_at(result, "job_time_ns"));
        json_object_set(entry, "engine", json_at(result, "engine"));
        if (!quickest || json_number_at(entry, "replayed_time_ns") <
                             json_number_at(quickest, "replayed_time_ns"))
            quickest = entry;
    }
    return !quickest ||
           !g_str_equal(json_text_at(quickest, "engine"), fidelity_names[FIDELITY_FAST]) ||
           confirm(subject, quickest, error);
}
