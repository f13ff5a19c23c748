#include "models/policy_runtime/runtime.h"

#include <string.h>

UmsimContext *runtime_bring_in(PolicyRuntime *runtime, const char *name, PolicyRole role,
                               GError **error)
{
    const RuntimeOptions *options = &runtime->options;
    const CatalogEntry *entry = policy_catalog_find(options->catalog, name, role, error);
    if (!entry)
        return NULL;
    for (unsigned i = 0; i < runtime->count; i++)
        if (runtime->all[i]->entry == entry)
            return runtime->all[i];
    if (runtime->count == MOST_POLICIES) {
        fail_input(error, "more policies at once than the limit of %d", MOST_POLICIES);
        return NULL;
    }
    UmsimContext *context = context_new(entry, &runtime->world, options->config, options->seed);
    context->runtime = runtime;
    context->index = runtime->count;
    runtime->all[runtime->count++] = context;
    if (context->policy.start)
        context->policy.start(context);
    context->has_started = true;
    return context;
}

static bool role_is_wanted(const PolicyRuntime *runtime, PolicyRole role, const char *name)
{
    if (runtime->options.is_oracle_pass && role != ROLE_LAUNCH)
        return role == ROLE_SCHEDULER;
    return strcmp(name, "none") != 0 || role == ROLE_SCHEDULER || role == ROLE_MIGRATION;
}

/* In "a+b", one translates and the other prices invalidations. */
static UmsimContext *bring_in_translation(PolicyRuntime *runtime, const char *names, GError **error)
{
    g_auto(GStrv) each = g_strsplit(names, "+", 2);
    UmsimContext *translator = NULL;
    for (GStrv name = each; *name; name++) {
        UmsimContext *context = runtime_bring_in(runtime, *name, ROLE_TRANSLATION, error);
        if (!context)
            return NULL;
        if ((context->policy.translate && translator) ||
            (context->policy.invalidate && runtime->invalidator)) {
            fail_input(error, "%s and %s have the same hook, so only one can be used", each[0],
                       each[1]);
            return NULL;
        }
        translator = context->policy.translate ? context : translator;
        runtime->invalidator = context->policy.invalidate ? context : runtime->invalidator;
    }
    return translator ? translator : runtime->invalidator;
}

static bool fill_roles(PolicyRuntime *runtime, GError **error)
{
    const EventQueue *queue = runtime->world.machine->queue;
    const char *names[POLICY_ROLES];
    config_read(runtime->options.config, "policy", names);
    for (PolicyRole role = 0; role < POLICY_ROLES; role++) {
        if (!role_is_wanted(runtime, role, names[role]))
            continue;
        runtime->roles[role] = role == ROLE_TRANSLATION && *names[role]
                                   ? bring_in_translation(runtime, names[role], error)
                                   : runtime_bring_in(runtime, names[role], role, error);
        g_autofree char *key = g_strconcat("policy.", policy_role_settings[role].name, NULL);
        /* A policy that refuses to start has been given a configuration that it cannot use. */
        if (queue->error)
            fail_input(error, "%s", queue->error->message);
        if (!runtime->roles[role] || queue->error)
            return config_blame(runtime->options.config, key, error);
    }
    return true;
}

static bool any_needs_future(const PolicyRuntime *runtime)
{
    for (unsigned i = 0; i < runtime->count; i++)
        if (runtime->all[i]->policy.needs & UMSIM_NEEDS_FUTURE)
            return true;
    return false;
}

PolicyRuntime *runtime_new(const PolicyWorld *world, const RuntimeOptions *options, GError **error)
{
    PolicyRuntime *runtime = g_new(PolicyRuntime, 1);
    *runtime = (PolicyRuntime){.world = *world, .options = *options, .is_starting = true};
    bool started = fill_roles(runtime, error);
    runtime->is_starting = false;
    if (!started) {
        runtime_free(runtime);
        return NULL;
    }
    if (any_needs_future(runtime) && !options->is_oracle_pass)
        runtime->future = future_new();
    return runtime;
}

void runtime_finish(PolicyRuntime *runtime)
{
    for (unsigned i = 0; !runtime->has_finished && i < runtime->count; i++)
        if (runtime->all[i]->policy.finish)
            runtime->all[i]->policy.finish(runtime->all[i]);
    runtime->has_finished = true;
}

void runtime_free(PolicyRuntime *runtime)
{
    runtime_finish(runtime);
    for (unsigned i = 0; i < runtime->count; i++) {
        touches_free(runtime->cta_touches[i]);
        context_free(runtime->all[i]);
    }
    timers_clear(&runtime->timers);
    decision_log_clear(&runtime->decisions);
    program_index_free(runtime->program);
    future_free(runtime->future);
    g_free(runtime);
}

void runtime_reset_counters(PolicyRuntime *runtime)
{
    for (unsigned i = 0; i < runtime->count; i++)
        policy_figures_reset(&runtime->all[i]->figures);
}

json_t *runtime_figures_json(const PolicyRuntime *runtime, FigureKind kind, UmsimProcessor gpu)
{
    json_t *policies = json_object();
    for (unsigned i = 0; i < runtime->count; i++) {
        json_t *figures = policy_figures_json(&runtime->all[i]->figures, kind, gpu);
        if (figures)
            json_object_set_new(policies, runtime->all[i]->policy.name, figures);
    }
    return policies;
}

double runtime_energy_pj(const PolicyRuntime *runtime)
{
    double energy_pj = 0;
    for (unsigned i = 0; i < runtime->count; i++)
        energy_pj += runtime->all[i]->figures.energy_pj;
    return energy_pj;
}
