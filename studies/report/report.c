#include "studies/report/report.h"

#include "sim/io/json_path.h"
#include "studies/compare/speedup.h"
#include "studies/report/findings.h"
#include "studies/report/page.h"
#include "studies/report/run_detail.h"

#include <string.h>

/* So that a sweep of many runs still shows some in detail. */
enum { LEAST_ROOM_FOR_DETAILS = 400000, MOST_RUNS = 50000 };

static const char *const columns[] = {
    "time_ns",
    "job_time_ns",
    "kernel_time_ns",
    "faults.gpu",
    "faults.cpu",
    "migration.h2d.bytes",
    "migration.d2h.bytes",
    "migration.p2p.bytes",
    "evictions.bytes",
    "accesses.total",
    "accesses.remote_peer",
    "accesses.remote_host",
    "stalls.translation_ns",
    "stalls.local_memory_ns",
    "stalls.link_ns",
    "stalls.fault_ns",
    "stalls.throttle_ns",
    "stalls.barrier_ns",
    "driver.fetch_ns",
    "driver.unmap_ns",
    "driver.allocate_ns",
    "driver.zero_ns",
    "driver.copy_ns",
    "driver.evict_ns",
    "driver.map_ns",
    "driver.replay_ns",
    "driver.policy_ns",
};

/* Gives each run its position on the axis. */
static json_t *axis_json(const RunSet *set, const char *name, json_t *runs)
{
    g_autoptr(json_t) positions = json_object();
    json_t *values = json_array();
    for (guint row = 0; row < set->rows->len; row++) {
        const char *text = run_set_text(set, row, name);
        if (!json_object_get(positions, text)) {
            json_object_set_new(positions, text, json_integer((json_int_t)json_array_size(values)));
            json_array_append_new(values, page_text(text));
        }
        json_array_append(json_array_get(json_array_get(runs, row), 0),
                          json_object_get(positions, text));
    }
    return json_pack("{s:o, s:o}", "name", page_text(name), "values", values);
}

/* Its positions, its status, its speed-up, whether that counts in means, and then the columns. */
static json_t *run_json(const Speedups *speedups, size_t row)
{
    const RunSet *set = speedups->set;
    json_t *run = json_pack("[[], o, f, i]", page_text(run_set_text(set, row, "status")),
                            speedups->rows[row].ratio, speedups->rows[row].kind == SPEEDUP_COUNTS);
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
        json_array_append_new(
            run, json_integer((json_int_t)CLAMP(run_set_number(set, row, columns[i]), 0, 0x1p62)));
    return run;
}

static json_t *overview_json(const Speedups *speedups)
{
    const RunSet *set = speedups->set;
    json_t *runs = json_array(), *axes = json_array(), *names = json_array();
    for (guint row = 0; row < set->rows->len; row++)
        json_array_append_new(runs, run_json(speedups, row));
    for (unsigned i = 0; i < set->axis_count; i++)
        json_array_append_new(axes, axis_json(set, run_set_column(set, i), runs));
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
        json_array_append_new(names, json_string(columns[i]));
    return json_pack("{s:s, s:o, s:O, s:o, s:o, s:o, s:{}, s:{}}", "version", UMSIM_VERSION,
                     "source", page_text(set->name), "baseline", speedups->baseline, "axes", axes,
                     "columns", names, "runs", runs, "config", "details");
}

/* False when the page is full. */
static bool add_detail(json_t *data, const RunSet *set, guint row, ssize_t *room)
{
    g_autoptr(json_t) result = run_set_has_result(set, row) ? run_set_result(set, row) : NULL;
    g_autoptr(json_t) detail = result ? run_detail_json(result) : NULL;
    if (!detail)
        return true;
    json_t *config = json_object_get(result, "config"), *shared = json_object_get(data, "config");
    if (!json_object_size(shared) && config)
        *room -= (ssize_t)page_bytes_of(config);
    if (*room < 0)
        return false;
    json_object_set_new(detail, "config", config_departures(shared, config));
    json_object_set_new(detail, "analysis",
                        json_integer(findings_find(
                            json_object_get(data, "analyses"), run_set_text(set, row, "trace"),
                            json_array_size(json_object_get(result, "gpus")))));
    g_autofree char *key = g_strdup_printf("%u", row);
    *room -= (ssize_t)(page_bytes_of(detail) + strlen(key) + strlen("\"\":,"));
    return *room >= 0 && json_object_set(json_object_get(data, "details"), key, detail) == 0;
}

/* The baseline's runs come first, so that a large sweep shows every workload. */
static void add_details(json_t *data, const Speedups *speedups, ssize_t room)
{
    for (int wants_baseline = 1; wants_baseline >= 0; wants_baseline--)
        for (guint row = 0; row < speedups->set->rows->len; row++)
            if (speedups_is_baseline(speedups, row) == wants_baseline &&
                !add_detail(data, speedups->set, row, &room))
                return;
}

static bool has_any_result(const RunSet *set, GError **error)
{
    for (guint row = 0; row < set->rows->len; row++)
        if (run_set_has_result(set, row))
            return true;
    return fail_input(error, "%s: no run has a result", set->name);
}

json_t *report_json(const RunSet *set, char *const *baseline, char *const *analyses, GError **error)
{
    g_autoptr(Speedups) speedups =
        has_any_result(set, error) ? speedups_new(set, DEFAULT_METRIC, baseline, error) : NULL;
    g_autoptr(json_t) findings = speedups ? findings_read(analyses, set, error) : NULL;
    if (!findings)
        return NULL;
    g_autoptr(json_t) data = set->rows->len <= MOST_RUNS ? overview_json(speedups) : NULL;
    json_object_set(data, "analyses", findings);
    ssize_t room = data ? page_room_left(data) : 0;
    if (room < LEAST_ROOM_FOR_DETAILS) {
        fail_input(
            error,
            "%s: %u runs are too many for a page of 5 MB; choose some with --where AXIS=VALUE",
            set->name, set->rows->len);
        return NULL;
    }
    add_details(data, speedups, room);
    return g_steal_pointer(&data);
}
