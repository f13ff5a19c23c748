#include "models/setup/memory_size.h"

#include "models/setup/run_plan.h"
#include "models/setup/summary_blocks.h"
#include "sim/io/json_path.h"

#include <string.h>

/* No study has a footprint this many times its memory, but many give ratios in per cent. */
enum { SUSPECT_RATIO = 50 };

#define PRESSURE_ORIGIN "run.pressure"

static bool is_set(const Config *config, const char *key)
{
    return strcmp(config_text(config, key), "auto") != 0;
}

static const char *deciding_key(const Config *config)
{
    static const char *const keys[] = {"gpu.memories", "run.oversub", "run.pressure"};
    const char *latest = "gpu.memory";
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (is_set(config, keys[i]) &&
            config_assignment_order(config, keys[i]) > config_assignment_order(config, latest))
            latest = keys[i];
    return latest;
}

static void check_ratio(const Config *config, const char *name, uint64_t ratio, Warnings *warnings)
{
    g_autofree char *key = g_strconcat("run.", name, NULL);
    const char *decider = deciding_key(config), *text = config_text(config, key);
    bool is_resolved = !strcmp(decider, "gpu.memories") &&
                       !strcmp(config_origin(config, decider), PRESSURE_ORIGIN);
    if (ratio == SETTING_AUTO)
        return;
    if (strcmp(is_resolved ? "run.pressure" : decider, key) != 0)
        warn(warnings, "%s was set after --%s, and overrides it",
             is_resolved ? "--pressure" : decider, name);
    else if (ratio >= SUSPECT_RATIO * MILLIONTHS && !strchr(text, '%'))
        warn(warnings, "--%s %s makes the footprint %s times the memory; did you mean %s%%?", name,
             text, text, text);
}

bool memory_size_resolve(RunPlan *plan, Config *config, Warnings *warnings, GError **error)
{
    const RunConfig *run = &plan->run;
    const char *decider = deciding_key(config);
    check_ratio(config, "oversub", run->oversubscription, warnings);
    check_ratio(config, "pressure", run->pressure, warnings);
    if (strcmp(decider, "gpu.memories") != 0 && is_set(config, "gpu.memories"))
        config_resolve_text(config, "gpu.memories", "auto");
    bool is_oversubscribed = !strcmp(decider, "run.oversub");
    if ((is_oversubscribed || run->pressure != SETTING_AUTO) &&
        !plan_peak_live_blocks(plan, config, &plan->peak_blocks, error))
        return false;
    if (!is_oversubscribed)
        return true;
    uint64_t blocks = divide_up(plan->peak_blocks * MILLIONTHS, run->oversubscription * run->gpus);
    config_resolve(config, "gpu.memory",
                   MIN(MAX(blocks, 1) * UMSIM_BLOCK_BYTES,
                       config_find_setting(config, "gpu.memory", NULL)->most));
    return true;
}

uint64_t memory_size_ratio(const Config *config)
{
    const char *key = deciding_key(config);
    uint64_t ratio = 0;
    if (g_str_has_prefix(key, "run."))
        quantity_parse(config_text(config, key), UNIT_RATIO, &ratio, NULL);
    return ratio;
}

bool pressure_awaits_footprints(const Config *config)
{
    return !strcmp(deciding_key(config), "run.pressure");
}

void pressure_resolve(Config *config, const json_t *result)
{
    uint64_t pressure = 0, most_bytes = config_find_setting(config, "gpu.memory", NULL)->most;
    uint64_t frame_bytes = (uint64_t)json_number_at(result, "config.gpu.frame_size");
    quantity_parse(config_text(config, "run.pressure"), UNIT_RATIO, &pressure, NULL);
    g_autoptr(GString) sizes = g_string_new(NULL);
    size_t i = 0;
    const json_t *gpu = NULL;
    json_array_foreach (json_object_get(result, "gpus"), i, gpu) {
        uint64_t touched = (uint64_t)json_number_at(gpu, "footprint_bytes") / frame_bytes;
        uint64_t frames =
            CLAMP(divide_up(touched * MILLIONTHS, pressure), 1, most_bytes / frame_bytes);
        g_autofree char *size = quantity_format(frames * frame_bytes, UNIT_BYTES);
        g_string_append_printf(sizes, "%s%s", i ? " " : "", size);
    }
    config_set(config, "gpu.memories", sizes->str, PRESSURE_ORIGIN, 0, NULL);
}
