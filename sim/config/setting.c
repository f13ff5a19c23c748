#include "sim/config/setting.h"

#include <string.h>

static bool parse_choice(const char *const *choices, const char *text, uint64_t *value,
                         GError **error)
{
    for (*value = 0; choices[*value]; ++*value)
        if (!g_ascii_strcasecmp(text, choices[*value]))
            return true;
    return fail_unknown(error, "value", text, choices);
}

static bool parse_switch(const char *text, uint64_t *value, GError **error)
{
    static const char *const words[] = {"off", "on", "false", "true", "no", "yes", "0", "1", NULL};
    if (!parse_choice(words, text, value, NULL))
        return fail_input(error, "'%.80s' is neither on nor off", text);
    *value %= 2;
    return true;
}

static bool is_allowed(const Setting *setting, uint64_t value)
{
    return value >= setting->least && value <= setting->most &&
           (!(setting->flags & SETTING_POWER_OF_TWO) || is_power_of_two(value));
}

/* 64KiB for 64KB, if the setting takes that; or null. */
static char *binary_spelling(const Setting *setting, const char *text)
{
    size_t length = strlen(text);
    if (setting->unit != UNIT_BYTES || length < 3 || !strchr("kKmMgGtT", text[length - 2]))
        return NULL;
    g_autofree char *binary =
        g_strdup_printf("%.*s%ciB", (int)length - 2, text, g_ascii_toupper(text[length - 2]));
    uint64_t value = 0;
    return quantity_parse(binary, UNIT_BYTES, &value, NULL) && is_allowed(setting, value)
               ? g_steal_pointer(&binary)
               : NULL;
}

static bool parse_quantity(const Setting *setting, const char *text, uint64_t *value,
                           GError **error)
{
    if (setting->flags & SETTING_MAY_BE_AUTO && !g_ascii_strcasecmp(text, "auto")) {
        *value = SETTING_AUTO;
        return true;
    }
    if (!quantity_parse(text, setting->unit, value, error))
        return false;
    if (is_allowed(setting, *value))
        return true;
    g_autofree char *binary = binary_spelling(setting, text);
    if (binary)
        return fail_input(error,
                          "'%.80s' is %" PRIu64 " bytes, which is out of range; did you mean %s?",
                          text, *value, binary);
    g_autofree char *values = setting_describe_values(setting);
    return fail_input(error, "'%.80s' is out of range (%s)", text, values);
}

bool setting_parse(const Setting *setting, const char *text, uint64_t *value, GError **error)
{
    *value = 0;
    bool parsed = true;
    if (setting->type == SETTING_IS_QUANTITY)
        parsed = parse_quantity(setting, text, value, error);
    else if (setting->type == SETTING_IS_SWITCH)
        parsed = parse_switch(text, value, error);
    else if (setting->type == SETTING_IS_CHOICE)
        parsed = parse_choice(setting->choices, text, value, error);
    return parsed || fail_at(error, setting->name, 0);
}

char *setting_format(const Setting *setting, uint64_t value)
{
    if (setting->type == SETTING_IS_SWITCH)
        return g_strdup(value ? "on" : "off");
    if (setting->type == SETTING_IS_CHOICE)
        return g_strdup(setting->choices[value]);
    return value == SETTING_AUTO ? g_strdup("auto") : quantity_format(value, setting->unit);
}

char *setting_describe_values(const Setting *setting)
{
    if (setting->type == SETTING_IS_TEXT)
        return g_strdup("text");
    if (setting->type == SETTING_IS_SWITCH)
        return g_strdup("on | off");
    GString *text = g_string_new(NULL);
    if (setting->type == SETTING_IS_CHOICE) {
        for (size_t i = 0; setting->choices[i]; i++)
            g_string_append_printf(text, "%s%s", i ? " | " : "", setting->choices[i]);
        return g_string_free(text, FALSE);
    }
    g_autofree char *least = quantity_format(setting->least, setting->unit);
    g_autofree char *most = quantity_format(setting->most, setting->unit);
    g_string_printf(text, "%s, %s to %s%s%s", unit_name(setting->unit), least, most,
                    setting->flags & SETTING_POWER_OF_TWO ? ", a power of two" : "",
                    setting->flags & SETTING_MAY_BE_AUTO ? ", or auto" : "");
    return g_string_free(text, FALSE);
}

bool setting_store(const Setting *setting, const char *text, void *fields, GError **error)
{
    uint64_t value = 0;
    if (!setting_parse(setting, text, &value, error))
        return false;
    if (setting->type == SETTING_IS_TEXT)
        memcpy((char *)fields + setting->offset, &text, sizeof text);
    else
        memcpy((char *)fields + setting->offset, &value, sizeof value);
    return true;
}

void settings_store_defaults(const Setting *settings, void *fields)
{
    for (; settings->name; settings++)
        if (!setting_store(settings, settings->default_text, fields, NULL))
            g_error("the default of %s is invalid", settings->name);
}

const Setting *settings_find(const Setting *settings, const char *name, const char *what,
                             GError **error)
{
    g_autoptr(GArray) names = g_array_new(TRUE, FALSE, sizeof(const char *));
    for (; settings->name; settings++) {
        if (!strcmp(name, settings->name))
            return settings;
        g_array_append_val(names, settings->name);
    }
    fail_unknown(error, what, name, (const char *const *)(void *)names->data);
    return NULL;
}

json_t *settings_json(const Setting *settings, const char *section)
{
    json_t *list = json_array();
    for (; settings->name; settings++) {
        g_autofree char *values = setting_describe_values(settings);
        g_autofree char *name =
            section ? g_strconcat(section, ".", settings->name, NULL) : g_strdup(settings->name);
        json_array_append_new(list, json_pack("{s:s, s:s, s:s, s:s}", "name", name, "description",
                                              settings->description, "default",
                                              settings->default_text, "values", values));
    }
    return list;
}
