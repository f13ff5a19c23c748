#include "studies/compare/speedup.h"

#include "models/setup/setup.h"
#include "sim/io/json_path.h"
#include "studies/compare/hardware_change.h"
#include "studies/compare/seed_ranges.h"

#include <math.h>
#include <string.h>

static bool same_value(const char *a, const char *b)
{
    g_autofree char *first = axis_value_canonical(a), *second = axis_value_canonical(b);
    return !strcmp(first, second);
}

static bool add_to_baseline(Speedups *speedups, const char *text, GError **error)
{
    const char *equals = strchr(text, '='), *wanted = equals ? equals + 1 : text;
    g_autofree char *axis = equals ? g_strndup(text, (size_t)(equals - text)) : g_strdup("policy");
    if (!run_set_require_axis(speedups->set, axis, error))
        return false;
    g_autoptr(GPtrArray) values = run_set_values(speedups->set, axis);
    for (guint i = 0; i < values->len; i++)
        if (same_value(values->pdata[i], wanted))
            return json_object_set_new(speedups->baseline, axis, json_string(values->pdata[i])) ==
                   0;
    g_ptr_array_add(values, NULL);
    return fail_unknown(error, axis, wanted, (const char *const *)values->pdata) ||
           fail_at(error, speedups->set->name, 0);
}

/* The default policy, or else the first; with one policy, the first value of an axis that varies
 * and is not the trace. */
static void choose_baseline(Speedups *speedups, const GPtrArray *varied)
{
    const char *axis = NULL;
    for (guint i = 0; i < varied->len; i++)
        if (!strcmp(varied->pdata[i], "policy") ||
            (!axis && strcmp(varied->pdata[i], "trace") != 0))
            axis = varied->pdata[i];
    if (axis && (strcmp(axis, "policy") != 0 || !add_to_baseline(speedups, DEFAULT_POLICY, NULL)))
        json_object_set_new(speedups->baseline, axis,
                            json_string(run_set_text(speedups->set, 0, axis)));
}

/* True for an axis that was paired with those of the baseline, and for those themselves. */
static bool follows(const RunSet *set, const char *axis, const GPtrArray *leaders)
{
    g_autoptr(json_t) seen = json_object();
    for (guint row = 0; row < set->rows->len; row++) {
        g_autofree char *place = run_set_describe(set, row, leaders);
        const char *value = run_set_text(set, row, axis),
                   *earlier = json_string_value(json_object_get(seen, place));
        if (earlier && strcmp(earlier, value) != 0)
            return false;
        json_object_set_new(seen, place, json_string(value));
    }
    return true;
}

bool speedups_is_baseline(const Speedups *speedups, size_t row)
{
    const char *axis = NULL;
    json_t *value = NULL;
    json_object_foreach (speedups->baseline, axis, value)
        if (strcmp(run_set_text(speedups->set, row, axis), json_string_value(value)) != 0)
            return false;
    return true;
}

static bool ended_up_fitting(const RunSet *set, size_t row)
{
    if (g_ascii_strcasecmp(run_set_text(set, row, "oversubscribed"), "false") != 0)
        return false;
    const char *axis = run_set_has_axis(set, "oversub") ? "oversub" : "run.oversub";
    g_autoptr(json_t) config = run_set_has_axis(set, axis) ? NULL : run_set_config(set, row);
    const char *asked = config ? json_text_or(config, axis, "") : run_set_text(set, row, axis);
    uint64_t millionths = 0;
    return quantity_parse(asked, UNIT_RATIO, &millionths, NULL) && millionths > MILLIONTHS;
}

static Speedup speedup_over(const Speedups *speedups, const SeedRanges *ranges, size_t row,
                            size_t baseline_row)
{
    const RunSet *set = speedups->set;
    if (!run_set_has_result(set, row) || !run_set_has_result(set, baseline_row))
        return (Speedup){.kind = SPEEDUP_LACKS_RUN};
    double ratio = run_set_number(set, baseline_row, speedups->metric) /
                   run_set_number(set, row, speedups->metric);
    if (!isfinite(log(ratio)))
        return (Speedup){.kind = SPEEDUP_OF_NOTHING};
    bool fits = ended_up_fitting(set, row) || ended_up_fitting(set, baseline_row);
    SeedRange own = seed_range_of(ranges, row, speedups->metric),
              base = seed_range_of(ranges, baseline_row, speedups->metric);
    bool has_interval = row != baseline_row && own.least > 0 && base.least > 0;
    return (Speedup){fits ? SPEEDUP_FITS : SPEEDUP_COUNTS, ratio,
                     has_interval ? base.least / own.most : ratio,
                     has_interval ? base.most / own.least : ratio, baseline_row};
}

static char *workload_of(const Speedups *speedups, size_t row)
{
    return speedups->workload_axes->len
               ? run_set_describe(speedups->set, row, speedups->workload_axes)
               : g_strdup("the one workload");
}

static void pair_with_baselines(Speedups *speedups, const GPtrArray *varied)
{
    const RunSet *set = speedups->set;
    g_autoptr(GPtrArray) leaders = g_ptr_array_new();
    for (guint i = 0; i < varied->len; i++)
        if (json_object_get(speedups->baseline, varied->pdata[i]))
            g_ptr_array_add(leaders, varied->pdata[i]);
    for (guint i = 0; i < varied->len; i++) {
        /* Times of different traces say nothing about each other, even when paired. */
        bool is_trace = !strcmp(varied->pdata[i], "trace");
        if (!json_object_get(speedups->baseline, varied->pdata[i]) &&
            (is_trace || !leaders->len || !follows(set, varied->pdata[i], leaders)))
            g_ptr_array_add(speedups->workload_axes, varied->pdata[i]);
    }
    g_autoptr(SeedRanges) ranges = seed_ranges_new(set);
    g_autoptr(GHashTable) baselines = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint row = set->rows->len; row-- > 0;)
        if (speedups_is_baseline(speedups, row))
            g_hash_table_insert(baselines, workload_of(speedups, row), GUINT_TO_POINTER(row));
    for (guint row = 0; row < set->rows->len; row++) {
        g_autofree char *workload = workload_of(speedups, row);
        void *baseline_row = NULL;
        speedups->rows[row] =
            g_hash_table_lookup_extended(baselines, workload, NULL, &baseline_row)
                ? speedup_over(speedups, ranges, row, GPOINTER_TO_UINT(baseline_row))
                : (Speedup){.kind = SPEEDUP_LACKS_RUN};
    }
}

static bool require_metric(const RunSet *set, const char *metric, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint i = run_set_first_result_column(set); i < set->columns->len; i++)
        g_ptr_array_add(names, set->columns->pdata[i]);
    g_ptr_array_add(names, NULL);
    const char *const *known = (const char *const *)names->pdata;
    /* Without any result, there are no such columns. */
    return !*known || g_strv_contains(known, metric) ||
           fail_unknown(error, "metric", metric, known) || fail_at(error, set->name, 0);
}

Speedups *speedups_new(const RunSet *set, const char *metric, char *const *baseline, GError **error)
{
    g_autoptr(Speedups) speedups = g_new(Speedups, 1);
    *speedups =
        (Speedups){set, metric, json_object(), g_ptr_array_new(), g_new(Speedup, set->rows->len)};
    g_autoptr(GPtrArray) varied = run_set_varied_axes(set);
    if (!baseline)
        choose_baseline(speedups, varied);
    for (; baseline && *baseline; baseline++)
        if (!add_to_baseline(speedups, *baseline, error))
            return NULL;
    if (!require_metric(set, metric, error))
        return NULL;
    pair_with_baselines(speedups, varied);
    return g_steal_pointer(&speedups);
}

void speedups_free(Speedups *speedups)
{
    json_decref(speedups->baseline);
    g_ptr_array_unref(speedups->workload_axes);
    g_free(speedups->rows);
    g_free(speedups);
}

typedef struct {
    double log_sum, log_low_sum, log_high_sum, least, most;
    json_int_t runs;
} Mean;

static void mean_add(Mean *mean, const Speedup *speedup)
{
    double ratio = speedup->ratio;
    mean->log_low_sum += log(speedup->low);
    mean->log_high_sum += log(speedup->high);
    mean->log_sum += log(ratio);
    mean->least = mean->runs ? MIN(mean->least, ratio) : ratio;
    mean->most = MAX(mean->most, ratio);
    mean->runs++;
}

static json_t *mean_json(const Mean *mean)
{
    double runs = (double)mean->runs;
    if (!mean->runs)
        return json_pack("{s:i}", "runs", 0);
    json_t *cell = json_pack("{s:f, s:f, s:f, s:I}", "speedup", exp(mean->log_sum / runs), "least",
                             mean->least, "most", mean->most, "runs", mean->runs);
    if (mean->log_low_sum < mean->log_high_sum)
        json_object_set_new(
            cell, "interval",
            json_pack("[ff]", exp(mean->log_low_sum / runs), exp(mean->log_high_sum / runs)));
    return cell;
}

/* The rows or the columns of a table: an axis's values, and then null for all of them together. */
typedef struct {
    const char *axis; /* may be null */
    json_t *labels, *positions;
    bool has_total;
} Heading;

/* A mean over the policies, or over what the baseline fixes, would mean nothing. */
static Heading heading_new(const Speedups *speedups, const char *axis)
{
    Heading heading = {
        axis, json_array(), json_object(),
        !axis || (strcmp(axis, "policy") != 0 && !json_object_get(speedups->baseline, axis))};
    g_autoptr(GPtrArray) values = axis ? run_set_values(speedups->set, axis) : g_ptr_array_new();
    for (guint i = 0; i < values->len; i++) {
        json_array_append_new(heading.labels, json_string(values->pdata[i]));
        json_object_set_new(heading.positions, values->pdata[i], json_integer(i));
    }
    if (heading.has_total)
        json_array_append_new(heading.labels, json_null());
    return heading;
}

/* Fills the one or two positions that a run counts under, and returns how many. */
static unsigned positions_of(const Heading *heading, const RunSet *set, size_t row,
                             size_t positions[2])
{
    unsigned count = 0;
    if (heading->axis)
        positions[count++] = (size_t)json_integer_value(
            json_object_get(heading->positions, run_set_text(set, row, heading->axis)));
    if (heading->has_total)
        positions[count++] = json_array_size(heading->labels) - 1;
    return count;
}

static json_t *table_json(const Speedups *speedups, const char *row_axis, const char *column_axis)
{
    Heading rows = heading_new(speedups, row_axis), columns = heading_new(speedups, column_axis);
    size_t height = json_array_size(rows.labels), width = json_array_size(columns.labels);
    g_autofree Mean *means = g_new0(Mean, height * width);
    for (guint run = 0; run < speedups->set->rows->len; run++) {
        size_t ys[2], xs[2];
        unsigned y_count = positions_of(&rows, speedups->set, run, ys),
                 x_count = positions_of(&columns, speedups->set, run, xs);
        for (unsigned y = 0; y < y_count && speedups->rows[run].kind == SPEEDUP_COUNTS; y++)
            for (unsigned x = 0; x < x_count; x++)
                mean_add(&means[ys[y] * width + xs[x]], &speedups->rows[run]);
    }
    json_t *cells = json_array();
    for (size_t y = 0; y < height; y++) {
        json_array_append_new(cells, json_array());
        for (size_t x = 0; x < width; x++)
            json_array_append_new(json_array_get(cells, y), mean_json(&means[y * width + x]));
    }
    json_decref(rows.positions);
    json_decref(columns.positions);
    return json_pack("{s:s?, s:s?, s:o, s:o, s:o}", "row_axis", row_axis, "column_axis",
                     column_axis, "rows", rows.labels, "columns", columns.labels, "cells", cells);
}

/* By cause, then by workload, the number of runs. */
static json_t *left_out_json(const Speedups *speedups)
{
    static const char *const causes[] = {[SPEEDUP_FITS] = "fitting",
                                         [SPEEDUP_LACKS_RUN] = "no_result",
                                         [SPEEDUP_OF_NOTHING] = "zero"};
    json_t *left_out = json_pack("{s:{}, s:{}, s:{}}", causes[SPEEDUP_FITS],
                                 causes[SPEEDUP_LACKS_RUN], causes[SPEEDUP_OF_NOTHING]);
    for (guint row = 0; row < speedups->set->rows->len; row++) {
        if (speedups->rows[row].kind == SPEEDUP_COUNTS)
            continue;
        json_t *workloads = json_object_get(left_out, causes[speedups->rows[row].kind]);
        g_autofree char *workload = workload_of(speedups, row);
        json_int_t runs = json_integer_value(json_object_get(workloads, workload));
        json_object_set_new(workloads, workload, json_integer(runs + 1));
    }
    return left_out;
}

/* One pair of runs speaks for each policy. Hardware that the sweep varies is no surprise. */
static json_t *hardware_warnings(const Speedups *speedups)
{
    const RunSet *set = speedups->set;
    json_t *warnings = json_array();
    if (json_object_size(speedups->baseline) != 1 || !json_object_get(speedups->baseline, "policy"))
        return warnings;
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint row = 0; row < set->rows->len; row++) {
        const char *policy = run_set_text(set, row, "policy");
        size_t baseline_row = speedups->rows[row].baseline_row;
        if (speedups->rows[row].kind != SPEEDUP_COUNTS ||
            !g_hash_table_add(seen, GSIZE_TO_POINTER((gsize)policy)))
            continue;
        g_autoptr(json_t) config = run_set_config(set, row),
                          usual = run_set_config(set, baseline_row);
        g_autofree char *change = describe_hardware_change(
            policy, config, run_set_text(set, baseline_row, "policy"), usual);
        if (change)
            json_array_append_new(warnings, json_string(change));
    }
    return warnings;
}

json_t *speedups_json(const Speedups *speedups, const char *row_axis, char *const *by,
                      GError **error)
{
    const RunSet *set = speedups->set;
    if (row_axis && !run_set_require_axis(set, row_axis, error))
        return NULL;
    if (!row_axis) {
        g_autoptr(GPtrArray) policies = run_set_values(set, "policy");
        row_axis = policies->len > 1 ? "policy"
                                     : json_object_iter_key(json_object_iter(speedups->baseline));
    }
    g_autoptr(json_t) tables = json_array();
    if (!by)
        json_array_append_new(tables, table_json(speedups, row_axis, NULL));
    for (; by && *by; by++) {
        if (!run_set_require_axis(set, *by, error))
            return NULL;
        /* `--by policy` alone asks for the rows that there are anyway. */
        json_array_append_new(
            tables, table_json(speedups, row_axis, g_strcmp0(*by, row_axis) ? *by : NULL));
    }
    return json_pack("{s:s, s:s, s:O, s:O, s:o, s:o}", "source", set->name, "metric",
                     speedups->metric, "baseline", speedups->baseline, "tables", tables, "left_out",
                     left_out_json(speedups), "warnings", hardware_warnings(speedups));
}
