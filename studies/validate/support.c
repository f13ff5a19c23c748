#include "studies/validate/support.h"

#include "sim/config/setting.h"
#include "sim/io/json_path.h"

#include <gio/gio.h>

char *support_describe(const char *system, const char *regime)
{
    g_autoptr(GBytes) file = g_resources_lookup_data("/support.json", 0, NULL);
    g_autoptr(json_t) support =
        json_loadb(g_bytes_get_data(file, NULL), g_bytes_get_size(file), 0, NULL);
    const json_t *own =
        json_object_get(json_object_get(json_at(support, "by_system"), system), regime);
    const json_t *all = json_object_get(json_at(support, "by_regime"), regime);
    if (!own)
        return g_strdup_printf("%s: not measured on this machine; others' median error is %.0f%%",
                               regime, 100 * json_number_at(all, "median_error"));
    double programs = json_number_at(own, "programs");
    return g_strdup_printf("%s: median error %.0f%% on %.0f held-out program%s", regime,
                           100 * json_number_at(own, "median_error"), programs,
                           programs == 1 ? "" : "s");
}
