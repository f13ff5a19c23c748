#include "models/result/spread.h"

#include "models/result/fields.h"
#include "models/result/schema.h"

/* The sort is stable, so equal times keep the order of their seeds. */
static int compare_job_times(const void *a, const void *b)
{
    double first = json_number_at(*(json_t *const *)a, "job_time_ns");
    double second = json_number_at(*(json_t *const *)b, "job_time_ns");
    return (first > second) - (first < second);
}

static void put_ranges(json_t *spread, const GPtrArray *results)
{
    json_t *least = put_object(spread, "least"), *most = put_object(spread, "most");
    for (const char *const *metric = result_main_metrics; *metric; metric++) {
        json_t *lowest = json_at(results->pdata[0], *metric), *highest = lowest;
        for (guint i = 1; i < results->len; i++) {
            json_t *value = json_at(results->pdata[i], *metric);
            lowest = json_integer_value(value) < json_integer_value(lowest) ? value : lowest;
            highest = json_integer_value(value) > json_integer_value(highest) ? value : highest;
        }
        json_object_set(least, *metric, lowest);
        json_object_set(most, *metric, highest);
    }
}

json_t *result_of_seeds(const json_t *results)
{
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    for (size_t i = 0; i < json_array_size(results); i++)
        g_ptr_array_add(sorted, json_array_get(results, i));
    g_ptr_array_sort(sorted, compare_job_times);
    json_t *median = sorted->pdata[(sorted->len - 1) / 2], *spread = put_object(median, "spread");
    put(spread, "seeds", sorted->len);
    json_object_set(spread, "least_ns", json_at(sorted->pdata[0], "job_time_ns"));
    json_object_set(spread, "median_ns", json_at(median, "job_time_ns"));
    json_object_set(spread, "most_ns", json_at(sorted->pdata[sorted->len - 1], "job_time_ns"));
    json_object_set(spread, "median_seed", json_at(median, "config.run.seed"));
    put_ranges(spread, sorted);
    return json_incref(median);
}
