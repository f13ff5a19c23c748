#include "cli/options.h"

#include "cli/outputs.h"
#include "cli/table.h"
#include "models/setup/system.h"
#include "sim/io/json_path.h"
#include "sim/io/output_file.h"
#include "studies/compare/hardware_change.h"
#include "traces/selection.h"
#include "traces/trace_file.h"

#include <string.h>

void options_clear(Options *options)
{
    g_strfreev(options->operands);
    g_strfreev(options->plugins);
    g_free(options->json_path);
    g_free(options->kernels);
    g_free(options->repeat);
    g_free(options->system);
    g_free(options->policy);
    if (options->overrides)
        g_ptr_array_unref(options->overrides);
}

/* --gpus N and its like are short for --set run.gpus=N. */
static gboolean add_run_key(const char *option, const char *value, void *data,
                            GError **error G_GNUC_UNUSED)
{
    g_autofree char *key = g_strconcat("run.", option + strlen("--"), NULL);
    g_strdelimit(key, "-", '_');
    overrides_add(((Options *)data)->overrides, key, value ? value : "on", option, 0);
    return TRUE;
}

static gboolean add_gpu_model(const char *option, const char *value, void *data,
                              GError **error G_GNUC_UNUSED)
{
    overrides_add(((Options *)data)->overrides, GPU_MODEL_KEY, value, option, 0);
    return TRUE;
}

static gboolean add_assignment(const char *option, const char *value, void *data, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(value, "=", 2);
    if (g_strv_length(parts) != 2)
        return fail_input(error, "%s: expected section.key=value, not '%.80s'", option, value);
    overrides_add(((Options *)data)->overrides, g_strstrip(parts[0]), g_strstrip(parts[1]), option,
                  0);
    return TRUE;
}

static gboolean add_file(const char *option, const char *value, void *data,
                         GError **error G_GNUC_UNUSED)
{
    overrides_add(((Options *)data)->overrides, NULL, value, option, 0);
    return TRUE;
}

/* --policy a --policy b is --policy a,b. */
static gboolean add_policy(const char *option G_GNUC_UNUSED, const char *value, void *data,
                           GError **error G_GNUC_UNUSED)
{
    Options *options = data;
    g_autofree char *earlier = options->policy;
    options->policy = earlier && strcmp(earlier, value) != 0 ? g_strjoin(",", earlier, value, NULL)
                                                             : g_strdup(value);
    return TRUE;
}

#define FUNCTION(function) __extension__(void *)(function)
#define CALLBACK(function) G_OPTION_ARG_CALLBACK, FUNCTION(function)

/* Values are taken as file names, that is as bytes, so that they do not depend on the locale. */
static void add_simulation_entries(GArray *entries, Options *options)
{
    const int bytes = G_OPTION_FLAG_FILENAME;
    const GOptionEntry added[] = {
        {"system", 0, 0, G_OPTION_ARG_FILENAME, &options->system,
         "The machine ('umsim list systems'); default " DEFAULT_SYSTEM, "NAME|FILE"},
        {"gpu-model", 0, bytes, CALLBACK(add_gpu_model),
         "The GPU, where --system is the output of 'nvidia-smi topo -m' or NCCL's XML", "NAME"},
        {"policy", 0, bytes, CALLBACK(add_policy),
         "The policy ('umsim list policies'); default " DEFAULT_POLICY, "NAME|FILE"},
        {"gpus", 0, bytes, CALLBACK(add_run_key),
         "Use the first N GPUs; default: those that the trace names", "N"},
        {"spread", 0, G_OPTION_FLAG_NO_ARG, CALLBACK(add_run_key),
         "Ignore gpu= in the trace, and spread every kernel", NULL},
        {"oversub", 0, bytes, CALLBACK(add_run_key),
         "Shrink GPU memory until the footprint is R times its total", "R"},
        {"pressure", 0, bytes, CALLBACK(add_run_key),
         "Shrink each GPU's memory until what that GPU touches is R times it", "R"},
        {"seeds", 0, bytes, CALLBACK(add_run_key),
         "Replay N seeds, and give the median run with the spread of their times", "N"},
        {"warmup", 0, bytes, CALLBACK(add_run_key),
         "Simulate the first K launches without counting them", "K"},
        {"fidelity", 0, bytes, CALLBACK(add_run_key),
         "Replay every access, which is the default, or page summaries", "detailed|fast"},
        {"skip-repeats", 0, G_OPTION_FLAG_NO_ARG, CALLBACK(add_run_key),
         "Extrapolate launches that recur, once their cost has settled", NULL},
        {"config", 'c', bytes, CALLBACK(add_file), "Override keys from an INI file", "FILE"},
        {"set", 0, bytes, CALLBACK(add_assignment), "Override one key ('umsim list keys')",
         "SECTION.KEY=VALUE"},
        {"check", 0, 0, G_OPTION_ARG_NONE, &options->check,
         "Verify the simulator's invariants while it runs", NULL},
    };
    g_array_append_vals(entries, added, G_N_ELEMENTS(added));
}

static GArray *collect_entries(Options *options, unsigned shared, const GOptionEntry *own)
{
    GArray *entries = g_array_new(TRUE, TRUE, sizeof(GOptionEntry));
    const GOptionEntry trace[] = {
        {"kernels", 0, 0, G_OPTION_ARG_FILENAME, &options->kernels,
         "Keep only these launches, counted from 0", "A-B"},
        {"repeat", 0, 0, G_OPTION_ARG_FILENAME, &options->repeat,
         "Loop the launches N times, with pages staying where they are", "N"},
        {"salvage", 0, 0, G_OPTION_ARG_NONE, &options->salvage,
         "Keep the whole kernels of a cut .umt file or Accel-Sim trace", NULL},
    };
    const GOptionEntry json = {"json",
                               0,
                               0,
                               G_OPTION_ARG_FILENAME,
                               &options->json_path,
                               "Write the result as JSON; '-' is standard output",
                               "FILE"};
    const GOptionEntry plugin = {"plugin",
                                 0,
                                 0,
                                 G_OPTION_ARG_FILENAME_ARRAY,
                                 &options->plugins,
                                 "Load the policies of a plug-in; may be repeated",
                                 "FILE.so"};
    const GOptionEntry operands = {G_OPTION_REMAINING, 0,    0,   G_OPTION_ARG_FILENAME_ARRAY,
                                   &options->operands, NULL, NULL};
    if (shared & WITH_SIMULATION)
        add_simulation_entries(entries, options);
    g_array_append_vals(entries, &plugin, shared & (WITH_PLUGINS | WITH_SIMULATION) ? 1 : 0);
    g_array_append_vals(entries, trace, shared & WITH_TRACE ? G_N_ELEMENTS(trace) : 0);
    g_array_append_vals(entries, &json, shared & WITH_JSON ? 1 : 0);
    for (; own && own->long_name; own++)
        g_array_append_vals(entries, own, 1);
    return g_array_append_val(entries, operands);
}

/* GOption would refuse it too, but without a suggestion. */
static bool refuse_unknown_option(const GArray *entries, char **argv, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i + 1 < entries->len; i++)
        g_ptr_array_add(names,
                        g_strconcat("--", g_array_index(entries, GOptionEntry, i).long_name, NULL));
    g_ptr_array_add(names, NULL);
    for (; *argv; argv++) {
        g_autofree char *name = g_strndup(*argv, strcspn(*argv, "="));
        if (g_str_has_prefix(name, "--") &&
            !g_strv_contains((const char *const *)names->pdata, name))
            return fail_unknown(error, "option", name, (const char *const *)names->pdata);
    }
    return false;
}

static bool takes_value(const GOptionEntry *entry)
{
    return entry->arg != G_OPTION_ARG_NONE && !(entry->flags & G_OPTION_FLAG_NO_ARG);
}

static const GOptionEntry *entry_of(const GArray *entries, const char *word)
{
    for (guint i = 0; word[0] == '-' && word[1] && i + 1 < entries->len; i++) {
        const GOptionEntry *entry = &g_array_index(entries, GOptionEntry, i);
        if (word[1] == '-' ? g_str_equal(word + 2, entry->long_name) : word[1] == entry->short_name)
            return entry;
    }
    return NULL;
}

/* People type -j4, as for make, and GOption knows only -j 4. */
static GStrv detach_numbers(const GArray *entries, int argc, char **argv)
{
    GPtrArray *words = g_ptr_array_new();
    bool is_value = false;
    for (int i = 0; i < argc; i++) {
        const char *word = argv[i];
        const GOptionEntry *entry = is_value ? NULL : entry_of(entries, word);
        is_value = entry && takes_value(entry);
        if (is_value && entry->arg == G_OPTION_ARG_INT && g_ascii_isdigit(word[2])) {
            g_ptr_array_add(words, g_strndup(word, 2));
            word += 2;
            is_value = false;
        }
        g_ptr_array_add(words, g_strdup(word));
    }
    g_ptr_array_add(words, NULL);
    return (GStrv)g_ptr_array_free(words, FALSE);
}

/* The options with these names write files. A sweep's -o is a folder, which it guards itself. */
static bool check_outputs(const GArray *entries, unsigned shared, const Options *options,
                          GError **error)
{
    static const char *const writers[][2] = {{"json", "--json"},
                                             {"output", "-o"},
                                             {"timeline", "--timeline"},
                                             {"hints-out", "--hints-out"},
                                             {"plot", "--plot"}};
    Output outputs[G_N_ELEMENTS(writers)] = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(writers); i++) {
        g_autofree char *word = g_strconcat("--", writers[i][0], NULL);
        const GOptionEntry *entry = entry_of(entries, word);
        bool is_main = entry && entry->short_name == 'o';
        if (entry && !(is_main && shared & WRITES_FOLDER))
            outputs[i] = (Output){*(char **)entry->arg_data, writers[i][1],
                                  is_main && g_str_has_suffix(entry->arg_description, ".umt")};
    }
    return outputs_check(outputs, G_N_ELEMENTS(outputs), options->operands, error);
}

/* GOption keeps the last value of an option that takes only one. */
static void warn_of_repeats(const GArray *entries, char *const *words)
{
    g_autoptr(GHashTable) values = g_hash_table_new(NULL, NULL);
    for (; *words && strcmp(*words, "--") != 0; words++) {
        g_autofree char *name = g_strndup(*words, strcspn(*words, "="));
        const GOptionEntry *entry = entry_of(entries, name);
        if (!entry || !takes_value(entry) || (!strchr(*words, '=') && !words[1]))
            continue;
        char *value = strchr(*words, '=') ? strchr(*words, '=') + 1 : *++words;
        const char *earlier = g_hash_table_lookup(values, entry);
        g_hash_table_insert(values, GSIZE_TO_POINTER((gsize)entry), value);
        bool adds_up =
            entry->arg == G_OPTION_ARG_FILENAME_ARRAY ||
            (entry->arg == G_OPTION_ARG_CALLBACK && entry->arg_data != FUNCTION(add_run_key));
        if (earlier && !adds_up && strcmp(earlier, value) != 0)
            print_warning("--%s is given more than once, and '%.80s' replaces '%.80s'",
                          entry->long_name, value, earlier);
    }
}

bool options_parse(Options *options, const Command *command, unsigned shared,
                   const GOptionEntry *own, unsigned operand_count, int argc, char **argv,
                   GError **error)
{
    g_autofree char *program = g_strconcat("umsim ", command->name, NULL);
    g_set_prgname(program);
    options->overrides = overrides_new();
    g_autoptr(GArray) entries = collect_entries(options, shared, own);
    g_autoptr(GOptionContext) context = g_option_context_new(command->arguments);
    GOptionGroup *group = g_option_group_new("", "", "", options, NULL);
    g_option_group_add_entries(group, &g_array_index(entries, GOptionEntry, 0));
    g_option_context_set_main_group(context, group);
    g_option_context_set_summary(context, command->summary);
    g_autoptr(GError) cause = NULL;
    g_auto(GStrv) words = detach_numbers(entries, argc, argv);
    warn_of_repeats(entries, words);
    if (!g_option_context_parse_strv(context, &words, &cause)) {
        if (g_error_matches(cause, G_OPTION_ERROR, G_OPTION_ERROR_UNKNOWN_OPTION))
            refuse_unknown_option(entries, argv, error);
        return fail_input(error, "%s", cause->message);
    }
    if (shared & WITH_SIMULATION && !(shared & WITHOUT_DEFAULT_PRESETS)) {
        options->system = options->system ? options->system : g_strdup(DEFAULT_SYSTEM);
        options->policy = options->policy ? options->policy : g_strdup(DEFAULT_POLICY);
    }
    guint given = options->operands ? g_strv_length(options->operands) : 0;
    if (given < operand_count || (given > operand_count && !(shared & WITH_MORE_OPERANDS)))
        return fail_input(error, "usage: %s %s [OPTIONS]; '%s --help' lists them", program,
                          command->arguments, program);
    return check_outputs(entries, shared, options, error);
}

Trace *options_open_trace(const Options *options, const char *source, GError **error)
{
    uint64_t times = 1;
    if (options->repeat && !quantity_parse(options->repeat, UNIT_COUNT, &times, error)) {
        fail_at(error, "--repeat", 0);
        return NULL;
    }
    g_autoptr(Trace) trace =
        trace_open_for_launches(source, options->salvage, options->kernels, error);
    if (!trace)
        return NULL;
    if (options->kernels && !trace_select_kernels(trace, options->kernels, error))
        fail_at(error, "--kernels", 0);
    else if (times != 1 && !trace_repeat(trace, times, error))
        fail_at(error, "--repeat", 0);
    else
        return g_steal_pointer(&trace);
    return NULL;
}

Setup *options_make_setup(const Options *options, GError **error)
{
    g_autoptr(Setup) setup = setup_new();
    setup->on_assumption = print_warning_once;
    for (GStrv path = options->plugins; path && *path; path++)
        if (!setup_load_plugin(setup, *path, error))
            return NULL;
    return g_steal_pointer(&setup);
}

bool options_write_json(const Options *options, const json_t *value, GError **error)
{
    return !options->json_path || output_file_write_json(options->json_path, value, error);
}

bool options_want_text(const Options *options)
{
    return g_strcmp0(options->json_path, "-") != 0;
}

GStrv options_policies(const Options *options, GError **error)
{
    if (!*options->policy) {
        fail_input(error, "--policy needs a name");
        return NULL;
    }
    GStrv policies = g_strsplit(options->policy, ",", -1);
    for (GStrv policy = policies; *policy; policy++)
        g_strstrip(*policy);
    return policies;
}

void options_report_results(const Options *options, json_t *results, GError **error)
{
    g_autoptr(json_t) warnings = json_array();
    const json_t *first = json_array_get(results, 0);
    for (size_t i = 0; i < json_array_size(results); i++) {
        const json_t *result = json_array_get(results, i);
        g_autofree char *change =
            describe_hardware_change(json_text_at(result, "policy"), json_at(result, "config"),
                                     json_text_at(first, "policy"), json_at(first, "config"));
        if (change)
            json_array_append_new(json_at(result, "warnings"), json_string(change));
        json_array_extend(warnings, json_at(result, "warnings"));
    }
    print_warnings(warnings);
    options_write_json(options, json_array_size(results) > 1 ? results : json_array_get(results, 0),
                       error);
}
