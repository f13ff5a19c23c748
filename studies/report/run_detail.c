#include "studies/report/run_detail.h"

#include "sim/io/json_path.h"
#include "studies/report/kernel_totals.h"
#include "studies/report/page.h"

#include <math.h>

enum { MOST_LAUNCHES = 128, MOST_ALLOCATIONS = 40, MOST_LINKS = 48, MOST_WARNINGS = 12 };
enum { MOST_DECISIONS = 200 };

/* What figures get as it is: a name in the detail, and a path in the result. */
static const char *const copied_fields[][2] = {
    {"time_ns", "time_ns"},
    {"bin_ns", "history.bin_ns"},
    {"traffic", "traffic"},
    {"gpu_memory_bytes", "gpus.0.memory_bytes"},
    {"pages_by_gpus", "sharing.pages_by_gpus"},
    {"accesses_by_gpus", "sharing.accesses_by_gpus"},
    {"latency_buckets", "fault_latency.buckets"},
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
    GPtrArray *kept = g_ptr_array_new();
    for (guint i = 0; i < all->len; i++)
        g_ptr_array_add(kept, json_array_get(array, g_array_index(all, Weighed, i).index));
    return kept;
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

/* GPU faults count first, and then the other things that cross a link. */
static double cost_of(const json_t *allocation)
{
    double others = json_number_at(allocation, "faults.cpu") +
                    json_number_at(allocation, "accesses.total") -
                    json_number_at(allocation, "accesses.local");
    return json_number_at(allocation, "faults.gpu") + MAX(others, 0) / (MAX(others, 0) + 1e6);
}

static double claim_of(const json_t *allocation)
{
    return json_object_get(allocation, "history")
               ? (double)INFINITY
               : cost_of(allocation) + json_number_at(allocation, "accesses.total") * 1e-18;
}

static json_t *allocations_json(const json_t *result)
{
    g_autoptr(json_t) all = with_histories(json_at(result, "allocations"),
                                           json_at(result, "history.allocations"), "allocation");
    for (size_t i = 0; i < json_array_size(all); i++)
        json_object_set_new(json_array_get(all, i), "order", json_integer((json_int_t)i));
    g_autoptr(GPtrArray) chosen = heaviest_of(all, claim_of, MOST_ALLOCATIONS);
    g_autoptr(json_t) kept = json_array();
    for (guint i = 0; i < chosen->len; i++) {
        json_object_set_new(chosen->pdata[i], "name",
                            page_text(json_text_at(chosen->pdata[i], "name")));
        json_array_append(kept, chosen->pdata[i]);
    }
    g_autoptr(GPtrArray) costliest = heaviest_of(kept, cost_of, MOST_ALLOCATIONS);
    json_t *allocations = json_array();
    for (guint i = 0; i < costliest->len; i++)
        json_array_append(allocations, costliest->pdata[i]);
    return allocations;
}

static json_int_t count_faulted(const json_t *allocations)
{
    static const char *const events[] = {"faults.gpu", "faults.cpu", "evicted_bytes",
                                         "dropped_bytes"};
    json_int_t count = 0;
    for (size_t i = 0; i < json_array_size(allocations); i++) {
        double total = 0;
        for (size_t event = 0; event < G_N_ELEMENTS(events); event++)
            total += json_number_or(json_array_get(allocations, i), events[event], 0);
        count += total > 0;
    }
    return count;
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

static json_t *decisions_json(const json_t *all)
{
    json_t *decisions = json_array();
    for (size_t i = 0; i < MIN(json_array_size(all), MOST_DECISIONS); i++) {
        const json_t *decision = json_array_get(all, i);
        json_t *entry = json_pack("{s:f}", "time_ns", json_number_or(decision, "time_ns", 0));
        for (const char *const *key =
                 (const char *const[]){"allocation", "address", "treatment", "reason", NULL};
             *key; key++)
            json_object_set_new(entry, *key, page_text(json_text_or(decision, *key, "")));
        json_array_append_new(decisions, entry);
    }
    return decisions;
}

json_t *run_detail_json(const json_t *result)
{
    const json_t *gpus = json_at(result, "gpus"), *launches = json_at(result, "kernels");
    double pressure = 0;
    for (size_t i = 0; i < json_array_size(gpus); i++)
        pressure = MAX(pressure, json_number_at(json_array_get(gpus, i), "oversubscription"));
    g_autoptr(json_t) detail = json_pack(
        "{s:o, s:I, s:f, s:o, s:o, s:I, s:I, s:o, s:o, s:o}", "system",
        page_text(json_text_at(result, "system")), "gpus", (json_int_t)json_array_size(gpus),
        "oversubscription", pressure, "kernels", kernel_totals_json(launches), "launches",
        launch_spans_json(launches), "allocation_count",
        (json_int_t)json_array_size(json_at(result, "allocations")), "faulted_count",
        count_faulted(json_at(result, "allocations")), "allocations", allocations_json(result),
        "links", links_json(result), "warnings", warnings_json(json_at(result, "warnings")));
    if (json_at(result, "decisions.list"))
        json_object_set_new(detail, "decisions", decisions_json(json_at(result, "decisions.list")));
    json_t *mpki = json_array();
    for (size_t i = 0; i < json_array_size(gpus); i++)
        json_array_append(mpki, json_object_get(json_array_get(gpus, i), "mpki"));
    json_object_set_new(detail, "mpki_by_gpu", mpki);
    for (size_t i = 0; i < G_N_ELEMENTS(copied_fields); i++)
        json_object_set(detail, copied_fields[i][0], json_at(result, copied_fields[i][1]));
    return json_object_get(detail, "bin_ns") && json_object_get(detail, "traffic")
               ? g_steal_pointer(&detail)
               : NULL;
}
