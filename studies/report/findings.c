#include "studies/report/findings.h"

#include "sim/io/json_path.h"
#include "studies/report/page.h"
#include "studies/report/run_detail.h"

#include <string.h>

enum { MOST_ALLOCATIONS = 64 };

static double visits_of(const json_t *allocation)
{
    return json_number_or(allocation, "visits", 0);
}

static json_t *allocation_json(const json_t *allocation)
{
    static const char *const numbers[][2] = {
        {"visits", "visits"},
        {"order", "order"},
        {"write_share", "write_share"},
        {"density", "spatial.density"},
        {"span_bytes", "spatial.span_bytes"},
        {"linearity", "spatial.linearity"},
        {"repetition", "temporal.repetition"},
        {"reuse_bytes", "temporal.reuse.4KiB.p90_distance_bytes"},
    };
    json_t *entry = json_pack(
        "{s:o, s:s, s:O, s:s, s:s}", "name", page_text(json_text_or(allocation, "name", "")),
        "address", json_text_or(allocation, "address", ""), "bytes", json_at(allocation, "bytes"),
        "class", json_text_or(allocation, "class", ""), "sharing",
        json_text_or(allocation, "sharing.class", ""));
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        if (json_is_number(json_at(allocation, numbers[i][1])))
            json_object_set(entry, numbers[i][0], json_at(allocation, numbers[i][1]));
    return entry;
}

static json_t *findings_json(const json_t *analysis, const char *run_trace)
{
    for (size_t i = 0; i < json_array_size(json_at(analysis, "allocations")); i++)
        json_object_set_new(json_array_get(json_at(analysis, "allocations"), i), "order",
                            json_integer((json_int_t)i));
    g_autoptr(GPtrArray) busiest =
        heaviest_of(json_at(analysis, "allocations"), visits_of, MOST_ALLOCATIONS);
    json_t *allocations = json_array(), *ranking = json_array();
    for (guint i = 0; i < busiest->len; i++)
        if (visits_of(busiest->pdata[i]) > 0)
            json_array_append_new(allocations, allocation_json(busiest->pdata[i]));
    json_array_extend(ranking, json_at(analysis, "ranking"));
    return json_pack("{s:s, s:o, s:O*, s:s, s:I, s:o, s:o}", "trace", run_trace, "system",
                     page_text(json_text_or(analysis, "system", "")), "gpu_memory_bytes",
                     json_at(analysis, "gpu_memory_bytes"), "source",
                     json_text_or(analysis, "source", ""), "gpus",
                     (json_int_t)CLAMP(json_number_or(analysis, "gpus", 0), 0, G_MAXINT),
                     "allocations", allocations, "ranking", ranking);
}

/* A sweep names its traces from its own folder, so failing the same name, the same file name will
 * do. */
static const char *trace_named(const GPtrArray *traces, const char *name)
{
    g_autofree char *file = g_path_get_basename(name);
    const char *found = NULL;
    unsigned matches = 0;
    for (guint i = 0; i < traces->len; i++) {
        g_autofree char *other = g_path_get_basename(traces->pdata[i]);
        if (!strcmp(traces->pdata[i], name))
            return traces->pdata[i];
        if (!strcmp(file, other) && !matches++)
            found = traces->pdata[i];
    }
    return matches == 1 ? found : NULL;
}

static bool add_findings(json_t *findings, const char *path, const GPtrArray *traces,
                         GError **error)
{
    g_autoptr(json_t) analysis = json_read_file(path, error);
    if (!analysis)
        return false;
    if (!json_is_array(json_at(analysis, "allocations")) || !*json_text_or(analysis, "source", ""))
        return fail_input(error, "%s: it is no result of 'umsim analyze --json'", path);
    const char *trace = trace_named(traces, json_text_or(analysis, "trace.name", ""));
    if (!trace)
        return fail_input(
            error, "%s: it describes %.200s, which is not the name of one trace of these runs",
            path, json_text_or(analysis, "trace.name", ""));
    json_array_append_new(findings, findings_json(analysis, trace));
    return true;
}

json_t *findings_read(char *const *paths, const RunSet *set, GError **error)
{
    g_autoptr(json_t) findings = json_array();
    g_autoptr(GPtrArray) traces = run_set_values(set, "trace");
    for (; paths && *paths; paths++)
        if (!add_findings(findings, *paths, traces, error))
            return NULL;
    return g_steal_pointer(&findings);
}

int findings_find(const json_t *findings, const char *trace, const json_t *detail)
{
    static const char *const machine[] = {"gpus", "system", "gpu_memory_bytes"};
    int found = -1, best = -1;
    for (size_t i = 0; i < json_array_size(findings); i++) {
        const json_t *entry = json_array_get(findings, i);
        int likeness = 0;
        for (size_t key = 0; key < G_N_ELEMENTS(machine); key++)
            likeness = 2 * likeness +
                       json_equal(json_at(entry, machine[key]), json_at(detail, machine[key]));
        if (!strcmp(json_text_at(entry, "trace"), trace) && likeness > best) {
            found = (int)i;
            best = likeness;
        }
    }
    return found;
}
