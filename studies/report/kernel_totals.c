#include "studies/report/kernel_totals.h"

#include "sim/io/json_path.h"
#include "studies/report/page.h"
#include "studies/report/run_detail.h"

#include <stdlib.h>

enum { MOST_KERNELS = 16, MOST_PLACES = 8, LONGEST_SIGNATURE = 600 };

/* From the C++ runtime, whose header is not for C. */
char *demangle(const char *name, char *buffer, size_t *size, int *status) __asm__("__cxa_demangle");

static void add_counts(json_t *total, const json_t *part, double launches)
{
    static const char *const keys[] = {"time_ns", "gpu_faults", "copied_bytes", "own_faults",
                                       "own_copied_bytes"};
    json_object_set_new(
        total, "launches",
        json_integer((json_int_t)(json_number_or(total, "launches", 0) + launches)));
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        double sum = json_number_or(total, keys[i], 0) + json_number_or(part, keys[i], 0);
        if (json_is_number(json_object_get(part, keys[i])))
            json_object_set_new(total, keys[i], json_integer((json_int_t)CLAMP(sum, 0, 0x1p62)));
    }
}

/* Lists the GPUs or streams that a kernel ran on. A launch over several GPUs names none. */
static void add_place(json_t *total, const char *key, const json_t *place)
{
    if (!place)
        return;
    if (!json_object_get(total, key))
        json_object_set_new(total, key, json_array());
    json_t *places = json_object_get(total, key);
    g_autoptr(json_t) entry = json_is_number(place) ? json_sprintf("%.0f", json_number_value(place))
                                                    : json_string("several");
    for (size_t i = 0; i < json_array_size(places); i++)
        if (json_equal(entry, json_array_get(places, i)))
            return;
    if (json_array_size(places) <= MOST_PLACES)
        json_array_append_new(places, json_array_size(places) < MOST_PLACES ? json_incref(entry)
                                                                            : json_string("..."));
}

static void demangle_name(json_t *total)
{
    const char *name = json_text_at(total, "name");
    /* Without the prefix, a kernel called f would become the type float. */
    char *signature = g_str_has_prefix(name, "_Z") ? demangle(name, NULL, NULL, NULL) : NULL;
    bool is_signature = signature || g_regex_match_simple("^[\\w: ]*\\w[<(].*\\)$", name, 0, 0);
    json_object_set_new(total, "name",
                        page_text_up_to(signature ? signature : name, LONGEST_SIGNATURE));
    json_object_set_new(total, "is_signature", json_boolean(is_signature));
    free(signature);
}

static double time_of(const json_t *kernel)
{
    return json_number_at(kernel, "time_ns");
}

json_t *kernel_totals_json(const json_t *launches)
{
    g_autoptr(json_t) by_name = json_object(), totals = json_array();
    for (size_t i = 0; i < json_array_size(launches); i++) {
        const json_t *launch = json_array_get(launches, i);
        const char *name = json_text_at(launch, "name");
        json_t *total = json_object_get(by_name, name);
        if (!total) {
            total = json_pack("{s:s}", "name", name);
            json_object_set_new(by_name, name, total);
            json_array_append(totals, total);
        }
        add_counts(total, launch, 1);
        add_place(total, "gpus", json_object_get(launch, "gpu"));
        add_place(total, "streams", json_object_get(launch, "stream"));
    }
    g_autoptr(GPtrArray) longest = heaviest_of(totals, time_of, G_MAXUINT);
    json_t *kernels = json_array();
    for (guint i = 0; i < MIN(longest->len, MOST_KERNELS); i++) {
        demangle_name(longest->pdata[i]);
        json_array_append(kernels, longest->pdata[i]);
    }
    if (longest->len > MOST_KERNELS)
        json_array_append_new(
            kernels, json_pack("{s:o}", "name",
                               json_sprintf("(%u more by name)", longest->len - MOST_KERNELS)));
    for (guint i = MOST_KERNELS; i < longest->len; i++)
        add_counts(json_array_get(kernels, MOST_KERNELS), longest->pdata[i],
                   json_number_at(longest->pdata[i], "launches"));
    return kernels;
}
