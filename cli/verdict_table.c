#include "cli/verdict_table.h"

#include "cli/table.h"
#include "sim/io/json_path.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static void add_value(Table *table, double value)
{
    if (value >= 1000 || value == floor(value))
        table_add_count(table, value);
    else
        table_add(table, "%.4g", value);
}

/* Rows that miss for one cause share a numbered note. */
static guint note_number(GPtrArray *causes, const char *cause)
{
    guint index = causes->len;
    if (!g_ptr_array_find_with_equal_func(causes, cause, g_str_equal, &index))
        g_ptr_array_add(causes, g_strdup(cause));
    return index + 1;
}

void print_verdict_rows(const json_t *verdict)
{
    const json_t *rows = json_object_get(verdict, "rows");
    g_autoptr(GPtrArray) causes = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(Table) table =
        table_new("case|metric|grade|>measured|>simulated|unit|>error|>limit|||");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        const char *status = json_text_at(row, "status"), *cause = json_text_or(row, "cause", "");
        table_add(table, "%s", json_text_at(row, "case"));
        table_add(table, "%s", json_text_at(row, "metric"));
        table_add(table, "%s", json_text_at(row, "grade"));
        add_value(table, json_number_at(row, "measured"));
        add_value(table, json_number_at(row, "simulated"));
        table_add(table, "%s", json_text_at(row, "unit"));
        table_add(table, "%+.1f%%", 100 * json_number_at(row, "error"));
        table_add(table, "%s", json_text_or(row, "limit", ""));
        table_add(table, "%s", json_is_true(json_at(row, "fitted")) ? "fitted" : "predicted");
        table_add(table, "%s", json_is_true(json_at(row, "reduced")) ? "reduced" : "");
        if (*cause)
            table_add(table, "%s (%u)", strcmp(status, "miss") ? status : "MISS",
                      note_number(causes, cause));
        else
            table_add(table, "%s", strcmp(status, "miss") ? "" : "MISS");
    }
    table_print(table);
    g_autoptr(Table) notes = table_new("|");
    for (guint i = 0; i < causes->len; i++) {
        table_add(notes, "(%u)", i + 1);
        table_add(notes, "%s", (const char *)causes->pdata[i]);
    }
    if (causes->len)
        putchar('\n');
    table_print(notes);
}

static void add_error(Table *table, const json_t *group, const char *path)
{
    if (json_at(group, path))
        table_add_share(table, json_number_or(group, path, 0), 1);
    else
        table_add(table, "-");
}

static void add_within(Table *table, const json_t *statistics)
{
    if (json_number_or(statistics, "rows", 0) > 0)
        table_add(table, "%.0f of %.0f", json_number_at(statistics, "within_limit"),
                  json_number_or(statistics, "rows", 0));
    else
        table_add(table, "-");
}

static void add_group(Table *table, const char *prefix, const char *name, const json_t *group)
{
    table_add(table, "%s%s", prefix, name);
    add_within(table, json_at(group, "times.predicted"));
    add_error(table, group, "times.predicted.median_error");
    add_error(table, group, "times.predicted.p90_error");
    add_error(table, group, "times.predicted.worst_error");
    add_within(table, json_at(group, "times.fitted"));
    add_error(table, group, "times.fitted.median_error");
    add_within(table, json_at(group, "counts.predicted"));
    add_within(table, json_at(group, "counts.fitted"));
}

static void print_regimes(json_t *regimes)
{
    g_autoptr(Table) table = table_new("regime|>programs|>predicted times|>median|>9 in 10|>worst");
    const char *name = NULL;
    json_t *regime = NULL;
    json_object_foreach (regimes, name, regime) {
        table_add(table, "%s", name);
        table_add_count(table, json_number_at(regime, "programs"));
        add_within(table, regime);
        add_error(table, regime, "median_error");
        add_error(table, regime, "p90_error");
        add_error(table, regime, "worst_error");
    }
    table_print(table);
}

void print_verdict_summary(const json_t *verdict)
{
    static const char *const ways[][2] = {
        {"by_system", ""}, {"by_kind", "kind "}, {"by_grade", "grade "}};
    const json_t *summary = json_object_get(verdict, "summary");
    g_autoptr(Table) table =
        table_new("within their limits|>predicted times|>median|>9 in 10|>worst|"
                  ">fitted times|>median|>predicted counts|>fitted counts");
    for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
        json_t *groups = json_object_get(summary, ways[i][0]), *group = NULL;
        const char *name = NULL;
        json_object_foreach (groups, name, group) {
            add_group(table, ways[i][1], name, group);
        }
    }
    add_group(table, "", "all", json_object_get(summary, "all"));
    table_print(table);
    putchar('\n');
    print_regimes(json_at(summary, "support.by_regime"));
    double pairs = json_number_at(summary, "rankings.pairs");
    if (pairs > 0)
        printf("\n%.0f of %.0f pairs of hints are ranked in the measured order.\n",
               pairs - (double)json_array_size(json_at(summary, "rankings.reversed")), pairs);
    size_t skipped = json_array_size(json_object_get(verdict, "skipped"));
    if (skipped)
        printf("%zu rows were skipped: they need captured traces (--traces FOLDER).\n", skipped);
}
