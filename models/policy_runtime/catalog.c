#include "models/policy_runtime/catalog.h"

#include <string.h>

#define ROLE_SETTING(role, key, default_policy, description)                                       \
    [role] = {key,                                                                                 \
              default_policy,                                                                      \
              description,                                                                         \
              (role) * sizeof(const char *),                                                       \
              SETTING_IS_TEXT,                                                                     \
              UNIT_COUNT,                                                                          \
              0,                                                                                   \
              0,                                                                                   \
              0,                                                                                   \
              NULL}

const Setting policy_role_settings[] = {
    ROLE_SETTING(ROLE_PLACEMENT, "placement", "none",
                 "What kind of memory an allocation is, and a page's first home; or none"),
    ROLE_SETTING(ROLE_SCHEDULER, "scheduler", "contiguous", "Which GPU runs which CTAs"),
    ROLE_SETTING(ROLE_THRASHING, "thrashing", "none",
                 "Throttling and pinning of contended pages; or none"),
    ROLE_SETTING(ROLE_MIGRATION, "migration", "on-touch",
                 "Whether a wanted page moves, or is mapped where it is"),
    ROLE_SETTING(ROLE_REPLICATION, "replication", "none",
                 "Which pages are copied instead of moved; or none"),
    ROLE_SETTING(ROLE_PREFETCH, "prefetch", "none", "What travels with a wanted page; or none"),
    ROLE_SETTING(ROLE_EVICTION, "eviction", "fault-lru",
                 "What leaves a full GPU; with none, new pages stay in host memory"),
    ROLE_SETTING(ROLE_REMOTE_CACHE, "remote_cache", "none",
                 "Where a GPU caches other memories' lines, beyond L1; or none"),
    ROLE_SETTING(ROLE_LINK, "link", "none", "Management of lanes and packets; or none"),
    ROLE_SETTING(
        ROLE_TRANSLATION, "translation", "none",
        "Shortcuts in TLB lookup, walks and invalidation; a+b if their hooks differ; or none"),
    ROLE_SETTING(
        ROLE_LAUNCH, "launch", "none",
        "Which one GPU, or CPU worker, runs each whole launch; with none, all GPUs share it"),
    {0},
};

bool policy_fills_role(const UmsimPolicy *policy, PolicyRole role)
{
    const bool fills[] = {
        [ROLE_PLACEMENT] = policy->allocate || policy->place,
        [ROLE_SCHEDULER] = policy->schedule != NULL,
        [ROLE_THRASHING] = policy->throttle != NULL,
        [ROLE_MIGRATION] = policy->migrate != NULL,
        [ROLE_REPLICATION] = policy->replicate != NULL,
        [ROLE_PREFETCH] = policy->prefetch != NULL,
        [ROLE_EVICTION] = policy->evict != NULL,
        [ROLE_REMOTE_CACHE] = policy->cache != NULL,
        [ROLE_LINK] = policy->send || policy->size_copy,
        [ROLE_TRANSLATION] = policy->translate || policy->invalidate,
        [ROLE_LAUNCH] = policy->dispatch != NULL,
        [POLICY_ROLES] = true,
    };
    return fills[role];
}

static void entry_free(CatalogEntry *entry)
{
    g_free(entry->settings);
    g_free(entry);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CatalogEntry, entry_free)

PolicyCatalog *policy_catalog_new(void)
{
    PolicyCatalog *catalog = g_new(PolicyCatalog, 1);
    catalog->entries = g_ptr_array_new_with_free_func((GDestroyNotify)entry_free);
    return catalog;
}

void policy_catalog_free(PolicyCatalog *catalog)
{
    g_ptr_array_unref(catalog->entries);
    g_free(catalog);
}

static bool is_key_name(const char *name)
{
    return name && *name && !name[strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_")];
}

static bool add_settings(CatalogEntry *entry, GError **error)
{
    static const Unit units[] = {
        [UMSIM_COUNT] = UNIT_COUNT,         [UMSIM_BYTES] = UNIT_BYTES, [UMSIM_TIME] = UNIT_TIME,
        [UMSIM_BANDWIDTH] = UNIT_BANDWIDTH, [UMSIM_RATIO] = UNIT_RATIO, [UMSIM_SWITCH] = UNIT_COUNT,
        [UMSIM_TEXT] = UNIT_COUNT};
    static const SettingType types[G_N_ELEMENTS(units)] = {
        [UMSIM_SWITCH] = SETTING_IS_SWITCH, [UMSIM_TEXT] = SETTING_IS_TEXT};
    const UmsimParameter *parameters = entry->policy.parameters;
    while (parameters && parameters[entry->parameter_count].name)
        entry->parameter_count++;
    entry->settings = g_new0(Setting, entry->parameter_count + 1);
    for (unsigned i = 0; parameters && i < entry->parameter_count; i++) {
        const UmsimParameter *parameter = &parameters[i];
        if (!is_key_name(parameter->name) || parameter->unit >= G_N_ELEMENTS(units) ||
            !parameter->default_value || !parameter->description)
            return fail_input(
                error, "parameter '%s' needs a plain name, a unit, a default and a description",
                parameter->name);
        entry->settings[i] = (Setting){parameter->name,
                                       parameter->default_value,
                                       parameter->description,
                                       i * sizeof(uint64_t),
                                       types[parameter->unit],
                                       units[parameter->unit],
                                       parameter->least,
                                       parameter->most,
                                       0,
                                       NULL};
        uint64_t value = 0;
        if (!setting_parse(&entry->settings[i], parameter->default_value, &value, error))
            return false;
    }
    return true;
}

static unsigned count_names(const char *const *names)
{
    unsigned count = 0;
    while (names && names[count])
        count++;
    return count;
}

bool policy_catalog_add(PolicyCatalog *catalog, const UmsimPolicy *policy, Config *config,
                        GError **error)
{
    if (policy->interface_version != UMSIM_POLICY_INTERFACE)
        return fail_input(
            error,
            "the policy was built for interface version %u, and this umsim has version %d; "
            "its descriptor must begin with UMSIM_POLICY_HEADER",
            policy->interface_version, UMSIM_POLICY_INTERFACE);
    if (policy->descriptor_bytes > sizeof *policy)
        return fail_input(error, "the policy was built against the header of a newer umsim");
    g_autoptr(CatalogEntry) entry = g_new0(CatalogEntry, 1);
    memcpy(&entry->policy, policy, policy->descriptor_bytes);
    const char *name = entry->policy.name;
    if (!is_key_name(name) || !entry->policy.summary)
        return fail_input(error,
                          "a policy needs a summary, and a name of letters, digits, '-' and '_'");
    if (config_has_section(config, name) || !strcmp(name, "none"))
        return fail_input(error, "the policy name '%s' is taken", name);
    bool is_hardware = entry->policy.on_access || entry->policy.on_fence;
    for (PolicyRole role = ROLE_REMOTE_CACHE; role <= ROLE_TRANSLATION; role++)
        is_hardware |= policy_fills_role(&entry->policy, role);
    if (is_hardware && !(entry->policy.needs & UMSIM_IS_BOUND))
        entry->policy.needs |= UMSIM_NEEDS_HARDWARE;
    if (entry->policy.dispatch)
        entry->policy.needs |= UMSIM_NEEDS_COMPILER;
    if (!add_settings(entry, error))
        return fail_at(error, name, 0);
    entry->counter_count = count_names(entry->policy.counters);
    entry->gpu_counter_count = count_names(entry->policy.gpu_counters);
    entry->histogram_count = count_names(entry->policy.histograms);
    config_declare(config, name, entry->settings);
    g_ptr_array_add(catalog->entries, g_steal_pointer(&entry));
    return true;
}

const CatalogEntry *policy_catalog_find(const PolicyCatalog *catalog, const char *name,
                                        PolicyRole role, GError **error)
{
    g_autoptr(GArray) names = g_array_new(TRUE, FALSE, sizeof(const char *));
    for (guint i = 0; i < catalog->entries->len; i++) {
        const CatalogEntry *entry = catalog->entries->pdata[i];
        if (!policy_fills_role(&entry->policy, role))
            continue;
        if (!strcmp(entry->policy.name, name))
            return entry;
        g_array_append_val(names, entry->policy.name);
    }
    g_autofree char *what = role == POLICY_ROLES
                                ? g_strdup("policy")
                                : g_strconcat(policy_role_settings[role].name, " policy", NULL);
    fail_unknown(error, what, name, (const char *const *)(void *)names->data);
    return NULL;
}

static void describe_needs(json_t *object, uint64_t needs)
{
    static const struct {
        uint64_t need;
        const char *name;
    } names[] = {{UMSIM_NEEDS_HARDWARE, "new hardware"},
                 {UMSIM_NEEDS_COMPILER, "a compiler's analysis"},
                 {UMSIM_NEEDS_FUTURE, "knowledge of the future"}};
    json_t *list = json_array();
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (needs & names[i].need)
            json_array_append_new(list, json_string(names[i].name));
    json_object_set_new(object, "needs", list);
    json_object_set_new(object, "bound", json_boolean(needs & UMSIM_IS_BOUND));
}

void policy_catalog_describe_needs(const PolicyCatalog *catalog, Config *config, json_t *object)
{
    const char *names[POLICY_ROLES];
    uint64_t needs = 0;
    config_read(config, "policy", names);
    for (PolicyRole role = 0; role < POLICY_ROLES; role++) {
        const CatalogEntry *entry = policy_catalog_find(catalog, names[role], role, NULL);
        needs |= entry ? entry->policy.needs : 0;
    }
    describe_needs(object, needs);
}

json_t *policy_catalog_json(const PolicyCatalog *catalog)
{
    json_t *list = json_array();
    for (guint i = 0; i < catalog->entries->len; i++) {
        const CatalogEntry *entry = catalog->entries->pdata[i];
        const UmsimPolicy *policy = &entry->policy;
        json_t *roles = json_array(), *counters = json_array();
        for (PolicyRole role = 0; role < POLICY_ROLES; role++)
            if (policy_fills_role(policy, role))
                json_array_append_new(roles, json_string(policy_role_settings[role].name));
        for (unsigned counter = 0; counter < entry->counter_count; counter++)
            json_array_append_new(counters, json_string(policy->counters[counter]));
        for (unsigned counter = 0; counter < entry->gpu_counter_count; counter++)
            json_array_append_new(counters, json_string(policy->gpu_counters[counter]));
        json_array_append_new(
            list, json_pack("{s:s, s:s, s:s*, s:o, s:o, s:o}", "name", policy->name, "description",
                            policy->summary, "paper", policy->paper, "roles", roles, "parameters",
                            settings_json(entry->settings, policy->name), "counters", counters));
        describe_needs(json_array_get(list, i), policy->needs);
    }
    return list;
}
