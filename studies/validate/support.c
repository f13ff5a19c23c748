#include "studies/validate/support.h"

#include "sim/config/setting.h"
#include "sim/io/embedded_files.h"
#include "sim/io/json_path.h"

extern const EmbeddedFile config_files[];

char *support_describe(const char *system, const char *regime)
{
    const EmbeddedFile *file = embedded_file_find(config_files, "support.json");
    g_autoptr(json_t) support = json_loadb(file->bytes, file->size, 0, NULL);
    const json_t *own =
        json_object_get(json_object_get(json_at(support, "by_system"), system), regime);
    const json_t *all = json_object_get(json_at(support, "by_regime"), regime);
    if (!own)
        return g_strdup_printf(
            "%s: no held-out program on this machine; others' median error is %.0f%%", regime,
            100 * json_number_at(all, "median_error"));
    double programs = json_number_at(own, "programs");
    return g_strdup_printf("%s: median error %.0f%% on %.0f held-out program%s", regime,
                           100 * json_number_at(own, "median_error"), programs,
                           programs == 1 ? "" : "s");
}
