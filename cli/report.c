#include "studies/report/report.h"
#include "cli/options.h"
#include "studies/report/page.h"

#include <string.h>

static int run(int argc, char **argv, GError **error)
{
    g_auto(Options) options = {0};
    g_autofree char *path = NULL;
    g_auto(GStrv) baseline = NULL;
    g_auto(GStrv) filters = NULL;
    g_auto(GStrv) analyses = NULL;
    const GOptionEntry own[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &path, "The page to write", "OUT.html"},
        {"analysis", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &analyses,
         "Show the access patterns from 'umsim analyze --json'; may be repeated", "FILE"},
        BASELINE_OPTION(&baseline),
        WHERE_OPTION(&filters),
        {0},
    };
    if (!options_parse(&options, &report_command, 0, own, 1, argc, argv, error))
        return SIM_ERROR_INPUT;
    if (!path || !*path)
        return fail_input(error, "-o OUT.html must name the page");
    if (g_str_has_suffix(path, ".json") || g_str_has_suffix(path, ".csv"))
        return fail_input(
            error,
            "%s: -o names the page to write, such as report.html, and this looks like results",
            path);
    g_autoptr(RunSet) set = run_set_open(options.operands[0], error);
    g_autoptr(json_t) data = set && run_set_select(set, filters, error)
                                 ? report_json(set, baseline, analyses, error)
                                 : NULL;
    if (data && page_write(data, path, error) && strcmp(path, "-") != 0)
        printf("wrote %s, with %zu of %u runs in detail\n", path,
               json_object_size(json_object_get(data, "details")), set->rows->len);
    return STATUS_DONE;
}

const Command report_command = {"report", "RESULTS -o OUT.html",
                                "Draw a result or a sweep as one self-contained page", run};
