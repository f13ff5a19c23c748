#include "studies/papers/runs.h"

#include "models/replay/batch.h"
#include "models/replay/replay.h"
#include "sim/io/json_path.h"
#include "studies/sweep/values.h"
#include "studies/validate/bundled.h"
#include "traces/selection.h"
#include "traces/trace_file.h"

#include <string.h>

struct PaperRun {
    Clause program, metric;
    char *source, *system, *policy, *kernels;
    uint64_t shrink, repeat, warm;
    double claimed;
    GPtrArray *overrides;
    const Trace *trace;
    double value;
};

struct PaperRuns {
    PaperRunOptions options;
    GPtrArray *all;
    GHashTable *by_recipe, *traces;
};

static void run_free(PaperRun *run)
{
    g_free(run->source);
    g_free(run->system);
    g_free(run->policy);
    g_free(run->kernels);
    g_ptr_array_unref(run->overrides);
    g_free(run);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PaperRun, run_free)

PaperRuns *paper_runs_new(const PaperRunOptions *options)
{
    PaperRuns runs = {
        *options, g_ptr_array_new_with_free_func((GDestroyNotify)run_free),
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)trace_free)};
    return g_memdup2(&runs, sizeof runs);
}

void paper_runs_free(PaperRuns *runs)
{
    g_hash_table_unref(runs->by_recipe);
    g_hash_table_unref(runs->traces);
    g_ptr_array_unref(runs->all);
    g_free(runs);
}

/* A name with a dot is a key of the configuration, and any other is about the trace. */
static bool assign(PaperRun *run, const char *word, const Clause *clause, GError **error)
{
    static const char *const names[] = {"kernels", "claimed", "shrink", "repeat", "warm", NULL};
    g_auto(GStrv) parts = g_strsplit(word, "=", 2);
    if (g_strv_length(parts) != 2)
        return fail_input(error, "expected KEY=VALUE, not '%.80s'", word);
    const char *name = parts[0], *value = parts[1];
    if (strchr(name, '.')) {
        overrides_add(run->overrides, name, value, clause->file, clause->line);
        return true;
    }
    if (!g_strv_contains(names, name))
        return fail_unknown(error, "option", name, names);
    if (!strcmp(name, "kernels")) {
        g_free(run->kernels);
        run->kernels = g_strdup(value);
        return true;
    }
    if (!strcmp(name, "claimed"))
        return speedup_parse(value, &run->claimed, error);
    uint64_t *count = !strcmp(name, "warm")     ? &run->warm
                      : !strcmp(name, "repeat") ? &run->repeat
                                                : &run->shrink;
    return quantity_parse(value, UNIT_COUNT, count, error) &&
           ((*count <= UINT32_MAX && (*count || count == &run->warm)) ||
            fail_input(error, "%s=%s is out of range", name, value));
}

/* With `name`, the first word goes there. */
static bool read_clause(PaperRun *run, const Clause *clause, char **name, GError **error)
{
    g_auto(GStrv) words = NULL;
    if (clause->text && !g_shell_parse_argv(clause->text, NULL, &words, NULL))
        return fail_input(error, "%s:%" PRIu64 ": a quote is not closed", clause->file,
                          clause->line);
    if (words && name)
        *name = g_strdup(words[0]);
    for (GStrv word = words ? words + (name != NULL) : NULL; word && *word; word++)
        if (!assign(run, *word, clause, error))
            return fail_at(error, clause->file, clause->line);
    return true;
}

static void replace(char **text, char *replacement)
{
    g_free(*text);
    *text = replacement;
}

/* What cannot be read stays as it is, for the generator to refuse. */
static char *shrunk(const char *generator, uint64_t shrink)
{
    g_auto(GStrv) parts = g_strsplit(generator, ",", -1);
    uint64_t bytes = 0;
    for (GStrv part = parts; *part; part++)
        if (g_str_has_prefix(*part, "bytes=") &&
            quantity_parse(*part + strlen("bytes="), UNIT_BYTES, &bytes, NULL))
            replace(part, g_strdup_printf("bytes=%" PRIu64, bytes / shrink));
    return g_strjoinv(",", parts);
}

/* A user's file names other files from its own folder. */
static void resolve_names(PaperRun *run, const Claim *claim, bool is_full_size)
{
    g_autofree char *folder = g_path_get_dirname(run->program.file);
    g_autofree char *own = values_find_file(folder, run->source);
    g_autofree char *bundled = bundled_trace_path(run->source);
    if (g_str_has_prefix(run->source, "gen:"))
        replace(&run->source, shrunk(run->source, is_full_size ? 1 : run->shrink));
    else if (bundled && (claim->is_built_in || !g_file_test(own, G_FILE_TEST_EXISTS)))
        replace(&run->source, g_steal_pointer(&bundled));
    else if (!claim->is_built_in)
        replace(&run->source, g_steal_pointer(&own));
    if (claim->is_built_in)
        return;
    replace(&run->system, values_find_preset(folder, "systems", run->system));
    replace(&run->policy, values_find_preset(folder, "policies", run->policy));
}

static char *name_of_trace(const PaperRun *run)
{
    return g_strdup_printf("%s\n%s\n%" PRIu64, run->source, run->kernels ? run->kernels : "",
                           run->repeat + run->warm);
}

static const Trace *open_trace(PaperRuns *runs, const PaperRun *run, GError **error)
{
    g_autofree char *name = name_of_trace(run);
    const Trace *known = g_hash_table_lookup(runs->traces, name);
    if (known)
        return known;
    uint64_t times = run->repeat + run->warm;
    g_autoptr(Trace) trace = trace_open_for_launches(run->source, false, run->kernels, error);
    if (!trace || (run->kernels && !trace_select_kernels(trace, run->kernels, error)) ||
        (times > 1 && !trace_repeat(trace, times, error)))
        return NULL;
    g_hash_table_insert(runs->traces, g_steal_pointer(&name), trace);
    return g_steal_pointer(&trace);
}

static void add_last_overrides(PaperRun *run, const GPtrArray *last)
{
    uint64_t launches = 0;
    for (guint i = 0; i < run->trace->items->len; i++)
        launches += trace_at(run->trace, i)->kind == ITEM_KERNEL;
    g_autofree char *warmup =
        g_strdup_printf("%" PRIu64, launches / (run->repeat + run->warm) * run->warm);
    if (run->warm)
        overrides_add(run->overrides, "run.warmup", warmup, run->program.file, run->program.line);
    for (guint i = 0; last && i < last->len; i++) {
        const Override *override = last->pdata[i];
        overrides_add(run->overrides, override->key, override->value, override->origin,
                      override->line);
    }
}

static char *name_of_run(const PaperRun *run)
{
    g_autofree char *trace = name_of_trace(run);
    GString *name = g_string_new(trace);
    g_string_append_printf(name, "\n%s\n%s\n%s", run->system, run->policy, run->metric.text);
    for (guint i = 0; i < run->overrides->len; i++) {
        const Override *override = run->overrides->pdata[i];
        g_string_append_printf(name, "\n%s=%s", override->key ? override->key : "",
                               override->value);
    }
    return g_string_free(name, FALSE);
}

static Config *configure(const PaperRuns *runs, const PaperRun *run, GError **error)
{
    return setup_configure(runs->options.setup, run->system, run->policy, run->overrides, error);
}

/* A wrong key is located already, and a wrong name of a preset is not. */
static bool check_configuration(const PaperRuns *runs, const PaperRun *run, const Recipe *recipe,
                                GError **error)
{
    g_autoptr(Config) config = configure(runs, run, error);
    if (config || g_str_has_prefix((*error)->message, run->program.file))
        return config;
    g_autoptr(Config) machine =
        setup_configure(runs->options.setup, run->system, DEFAULT_POLICY, NULL, NULL);
    const Clause *culprit = machine ? &recipe->policy : &recipe->system;
    return fail_at(error, culprit->file, culprit->line);
}

const PaperRun *paper_runs_add(PaperRuns *runs, const Recipe *recipe, double *claimed,
                               GError **error)
{
    g_autoptr(PaperRun) run = g_new(PaperRun, 1);
    *run = (PaperRun){recipe->program, recipe->claim->clauses[CLAIM_METRIC], .shrink = 1,
                      .repeat = 1, .overrides = overrides_new()};
    if (!read_clause(run, &recipe->system, &run->system, error) ||
        !read_clause(run, &recipe->common, NULL, error) ||
        !read_clause(run, &recipe->program, &run->source, error) ||
        !read_clause(run, &recipe->policy, &run->policy, error) ||
        !read_clause(run, &recipe->probe, NULL, error))
        return NULL;
    *claimed = run->claimed;
    resolve_names(run, recipe->claim, runs->options.is_full_size);
    run->trace = open_trace(runs, run, error);
    if (!run->trace) {
        fail_at(error, recipe->program.file, recipe->program.line);
        return NULL;
    }
    add_last_overrides(run, runs->options.overrides);
    g_autofree char *name = name_of_run(run);
    const PaperRun *known = g_hash_table_lookup(runs->by_recipe, name);
    if (known || !check_configuration(runs, run, recipe, error))
        return known;
    g_hash_table_insert(runs->by_recipe, g_steal_pointer(&name), run);
    g_ptr_array_add(runs->all, run);
    return g_steal_pointer(&run);
}

static bool replay_one(void *user, size_t index, GError **error)
{
    const PaperRuns *runs = user;
    PaperRun *run = runs->all->pdata[index];
    ReplayOptions options = {runs->options.setup, run->system, run->policy,
                             .check = runs->options.check};
    Config *config = configure(runs, run, error);
    g_autoptr(json_t) result = config ? replay_once(run->trace, config, &options, error) : NULL;
    if (!result) {
        g_prefix_error(error, "%s on %s: ", run->policy, run->system);
        return fail_at(error, run->program.file, run->program.line);
    }
    run->value = json_number_or(result, run->metric.text, 0);
    return run->value > 0 ||
           fail_input(error, "%s:%" PRIu64 ": the result of %s has no %s above 0", run->metric.file,
                      run->metric.line, run->program.key, run->metric.text);
}

static void tick(void *user, size_t finished)
{
    const PaperRuns *runs = user;
    if (runs->options.tick)
        runs->options.tick(runs->options.user, (double)finished / runs->all->len);
}

bool paper_runs_replay(PaperRuns *runs, GError **error)
{
    return batch_run(&(Batch){runs->all->len, replay_one, tick, runs, false}, error);
}

double paper_run_value(const PaperRun *run)
{
    return run->value;
}
