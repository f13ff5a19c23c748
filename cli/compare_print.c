#include "cli/compare_print.h"

#include "cli/table.h"
#include "sim/io/json_path.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* A pull request's comment has room for little; --json and JUnit hold everything. */
enum { MOST_ROWS_LISTED = 60, MOST_WORKLOADS_LISTED = 12 };

G_GNUC_PRINTF(2, 3) static void print_paragraph(bool as_markdown, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *safe = as_markdown ? text_for_markdown(text) : text_printable(text);
    printf("%s\n\n", safe);
}

static void print_notes(const json_t *comparison, bool as_markdown)
{
    const json_t *warnings = json_object_get(comparison, "warnings");
    for (size_t i = 0; i < json_array_size(warnings); i++)
        print_paragraph(as_markdown, "Note: %s.", json_string_value(json_array_get(warnings, i)));
}

static void print_table(bool as_markdown, const Table *table, size_t rows_wanted)
{
    if (!rows_wanted)
        return;
    (as_markdown ? table_print_markdown : table_print)(table);
    putchar('\n');
    if (rows_wanted > MOST_ROWS_LISTED)
        print_paragraph(as_markdown, "And %zu more, which --json lists.",
                        rows_wanted - MOST_ROWS_LISTED);
}

static char *value_text(const json_t *value)
{
    return json_is_string(value) ? g_strdup(json_string_value(value))
           : json_is_null(value) ? g_strdup("(unused)")
                                 : json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(12));
}

static void add_value(Table *table, const json_t *value)
{
    g_autofree char *text = value_text(value);
    table_add(table, "%s", text);
}

static void add_with_range(Table *table, const json_t *value, const json_t *range)
{
    g_autofree char *text = value_text(value);
    if (range)
        table_add(table, "%s (%.12g to %.12g)", text, json_number_at(range, "0"),
                  json_number_at(range, "1"));
    else
        table_add(table, "%s", text);
}

static char *change_text(const json_t *change)
{
    double percent = 100 * json_number_or(change, "change", 0);
    return json_is_null(json_object_get(change, "change")) ? g_strdup("from 0")
           : percent == 0                                  ? g_strdup("0")
           : fabs(percent) < 0.01                          ? g_strdup_printf("%+.1g%%", percent)
                                                           : g_strdup_printf("%+.2f%%", percent);
}

static void add_change(Table *table, const json_t *change)
{
    g_autofree char *text = change_text(change);
    table_add(table, "%s", json_text_at(change, "metric"));
    add_with_range(table, json_object_get(change, "base"), json_object_get(change, "base_range"));
    add_with_range(table, json_object_get(change, "new"), json_object_get(change, "new_range"));
    table_add(table, "%s", text);
    table_add(table, "%g%%", 100 * json_number_at(change, "tolerance"));
}

/* Null for a run that was compared. */
static char *why_not_compared(const json_t *run)
{
    const char *outcome = json_text_at(run, "outcome");
    if (!strcmp(outcome, "no_result"))
        return g_strdup_printf("no result (base: %s, new: %s)", json_text_at(run, "base_status"),
                               json_text_at(run, "new_status"));
    return json_object_get(run, "changes") ? NULL : g_strdup(outcome);
}

static void print_runs(const json_t *runs, bool as_markdown)
{
    g_autoptr(Table) unmatched = table_new("run|is");
    g_autoptr(Table) changed = table_new("run|metric|>base|>new|>change|>tolerance");
    size_t unmatched_count = 0, change_count = 0;
    for (size_t i = 0; i < json_array_size(runs); i++) {
        const json_t *run = json_array_get(runs, i), *changes = json_object_get(run, "changes");
        g_autofree char *cause = why_not_compared(run);
        if (cause && unmatched_count++ < MOST_ROWS_LISTED) {
            table_add(unmatched, "%s", json_text_at(run, "name"));
            table_add(unmatched, "%s", cause);
        }
        for (size_t j = 0; j < json_array_size(changes); j++) {
            if (change_count++ >= MOST_ROWS_LISTED)
                continue;
            table_add(changed, "%s", j ? "" : json_text_at(run, "name"));
            add_change(changed, json_array_get(changes, j));
        }
    }
    print_table(as_markdown, unmatched, unmatched_count);
    print_table(as_markdown, changed, change_count);
}

static void print_metrics(const json_t *metrics, bool as_markdown)
{
    g_autoptr(Table) table =
        table_new("metric|>base total|>new total|>change|>tolerance|>runs past");
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(metrics); i++) {
        const json_t *metric = json_array_get(metrics, i);
        bool moved = json_number_at(metric, "runs_past") > 0 ||
                     json_number_at(metric, "base") != json_number_at(metric, "new");
        if (moved && count++ < MOST_ROWS_LISTED) {
            add_change(table, metric);
            add_value(table, json_object_get(metric, "runs_past"));
        }
    }
    print_table(as_markdown, table, count);
}

static void print_settings(const json_t *settings, bool as_markdown)
{
    static const char *const fields[] = {"key", "base", "new", "runs"};
    g_autoptr(Table) table = table_new("configuration|base|new|>runs");
    for (size_t i = 0; i < MIN(json_array_size(settings), MOST_ROWS_LISTED); i++)
        for (size_t field = 0; field < G_N_ELEMENTS(fields); field++)
            add_value(table, json_object_get(json_array_get(settings, i), fields[field]));
    print_table(as_markdown, table, json_array_size(settings));
}

void print_difference(const json_t *difference, bool as_markdown)
{
    const json_t *outcomes = json_object_get(difference, "outcomes");
    print_paragraph(as_markdown,
                    "%s in %s against %s. Runs: %.0f within tolerance, %.0f changed, %.0f missing, "
                    "%.0f added, %.0f without a result.",
                    json_is_true(json_at(difference, "different")) ? "Differences"
                                                                   : "No difference",
                    json_text_at(difference, "new"), json_text_at(difference, "base"),
                    json_number_at(outcomes, "same"), json_number_at(outcomes, "changed"),
                    json_number_at(outcomes, "missing"), json_number_at(outcomes, "added"),
                    json_number_at(outcomes, "no_result"));
    print_notes(difference, as_markdown);
    double within_spread = json_number_at(difference, "within_spread");
    if (within_spread > 0)
        print_paragraph(as_markdown,
                        "Runs that moved, but only within their spread over seeds: %.0f.",
                        within_spread);
    double time_ratio = json_number_or(difference, "time_ratio", 0);
    if (time_ratio > 0 && time_ratio != 1)
        print_paragraph(as_markdown, "Job time: %+.2f%% (geometric mean).", 100 * (time_ratio - 1));
    print_settings(json_object_get(difference, "config"), as_markdown);
    print_metrics(json_object_get(difference, "metrics"), as_markdown);
    print_runs(json_object_get(difference, "runs"), as_markdown);
}

/* XML 1.0 has no way to write control characters or U+FFFE and U+FFFF. */
static void print_xml_text(const char *text)
{
    g_autofree char *plain = text_printable(text);
    g_autoptr(GString) allowed = g_string_new(plain);
    g_string_replace(allowed, "\xef\xbf\xbe", "?", 0);
    g_string_replace(allowed, "\xef\xbf\xbf", "?", 0);
    g_autofree char *escaped = g_markup_escape_text(allowed->str, -1);
    fputs(escaped, stdout);
}

static void print_xml_change(const char *name, const json_t *change, const char *remark)
{
    g_autofree char *base = value_text(json_object_get(change, "base"));
    g_autofree char *new = value_text(json_object_get(change, "new"));
    g_autofree char *line = g_strdup_printf("%s: %s to %s (%s)", name, base, new, remark);
    print_xml_text(line);
    putchar('\n');
}

static void print_test_case(const json_t *run)
{
    const json_t *changes = json_object_get(run, "changes");
    g_autofree char *cause = why_not_compared(run);
    fputs("    <testcase classname=\"umsim.compare\" name=\"", stdout);
    print_xml_text(json_text_at(run, "name"));
    if (!cause && !json_array_size(changes)) {
        puts("\"/>");
        return;
    }
    printf("\">\n      <failure type=\"%s\" message=\"", json_text_at(run, "outcome"));
    print_xml_text(cause ? cause : "past the tolerance");
    fputs("\">", stdout);
    for (size_t i = 0; i < json_array_size(changes); i++) {
        const json_t *change = json_array_get(changes, i);
        g_autofree char *amount = change_text(change);
        print_xml_change(json_text_at(change, "metric"), change, amount);
    }
    puts("</failure>\n    </testcase>");
}

void print_difference_as_junit(const json_t *difference)
{
    const json_t *runs = json_object_get(difference, "runs"),
                 *settings = json_object_get(difference, "config");
    printf("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
           "  <testsuite name=\"umsim compare\" tests=\"%zu\" failures=\"%zu\" errors=\"0\">\n",
           json_array_size(runs),
           json_array_size(runs) - (size_t)json_number_at(difference, "outcomes.same"));
    for (size_t i = 0; i < json_array_size(runs); i++)
        print_test_case(json_array_get(runs, i));
    fputs("    <system-out>", stdout);
    for (size_t i = 0; i < json_array_size(settings); i++)
        print_xml_change(json_text_at(json_array_get(settings, i), "key"),
                         json_array_get(settings, i), "configuration");
    puts("</system-out>\n  </testsuite>\n</testsuites>");
}

static const char *label_text(const json_t *labels, size_t index)
{
    const char *label = json_string_value(json_array_get(labels, index));
    return label ? label : "all";
}

/* Three significant digits. One of fewer runs than `usual_runs` says how many. */
static void add_ratio(Table *table, const json_t *cell, const char *field, double usual_runs)
{
    double ratio = json_number_or(cell, field, 0), runs = json_number_at(cell, "runs");
    int decimals = ratio > 0 ? CLAMP(2 - (int)floor(log10(ratio * 1.0005)), 0, 6) : 0;
    if (runs == 0)
        table_add(table, "-");
    else if (!strcmp(field, "speedup") && json_at(cell, "interval"))
        table_add(table, "%.*f (%.*f to %.*f over seeds%s)", decimals, ratio, decimals,
                  json_number_at(cell, "interval.0"), decimals, json_number_at(cell, "interval.1"),
                  runs < usual_runs ? ", of fewer runs" : "");
    else if (runs < usual_runs)
        table_add(table, "%.*f (n=%.0f)", decimals, ratio, runs);
    else
        table_add(table, "%.*f", decimals, ratio);
}

static Table *overall_table(const json_t *means, bool is_of_time)
{
    const json_t *rows = json_object_get(means, "rows");
    const char *headings[] = {json_text_or(means, "row_axis", ""),
                              is_of_time ? ">speed-up" : ">times less",
                              ">least",
                              ">most",
                              ">n",
                              NULL};
    Table *table = table_new_with(headings);
    for (size_t y = 0; y < json_array_size(rows); y++) {
        const json_t *cell = json_array_get(json_array_get(json_object_get(means, "cells"), y), 0);
        table_add(table, "%s", label_text(rows, y));
        add_ratio(table, cell, "speedup", 0);
        add_ratio(table, cell, "least", 0);
        add_ratio(table, cell, "most", 0);
        add_value(table, json_object_get(cell, "runs"));
    }
    return table;
}

static Table *crossed_table(const json_t *means)
{
    const json_t *rows = json_object_get(means, "rows"), *cells = json_object_get(means, "cells"),
                 *columns = json_object_get(means, "columns");
    size_t width = json_array_size(columns), height = json_array_size(rows);
    g_auto(GStrv) headings = g_new0(char *, width + 2);
    g_autofree double *runs = g_new0(double, width + 1);
    bool is_of_single_runs = true;
    headings[0] = g_strdup_printf("%s / %s", json_text_or(means, "row_axis", ""),
                                  json_text_or(means, "column_axis", ""));
    for (size_t x = 0; x < width; x++) {
        headings[x + 1] = g_strconcat(">", label_text(columns, x), NULL);
        for (size_t y = 0; y < height && json_is_string(json_array_get(rows, y)); y++)
            runs[x] =
                MAX(runs[x], json_number_at(json_array_get(json_array_get(cells, y), x), "runs"));
        is_of_single_runs &= runs[x] <= 1 || json_is_null(json_array_get(columns, x));
    }
    Table *table = table_new_with((const char *const *)headings);
    for (size_t y = 0; y < height; y++) {
        table_add(table, "%s", label_text(rows, y));
        for (size_t x = 0; x < width; x++)
            add_ratio(table, json_array_get(json_array_get(cells, y), x), "speedup", runs[x]);
    }
    if (is_of_single_runs)
        return table;
    table_add(table, "n (runs in a mean)");
    for (size_t x = 0; x < width; x++)
        table_add(table, "%.0f", runs[x]);
    return table;
}

static void print_left_out(json_t *workloads, const char *cause, bool as_markdown)
{
    g_autoptr(GString) list = g_string_new(NULL);
    const char *name = NULL;
    json_t *runs = NULL;
    size_t listed = 0;
    json_int_t total = 0;
    json_object_foreach (workloads, name, runs) {
        total += json_integer_value(runs);
        if (listed++ < MOST_WORKLOADS_LISTED)
            g_string_append_printf(list, "%s%s", list->len ? "; " : "", name);
    }
    if (listed > MOST_WORKLOADS_LISTED)
        g_string_append_printf(list, "; and %zu more", listed - MOST_WORKLOADS_LISTED);
    if (total)
        print_paragraph(as_markdown, "Left out, since %s: %" JSON_INTEGER_FORMAT " run%s of %s.",
                        cause, total, total > 1 ? "s" : "", list->str);
}

void print_speedups(const json_t *speedups, bool as_markdown)
{
    g_autoptr(GString) baseline = g_string_new(NULL);
    const char *axis = NULL;
    json_t *value = NULL;
    json_object_foreach (json_object_get(speedups, "baseline"), axis, value)
        g_string_append_printf(baseline, " %s=%s", axis, json_string_value(value));
    bool is_of_time = g_str_has_suffix(json_text_at(speedups, "metric"), "_ns");
    print_paragraph(as_markdown, "%s over%s in %s (geometric means, from %s):",
                    is_of_time ? "Speed-up" : "Reduction", baseline->str,
                    json_text_at(speedups, "source"), json_text_at(speedups, "metric"));
    const json_t *tables = json_object_get(speedups, "tables");
    for (size_t index = 0; index < json_array_size(tables); index++) {
        const json_t *means = json_array_get(tables, index);
        g_autoptr(Table) table = *json_text_or(means, "column_axis", "")
                                     ? crossed_table(means)
                                     : overall_table(means, is_of_time);
        print_table(as_markdown, table, 1);
    }
    print_left_out(json_at(speedups, "left_out.fitting"),
                   "the pages ended up fitting in spite of oversubscription", as_markdown);
    print_left_out(json_at(speedups, "left_out.no_result"), "the run or its baseline has no result",
                   as_markdown);
    print_left_out(json_at(speedups, "left_out.zero"), "the metric is 0", as_markdown);
    print_notes(speedups, as_markdown);
}
