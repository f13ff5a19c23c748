#include "sim/engine/histogram.h"

#include <glib.h>
#include <math.h>

enum { STEPS = 1 << HISTOGRAM_STEP_BITS };

void histogram_add(Histogram *histogram, uint64_t value)
{
    value = MIN(value, INT64_MAX);
    unsigned shift = g_bit_storage(value | STEPS) - 1 - HISTOGRAM_STEP_BITS;
    histogram->buckets[(uint64_t)shift * STEPS + (value >> shift)]++;
    histogram->count++;
    histogram->sum += (double)value;
    histogram->most = MAX(histogram->most, value);
}

static uint64_t least_of(unsigned bucket)
{
    return bucket < STEPS ? bucket : (uint64_t)(STEPS + bucket % STEPS) << (bucket / STEPS - 1);
}

static uint64_t greatest_of(const Histogram *histogram, unsigned bucket)
{
    return MIN(least_of(bucket + 1) - 1, histogram->most);
}

/* A bucket's values are taken to be evenly spread. */
static uint64_t quantile(const Histogram *histogram, double share)
{
    double rank = ceil(share * (double)histogram->count);
    for (unsigned i = 0; histogram->count && i < HISTOGRAM_BUCKETS; i++) {
        double count = (double)histogram->buckets[i];
        if (rank <= count)
            return least_of(i) + (uint64_t)((double)(greatest_of(histogram, i) - least_of(i)) *
                                            (rank - 0.5) / count);
        rank -= count;
    }
    return 0;
}

json_t *histogram_json(const Histogram *histogram, const char *suffix)
{
    const struct {
        const char *name;
        uint64_t value;
    } figures[] = {
        {"mean", (uint64_t)MIN(round(histogram->sum / (double)MAX(histogram->count, 1)), 0x1p62)},
        {"median", quantile(histogram, 0.5)},
        {"p90", quantile(histogram, 0.9)},
        {"p99", quantile(histogram, 0.99)},
        {"most", histogram->most}};
    json_t *object = json_pack("{s:I}", "count", (json_int_t)histogram->count);
    for (size_t i = 0; i < G_N_ELEMENTS(figures); i++) {
        g_autofree char *key = g_strconcat(figures[i].name, suffix, NULL);
        json_object_set_new(object, key, json_integer((json_int_t)figures[i].value));
    }
    json_t *buckets = json_array();
    for (unsigned i = 0; i < HISTOGRAM_BUCKETS; i++)
        if (histogram->buckets[i])
            json_array_append_new(buckets, json_pack("[I, I, I]", (json_int_t)least_of(i),
                                                     (json_int_t)greatest_of(histogram, i),
                                                     (json_int_t)histogram->buckets[i]));
    json_object_set_new(object, "buckets", buckets);
    return object;
}
