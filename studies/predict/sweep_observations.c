/* A sweep's runs as observations. The features are all known without replaying, so that the models
 * can be asked about another trace or machine. */
#include "models/hardware/fabric/topology.h"
#include "sim/io/json_path.h"
#include "studies/predict/observations.h"
#include "studies/sweep/run_set.h"

#include <string.h>

enum { ACCESSES, LAUNCHES, CTAS, ALLOCATED_BYTES, HOST_BANDWIDTH, PEER_BANDWIDTH, FIRST_KEY };

/* Axes that are configuration keys follow these. */
static const char *const feature_names[] = {"accesses",
                                            "launches",
                                            "ctas",
                                            "allocated_bytes",
                                            "host_bandwidth",
                                            "peer_bandwidth",
                                            "run.gpus",
                                            "run.oversub",
                                            "gpu.sms",
                                            "gpu.clock",
                                            "gpu.memory_bandwidth",
                                            "host.page_size"};

bool is_sweep_result(const char *path)
{
    g_autofree char *name = g_path_get_basename(path), *parent = g_path_get_dirname(path);
    g_autofree char *index =
        g_build_filename(strcmp(name, "results.csv") != 0 ? path : parent, "sweep.json", NULL);
    return g_file_test(index, G_FILE_TEST_IS_REGULAR);
}

/* "auto" is 0; but for oversubscription, it is like a footprint that just fits. */
static double value_of_key(const Config *config, const char *key)
{
    const Setting *setting = config_find_setting(config, key, NULL);
    uint64_t value = 0;
    if (!setting || !setting_parse(setting, config_text(config, key), &value, NULL))
        return 0;
    return value != SETTING_AUTO ? (double)value : strcmp(key, "run.oversub") != 0 ? 0 : MILLIONTHS;
}

static bool describe_machine(const Observations *all, Config *config, Observation *row,
                             GError **error)
{
    for (guint i = FIRST_KEY; i < all->features->len; i++)
        row->features[i] = value_of_key(config, all->features->pdata[i]);
    unsigned gpus = (unsigned)MAX(1, value_of_key(config, "run.gpus"));
    g_autoptr(Topology) topology = topology_new(config, gpus, error);
    if (!topology)
        return false;
    const Route *routes = topology->routes[UMSIM_GPU(0)];
    bool has_peer = gpus > 1 && topology->can_reach[UMSIM_GPU(1)] & UMSIM_ONLY(UMSIM_GPU(0));
    row->features[HOST_BANDWIDTH] = (double)routes[UMSIM_CPU].bandwidth;
    row->features[PEER_BANDWIDTH] = (double)routes[has_peer ? UMSIM_GPU(1) : UMSIM_CPU].bandwidth;
    return true;
}

/* Keys of plug-ins that are not loaded are passed over. */
static Config *config_of_result(const Setup *setup, const json_t *result)
{
    Config *config = config_copy(setup->defaults);
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (json_object_get(result, "config"), key, value) {
        g_autofree char *text = json_is_string(value) ? g_strdup(json_string_value(value))
                                                      : g_strdup_printf("%" JSON_INTEGER_FORMAT,
                                                                        json_integer_value(value));
        config_set(config, key, text, "the sweep", 0, NULL);
    }
    return config;
}

static bool add_run(Observations *all, const Setup *setup, const RunSet *set, size_t index,
                    const GPtrArray *machine_axes, GError **error)
{
    g_autoptr(json_t) result = run_set_result(set, index);
    if (!result)
        return fail_input(error, "runs/%s.json is missing; run the sweep again",
                          run_set_text(set, index, "run"));
    if (!(json_number_at(result, "job_time_ns") > 0))
        return true;
    g_autofree char *variant =
        machine_axes->len ? run_set_describe(set, index, machine_axes) : NULL;
    g_autofree char *machine = g_strjoin(" ", json_text_at(result, "system"), variant, NULL);
    Observation *row = observations_add(all, g_strchomp(machine), json_text_at(result, "policy"));
    row->time_ns = json_number_at(result, "job_time_ns");
    row->features[ACCESSES] = json_number_at(result, "accesses.total");
    row->features[LAUNCHES] = json_number_at(result, "trace.kernels");
    row->features[CTAS] = json_number_at(result, "trace.ctas");
    const json_t *allocations = json_at(result, "allocations");
    for (size_t i = 0; i < json_array_size(allocations); i++)
        row->features[ALLOCATED_BYTES] += json_number_at(json_array_get(allocations, i), "bytes");
    g_autoptr(Config) config = config_of_result(setup, result);
    return describe_machine(all, config, row, error);
}

Observations *observations_from_sweep(const char *path, const Setup *setup, GError **error)
{
    g_autoptr(RunSet) set = run_set_open(path, error);
    if (!set)
        return NULL;
    g_autoptr(Observations) all = observations_new(path, "policy");
    for (size_t i = 0; i < G_N_ELEMENTS(feature_names); i++)
        g_ptr_array_add(all->features, g_strdup(feature_names[i]));
    g_autoptr(GPtrArray) axes = run_set_varied_axes(set), machine_axes = g_ptr_array_new();
    for (guint i = 0; i < axes->len; i++) {
        const char *axis = axes->pdata[i];
        bool is_key = strchr(axis, '.');
        if (!strcmp(axis, "config") || (is_key && !g_str_has_prefix(axis, "run.")))
            g_ptr_array_add(machine_axes, axes->pdata[i]);
        if (is_key && !g_ptr_array_find_with_equal_func(all->features, axis, g_str_equal, NULL))
            g_ptr_array_add(all->features, g_strdup(axis));
    }
    for (size_t i = 0; i < set->rows->len; i++)
        if (run_set_has_result(set, i) && !add_run(all, setup, set, i, machine_axes, error)) {
            fail_at(error, path, 0);
            return NULL;
        }
    return g_steal_pointer(&all);
}

bool observations_ask(Observations *observations, const Trace *trace, double accesses,
                      Config *config, const char *system, const char *policy, GError **error)
{
    Observation *row = observations_add(observations, system, policy);
    guint first = 0;
    while (((const Observation *)observations->rows->pdata[first])->group != row->group)
        first++;
    if (first + 1 == observations->rows->len)
        return fail_input(error, "%s has no runs under --policy %s", observations->name, policy);
    row->features[ACCESSES] = accesses;
    for (size_t i = 0; i < trace->items->len; i++) {
        const TraceItem *item = trace_at(trace, i);
        row->features[ALLOCATED_BYTES] += item->kind == ITEM_ALLOC ? (double)item->range.bytes : 0;
        row->features[LAUNCHES] += item->kind == ITEM_KERNEL;
        row->features[CTAS] +=
            item->kind == ITEM_KERNEL ? (double)item->launch.body->counts.ctas : 0;
    }
    return describe_machine(observations, config, row, error);
}
