#include "studies/tune/parameter.h"

#include "studies/sweep/values.h"

#include <math.h>
#include <string.h>

enum { STEPS = 20, MOST_COUNTED_VALUES = 32, USUAL_FACTOR = 16 };

static void parameter_free(void *data)
{
    Parameter *parameter = data;
    g_free(parameter->key);
    g_ptr_array_unref(parameter->values);
    g_free(parameter);
}

static bool is_policy_parameter(const Setup *setup, const char *key)
{
    g_autofree char *section = g_strndup(key, strcspn(key, "."));
    return policy_catalog_find(setup->catalog, section, POLICY_ROLES, NULL) != NULL;
}

bool key_belongs_to_policies(const Setup *setup, const char *key)
{
    return g_str_has_prefix(key, "policy.") || is_policy_parameter(setup, key);
}

static void add_number(GArray *numbers, uint64_t number)
{
    g_array_append_val(numbers, number);
}

static uint64_t round_to_two_digits(double value)
{
    double scale = pow(10, MAX(floor(log10(value)) - 1, 0));
    return (uint64_t)(round(value / scale) * scale);
}

static void add_range(GArray *numbers, const Setting *setting, uint64_t low, uint64_t high)
{
    add_number(numbers, low);
    add_number(numbers, high);
    if (setting->unit == UNIT_BYTES || setting->flags & SETTING_POWER_OF_TWO) {
        for (uint64_t number = 1; number && number < high; number *= 2)
            add_number(numbers, MAX(number, low));
    } else if (high - low <= MOST_COUNTED_VALUES) {
        for (uint64_t number = low; number < high; number++)
            add_number(numbers, number);
    } else {
        /* A share runs evenly from 0; anything else that spans much runs by factors. */
        double first = (double)MAX(low, 1), span = (double)high / first;
        bool is_even = span < USUAL_FACTOR || (!low && setting->unit != UNIT_COUNT);
        for (int step = 1; step < STEPS; step++) {
            uint64_t number =
                round_to_two_digits(is_even ? (double)low + (double)(high - low) * step / STEPS
                                            : first * pow(span, (double)step / STEPS));
            add_number(numbers, CLAMP(number, low, high));
        }
    }
}

static void add_usual_values(GArray *numbers, const Setting *setting, uint64_t now)
{
    if (setting->type != SETTING_IS_QUANTITY) {
        guint count = 2;
        for (guint i = 0; setting->choices && setting->choices[i]; i++)
            count = i + 1;
        for (guint i = 0; i < count; i++)
            add_number(numbers, i);
        return;
    }
    bool is_narrow = setting->most - setting->least <= MOST_COUNTED_VALUES ||
                     (setting->unit == UNIT_RATIO && setting->most <= MILLIONTHS);
    if (is_narrow || !now || now == SETTING_AUTO)
        add_range(numbers, setting, setting->least, setting->most);
    else
        add_range(numbers, setting, MAX(setting->least, now / USUAL_FACTOR),
                  now < setting->most / USUAL_FACTOR ? now * USUAL_FACTOR : setting->most);
}

static bool add_given_range(GArray *numbers, const Setting *setting, const char *text,
                            GError **error)
{
    g_auto(GStrv) ends = g_strsplit(text, "..", 2);
    uint64_t low = 0, high = 0;
    if (!setting_parse(setting, g_strstrip(ends[0]), &low, error) ||
        !setting_parse(setting, g_strstrip(ends[1]), &high, error))
        return false;
    if (setting->type != SETTING_IS_QUANTITY || low > high || high == SETTING_AUTO)
        return fail_input(error, "'%.80s' is no ascending range of numbers", text);
    add_range(numbers, setting, low, high);
    return true;
}

static bool add_given_list(GArray *numbers, const Setting *setting, const char *text,
                           GError **error)
{
    g_autoptr(GPtrArray) values = values_split(text, error);
    for (guint i = 0; values && i < values->len; i++) {
        uint64_t number = 0;
        if (!setting_parse(setting, values->pdata[i], &number, error))
            return false;
        add_number(numbers, number);
    }
    return values != NULL;
}

static int compare_numbers(const void *a, const void *b)
{
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

static bool choose_numbers(Parameter *parameter, const Setting *setting, const char *now_text,
                           const char *given, GError **error)
{
    g_autoptr(GArray) numbers = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    uint64_t now = 0;
    setting_parse(setting, now_text, &now, NULL);
    add_number(numbers, now);
    if (!given)
        add_usual_values(numbers, setting, now);
    else if (!(strstr(given, "..") && !strchr(given, ',') ? add_given_range : add_given_list)(
                 numbers, setting, given, error))
        return false;
    g_array_sort(numbers, compare_numbers);
    for (guint i = 0; i < numbers->len; i++) {
        uint64_t number = g_array_index(numbers, uint64_t, i);
        if (i && number == g_array_index(numbers, uint64_t, i - 1))
            continue;
        parameter->start = number == now ? parameter->values->len : parameter->start;
        g_ptr_array_add(parameter->values, setting_format(setting, number));
    }
    return true;
}

static bool choose_texts(Parameter *parameter, const char *now, const char *given, GError **error)
{
    if (!given)
        return fail_input(error, "%s takes text, so list its values: %s=A,B", parameter->key,
                          parameter->key);
    g_autoptr(GPtrArray) values = values_split(given, error);
    g_ptr_array_add(parameter->values, g_strdup(now));
    for (guint i = 0; values && i < values->len; i++)
        if (!g_ptr_array_find_with_equal_func(parameter->values, values->pdata[i], g_str_equal,
                                              NULL))
            g_ptr_array_add(parameter->values, g_strdup(values->pdata[i]));
    return values != NULL;
}

/* A later request for a key replaces an earlier one. */
static bool add_parameter(GPtrArray *parameters, const Config *config, const char *key,
                          const char *given, GError **error)
{
    const Setting *setting = config_find_setting(config, key, error);
    if (!setting)
        return false;
    for (guint i = parameters->len; i-- > 0;)
        if (!strcmp(((Parameter *)parameters->pdata[i])->key, key))
            g_ptr_array_remove_index(parameters, i);
    Parameter *parameter = g_new(Parameter, 1);
    *parameter = (Parameter){g_strdup(key), g_ptr_array_new_with_free_func(g_free), 0};
    g_ptr_array_add(parameters, parameter);
    return setting->type == SETTING_IS_TEXT
               ? choose_texts(parameter, config_text(config, key), given, error)
               : choose_numbers(parameter, setting, config_text(config, key), given, error);
}

static bool add_matches(GPtrArray *parameters, const Setup *setup, const Config *config,
                        json_t *effective, const char *pattern)
{
    bool matched = false;
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (effective, key, value)
        if (g_pattern_match_simple(pattern, key) && is_policy_parameter(setup, key) &&
            config_find_setting(config, key, NULL)->type != SETTING_IS_TEXT)
            matched |= add_parameter(parameters, config, key, NULL, NULL);
    return matched;
}

/* Varying it would spend the budget on equal runs. */
static bool refuse_unused(const GPtrArray *parameters, const json_t *effective, GError **error)
{
    for (guint i = 0; i < parameters->len; i++)
        if (g_str_has_prefix(((Parameter *)parameters->pdata[i])->key, "policy."))
            return true;
    for (guint i = 0; i < parameters->len; i++) {
        const char *key = ((Parameter *)parameters->pdata[i])->key;
        if (!json_object_get(effective, key))
            return fail_input(error, "--param: %s has no effect under this system and policy", key);
    }
    return true;
}

GPtrArray *parameters_choose(char *const *requests, const Setup *setup, const Config *config,
                             json_t *effective, GError **error)
{
    g_autoptr(GPtrArray) parameters = g_ptr_array_new_with_free_func(parameter_free);
    bool valid =
        requests || add_matches(parameters, setup, config, effective, "*") ||
        fail_input(error, "this policy has no parameters; name the keys to vary with --param");
    for (; valid && requests && *requests; requests++) {
        g_auto(GStrv) parts = g_strsplit(**requests ? *requests : "=", "=", 2);
        const char *key = g_strstrip(parts[0]);
        if (strpbrk(key, "*?") && !parts[1])
            valid = add_matches(parameters, setup, config, effective, key) ||
                    fail_input(error, "--param: no parameter of this policy matches '%.80s'", key);
        else
            valid = add_parameter(parameters, config, key, parts[1], error) ||
                    fail_at(error, "--param", 0);
    }
    return valid && refuse_unused(parameters, effective, error) ? g_steal_pointer(&parameters)
                                                                : NULL;
}
