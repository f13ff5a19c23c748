#include "models/setup/system.h"

#include "models/setup/import/nccl_xml.h"
#include "models/setup/import/rewire.h"
#include "models/setup/import/smi_matrix.h"
#include "models/setup/presets.h"

#include <string.h>

typedef struct {
    const char *gpu_model;
} SystemConfig;

static const Setting system_settings[] = {
    SETTING_TEXT(SystemConfig, gpu_model, "gpu_model", "",
                 "The GPU of a --system that is the output of nvidia-smi topo -m, or NCCL's XML"),
    {0},
};

void system_declare(Config *config)
{
    config_declare(config, "system", system_settings);
}

/* Failing all else, that of the default system. */
static const char *likeliest_model(const Wiring *wiring)
{
    if (wiring->has_link_to_cpu)
        return wiring->compute_capability == 60   ? "s822lc"
               : wiring->compute_capability == 70 ? "ac922"
                                                  : "gh200";
    return wiring->compute_capability == 60   ? "p100"
           : wiring->compute_capability == 70 ? "v100"
           : wiring->compute_capability == 80 ? "a100"
                                              : "h100";
}

static bool import(Config *config, LineReader *lines, bool is_xml, const char *named,
                   GError **error)
{
    const char *file = line_reader_name(lines);
    g_autoptr(Wiring) wiring = wiring_new();
    if (!(is_xml ? nccl_xml_read : smi_matrix_read)(lines, wiring, error))
        return false;
    const char *model = *named ? named : likeliest_model(wiring);
    if (!preset_apply(config, PRESET_GPU, model, error))
        return fail_at(error, "--gpu-model", 0);
    g_autoptr(GString) note = g_string_new(NULL);
    g_string_printf(note, "%s gives the wiring of %u GPU%s. Assumed: ", file, wiring->gpu_count,
                    wiring->gpu_count > 1 ? "s" : "");
    g_string_append_printf(
        note,
        *named ? "the host and driver that go with %s"
               : "that they are %s (--gpu-model names another), with its host and driver",
        model);
    if (!rewire(config, wiring, model, file, note, error))
        return fail_at(error, file, 0);
    config_remark(config, "%s", note->str);
    config_set(config, GPU_MODEL_KEY, model, file, 0, NULL);
    config_read(config, "system", &(SystemConfig){0});
    return true;
}

bool system_apply(Config *config, const char *name, const char *gpu_model, GError **error)
{
    g_autoptr(LineReader) lines = preset_open(PRESET_SYSTEM, name, error);
    size_t size = 0;
    const char *head = lines ? line_reader_peek(lines, &size, error) : NULL;
    if (!head)
        return false;
    if (starts_like_xml(head) || starts_like_smi_matrix(head))
        return import(config, lines, starts_like_xml(head), gpu_model, error);
    return preset_apply_lines(config, lines, error);
}

bool system_check(const Config *config, const char *name, GError **error)
{
    g_auto(GStrv) keys = config_assigned_keys(config);
    for (char **key = keys; *key; key++)
        if (g_str_has_prefix(*key, "link.") && g_str_has_suffix(*key, ".connect"))
            return true;
    return fail_input(error,
                      "%s: this describes no machine, since no [link.NAME] connects anything. A "
                      "system can start with [preset] and 'include = dgx-h100'; a policy "
                      "goes to --policy, and a few changed keys to -c",
                      name);
}
