#include "cli/options.h"
#include "cli/table.h"
#include "models/setup/presets.h"
#include "sim/io/json_path.h"
#include "studies/sweep/suites.h"
#include "traces/workloads/workload.h"

#include <stdio.h>
#include <string.h>

static json_t *workloads_json(void)
{
    json_t *list = json_array();
    for (const Workload *const *workload = workloads; *workload; workload++)
        json_array_append_new(list, json_pack("{s:s, s:s, s:o}", "name", (*workload)->name,
                                              "description", (*workload)->description, "parameters",
                                              settings_json((*workload)->parameters, NULL)));
    return list;
}

static json_t *list_of(const char *topic, const Setup *setup, GError **error)
{
    static const char *const topics[] = {"policies", "roles", "systems", "workloads",
                                         "suites",   "keys",  NULL};
    if (!strcmp(topic, "policies"))
        return setup_policies_json(setup);
    if (!strcmp(topic, "roles"))
        return policy_catalog_json(setup->catalog);
    if (!strcmp(topic, "systems"))
        return presets_json(PRESET_SYSTEM);
    if (!strcmp(topic, "workloads"))
        return workloads_json();
    if (!strcmp(topic, "suites"))
        return suites_json(error);
    if (!strcmp(topic, "keys"))
        return config_schema_json(setup->defaults);
    fail_unknown(error, "topic", topic, topics);
    return NULL;
}

static void add_words(Table *table, const json_t *entry, const char *key)
{
    const json_t *words = json_object_get(entry, key);
    g_autoptr(GString) text = g_string_new(json_string_value(words));
    for (size_t i = 0; i < json_array_size(words); i++)
        g_string_append_printf(text, "%s%s", i ? ", " : "",
                               json_string_value(json_array_get(words, i)));
    if (text->len) {
        table_add(table, " ");
        table_add(table, "%s: %s", key, text->str);
    }
}

static void add_entry(Table *table, const json_t *entry, const char *indent)
{
    const char *default_text = json_string_value(json_object_get(entry, "default"));
    table_add(table, "%s%s%s%s", indent, json_text_at(entry, "name"), default_text ? " = " : "",
              default_text ? default_text : "");
    if (default_text)
        table_add(table, "%s (%s)", json_text_or(entry, "description", ""),
                  json_text_at(entry, "values"));
    else
        table_add(table, "%s%s", json_is_true(json_object_get(entry, "bound")) ? "A bound. " : "",
                  json_text_or(entry, "description", ""));
    static const char *const details[] = {"roles",    "needs",    "paper",
                                          "evidence", "counters", "traces"};
    for (size_t i = 0; i < G_N_ELEMENTS(details); i++)
        add_words(table, entry, details[i]);
    const json_t *parameters = json_object_get(entry, "parameters");
    for (size_t i = 0; i < json_array_size(parameters); i++)
        add_entry(table, json_array_get(parameters, i), "    ");
}

static int run(int argc, char **argv, GError **error)
{
    g_auto(Options) options = {0};
    if (!options_parse(&options, &list_command, WITH_JSON | WITH_PLUGINS, NULL, 1, argc, argv,
                       error))
        return SIM_ERROR_INPUT;
    g_autoptr(Setup) setup = options_make_setup(&options, error);
    g_autoptr(json_t) list = setup ? list_of(options.operands[0], setup, error) : NULL;
    if (!list)
        return SIM_ERROR_INPUT;
    if (options_want_text(&options)) {
        g_autoptr(Table) table = table_new("|");
        for (size_t i = 0; i < json_array_size(list); i++)
            add_entry(table, json_array_get(list, i), "");
        table_print(table);
        if (!strcmp(options.operands[0], "policies"))
            puts("\nEach combines a policy per role: 'umsim list roles' shows them, for --set "
                 "policy.ROLE=NAME.");
    }
    options_write_json(&options, list, error);
    return STATUS_DONE;
}

const Command list_command = {"list", "TOPIC",
                              "Show the policies, roles, systems, workloads, suites or keys", run};
