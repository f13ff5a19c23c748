#include "studies/report/run_detail.h"

#include "sim/io/json_path.h"
#include "studies/report/page.h"

#include <math.h>

enum {
    MOST_KERNELS = 12,
    MOST_LAUNCHES = 128,
    MOST_ALLOCATIONS = 40,
    MOST_LINKS = 48,
    MOST_WARNINGS = 12
};

typedef struct {
    size_t index;
    double weight;
} Weighed;

static int compare_by_index(const void *a, const void *b)
{
    return ((const Weighed *)a)->index < ((const Weighed *)b)->index ? -1 : 1;
}

static int compare_heaviest_first(const void *a, const void *b)
{
    double first = ((const Weighed *)a)->weight, second = ((const Weighed *)b)->weight;
    return first == second ? compare_by_index(a, b) : first < second ? 1 : -1;
}

GPtrArray *heaviest_of(const json_t *array, double (*weight)(const json_t *), guint most)
{
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(Weighed));
    for (size_t i = 0; i < json_array_size(array); i++)
        g_array_append_vals(all, &(Weighed){i, weight(json_array_get(array, i))}, 1);
    g_array_sort(all, compare_heaviest_first);
    g_array_set_size(all, MIN(all->len, most));
    g_array_sort(all, compare_by_index);
    GPtrArray *kept = g_ptr_array_new();
    for (guint i = 0; i < all->len; i++)
        g_ptr_array_add(kept, json_array_get(array, g_array_index(all, Weighed, i).index));
    return kept;
}

static void add_to(json_t *object, const char *key, double amount)
{
    json_object_set_new(object, key,
                        json_integer((json_int_t)(json_number_or(object, key, 0) + amount)));
}

static double time_of(const json_t *kernel)
{
    return json_number_at(kernel, "time_ns");
}

/* Launches of one name together, the longest by name and the others as one. */
static json_t *kernels_json(const json_t *launches)
{
    g_autoptr(json_t) by_name = json_object();
    g_autoptr(json_t) totals = json_array();
    g_autoptr(json_t) others = json_pack("{s:s}", "name", "(other kernels)");
    for (size_t i = 0; i < json_array_size(launches); i++) {
        const json_t *launch = json_array_get(launches, i);
        const char *name = json_text_at(launch, "name");
        json_t *total = json_object_get(by_name, name);
        if (!total) {
            total = json_pack("{s:o}", "name", page_text(name));
            json_object_set_new(by_name, name, total);
            json_array_append(totals, total);
        }
        add_to(total, "launches", 1);
        add_to(total, "time_ns", time_of(launch));
        add_to(others, "time_ns", time_of(launch));
    }
    g_autoptr(GPtrArray) longest = heaviest_of(totals, time_of, MOST_KERNELS);
    json_t *kernels = json_array();
    for (guint i = 0; i < longest->len; i++) {
        json_array_append(kernels, longest->pdata[i]);
        add_to(others, "time_ns", -time_of(longest->pdata[i]));
    }
    if (longest->len < json_array_size(totals))
        json_array_append(kernels, others);
    return kernels;
}

/* None where they would be too many to tell apart. */
static json_t *launch_spans_json(const json_t *launches)
{
    json_t *spans = json_array();
    size_t count = json_array_size(launches);
    for (size_t i = 0; i < count && count <= MOST_LAUNCHES; i++)
        json_array_append_new(spans,
                              json_pack("[O, O]", json_at(json_array_get(launches, i), "start_ns"),
                                        json_at(json_array_get(launches, i), "time_ns")));
    return spans;
}

/* Copies of the result's list, of which those that `histories` name under `index_key` have theirs.
 */
static json_t *with_histories(const json_t *list, const json_t *histories, const char *index_key)
{
    json_t *copies = json_array();
    for (size_t i = 0; i < json_array_size(list); i++)
        json_array_append_new(copies, json_copy(json_array_get(list, i)));
    for (size_t i = 0; i < json_array_size(histories); i++) {
        json_t *history = json_array_get(histories, i);
        json_object_set(
            json_array_get(copies, (size_t)json_integer_value(json_at(history, index_key))),
            "history", history);
    }
    return copies;
}

static double activity_of(const json_t *allocation)
{
    return json_object_get(allocation, "history") ? (double)INFINITY
                                                  : json_number_at(allocation, "accesses.total") +
                                                        json_number_at(allocation, "faults.gpu");
}

static json_t *allocations_json(const json_t *result)
{
    g_autoptr(json_t) all = with_histories(json_at(result, "allocations"),
                                           json_at(result, "history.allocations"), "allocation");
    g_autoptr(GPtrArray) busiest = heaviest_of(all, activity_of, MOST_ALLOCATIONS);
    json_t *allocations = json_array();
    for (guint i = 0; i < busiest->len; i++) {
        json_object_set_new(busiest->pdata[i], "name",
                            page_text(json_text_at(busiest->pdata[i], "name")));
        json_array_append(allocations, busiest->pdata[i]);
    }
    return allocations;
}

static double utilisation_of(const json_t *link)
{
    return json_number_at(link, "utilisation");
}

static json_t *links_json(const json_t *result)
{
    g_autoptr(json_t) all =
        with_histories(json_at(result, "links"), json_at(result, "history.links"), "link");
    g_autoptr(GPtrArray) busiest = heaviest_of(all, utilisation_of, MOST_LINKS);
    json_t *links = json_array();
    for (guint i = 0; i < busiest->len; i++) {
        const json_t *link = busiest->pdata[i];
        if (json_object_get(link, "history"))
            json_array_append_new(links, json_pack("{s:o, s:o, s:O, s:f, s:s}", "from",
                                                   page_text(json_text_at(link, "from")), "to",
                                                   page_text(json_text_at(link, "to")), "bytes",
                                                   json_at(link, "bytes"), "utilisation",
                                                   utilisation_of(link), "busy_percent",
                                                   json_text_or(link, "history.busy_percent", "")));
    }
    return links;
}

static json_t *warnings_json(const json_t *all)
{
    json_t *warnings = json_array();
    for (size_t i = 0; i < MIN(json_array_size(all), MOST_WARNINGS); i++)
        if (json_is_string(json_array_get(all, i)))
            json_array_append_new(warnings, page_text(json_string_value(json_array_get(all, i))));
    return warnings;
}

json_t *run_detail_json(const json_t *result)
{
    const json_t *gpus = json_at(result, "gpus"), *launches = json_at(result, "kernels");
    double pressure = 0;
    for (size_t i = 0; i < json_array_size(gpus); i++)
        pressure = MAX(pressure, json_number_at(json_array_get(gpus, i), "oversubscription"));
    return json_pack(
        "{s:O, s:O, s:I, s:f, s:o, s:o, s:I, s:o, s:o, s:O, s:o}", "time_ns",
        json_at(result, "time_ns"), "bin_ns", json_at(result, "history.bin_ns"), "gpus",
        (json_int_t)json_array_size(gpus), "oversubscription", pressure, "kernels",
        kernels_json(launches), "launches", launch_spans_json(launches), "allocation_count",
        (json_int_t)json_array_size(json_at(result, "allocations")), "allocations",
        allocations_json(result), "links", links_json(result), "traffic",
        json_at(result, "traffic"), "warnings", warnings_json(json_at(result, "warnings")));
}
