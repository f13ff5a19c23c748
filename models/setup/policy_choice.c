#include "models/setup/policy_choice.h"

#include "models/setup/presets.h"

#include <string.h>

static const char *policy_in_role(const Config *config, PolicyRole role)
{
    g_autofree char *key = g_strconcat("policy.", policy_role_settings[role].name, NULL);
    return config_text(config, key);
}

/* Designs for TLB misses and for invalidations share a role, but need not displace each other. */
static bool can_share_role(const Setup *setup, const char *holder, const UmsimPolicy *added,
                           PolicyRole role)
{
    const CatalogEntry *entry =
        role == ROLE_TRANSLATION ? policy_catalog_find(setup->catalog, holder, role, NULL) : NULL;
    return entry && !(entry->policy.translate && added->translate) &&
           !(entry->policy.invalidate && added->invalidate);
}

/* The policy takes every role that it can fill. */
static bool add_policy(const Setup *setup, Config *config, const char *name, const char **added,
                       GError **error)
{
    const CatalogEntry *entry = policy_catalog_find(setup->catalog, name, POLICY_ROLES, error);
    if (!entry)
        return fail_at(error, "--policy", 0);
    for (PolicyRole role = 0; role < POLICY_ROLES; role++) {
        if (!policy_fills_role(&entry->policy, role))
            continue;
        const char *role_name = policy_role_settings[role].name,
                   *holder = policy_in_role(config, role);
        bool shares = can_share_role(setup, holder, &entry->policy, role);
        if (added[role] && !shares)
            return fail_input(error,
                              "--policy: %s and %s both decide policy.%s, so only one can be added",
                              added[role], name, role_name);
        added[role] = name;
        g_autofree char *key = g_strconcat("policy.", role_name, NULL);
        g_autofree char *value = shares ? g_strjoin("+", holder, name, NULL) : g_strdup(name);
        if (!config_set(config, key, value, "--policy", 0, error))
            return false;
    }
    return true;
}

static bool is_in_use(const Config *config, const char *policy)
{
    for (PolicyRole role = 0; role < POLICY_ROLES; role++) {
        g_auto(GStrv) names = g_strsplit(policy_in_role(config, role), "+", -1);
        if (g_strv_contains((const char *const *)names, policy))
            return true;
    }
    return false;
}

/* A preset's own design is the policy that it is named after, or else any that it adds to the
 * preset that it starts from. */
static void remark_on_displaced(Config *config, const Config *preset, const char *whole,
                                const char *preset_name, bool is_derived)
{
    g_autofree char *file = g_strconcat("/", preset_name, ".ini", NULL);
    for (PolicyRole role = 0; role < POLICY_ROLES; role++) {
        g_autofree char *key = g_strconcat("policy.", policy_role_settings[role].name, NULL);
        const char *policy = config_text(preset, key), *origin = config_origin(preset, key);
        bool is_own =
            !strcmp(policy, preset_name) ||
            (is_derived && (g_str_has_suffix(origin, file) || !strcmp(origin, preset_name)));
        if (is_own && strcmp(policy, "none") != 0 && !is_in_use(config, policy))
            config_remark(
                config,
                "%s replaces %s with %s in %s, and so removes a part of the design of %s itself",
                whole, policy, config_text(config, key), key, preset_name);
    }
}

/* A file that starts from no preset gets the bare defaults, which few people mean. */
static bool apply_preset(Config *config, const char *name, PresetSummary *summary, GError **error)
{
    uint64_t before = config_assignment_order(config, "policy.migration");
    if (!preset_apply_summarising(config, PRESET_POLICY, name, summary, error))
        return false;
    if (!summary->is_built_in && !summary->has_keys && !summary->has_include)
        return fail_input(
            error,
            "%s: the policy file sets nothing; start it with 'include = " DEFAULT_POLICY
            "' under [preset]",
            name);
    if (!summary->is_built_in && !summary->has_include &&
        config_assignment_order(config, "policy.migration") == before)
        config_remark(
            config,
            "%s includes no preset, so the roles that it leaves out have bare defaults: migration "
            "on touch, and no prefetching; to vary NVIDIA's driver, put 'include = " DEFAULT_POLICY
            "' under [preset]",
            name);
    return true;
}

bool setup_apply_policy(const Setup *setup, Config *config, const char *policy, GError **error)
{
    PresetSummary summary = {0};
    if (!strchr(policy, '+') || g_file_test(policy, G_FILE_TEST_EXISTS))
        return apply_preset(config, policy, &summary, error);
    g_auto(GStrv) names = g_strsplit(policy, "+", -1);
    const char *added[POLICY_ROLES] = {0};
    if (!apply_preset(config, names[0], &summary, error))
        return false;
    g_autoptr(Config) preset = config_copy(config);
    for (GStrv name = names + 1; *name; name++)
        if (!add_policy(setup, config, *name, added, error))
            return false;
    remark_on_displaced(config, preset, policy, names[0], summary.has_include);
    return true;
}
