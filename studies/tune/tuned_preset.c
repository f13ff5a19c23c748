#include "models/setup/policy_choice.h"
#include "models/setup/presets.h"
#include "sim/io/json_path.h"
#include "studies/tune/parameter.h"
#include "studies/tune/tune.h"

#include <string.h>

/* Names must neither end the line nor start a comment. */
static void write_description(const json_t *outcome, FILE *stream)
{
    size_t traces = json_array_size(json_object_get(outcome, "traces"));
    g_autofree char *others =
        traces > 1 ? g_strdup_printf(" and %zu more", traces - 1) : g_strdup("");
    g_autofree char *text = g_strdup_printf(
        "%.200s, tuned on %.200s for %.200s%s (a speed-up of %.3f there)",
        json_text_at(outcome, "policy"), json_text_at(outcome, "system"),
        json_text_at(outcome, "traces.0.name"), others, json_number_at(outcome, "speedup"));
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    for (char *c = valid; *c; c++)
        if (g_ascii_iscntrl(*c) || strchr("#;\"", *c))
            *c = '?';
    fprintf(stream, "[preset]\ndescription = %s\n", valid);
}

static json_t *best_values(const json_t *outcome)
{
    const json_t *parameters = json_object_get(outcome, "parameters");
    json_t *values = json_object();
    for (size_t i = 0; i < json_array_size(parameters); i++)
        json_object_set(values, json_text_at(json_array_get(parameters, i), "key"),
                        json_at(json_array_get(parameters, i), "best"));
    return values;
}

/* It holds what the first preset set, the tuned keys, and whatever else steers the policies. The
 * rest of the configuration describes the machine and the run. */
bool tuned_preset_write(const Tuning *tuning, const json_t *outcome, FILE *stream, GError **error)
{
    g_autoptr(json_t) values = best_values(outcome);
    g_autoptr(json_t) keys = tuning_effective_keys(tuning, tuning->traces->pdata[0], values, error);
    g_autoptr(Config) config = keys ? tuning_configure(tuning, values, error) : NULL;
    g_autoptr(Config) first = config_copy(tuning->setup->defaults);
    if (!config || !setup_apply_policy(tuning->setup, first, tuning->policy, error))
        return false;
    write_description(outcome, stream);
    g_autoptr(GString) section = g_string_new(NULL);
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (keys, key, value) {
        if (!config_assignment_order(first, key) && !json_object_get(values, key) &&
            !(config_assignment_order(config, key) && key_belongs_to_policies(tuning->setup, key)))
            continue;
        const char *dot = strrchr(key, '.');
        g_autofree char *own_section = g_strndup(key, (size_t)(dot - key));
        if (strcmp(section->str, own_section) != 0)
            fprintf(stream, "\n[%s]\n", g_string_assign(section, own_section)->str);
        fprintf(stream, "%s = %s\n", dot + 1, config_text(config, key));
    }
    return true;
}
