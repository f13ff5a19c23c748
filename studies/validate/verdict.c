#include "studies/validate/verdict.h"

#include "sim/io/json_path.h"

#include <math.h>
#include <string.h>

/* Orders that differ by less are within the noise of the measurements. */
static const double least_ranked_difference = 0.15;

/* Published figures are rounded, so an exact one may be off in its seventh digit. */
static const double rounding = 1e-6;

static bool is_within(RatioRange range, double ratio)
{
    return ratio >= range.least - rounding && ratio <= range.most + rounding;
}

static const char *status_of(const Measurement *row, double ratio)
{
    if (!row->is_judged)
        return "reported";
    if (is_within(row->within_limit, ratio))
        return "ok";
    return *row->cause && is_within(row->within_band, ratio) ? "known miss" : "miss";
}

static json_t *row_json(const Measurement *row, double simulated)
{
    double ratio = simulated / row->measured;
    const char *status = status_of(row, ratio);
    g_autofree char *system = g_utf8_make_valid(row->system, -1);
    return json_pack(
        "{s:s, s:s, s:s, s:f, s:f, s:b, s:s, s:f, s:s, s:s, s:s, s:s, s:b, s:b, s:s, "
        "s:s, s:s, s:s, s:s, s:s, s:s, s:s, s:s, s:s}",
        "case", row->name, "metric", row->metric, "grade", row->grade, "measured", row->measured,
        "simulated", simulated, "fitted", row->fitted, "unit", row->unit, "error", ratio - 1,
        "limit", row->limit, "status", status, "system", system, "kind", row->kind, "is_time",
        row->dimension != MEASURES_COUNT, "reduced", row->scale == SCALE_REDUCED, "policy",
        row->policy, "trace", row->trace, "set", row->assignments, "result", row->formula,
        "ranking", row->ranking, "cause", strcmp(status, "ok") ? row->cause : "", "source",
        row->source, "program", row->program, "regime", row->regime, "band", row->band);
}

static bool has(const json_t *row, const char *key, const char *text)
{
    return !strcmp(json_text_or(row, key, ""), text);
}

static int compare_doubles(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Of the judged rows of one sort, and with `value` under `key` if there is a key. */
static json_t *statistics_json(const json_t *rows, const char *key, const char *value, bool times,
                               bool fitted)
{
    g_autoptr(GArray) errors = g_array_new(FALSE, FALSE, sizeof(double));
    int within = 0;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        if ((key && !has(row, key, value)) || has(row, "status", "reported") ||
            json_is_true(json_at(row, "is_time")) != times ||
            json_is_true(json_at(row, "fitted")) != fitted)
            continue;
        double size = fabs(json_number_at(row, "error"));
        g_array_append_val(errors, size);
        within += has(row, "status", "ok");
    }
    json_t *statistics = json_pack("{s:i, s:i}", "rows", errors->len, "within_limit", within);
    if (!errors->len)
        return statistics;
    g_array_sort(errors, compare_doubles);
    const double *sorted = &g_array_index(errors, double, 0);
    guint count = errors->len;
    json_object_update_new(statistics,
                           json_pack("{s:f, s:f, s:f}", "median_error",
                                     (sorted[(count - 1) / 2] + sorted[count / 2]) / 2, "p90_error",
                                     sorted[divide_up(9 * (uint64_t)count, 10) - 1], "worst_error",
                                     sorted[count - 1]));
    return statistics;
}

static json_t *group_json(const json_t *rows, const char *key, const char *value)
{
    return json_pack("{s:{s:o, s:o}, s:{s:o, s:o}}", "times", "predicted",
                     statistics_json(rows, key, value, true, false), "fitted",
                     statistics_json(rows, key, value, true, true), "counts", "predicted",
                     statistics_json(rows, key, value, false, false), "fitted",
                     statistics_json(rows, key, value, false, true));
}

static json_t *groups_json(const json_t *rows, const char *key)
{
    json_t *groups = json_object();
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const char *value = json_text_or(json_array_get(rows, i), key, "");
        if (*value && !json_object_get(groups, value))
            json_object_set_new(groups, value, group_json(rows, key, value));
    }
    return groups;
}

/* Of the predicted times in each regime: on one system, or with a null one, on all. */
static json_t *regimes_json(const json_t *rows, const char *system)
{
    g_autoptr(json_t) chosen = json_array();
    g_autoptr(json_t) programs = json_object();
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i);
        if ((system && !has(row, "system", system)) || has(row, "status", "reported") ||
            !json_is_true(json_at(row, "is_time")) || json_is_true(json_at(row, "fitted")))
            continue;
        json_array_append(chosen, row);
        g_autoptr(json_t) entry =
            json_pack("{s:{s:n}}", json_text_at(row, "regime"), json_text_at(row, "program"));
        json_object_update_recursive(programs, entry);
    }
    json_t *regimes = json_object(), *names = NULL;
    const char *regime = NULL;
    json_object_foreach (programs, regime, names) {
        json_t *statistics = statistics_json(chosen, "regime", regime, true, false);
        json_object_set_new(statistics, "programs",
                            json_integer((json_int_t)json_object_size(names)));
        json_object_set_new(regimes, regime, statistics);
    }
    return regimes;
}

static json_t *support_json(const json_t *rows)
{
    json_t *by_system = json_object();
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const char *system = json_text_at(json_array_get(rows, i), "system");
        if (!json_object_get(by_system, system))
            json_object_set_new(by_system, system, regimes_json(rows, system));
    }
    return json_pack("{s:o, s:o}", "by_regime", regimes_json(rows, NULL), "by_system", by_system);
}

static json_t *rankings_json(const json_t *rows)
{
    int pairs = 0;
    json_t *reversed = json_array();
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *less = json_array_get(rows, i);
        const char *ranking = json_text_or(less, "ranking", "");
        for (size_t j = 0; *ranking && j < json_array_size(rows); j++) {
            const json_t *more = json_array_get(rows, j);
            if (!has(more, "ranking", ranking) ||
                json_number_at(more, "measured") <
                    json_number_at(less, "measured") * (1 + least_ranked_difference))
                continue;
            pairs++;
            if (json_number_at(more, "simulated") > json_number_at(less, "simulated"))
                continue;
            json_array_append_new(
                reversed,
                json_pack("{s:O, s:O, s:b}", "less", json_at(less, "case"), "more",
                          json_at(more, "case"), "known",
                          has(less, "status", "known miss") || has(more, "status", "known miss")));
        }
    }
    return json_pack("{s:i, s:o}", "pairs", pairs, "reversed", reversed);
}

static json_t *failures_json(const json_t *rows, const json_t *summary, Judging judging)
{
    double tolerance = judging.tolerance;
    json_t *failures = json_array();
    double median = json_number_or(summary, "all.times.predicted.median_error", 0);
    if (median > tolerance && !judging.spares_median)
        json_array_append_new(
            failures, json_sprintf("the median error of predicted times, %.1f%%, is past %g%%",
                                   100 * median, 100 * tolerance));
    if (judging.is_cross)
        return failures;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        bool is_known = !has(row, "cause", "");
        if (has(row, "status", "miss"))
            json_array_append_new(
                failures,
                json_sprintf("%s, %s: %+.1f%% is past the %s of %s", json_text_at(row, "case"),
                             json_text_at(row, "metric"), 100 * json_number_at(row, "error"),
                             is_known ? "band" : "limit",
                             json_text_at(row, is_known ? "band" : "limit")));
    }
    const json_t *reversed = json_at(summary, "rankings.reversed");
    for (size_t i = 0; i < json_array_size(reversed); i++) {
        const json_t *pair = json_array_get(reversed, i);
        if (!json_is_true(json_at(pair, "known")))
            json_array_append_new(failures, json_sprintf("%s and %s are ranked the wrong way round",
                                                         json_text_at(pair, "less"),
                                                         json_text_at(pair, "more")));
    }
    return failures;
}

json_t *verdict_json(const GPtrArray *measurements, const double *simulated, Judging judging)
{
    json_t *rows = json_array(), *skipped = json_array();
    for (guint i = 0; i < measurements->len; i++) {
        const Measurement *row = measurements->pdata[i];
        if (isnan(simulated[i]))
            json_array_append_new(skipped, json_pack("{s:s, s:s, s:s}", "case", row->name, "metric",
                                                     row->metric, "trace", row->trace));
        else
            json_array_append_new(rows, row_json(row, simulated[i]));
    }
    json_t *summary = json_pack(
        "{s:o, s:o, s:o, s:o, s:o, s:f}", "all", group_json(rows, NULL, NULL), "by_grade",
        groups_json(rows, "grade"), "by_system", groups_json(rows, "system"), "by_kind",
        groups_json(rows, "kind"), "rankings", rankings_json(rows), "tolerance", judging.tolerance);
    json_object_set_new(summary, "cross", json_boolean(judging.is_cross));
    json_object_set_new(summary, "support", support_json(rows));
    json_t *failures = failures_json(rows, summary, judging);
    json_object_set_new(summary, "passed", json_boolean(!json_array_size(failures)));
    json_object_set_new(summary, "failures", failures);
    return json_pack("{s:s, s:o, s:o, s:o}", "version", UMSIM_VERSION, "rows", rows, "skipped",
                     skipped, "summary", summary);
}
