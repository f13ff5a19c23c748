#include "models/setup/setup.h"

#include "models/driver/driver_config.h"
#include "models/hardware/machine_config.h"
#include "models/policies/builtin.h"
#include "models/policy_runtime/plugin.h"
#include "models/setup/driver_release.h"
#include "models/setup/launch_config.h"
#include "models/setup/policy_choice.h"
#include "models/setup/presets.h"
#include "models/setup/run_config.h"
#include "models/setup/system.h"
#include "sim/io/json_path.h"

Setup *setup_new(void)
{
    Setup *setup = g_new(Setup, 1);
    *setup = (Setup){config_new(), policy_catalog_new(), NULL, NULL};
    launch_config_declare(setup->defaults);
    run_config_declare(setup->defaults);
    system_declare(setup->defaults);
    machine_config_declare(setup->defaults);
    driver_config_declare(setup->defaults);
    config_declare(setup->defaults, "policy", policy_role_settings);
    for (const UmsimPolicy *const *policy = builtin_policies; *policy; policy++) {
        g_autoptr(GError) error = NULL;
        if (!policy_catalog_add(setup->catalog, *policy, setup->defaults, &error))
            g_error("a built-in policy is invalid: %s", error->message);
    }
    return setup;
}

void setup_free(Setup *setup)
{
    config_free(setup->defaults);
    policy_catalog_free(setup->catalog);
    g_slist_free(setup->plugins);
    g_free(setup);
}

bool setup_load_plugin(Setup *setup, const char *path, GError **error)
{
    const UmsimPolicy *const *policies = plugin_open(path, error);
    if (!policies)
        return fail_at(error, path, 0);
    if (g_slist_find(setup->plugins, policies))
        return true;
    setup->plugins = g_slist_prepend(setup->plugins, GSIZE_TO_POINTER((gsize)policies));
    for (; *policies; policies++)
        if (!policy_catalog_add(setup->catalog, *policies, setup->defaults, error))
            return fail_at(error, path, 0);
    return true;
}

static void override_free(void *data)
{
    Override *override = data;
    g_free(override->key);
    g_free(override->value);
    g_free(override->origin);
    g_free(override);
}

GPtrArray *overrides_new(void)
{
    return g_ptr_array_new_with_free_func(override_free);
}

void overrides_add(GPtrArray *overrides, const char *key, const char *value, const char *origin,
                   uint64_t line)
{
    Override override = {g_strdup(key), g_strdup(value), g_strdup(origin), line};
    g_ptr_array_add(overrides, g_memdup2(&override, sizeof override));
}

static bool apply_override(Config *config, const Override *override, GError **error)
{
    if (!override->key)
        return preset_apply_file(config, override->value, error);
    return config_set(config, override->key, override->value, override->origin, override->line,
                      error) ||
           fail_at(error, override->origin, override->line);
}

bool overrides_apply(Config *config, const GPtrArray *overrides, GError **error)
{
    for (guint i = 0; overrides && i < overrides->len; i++)
        if (!apply_override(config, overrides->pdata[i], error))
            return false;
    return true;
}

/* The GPU must be known before the machine is, so the overrides are looked through for it first. A
 * pipe cannot be read twice, so its keys come too late. */
bool setup_apply_system(Config *config, const char *system, const GPtrArray *overrides,
                        GError **error)
{
    g_autoptr(Config) later = config_copy(config);
    for (guint i = 0; overrides && i < overrides->len; i++) {
        const Override *override = overrides->pdata[i];
        if (override->key ? g_str_equal(override->key, GPU_MODEL_KEY)
                          : g_file_test(override->value, G_FILE_TEST_IS_REGULAR))
            apply_override(later, override, NULL);
    }
    return system_apply(config, system, config_text(later, GPU_MODEL_KEY), error);
}

Config *setup_configure(const Setup *setup, const char *system, const char *policy,
                        const GPtrArray *overrides, GError **error)
{
    g_autoptr(Config) config = config_copy(setup->defaults);
    if (!setup_apply_system(config, system, overrides, error))
        return NULL;
    config_end_machine(config);
    for (guint i = 0; setup->on_assumption && i < config_remarks(config)->len; i++)
        setup->on_assumption(config_remarks(config)->pdata[i]);
    if (!setup_apply_policy(setup, config, policy, error) ||
        !overrides_apply(config, overrides, error) || !system_check(config, system, error))
        return NULL;
    driver_release_apply(config);
    return g_steal_pointer(&config);
}

json_t *setup_policies_json(const Setup *setup)
{
    json_t *presets = presets_json(PRESET_POLICY);
    for (size_t i = 0; i < json_array_size(presets); i++) {
        json_t *preset = json_array_get(presets, i);
        g_autoptr(Config) config = config_copy(setup->defaults);
        preset_apply(config, PRESET_POLICY, json_text_at(preset, "name"), NULL);
        policy_catalog_describe_needs(setup->catalog, config, preset);
    }
    return presets;
}
