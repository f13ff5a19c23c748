#include "studies/report/report.h"
#include "cli/options.h"
#include "cli/table.h"
#include "sim/io/json_path.h"
#include "studies/report/figure_file.h"
#include "studies/report/page.h"

#include <string.h>

typedef struct {
    char *path, *figure, *row, *view;
    GStrv baseline, filters, analyses;
    gboolean lists_figures;
} Own;

static void own_clear(Own *own)
{
    g_free(own->path);
    g_free(own->figure);
    g_free(own->row);
    g_free(own->view);
    g_strfreev(own->baseline);
    g_strfreev(own->filters);
    g_strfreev(own->analyses);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Own, own_clear)

static bool is_named(const char *path, const char *suffixes)
{
    g_autofree char *pattern = g_strdup_printf("\\.(%s)$", suffixes);
    return path && g_regex_match_simple(pattern, path, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

static bool check_request(const Own *own, GError **error)
{
    if (own->lists_figures)
        return (!own->path && !own->figure) ||
               fail_input(error, "--list-figures writes nothing, so it takes no -o or --figure");
    if (!own->path || !*own->path)
        return fail_input(error, own->figure ? "-o OUT.svg must name the figure's file"
                                             : "-o OUT.html must name the page");
    if (is_named(own->path, "json|csv"))
        return fail_input(
            error,
            "%s: -o names the page to write, such as report.html, and this looks like results",
            own->path);
    if (is_named(own->path, "pdf|png|eps|jpe?g") || (own->figure && is_named(own->path, "html?")))
        return fail_input(error,
                          "%s: a page is HTML, and a --figure is SVG; rsvg-convert or Inkscape "
                          "turns that into other formats",
                          own->path);
    return own->figure || is_named(own->path, "svg") || (!own->row && !own->view) ||
           fail_input(error, "--run and --view go with --figure; for a page, add them to its "
                             "address, as in report.html#run=7");
}

static bool list_figures(const json_t *data, const char *view, GError **error)
{
    g_autoptr(json_t) figures = figures_list(data, view, error);
    if (!figures)
        return false;
    g_autoptr(Table) table = table_new("figure|shows");
    for (size_t i = 0; i < json_array_size(figures); i++) {
        table_add(table, "%s", json_text_at(json_array_get(figures, i), "name"));
        table_add(table, "%s", json_text_at(json_array_get(figures, i), "title"));
    }
    table_print(table);
    return true;
}

static void write_figure(const json_t *data, const Own *own, const char *view, GError **error)
{
    g_autoptr(json_t) warnings = json_array();
    if (!own->figure) {
        if (list_figures(data, view, error))
            fail_input(error,
                       "%s: an SVG file holds one figure; add --figure with one of those names",
                       own->path);
    } else if (figure_write(data, view, own->figure, own->path, warnings, error) &&
               strcmp(own->path, "-") != 0) {
        printf("wrote %s\n", own->path);
    }
    print_warnings(warnings);
}

/* The last run that the view names, or null. */
static char *row_in_view(const char *view)
{
    g_auto(GStrv) entries = g_strsplit_set(view, "#&", -1);
    const char *row = NULL;
    for (GStrv entry = entries; *entry; entry++)
        row = g_str_has_prefix(*entry, "run=") ? *entry + strlen("run=") : row;
    return g_strdup(row);
}

static int run(int argc, char **argv, GError **error)
{
    g_auto(Options) options = {0};
    g_auto(Own) own = {0};
    const GOptionEntry entries[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &own.path, "The page to write, or the figure",
         "OUT.html|OUT.svg"},
        {"analysis", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &own.analyses,
         "Show the access patterns from 'umsim analyze --json'; may be repeated", "FILE"},
        BASELINE_OPTION(&own.baseline),
        WHERE_OPTION(&own.filters),
        {"figure", 0, 0, G_OPTION_ARG_FILENAME, &own.figure,
         "Write this one figure as SVG, in place of the page", "NAME"},
        {"list-figures", 0, 0, G_OPTION_ARG_NONE, &own.lists_figures,
         "List the figures that these results have", NULL},
        {"run", 0, 0, G_OPTION_ARG_FILENAME, &own.row,
         "For a figure of one run: its row in the results, from 0", "N"},
        {"view", 0, 0, G_OPTION_ARG_FILENAME, &own.view,
         "For a figure: the menus and ticks, as the page's address has them after its #", "TEXT"},
        {0},
    };
    if (!options_parse(&options, &report_command, 0, entries, 1, argc, argv, error) ||
        !check_request(&own, error))
        return SIM_ERROR_INPUT;
    g_autofree char *view =
        g_strconcat(own.view ? own.view : "", own.row ? "&run=" : NULL, own.row, NULL);
    g_autofree char *row = row_in_view(view);
    g_autoptr(RunSet) set = run_set_open(options.operands[0], error);
    g_autoptr(json_t) data =
        set ? report_json(set, &(ReportRequest){own.baseline, own.filters, own.analyses, row},
                          error)
            : NULL;
    if (!data)
        return SIM_ERROR_INPUT;
    if (own.lists_figures)
        list_figures(data, view, error);
    else if (own.figure || is_named(own.path, "svg"))
        write_figure(data, &own, view, error);
    else if (page_write(data, own.path, error) && strcmp(own.path, "-") != 0)
        printf("wrote %s, with %zu of %u runs in detail\n", own.path,
               json_object_size(json_object_get(data, "details")), set->rows->len);
    return STATUS_DONE;
}

const Command report_command = {
    "report", "RESULTS -o OUT.html",
    "Draw a result or a sweep as one self-contained page, or as a figure", run};
