#include "cli/compare_print.h"
#include "cli/options.h"
#include "studies/compare/difference.h"
#include "studies/compare/speedup.h"

#include <string.h>

typedef struct {
    char *format, *metric, *row_axis;
    GStrv tolerances, baseline, by, filters;
} Flags;

static void flags_clear(Flags *flags)
{
    g_free(flags->format);
    g_free(flags->metric);
    g_free(flags->row_axis);
    g_strfreev(flags->tolerances);
    g_strfreev(flags->baseline);
    g_strfreev(flags->by);
    g_strfreev(flags->filters);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Flags, flags_clear)

static bool has_format(const Flags *flags, const char *format)
{
    return !g_strcmp0(flags->format, format);
}

static bool check_flags(const Flags *flags, guint operands, GError **error)
{
    static const char *const formats[] = {"table", "markdown", "junit", NULL};
    if (operands > 2)
        return fail_input(error, "usage: umsim compare %s [OPTIONS]", compare_command.arguments);
    if (flags->format && !g_strv_contains(formats, flags->format))
        return fail_unknown(error, "format", flags->format, formats);
    if (operands == 1 && (flags->tolerances || has_format(flags, "junit")))
        return fail_input(error, "--tolerance and --format junit need both BASE and NEW");
    return true;
}

static RunSet *open_runs(const char *path, const Flags *flags, GError **error)
{
    g_autoptr(RunSet) set = run_set_open(path, error);
    return set && run_set_select(set, flags->filters, error) ? g_steal_pointer(&set) : NULL;
}

/* Beside a difference, a set has speed-ups when they are asked for or it has several policies. */
static bool add_speedups(json_t *list, const RunSet *set, const Flags *flags, bool alone,
                         GError **error)
{
    bool wanted = alone || flags->baseline || flags->by || flags->row_axis || flags->metric;
    g_autoptr(Speedups) speedups =
        speedups_new(set, flags->metric ? flags->metric : DEFAULT_METRIC, flags->baseline, error);
    if (!speedups || (!wanted && !json_object_get(speedups->baseline, "policy")))
        return speedups != NULL;
    if (!json_object_size(speedups->baseline))
        return fail_input(error, "%s: speed-ups need several runs of one trace%s", set->name,
                          alone ? "; to compare two results, give both" : "");
    return json_array_append_new(list,
                                 speedups_json(speedups, flags->row_axis, flags->by, error)) == 0;
}

static json_t *compare(char **paths, const Flags *flags, GError **error)
{
    g_autoptr(RunSet) base = open_runs(paths[0], flags, error);
    g_autoptr(RunSet) new = base &&paths[1] ? open_runs(paths[1], flags, error) : NULL;
    if (!base || (paths[1] && !new))
        return NULL;
    g_autoptr(json_t) comparison =
        new ? difference_json(base, new, flags->tolerances, error) : json_object();
    g_autoptr(json_t) speedups = json_array();
    json_object_set(comparison, "speedups", speedups);
    return comparison && add_speedups(speedups, base, flags, !new, error) &&
                   (!new || add_speedups(speedups, new, flags, false, error))
               ? g_steal_pointer(&comparison)
               : NULL;
}

static void print_comparison(const json_t *comparison, const Flags *flags)
{
    if (has_format(flags, "junit")) {
        print_difference_as_junit(comparison);
        return;
    }
    const json_t *speedups = json_object_get(comparison, "speedups");
    if (json_object_get(comparison, "runs"))
        print_difference(comparison, has_format(flags, "markdown"));
    /* The base's means are worth their room only where they are not the new ones too. */
    bool alike = json_equal(json_object_get(json_array_get(speedups, 0), "tables"),
                            json_object_get(json_array_get(speedups, 1), "tables"));
    for (size_t i = alike; i < json_array_size(speedups); i++)
        print_speedups(json_array_get(speedups, i), has_format(flags, "markdown"));
}

static int run(int argc, char **argv, GError **error)
{
    g_auto(Options) options = {0};
    g_auto(Flags) flags = {0};
    const GOptionEntry own[] = {
        {"tolerance", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &flags.tolerances,
         "How far metrics may move: 2%, 'faults.*=5%' or time_ns=off; default 0", "[METRIC=]SHARE"},
        {"format", 0, 0, G_OPTION_ARG_FILENAME, &flags.format, "table, markdown or junit", "NAME"},
        BASELINE_OPTION(&flags.baseline),
        {"by", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &flags.by,
         "A table of speed-ups with a column for each value of this axis", "AXIS"},
        {"rows", 0, 0, G_OPTION_ARG_FILENAME, &flags.row_axis,
         "The axis for the rows of those tables; default policy", "AXIS"},
        {"metric", 0, 0, G_OPTION_ARG_FILENAME, &flags.metric,
         "What speed-ups are taken from; default " DEFAULT_METRIC, "COLUMN"},
        WHERE_OPTION(&flags.filters),
        {0},
    };
    if (!options_parse(&options, &compare_command, WITH_JSON | WITH_MORE_OPERANDS, own, 1, argc,
                       argv, error) ||
        !check_flags(&flags, g_strv_length(options.operands), error))
        return SIM_ERROR_INPUT;
    g_autoptr(json_t) comparison = compare(options.operands, &flags, error);
    if (!comparison || !options_write_json(&options, comparison, error))
        return SIM_ERROR_INPUT;
    if (options_want_text(&options))
        print_comparison(comparison, &flags);
    return json_is_true(json_object_get(comparison, "different")) ? STATUS_DIFFERENT : STATUS_DONE;
}

const Command compare_command = {"compare", "BASE [NEW]",
                                 "Say what changed between results; with one sweep, its speed-ups",
                                 run};
