#include "studies/compare/hardware_change.h"

#include <string.h>

/* The unit of eviction and the use of access counters are a driver's choices. Sizing by pressure
 * follows the policy's scheduler, as it was asked to. */
static bool describes_hardware(const char *key)
{
    return g_regex_match_simple("^(gpu|cache|tlb|faults|copy|host|link|topology)\\.", key, 0, 0) &&
           strcmp(key, "gpu.frame_size") != 0 && strcmp(key, "gpu.memories") != 0 &&
           strcmp(key, "gpu.memory") != 0;
}

static char *value_text(const char *key, const json_t *value)
{
    if (json_is_string(value))
        return g_strdup(json_string_value(value));
    return quantity_format((uint64_t)json_number_value(value),
                           g_str_has_suffix(key, "size") ? UNIT_BYTES : UNIT_COUNT);
}

char *describe_hardware_change(const char *name, json_t *config, const char *baseline_name,
                               const json_t *baseline_config)
{
    g_autoptr(GString) changes = g_string_new(NULL);
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (config, key, value) {
        const json_t *usual = json_object_get(baseline_config, key);
        if (!usual || json_equal(value, usual) || !describes_hardware(key))
            continue;
        g_autofree char *own = value_text(key, value), *other = value_text(key, usual);
        g_string_append_printf(changes, "%s%s is %s, not %s", changes->len ? "; " : "", key, own,
                               other);
    }
    return changes->len
               ? g_strdup_printf(
                     "%s runs on other hardware than %s (%s); --set gives every row the same", name,
                     baseline_name, changes->str)
               : NULL;
}
