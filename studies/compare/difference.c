#include "studies/compare/difference.h"

#include "models/setup/setup.h"
#include "sim/io/json_path.h"
#include "studies/compare/seed_ranges.h"
#include "studies/compare/tolerance.h"

#include <math.h>
#include <string.h>

typedef struct {
    double base_sum, new_sum;
    json_int_t runs_past;
} MetricTotals;

typedef struct {
    const RunSet *base, *new;
    GPtrArray *axes; /* those that tell runs apart */
    GArray *tolerances;
    MetricTotals *totals;
    double log_time_ratios;
    size_t timed_runs;
    json_t *runs, *outcomes, *settings;
    const SeedRanges *base_ranges, *new_ranges;
    json_int_t runs_within_spread; /* that only their seeds' ranges kept from counting as changed */
} Comparison;

/* An axis with one value on each side only says how the sets differ as wholes. */
static GPtrArray *identifying_axes(const RunSet *base, const RunSet *new)
{
    GPtrArray *axes = run_set_varied_axes(base);
    g_autoptr(GPtrArray) others = run_set_varied_axes(new);
    for (guint i = 0; i < others->len; i++)
        if (!g_ptr_array_find_with_equal_func(axes, others->pdata[i], g_str_equal, NULL))
            g_ptr_array_add(axes, others->pdata[i]);
    return axes;
}

static json_t *setting_of_axis(const json_t *config, const char *axis)
{
    g_autofree char *key = g_strconcat(strchr(axis, '.') ? "" : "run.", axis, NULL);
    return json_object_get(config, key);
}

/* On an axis that only one set has, the other's runs lie where their configuration puts them. */
static char *place_on_axis(const Comparison *comparison, const RunSet *set, size_t row,
                           const char *axis)
{
    bool is_shared =
        run_set_has_axis(comparison->base, axis) && run_set_has_axis(comparison->new, axis);
    g_autoptr(json_t) config = is_shared ? NULL : run_set_config(set, row);
    if (setting_of_axis(config, axis))
        return json_dumps(setting_of_axis(config, axis), JSON_ENCODE_ANY);
    if (run_set_has_axis(set, axis))
        return axis_value_canonical(run_set_text(set, row, axis));
    return g_strdup(!strcmp(axis, "system")   ? DEFAULT_SYSTEM
                    : !strcmp(axis, "policy") ? DEFAULT_POLICY
                                              : "");
}

static char *identity(const Comparison *comparison, const RunSet *set, size_t row)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < comparison->axes->len; i++) {
        g_autofree char *place = place_on_axis(comparison, set, row, comparison->axes->pdata[i]);
        g_string_append_printf(text, "%zu:%s", strlen(place), place);
    }
    return g_string_free(text, FALSE);
}

static json_t *add_run(Comparison *comparison, const RunSet *set, size_t row, const char *outcome)
{
    g_autofree char *name = run_set_describe(set, row, comparison->axes);
    json_t *run = json_pack("{s:s, s:s}", "name", name, "outcome", outcome);
    json_t *count = json_object_get(comparison->outcomes, outcome);
    json_integer_set(count, json_integer_value(count) + 1);
    json_array_append_new(comparison->runs, run);
    return run;
}

static void note_setting(Comparison *comparison, const char *key, json_t *base, json_t *new)
{
    if (json_equal(base, new))
        return;
    g_autoptr(json_t) entry = json_pack("{s:s, s:O?, s:O?}", "key", key, "base", base, "new", new);
    g_autofree char *name = json_dumps(entry, JSON_COMPACT);
    json_int_t runs =
        json_integer_value(json_object_get(json_object_get(comparison->settings, name), "runs"));
    json_object_set_new(entry, "runs", json_integer(runs + 1));
    json_object_set(comparison->settings, name, entry);
}

static json_t *axis_json(const RunSet *set, size_t row, const char *axis)
{
    g_autofree char *value = axis_value_canonical(run_set_text(set, row, axis));
    return json_string(value);
}

static void compare_settings(Comparison *comparison, size_t base_row, size_t new_row)
{
    g_autoptr(json_t) base = run_set_config(comparison->base, base_row);
    g_autoptr(json_t) new = run_set_config(comparison->new, new_row);
    for (unsigned i = 0; i < comparison->base->axis_count; i++) {
        const char *axis = run_set_column(comparison->base, i);
        if (!run_set_has_axis(comparison->new, axis) || (new &&setting_of_axis(base, axis)))
            continue;
        g_autoptr(json_t) before = axis_json(comparison->base, base_row, axis);
        g_autoptr(json_t) after = axis_json(comparison->new, new_row, axis);
        note_setting(comparison, axis, before, after);
    }
    if (!base || !new)
        return;
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (base, key, value)
        note_setting(comparison, key, value, json_object_get(new, key));
    json_object_foreach (new, key, value)
        if (!json_object_get(base, key))
            note_setting(comparison, key, NULL, value);
}

static json_t *figure_json(double value)
{
    return value == floor(value) && fabs(value) < 0x1p63 ? json_integer((json_int_t)value)
                                                         : json_real(value);
}

static json_t *change_json(const Tolerance *tolerance, double base, double new)
{
    return json_pack("{s:s, s:o?, s:o?, s:o?, s:f}", "metric", tolerance->metric, "base",
                     figure_json(base), "new", figure_json(new), "change",
                     json_real(base == new ? 0 : (new - base) / fabs(base)), "tolerance",
                     tolerance->share);
}

static void put_range(json_t *change, const char *key, SeedRange range)
{
    if (range.least < range.most)
        json_object_set_new(change, key,
                            json_pack("[oo]", figure_json(range.least), figure_json(range.most)));
}

/* The slack keeps a change of exactly the tolerance within it, whatever the rounding. */
static bool is_past(const Tolerance *tolerance, double base, double new)
{
    return fabs(new - base) > tolerance->share * fabs(base) * (1 + 1e-12);
}

static void compare_runs(Comparison *comparison, size_t base_row, size_t new_row)
{
    const RunSet *base = comparison->base, *new = comparison->new;
    if (!run_set_has_result(base, base_row) || !run_set_has_result(new, new_row)) {
        json_t *run = add_run(comparison, new, new_row, "no_result");
        json_object_set_new(run, "base_status",
                            json_string(run_set_text(base, base_row, "status")));
        json_object_set_new(run, "new_status", json_string(run_set_text(new, new_row, "status")));
        return;
    }
    compare_settings(comparison, base_row, new_row);
    json_t *changes = json_array();
    bool has_moved_within_spread = false;
    for (guint i = 0; i < comparison->tolerances->len; i++) {
        const Tolerance *tolerance = &g_array_index(comparison->tolerances, Tolerance, i);
        double before = run_set_number(base, base_row, tolerance->metric),
               after = run_set_number(new, new_row, tolerance->metric);
        comparison->totals[i].base_sum += before;
        comparison->totals[i].new_sum += after;
        if (!is_past(tolerance, before, after))
            continue;
        SeedRange base_range = seed_range_of(comparison->base_ranges, base_row, tolerance->metric),
                  new_range = seed_range_of(comparison->new_ranges, new_row, tolerance->metric);
        if (seed_ranges_overlap(base_range, new_range)) {
            has_moved_within_spread = true;
            continue;
        }
        json_t *change = change_json(tolerance, before, after);
        put_range(change, "base_range", base_range);
        put_range(change, "new_range", new_range);
        comparison->totals[i].runs_past++;
        json_array_append_new(changes, change);
    }
    comparison->runs_within_spread += has_moved_within_spread && !json_array_size(changes);
    double log_ratio = log(run_set_number(new, new_row, "job_time_ns") /
                           run_set_number(base, base_row, "job_time_ns"));
    comparison->log_time_ratios += isfinite(log_ratio) ? log_ratio : 0;
    comparison->timed_runs += isfinite(log_ratio) != 0;
    json_t *run = add_run(comparison, new, new_row, json_array_size(changes) ? "changed" : "same");
    json_object_set_new(run, "changes", changes);
}

/* Runs that lie at one place are matched in order. */
static void match_runs(Comparison *comparison)
{
    const RunSet *base = comparison->base, *new = comparison->new;
    g_autoptr(GHashTable) waiting =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_queue_free);
    g_autofree bool *matched = g_new0(bool, new->rows->len);
    for (guint row = 0; row < new->rows->len; row++) {
        g_autofree char *name = identity(comparison, new, row);
        if (!g_hash_table_contains(waiting, name))
            g_hash_table_insert(waiting, g_strdup(name), g_queue_new());
        g_queue_push_tail(g_hash_table_lookup(waiting, name), GUINT_TO_POINTER(row));
    }
    for (guint row = 0; row < base->rows->len; row++) {
        g_autofree char *name = identity(comparison, base, row);
        GQueue *rows = g_hash_table_lookup(waiting, name);
        if (!rows || !rows->length) {
            add_run(comparison, base, row, "missing");
            continue;
        }
        guint new_row = GPOINTER_TO_UINT(g_queue_pop_head(rows));
        matched[new_row] = true;
        compare_runs(comparison, row, new_row);
    }
    for (guint row = 0; row < new->rows->len; row++)
        if (!matched[row])
            add_run(comparison, new, row, "added");
}

static json_t *metrics_json(const Comparison *comparison)
{
    json_t *metrics = json_array();
    for (guint i = 0; i < comparison->tolerances->len; i++) {
        const MetricTotals *totals = &comparison->totals[i];
        json_t *metric = change_json(&g_array_index(comparison->tolerances, Tolerance, i),
                                     totals->base_sum, totals->new_sum);
        json_object_set_new(metric, "runs_past", json_integer(totals->runs_past));
        json_array_append_new(metrics, metric);
    }
    return metrics;
}

static json_t *model_warnings(const RunSet *base, const RunSet *new)
{
    if (!base->version || !new->version || g_str_equal(base->version, new->version))
        return json_array();
    return json_pack("[o]",
                     json_sprintf("the base comes from umsim %s and the new results from %s, whose "
                                  "models differ, so results may have moved for that alone",
                                  base->version, new->version));
}

json_t *difference_json(const RunSet *base, const RunSet *new, char *const *tolerance_rules,
                        GError **error)
{
    g_autoptr(GArray) tolerances = tolerances_read(tolerance_rules, base, new, error);
    if (!tolerances)
        return NULL;
    g_autoptr(GPtrArray) axes = identifying_axes(base, new);
    g_autofree MetricTotals *totals = g_new0(MetricTotals, tolerances->len);
    g_autoptr(json_t) settings = json_object();
    json_t *outcomes = json_pack("{s:i, s:i, s:i, s:i, s:i}", "same", 0, "changed", 0, "missing", 0,
                                 "added", 0, "no_result", 0);
    g_autoptr(SeedRanges) base_ranges = seed_ranges_new(base), new_ranges = seed_ranges_new(new);
    Comparison comparison = {base,         new,      axes,     tolerances,  totals,     0, 0,
                             json_array(), outcomes, settings, base_ranges, new_ranges, 0};
    match_runs(&comparison);
    json_t *config = json_array(), *setting = NULL;
    const char *name = NULL;
    json_object_foreach (settings, name, setting)
        json_array_append(config, setting);
    return json_pack(
        "{s:s, s:s, s:b, s:o, s:o?, s:o, s:o, s:o, s:I, s:o}", "base", base->name, "new", new->name,
        "different", json_number_at(outcomes, "same") < (double)json_array_size(comparison.runs),
        "outcomes", outcomes, "time_ratio",
        json_real(exp(comparison.log_time_ratios / (double)comparison.timed_runs)), "metrics",
        metrics_json(&comparison), "config", config, "runs", comparison.runs, "within_spread",
        comparison.runs_within_spread, "warnings", model_warnings(base, new));
}
