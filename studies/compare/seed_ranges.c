#include "studies/compare/seed_ranges.h"

#include <string.h>

struct SeedRanges {
    const RunSet *set;
    guint *groups;         /* by row: the first row that differs from it only in its seed */
    GHashTable *by_metric; /* a SeedRange for each group, made when first wanted */
};

SeedRanges *seed_ranges_new(const RunSet *set)
{
    SeedRanges *ranges = g_new(SeedRanges, 1);
    *ranges = (SeedRanges){set, g_new(guint, set->rows->len),
                           g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    g_autoptr(GPtrArray) axes = g_ptr_array_new();
    for (unsigned i = 0; i < set->axis_count; i++)
        if (strcmp(run_set_column(set, i), "seed") != 0 &&
            strcmp(run_set_column(set, i), "run.seed") != 0)
            g_ptr_array_add(axes, set->columns->pdata[i]);
    g_autoptr(GHashTable) firsts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint row = 0; row < set->rows->len; row++) {
        void *first = GUINT_TO_POINTER(row);
        if (axes->len < set->axis_count && run_set_has_result(set, row)) {
            g_autofree char *place = run_set_describe(set, row, axes);
            if (g_hash_table_contains(firsts, place))
                first = g_hash_table_lookup(firsts, place);
            else
                g_hash_table_insert(firsts, g_steal_pointer(&place), first);
        }
        ranges->groups[row] = GPOINTER_TO_UINT(first);
    }
    return ranges;
}

void seed_ranges_free(SeedRanges *ranges)
{
    g_free(ranges->groups);
    g_hash_table_unref(ranges->by_metric);
    g_free(ranges);
}

static double end_of_spread(const RunSet *set, size_t row, const char *end, const char *metric)
{
    g_autofree char *column = g_strjoin(".", "spread", end, metric, NULL);
    return run_set_number(set, row, *run_set_text(set, row, column) ? column : metric);
}

static SeedRange *measure_groups(const SeedRanges *ranges, const char *metric)
{
    const RunSet *set = ranges->set;
    SeedRange *groups = g_new0(SeedRange, set->rows->len);
    for (guint row = 0; row < set->rows->len; row++) {
        SeedRange own = {end_of_spread(set, row, "least", metric),
                         end_of_spread(set, row, "most", metric)};
        SeedRange *group = &groups[ranges->groups[row]];
        *group = ranges->groups[row] == row
                     ? own
                     : (SeedRange){MIN(group->least, own.least), MAX(group->most, own.most)};
    }
    return groups;
}

SeedRange seed_range_of(const SeedRanges *ranges, size_t row, const char *metric)
{
    SeedRange *groups = g_hash_table_lookup(ranges->by_metric, metric);
    if (!groups)
        g_hash_table_insert(ranges->by_metric, g_strdup(metric),
                            groups = measure_groups(ranges, metric));
    return groups[ranges->groups[row]];
}
