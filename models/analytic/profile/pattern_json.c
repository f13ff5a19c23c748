#include "models/analytic/profile/pattern_json.h"

enum { ANALYSIS_SCHEMA = 1, CURVE_POINTS_PER_DOUBLING = 4 };

static const char *const granule_names[] = {"4KiB", "64KiB", "2MiB"};
static const char *const source_names[] = {"accesses", "simulated-faults", "fault-log"};

static void put_count(json_t *object, const char *key, uint64_t value)
{
    json_object_set_new(object, key, json_integer((json_int_t)value));
}

/* Capacities are the edges of the histogram's buckets, so every point is exact. The last holds all
 * that is reused. */
static json_t *curve_json(const ReuseHistogram *reuse, Granule granule)
{
    json_t *curve = json_array();
    uint64_t enough = reuse_histogram_capacity_for(reuse, 1);
    for (uint64_t capacity = 1, step = 1;; capacity += step) {
        capacity = MIN(capacity, MAX(enough, 1));
        uint64_t misses = (uint64_t)reuse_histogram_misses(reuse, capacity);
        json_array_append_new(curve,
                              json_pack("{s:I, s:I, s:f}", "gpu_memory_bytes",
                                        (json_int_t)capacity << granule_shift(granule), "misses",
                                        (json_int_t)misses, "miss_ratio",
                                        share_of(misses, reuse->first_touches + reuse->reuses)));
        if (capacity >= enough)
            return curve;
        step *= capacity == 2 * step * CURVE_POINTS_PER_DOUBLING ? 2 : 1;
    }
}

static json_t *granule_json(const PatternCounts *counts, Granule granule, bool with_curve)
{
    static const struct {
        const char *key;
        double share;
    } quantiles[] = {
        {"median_distance_bytes", 0.5}, {"p90_distance_bytes", 0.9}, {"longest_distance_bytes", 1}};
    const ReuseHistogram *reuse = &counts->reuse[granule];
    json_t *object = json_object();
    put_count(object, "first_touches", reuse->first_touches);
    for (size_t i = 0; i < G_N_ELEMENTS(quantiles); i++)
        put_count(object, quantiles[i].key,
                  reuse_histogram_capacity_for(reuse, quantiles[i].share)
                      << granule_shift(granule));
    put_count(object, "misses", counts->misses[granule]);
    json_object_set_new(object, "miss_ratio",
                        json_real(share_of(counts->misses[granule], counts->visits)));
    put_count(object, "fetched_bytes", counts->misses[granule] << granule_shift(granule));
    if (with_curve)
        json_object_set_new(object, "miss_ratio_curve", curve_json(reuse, granule));
    return object;
}

static json_t *reuse_json(const PatternCounts *counts, bool with_curves)
{
    json_t *object = json_object();
    for (Granule granule = 0; granule < GRANULES; granule++)
        json_object_set_new(object, granule_names[granule],
                            granule_json(counts, granule, with_curves));
    return object;
}

static json_t *sharing_json(const PatternCounts *counts, const uint64_t *pages, uint64_t bytes)
{
    uint64_t touched = pages[PAGE_TOUCHED];
    return json_pack(
        "{s:s, s:f, s:f, s:f, s:f, s:f, s:I, s:I}", "class",
        sharing_class_names[sharing_class(pages)], "shared", share_of(pages[PAGE_SHARED], touched),
        "invalidated", share_of(pages[PAGE_INVALIDATED], touched), "contended",
        share_of(pages[PAGE_CONTENDED], touched), "with_cpu",
        share_of(pages[PAGE_BACK_FROM_CPU], touched), "foreign",
        share_of(counts->foreign_bytes, bytes), "handovers", (json_int_t)counts->handovers,
        "copy_fetches", (json_int_t)counts->copy_fetches);
}

static void add_pattern(json_t *object, const PatternCounts *counts, const uint64_t *pages,
                        ProfileSource source, bool with_curves)
{
    PatternMetrics metrics = pattern_metrics(counts, source);
    uint64_t bytes = counts->bytes[OP_READ] + counts->bytes[OP_WRITE] + counts->bytes[OP_ATOMIC];
    json_object_set_new(object, "class", json_string(pattern_class_name(&metrics)));
    put_count(object, "launches", counts->launches);
    put_count(object, source == FROM_ACCESSES ? "accesses" : "faults", counts->accesses);
    put_count(object, "visits", counts->visits);
    put_count(object, "accessed_bytes", bytes);
    json_object_set_new(object, "write_share",
                        json_real(share_of(bytes - counts->bytes[OP_READ], bytes)));
    json_object_set_new(object, "spatial",
                        json_pack("{s:f, s:f, s:f, s:f, s:I, s:f, s:f, s:f}", "density",
                                  metrics.density, "page_density", metrics.page_density,
                                  "leaf_density", metrics.leaf_density, "span", metrics.span,
                                  "span_bytes", (json_int_t)metrics.span_bytes, "linearity",
                                  metrics.linearity, "regularity", metrics.regularity,
                                  "pages_per_access", metrics.pages_per_access));
    json_object_set_new(object, "temporal",
                        json_pack("{s:f, s:f, s:o}", "repetition", metrics.repetition,
                                  "duplication", metrics.duplication, "reuse",
                                  reuse_json(counts, with_curves)));
    json_object_set_new(object, "sharing", sharing_json(counts, pages, bytes));
}

static json_t *allocation_json(const AllocationPattern *allocation, ProfileSource source)
{
    json_t *object = json_pack("{s:s, s:o, s:s}", "name", allocation->name, "address",
                               json_sprintf("0x%" PRIx64, allocation->range.address), "kind",
                               memory_kind_names[allocation->kind]);
    put_count(object, "bytes", allocation->range.bytes);
    put_count(object, "pages_4k", allocation->pages[PAGE_TOUCHED]);
    put_count(object, "blocks_2m", allocation->blocks);
    put_count(object, "cpu_read_bytes", allocation->cpu_read_bytes);
    put_count(object, "cpu_written_bytes", allocation->cpu_written_bytes);
    add_pattern(object, &allocation->counts, allocation->pages, source, true);
    json_t *kernels = json_array();
    for (guint i = 0; allocation->kernels && i < allocation->kernels->len; i++) {
        const KernelPattern *kernel = allocation->kernels->pdata[i];
        json_t *entry = json_pack("{s:s}", "name", kernel->kernel);
        add_pattern(entry, &kernel->counts, kernel->counts.pages, source, false);
        json_array_append_new(kernels, entry);
    }
    json_object_set_new(object, "kernels", kernels);
    return object;
}

json_t *access_profile_json(const AccessProfile *profile)
{
    json_t *object = json_pack("{s:i, s:s, s:s}", "schema", ANALYSIS_SCHEMA, "version",
                               UMSIM_VERSION, "source", source_names[profile->source]);
    bool has_accesses = profile->source == FROM_ACCESSES;
    put_count(object, "gpus", profile->gpus);
    put_count(object, "gpu_memory_bytes", profile->gpu_memory_bytes);
    put_count(object, "launches", profile->launches);
    put_count(object, has_accesses ? "rounds" : "batches", profile->rounds);
    put_count(object, has_accesses ? "accesses" : "faults", profile->counts.accesses);
    put_count(object, "visits", profile->counts.visits);
    json_t *footprints = json_array(), *allocations = json_array();
    for (unsigned gpu = 0; gpu < profile->gpus; gpu++)
        json_array_append_new(footprints,
                              json_integer((json_int_t)profile->peak_bytes[gpu][GRANULE_BLOCK]));
    json_object_set_new(object, "footprint_bytes", footprints);
    json_object_set_new(object, "reuse", reuse_json(&profile->counts, true));
    for (guint i = 0; i < profile->allocations->len; i++)
        json_array_append_new(allocations,
                              allocation_json(profile->allocations->pdata[i], profile->source));
    json_object_set_new(object, "allocations", allocations);
    return object;
}
