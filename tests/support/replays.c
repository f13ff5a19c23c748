#include "tests/support/replays.h"

#include <string.h>

static GPtrArray *parse_overrides(const char *text)
{
    GPtrArray *overrides = overrides_new();
    g_auto(GStrv) assignments = g_strsplit(text ? text : "", " ", -1);
    for (char **assignment = assignments; *assignment; assignment++) {
        g_auto(GStrv) parts = g_strsplit(*assignment, "=", 2);
        if (parts[0])
            overrides_add(overrides, parts[0], parts[1], "--set", 0);
    }
    return overrides;
}

json_t *try_scenario(const Scenario *scenario, GError **error)
{
    g_autoptr(Trace) trace = g_str_has_prefix(scenario->trace, "umtrace")
                                 ? trace_from_text(scenario->trace)
                                 : open_trace(scenario->trace);
    g_autoptr(Setup) setup = setup_new();
    if (scenario->plugin &&
        !policy_catalog_add(setup->catalog, scenario->plugin, setup->defaults, error))
        return NULL;
    g_autofree char *round_system = source_path("tests/data/round.ini");
    g_autoptr(GPtrArray) overrides = parse_overrides(scenario->set);
    ReplayOptions options = {.setup = setup,
                             .system = scenario->system ? scenario->system : round_system,
                             .policy = scenario->policy ? scenario->policy : DEFAULT_POLICY,
                             .check = true};
    Config *config = setup_configure(setup, options.system, options.policy, overrides, error);
    return config ? replay_once(trace, config, &options, error) : NULL;
}

json_t *run_scenario(const Scenario *scenario)
{
    g_autoptr(GError) error = NULL;
    json_t *result = try_scenario(scenario, &error);
    assert_no_error(error);
    return result;
}

char *refusal_of_scenario(const Scenario *scenario, SimErrorCode code)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) result = try_scenario(scenario, &error);
    ck_assert_msg(!result, "the scenario was accepted");
    ck_assert_msg(error->code == (int)code, "status %d for: %s", error->code, error->message);
    return g_strdup(error->message);
}

int64_t number_in(const json_t *result, const char *path)
{
    ck_assert_msg(json_is_integer(json_at(result, path)), "the result has no integer %s", path);
    return json_integer_value(json_at(result, path));
}

bool has_warning(const json_t *result, const char *part)
{
    const json_t *warnings = json_at(result, "warnings");
    for (size_t i = 0; i < json_array_size(warnings); i++)
        if (strstr(json_string_value(json_array_get(warnings, i)), part))
            return true;
    return false;
}

static int64_t traffic_bytes(const json_t *result, const char *from, const char *to,
                             const char *field)
{
    size_t index = 0;
    const json_t *pair = NULL;
    json_array_foreach (json_at(result, "traffic"), index, pair)
        if (!strcmp(json_text_at(pair, "from"), from) && !strcmp(json_text_at(pair, "to"), to))
            return number_in(pair, field);
    return 0;
}

int64_t remote_bytes(const json_t *result, const char *from, const char *to)
{
    return traffic_bytes(result, from, to, "remote_bytes");
}

int64_t copied_bytes(const json_t *result, const char *from, const char *to)
{
    return traffic_bytes(result, from, to, "copied_bytes");
}
