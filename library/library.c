#include <umsim/umsim.h>

#include "models/replay/replay.h"
#include "sim/io/json_path.h"
#include "traces/trace_file.h"

#include <math.h>
#include <stdlib.h>

struct UmsimRun {
    char *source, *system, *policy;
    bool checks;
    GPtrArray *overrides, *plugins;
    GArray *policies; /* const UmsimPolicy * */
    Trace *trace;

    GError *error;
    json_t *result;
    char *json;
};

const char *umsim_version(void)
{
    return UMSIM_VERSION;
}

/* Null is refused later, as an empty name. */
static const char *or_empty(const char *text)
{
    return text ? text : "";
}

static void replace_text(char **place, const char *text)
{
    g_free(*place);
    *place = g_strdup(or_empty(text));
}

UmsimRun *umsim_run_new(const char *trace)
{
    UmsimRun *run = g_new(UmsimRun, 1);
    *run = (UmsimRun){.source = g_strdup(or_empty(trace)),
                      .system = g_strdup(DEFAULT_SYSTEM),
                      .policy = g_strdup(DEFAULT_POLICY),
                      .overrides = overrides_new(),
                      .plugins = g_ptr_array_new_with_free_func(g_free),
                      .policies = g_array_new(FALSE, FALSE, sizeof(const UmsimPolicy *))};
    return run;
}

static void forget_outcome(UmsimRun *run)
{
    g_clear_error(&run->error);
    json_decref(g_steal_pointer(&run->result));
    free(g_steal_pointer(&run->json));
}

void umsim_run_free(UmsimRun *run)
{
    if (!run)
        return;
    forget_outcome(run);
    if (run->trace)
        trace_free(run->trace);
    g_ptr_array_unref(run->overrides);
    g_ptr_array_unref(run->plugins);
    g_array_unref(run->policies);
    g_free(run->source);
    g_free(run->system);
    g_free(run->policy);
    g_free(run);
}

void umsim_run_use_system(UmsimRun *run, const char *name_or_file)
{
    replace_text(&run->system, name_or_file);
}

void umsim_run_use_policy(UmsimRun *run, const char *name_or_file)
{
    replace_text(&run->policy, name_or_file);
}

void umsim_run_use_checks(UmsimRun *run, bool checks)
{
    run->checks = checks;
}

void umsim_run_set(UmsimRun *run, const char *key, const char *value)
{
    overrides_add(run->overrides, or_empty(key), or_empty(value), "umsim_run_set", 0);
}

void umsim_run_set_from_file(UmsimRun *run, const char *file)
{
    overrides_add(run->overrides, NULL, or_empty(file), "umsim_run_set_from_file", 0);
}

void umsim_run_add_plugin(UmsimRun *run, const char *file)
{
    g_ptr_array_add(run->plugins, g_strdup(or_empty(file)));
}

void umsim_run_add_policy(UmsimRun *run, const UmsimPolicy *policy)
{
    if (policy)
        g_array_append_val(run->policies, policy);
}

static json_t *replay(UmsimRun *run, GError **error)
{
    g_autoptr(Setup) setup = setup_new();
    for (guint i = 0; i < run->plugins->len; i++)
        if (!setup_load_plugin(setup, run->plugins->pdata[i], error))
            return NULL;
    for (guint i = 0; i < run->policies->len; i++)
        if (!policy_catalog_add(setup->catalog,
                                g_array_index(run->policies, const UmsimPolicy *, i),
                                setup->defaults, error))
            return NULL;
    g_autoptr(Config) config =
        setup_configure(setup, run->system, run->policy, run->overrides, error);
    if (config && !run->trace)
        run->trace = trace_open(run->source, false, error);
    if (!config || !run->trace)
        return NULL;
    ReplayOptions options = {
        .setup = setup, .system = run->system, .policy = run->policy, .check = run->checks};
    return replay_once(run->trace, g_steal_pointer(&config), &options, error);
}

UmsimStatus umsim_run_replay(UmsimRun *run)
{
    forget_outcome(run);
    run->result = replay(run, &run->error);
    if (run->result)
        return UMSIM_DONE;
    return run->error->code == SIM_ERROR_INPUT ? UMSIM_BAD_INPUT : UMSIM_RUN_FAILED;
}

const char *umsim_run_error(const UmsimRun *run)
{
    return run->error ? run->error->message : NULL;
}

const char *umsim_run_json(UmsimRun *run)
{
    if (run->result && !run->json)
        run->json = json_dumps(run->result, JSON_INDENT(2) | JSON_REAL_PRECISION(12));
    return run->json;
}

double umsim_run_number(const UmsimRun *run, const char *name)
{
    const json_t *value = json_at(run->result, or_empty(name));
    if (json_is_boolean(value))
        return json_is_true(value);
    return json_is_number(value) ? json_number_value(value) : (double)NAN;
}

const char *umsim_run_text(const UmsimRun *run, const char *name)
{
    return json_string_value(json_at(run->result, or_empty(name)));
}

size_t umsim_run_length(const UmsimRun *run, const char *name)
{
    return json_array_size(json_at(run->result, or_empty(name)));
}
