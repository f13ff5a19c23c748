#include "cli/validate_papers.h"

#include "cli/progress.h"
#include "cli/table.h"
#include "sim/io/json_path.h"
#include "studies/papers/findings.h"

#include <stdio.h>

#define FIGURE_HEADINGS ">claimed|>simulated|>ceiling|>real machine|>over " DEFAULT_POLICY

static void add_figures(Table *table, const json_t *row)
{
    static const char *const keys[] = {"claimed", "simulated", "ceiling", "real", "over_driver"};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (json_is_number(json_object_get(row, keys[i])))
            table_add(table, "%.2f", json_number_at(row, keys[i]));
        else
            table_add(table, "-");
}

static void print_programs(const json_t *rows)
{
    g_autoptr(Table) table = table_new("claim|program|" FIGURE_HEADINGS);
    size_t i = 0, k = 0;
    const json_t *row = NULL, *program = NULL;
    json_array_foreach (rows, i, row)
        json_array_foreach (json_object_get(row, "programs"), k, program) {
            table_add(table, "%s", k ? "" : json_text_at(row, "claim"));
            table_add(table, "%s", json_text_at(program, "name"));
            add_figures(table, program);
        }
    table_print(table);
    putchar('\n');
}

static void print_cause(const json_t *row)
{
    g_autofree char *line = g_strdup_printf("%s, %s: %s", json_text_at(row, "design"),
                                            json_text_at(row, "claim"), json_text_at(row, "cause"));
    g_autofree char *printable = text_printable(line);
    printf("%s", printable);
    if (json_is_number(json_object_get(row, "probed")))
        printf(" That run gives %.2f.", json_number_at(row, "probed"));
    putchar('\n');
}

static void print_findings(const json_t *findings)
{
    const json_t *rows = json_object_get(findings, "rows"), *row = NULL;
    size_t i = 0;
    if (json_number_at(findings, "summary.designs") < 2)
        print_programs(rows);
    g_autoptr(Table) table = table_new("design|claim|programs|" FIGURE_HEADINGS "|");
    json_array_foreach (rows, i, row) {
        table_add(table, "%s", json_text_at(row, "design"));
        table_add(table, "%s", json_text_at(row, "claim"));
        table_add(table, "%s", json_text_at(row, "workloads"));
        add_figures(table, row);
        table_add(table, "%s", json_is_true(json_object_get(row, "agrees")) ? "" : "misses");
    }
    table_print(table);
    printf("\nWithin %g%% of the claimed speed-up: %.0f of %.0f claims, and all the claims of %.0f "
           "of %.0f designs.\n",
           100 * json_number_at(findings, "summary.tolerance"),
           json_number_at(findings, "summary.agreeing_claims"),
           json_number_at(findings, "summary.claims"),
           json_number_at(findings, "summary.agreeing_designs"),
           json_number_at(findings, "summary.designs"));
    json_array_foreach (rows, i, row)
        if (json_text_or(row, "cause", NULL))
            print_cause(row);
}

static void draw_progress(void *bar, double share_done)
{
    progress_bar_draw(bar, share_done);
}

int validate_papers(const Options *options, const PaperRequest *request, GError **error)
{
    uint64_t tolerance = 0;
    if (options->system || options->policy)
        return fail_input(error, "--system and --policy do not apply: each paper names its own");
    if (!quantity_parse(request->tolerance ? request->tolerance : DEFAULT_PAPER_TOLERANCE,
                        UNIT_RATIO, &tolerance, error))
        return fail_at(error, "--tolerance", 0);
    g_autoptr(Setup) setup = options_make_setup(options, error);
    g_autoptr(GPtrArray) claims =
        setup ? claims_read(request->experiment, request->only, error) : NULL;
    if (!claims)
        return SIM_ERROR_INPUT;
    ProgressBar bar = progress_bar_new("replaying");
    PaperOptions paper_options = {
        {setup, options->overrides, request->full, options->check, draw_progress, &bar},
        (double)tolerance / MILLIONTHS,
        request->quick};
    g_autoptr(json_t) findings = papers_findings(claims, &paper_options, error);
    progress_bar_erase(&bar);
    if (!findings)
        return SIM_ERROR_RUN;
    if (options_want_text(options))
        print_findings(findings);
    options_write_json(options, findings, error);
    return STATUS_DONE;
}
