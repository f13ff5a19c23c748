#include "models/policy_runtime/figures.h"

#include "models/base/processors.h"

PolicyFigures policy_figures_new(const CatalogEntry *entry)
{
    return (PolicyFigures){.entry = entry,
                           .counters = g_new0(uint64_t, entry->counter_count),
                           .gpu_counters =
                               g_new0(uint64_t, (size_t)MOST_PROCESSORS * entry->gpu_counter_count),
                           .histograms = g_new0(Histogram, entry->histogram_count)};
}

void policy_figures_clear(PolicyFigures *figures)
{
    g_free(figures->counters);
    g_free(figures->gpu_counters);
    g_free(figures->histograms);
}

void policy_figures_reset(PolicyFigures *figures)
{
    PolicyFigures fresh = policy_figures_new(figures->entry);
    fresh.storage_bits = figures->storage_bits;
    policy_figures_clear(figures);
    *figures = fresh;
}

static void put_gpu_counters(json_t *object, const PolicyFigures *figures, UmsimProcessor first,
                             UmsimProcessor end)
{
    const CatalogEntry *entry = figures->entry;
    for (unsigned i = 0; i < entry->gpu_counter_count; i++) {
        uint64_t sum = 0;
        for (UmsimProcessor gpu = first; gpu < end; gpu++)
            sum += figures->gpu_counters[gpu * entry->gpu_counter_count + i];
        json_object_set_new(object, entry->policy.gpu_counters[i], json_integer((json_int_t)sum));
    }
}

json_t *policy_figures_json(const PolicyFigures *figures, FigureKind kind, UmsimProcessor gpu)
{
    const CatalogEntry *entry = figures->entry;
    if (kind == FIGURES_STORAGE)
        return figures->storage_bits ? json_integer((json_int_t)divide_up(figures->storage_bits, 8))
                                     : NULL;
    g_autoptr(json_t) object = json_object();
    for (unsigned i = 0; kind == FIGURES_COUNTERS && i < entry->counter_count; i++)
        json_object_set_new(object, entry->policy.counters[i],
                            json_integer((json_int_t)figures->counters[i]));
    if (kind == FIGURES_COUNTERS)
        put_gpu_counters(object, figures, 0, MOST_PROCESSORS);
    if (kind == FIGURES_OF_GPU)
        put_gpu_counters(object, figures, gpu, gpu + 1);
    for (unsigned i = 0; kind == FIGURES_HISTOGRAMS && i < entry->histogram_count; i++)
        json_object_set_new(object, entry->policy.histograms[i],
                            histogram_json(&figures->histograms[i], ""));
    return json_object_size(object) ? g_steal_pointer(&object) : NULL;
}
