#include "studies/compare/tolerance.h"

#include "models/result/schema.h"

#include <string.h>

#define NOT_JUDGED (-1.0)
#define AS_THE_OTHERS (-2.0)

static bool parse_share(const char *text, double *share, GError **error)
{
    uint64_t millionths = 0;
    if (!quantity_parse(text, UNIT_RATIO, &millionths, error))
        return false;
    *share = (double)millionths / MILLIONTHS;
    return *share < 1 || strchr(text, '%') ||
           fail_input(error, "'%.80s' is ambiguous; write a percentage, such as 2%%", text);
}

static bool apply_rule(char *rule, const GPtrArray *metrics, double *shares, double *usual_share,
                       GError **error)
{
    char *equals = strchr(rule, '=');
    if (!equals)
        return parse_share(g_strstrip(rule), usual_share, error);
    *equals = '\0';
    const char *pattern = g_strstrip(rule), *value = g_strstrip(equals + 1);
    double share = NOT_JUDGED;
    if (strcmp(value, "off") != 0 && !parse_share(value, &share, error))
        return false;
    bool matched = false;
    for (guint i = 0; metrics->pdata[i]; i++) {
        if (g_pattern_match_simple(pattern, metrics->pdata[i])) {
            shares[i] = share;
            matched = true;
        }
    }
    return matched || fail_unknown(error, "metric", pattern, (const char *const *)metrics->pdata);
}

static bool has_column(const RunSet *set, const char *name)
{
    return g_hash_table_contains(set->column_indices, name);
}

/* Null-terminated. */
static GPtrArray *metrics_of_either(const RunSet *base, const RunSet *new)
{
    GPtrArray *metrics = g_ptr_array_new();
    for (guint i = run_set_first_result_column(base); i < base->columns->len; i++)
        g_ptr_array_add(metrics, base->columns->pdata[i]);
    for (guint i = run_set_first_result_column(new); i < new->columns->len; i++)
        if (!has_column(base, run_set_column(new, i)))
            g_ptr_array_add(metrics, new->columns->pdata[i]);
    g_ptr_array_add(metrics, NULL);
    return metrics;
}

GArray *tolerances_read(char *const *rules, const RunSet *base, const RunSet *new, GError **error)
{
    g_autoptr(GPtrArray) metrics = metrics_of_either(base, new);
    g_autofree double *shares = g_new0(double, metrics->len);
    for (guint i = 0; metrics->pdata[i]; i++)
        shares[i] =
            g_strv_contains(result_main_metrics, metrics->pdata[i]) ? AS_THE_OTHERS : NOT_JUDGED;
    double usual_share = 0;
    for (; rules && *rules; rules++) {
        g_auto(GStrv) parts = g_strsplit(*rules, ",", -1);
        for (char **part = parts; *part; part++) {
            if (!apply_rule(*part, metrics, shares, &usual_share, error)) {
                fail_at(error, "--tolerance", 0);
                return NULL;
            }
        }
    }
    GArray *tolerances = g_array_new(FALSE, FALSE, sizeof(Tolerance));
    for (guint i = 0; metrics->pdata[i]; i++) {
        Tolerance tolerance = {metrics->pdata[i],
                               shares[i] == AS_THE_OTHERS ? usual_share : shares[i]};
        if (tolerance.share >= 0)
            g_array_append_val(tolerances, tolerance);
    }
    return tolerances;
}
