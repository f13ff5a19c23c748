#include "models/analytic/profile/pattern.h"

static void pattern_counts_clear(PatternCounts *counts)
{
    for (Granule granule = 0; granule < GRANULES; granule++)
        reuse_histogram_clear(&counts->reuse[granule]);
}

void access_profile_free(AccessProfile *profile)
{
    for (guint i = 0; i < profile->allocations->len; i++) {
        AllocationPattern *allocation = profile->allocations->pdata[i];
        for (guint k = 0; allocation->kernels && k < allocation->kernels->len; k++)
            pattern_counts_clear(&((KernelPattern *)allocation->kernels->pdata[k])->counts);
        if (allocation->kernels)
            g_ptr_array_unref(allocation->kernels);
        pattern_counts_clear(&allocation->counts);
        g_free(allocation->name);
    }
    g_ptr_array_unref(profile->allocations);
    pattern_counts_clear(&profile->counts);
    g_string_chunk_free(profile->names);
    g_free(profile);
}

double access_profile_misses(const AccessProfile *profile, Granule granule, uint64_t memory_bytes)
{
    /* Interpolation within the last bucket must not find misses where everything fits. */
    bool fits = true;
    for (unsigned gpu = 0; gpu < profile->gpus; gpu++)
        fits &= profile->peak_bytes[gpu][granule] <= memory_bytes;
    if (memory_bytes == profile->gpu_memory_bytes)
        return (double)profile->counts.misses[granule];
    return reuse_histogram_misses(&profile->counts.reuse[granule],
                                  fits ? UINT64_MAX : memory_bytes >> granule_shift(granule));
}

void pattern_counts_merge(PatternCounts *into, const PatternCounts *from)
{
    into->launches += from->launches;
    into->rounds += from->rounds;
    into->accesses += from->accesses;
    into->page_touches += from->page_touches;
    into->requests += from->requests;
    for (int kind = 0; kind <= OP_ATOMIC; kind++)
        into->bytes[kind] += from->bytes[kind];
    into->foreign_bytes += from->foreign_bytes;
    for (PageMark mark = 0; mark < PAGE_MARKS; mark++)
        into->pages[mark] += from->pages[mark];
    into->line_bytes += from->line_bytes;
    into->leaf_bytes += from->leaf_bytes;
    into->block_bytes += from->block_bytes;
    into->visits += from->visits;
    into->block_visits += from->block_visits;
    into->regular_visits += from->regular_visits;
    into->linear_visits += from->linear_visits;
    into->returns += from->returns;
    into->handovers += from->handovers;
    into->copy_fetches += from->copy_fetches;
    for (Granule granule = 0; granule < GRANULES; granule++) {
        reuse_histogram_merge(&into->reuse[granule], &from->reuse[granule]);
        into->misses[granule] += from->misses[granule];
    }
}

PatternMetrics pattern_metrics(const PatternCounts *counts, ProfileSource source)
{
    if (!counts->visits)
        return (PatternMetrics){0};
    uint64_t page_bytes = counts->pages[PAGE_TOUCHED] << granule_shift(GRANULE_PAGE);
    PatternMetrics metrics = {
        .density = MIN(1, share_of(counts->line_bytes, counts->block_bytes)),
        .page_density = MIN(1, share_of(page_bytes, counts->block_bytes)),
        .leaf_density = share_of(counts->leaf_bytes, counts->block_bytes),
        .span = share_of(counts->block_visits, counts->visits),
        .span_bytes = share_of(counts->block_visits, counts->rounds) * 2 * MIB,
        .linearity = counts->linear_visits / (double)counts->visits,
        .regularity = share_of(counts->regular_visits, counts->visits),
        .pages_per_access = share_of(counts->page_touches, counts->accesses),
        .duplication = 1 - share_of(counts->visits, counts->page_touches),
        .repetition = repetition_of(counts->returns, counts->reuse[GRANULE_PAGE].first_touches),
    };
    pattern_classify(&metrics, source == FROM_ACCESSES);
    return metrics;
}

bool allocation_is_in_order(const AccessProfile *profile, size_t index)
{
    if (index >= profile->allocations->len)
        return false;
    const AllocationPattern *allocation = profile->allocations->pdata[index];
    return pattern_metrics(&allocation->counts, profile->source).spatial != SPATIAL_RANDOM;
}
