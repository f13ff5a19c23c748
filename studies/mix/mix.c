#include "studies/mix/mix.h"

#include "models/setup/run_config.h"
#include "sim/io/json_path.h"

#include <math.h>
#include <string.h>

char *mix_parse_operand(const char *operand, MixMember *member, GError **error)
{
    const char *at = strrchr(operand, '@');
    if (!at || !at[1] || at[1 + strspn(at + 1, "0123456789-,")])
        return g_strdup(operand);
    g_auto(GStrv) ends = g_strsplit(at + 1, "-", 2);
    guint64 first = 0, last = 0;
    if (!g_ascii_string_to_unsigned(ends[0], 10, 0, TRACE_MOST_GPUS - 1, &first, NULL) ||
        !g_ascii_string_to_unsigned(ends[ends[1] != NULL], 10, first, TRACE_MOST_GPUS - 1, &last,
                                    NULL)) {
        fail_input(error, "%s: after @ comes a GPU or a range of them, such as 2 or 0-3, up to %d",
                   operand, TRACE_MOST_GPUS - 1);
        return NULL;
    }
    member->first_gpu = (unsigned)first;
    member->gpus = (unsigned)(last - first + 1);
    return g_strndup(operand, (size_t)(at - operand));
}

static bool assign_gpus(MixMember *members, unsigned count, RunConfig *run, GError **error)
{
    uint64_t needed = 1;
    for (unsigned i = 0; i < count; i++) {
        const TraceItem *naming = NULL;
        int named = trace_highest_gpu(members[i].trace, !run->spread, &naming) + 1;
        needed =
            MAX(needed, members[i].gpus ? members[i].first_gpu + members[i].gpus : (unsigned)named);
    }
    run->gpus = run->gpus == SETTING_AUTO ? needed : run->gpus;
    for (unsigned i = 0; i < count; i++) {
        members[i].address_space = i;
        members[i].gpus = members[i].gpus ? members[i].gpus : (unsigned)run->gpus;
    }
    return needed <= run->gpus ||
           fail_input(error, "the programs need %" PRIu64 " GPUs, but the run has %" PRIu64, needed,
                      run->gpus);
}

static json_t *replay_mix(const MixMember *members, unsigned count, const Config *config,
                          bool spreads, const ReplayOptions *options, GError **error)
{
    g_autoptr(Trace) mix = trace_mix(members, count, spreads, error);
    return mix ? replay_once(mix, config_copy(config), options, error) : NULL;
}

/* A program alone has the same machine: --oversub must not shrink it further. */
static bool keep_memory(Config *config, const json_t *together, GError **error)
{
    g_autofree char *bytes =
        g_strdup_printf("%.0fB", json_number_at(together, "gpus.0.memory_bytes"));
    return config_set(config, "run.oversub", "auto", "mix", 0, error) &&
           config_set(config, "gpu.memory", bytes, "mix", 0, error);
}

json_t *mix_study(const MixMember *given, unsigned count, const Config *given_config,
                  const ReplayOptions *options, GError **error)
{
    g_autoptr(Config) config = config_copy(given_config);
    g_autofree MixMember *members = g_memdup2(given, count * sizeof *given);
    RunConfig run;
    config_read(config, "run", &run);
    if (!assign_gpus(members, count, &run, error))
        return NULL;
    config_resolve(config, "run.gpus", run.gpus);
    g_autoptr(json_t) together = replay_mix(members, count, config, run.spread, options, error);
    if (!together || !keep_memory(config, together, error))
        return NULL;
    double speedups = 0, least = INFINITY, most = 0;
    for (unsigned i = 0; i < count; i++) {
        g_autoptr(json_t) alone = replay_mix(&members[i], 1, config, run.spread, options, error);
        if (!alone)
            return NULL;
        json_t *program = json_array_get(json_object_get(together, "programs"), i);
        json_t *alone_ns = json_at(alone, "programs.0.job_time_ns");
        double slowdown =
            MAX(1, json_number_at(program, "job_time_ns")) / MAX(1, json_number_value(alone_ns));
        json_object_set_new(program, "first_gpu", json_integer(members[i].first_gpu));
        json_object_set_new(program, "gpus", json_integer(members[i].gpus));
        json_object_set(program, "alone_time_ns", alone_ns);
        json_object_set_new(program, "slowdown", json_ratio(slowdown));
        speedups += 1 / slowdown;
        least = MIN(least, slowdown);
        most = MAX(most, slowdown);
    }
    json_object_set_new(together, "weighted_speedup", json_ratio(speedups));
    json_object_set_new(together, "fairness", json_ratio(least / most));
    return g_steal_pointer(&together);
}
