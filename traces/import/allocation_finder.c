#include "traces/import/allocation_finder.h"

#include "sim/engine/address_map.h"

enum {
    GRANULE_BYTES = 512, /* how cudaMalloc aligns in every trace seen */
    GRANULES_PER_REGION = 4096,
    MOST_REGIONS = 1 << 19,
    /* Touched stretches up to 2 MiB apart are taken for one sparsely used array. */
    LARGEST_GAP_GRANULES = 4096,
};

typedef struct {
    uint64_t number;
    uint64_t touched[GRANULES_PER_REGION / 64];
    uint64_t joined[GRANULES_PER_REGION / 64]; /* an access runs into it from the granule before */
} Region;

typedef enum { FROM_ACCESSES, FROM_COPY, FROM_RECORD } Evidence;

/* In granules. */
typedef struct {
    uint64_t first, end;
    Evidence evidence;
    MemoryKind kind;
} Extent;

struct AllocationFinder {
    GArray *named; /* Extent: from copies and records */
    GPtrArray *regions;
    AddressMap regions_by_number;
};

AllocationFinder *allocation_finder_new(void)
{
    AllocationFinder *finder = g_new(AllocationFinder, 1);
    finder->named = g_array_new(FALSE, FALSE, sizeof(Extent));
    finder->regions = g_ptr_array_new_with_free_func(g_free);
    address_map_init(&finder->regions_by_number);
    return finder;
}

void allocation_finder_free(AllocationFinder *finder)
{
    address_map_clear(&finder->regions_by_number, NULL);
    g_ptr_array_unref(finder->regions);
    g_array_unref(finder->named);
    g_free(finder);
}

static void add_named(AllocationFinder *finder, AddressRange range, Evidence evidence,
                      MemoryKind kind)
{
    Extent extent = {range.address / GRANULE_BYTES,
                     divide_up(range.address + range.bytes, GRANULE_BYTES), evidence, kind};
    g_array_append_val(finder->named, extent);
}

void allocation_finder_add_recorded(AllocationFinder *finder, AddressRange range, MemoryKind kind)
{
    add_named(finder, range, FROM_RECORD, kind);
}

void allocation_finder_add_copy(AllocationFinder *finder, AddressRange range)
{
    add_named(finder, range, FROM_COPY, MEMORY_MANAGED);
}

static bool touch(AllocationFinder *finder, uint64_t granule, bool joined, GError **error)
{
    Region *region = address_map_find(&finder->regions_by_number, granule / GRANULES_PER_REGION);
    if (!region) {
        if (finder->regions->len == MOST_REGIONS)
            return fail_input(error, "the accesses touch more 2 MiB blocks than the limit of %d",
                              MOST_REGIONS);
        region = g_new0(Region, 1);
        region->number = granule / GRANULES_PER_REGION;
        g_ptr_array_add(finder->regions, region);
        address_map_insert(&finder->regions_by_number, region->number, region);
    }
    size_t word = granule % GRANULES_PER_REGION / 64;
    region->touched[word] |= UINT64_C(1) << granule % 64;
    region->joined[word] |= (uint64_t)joined << granule % 64;
    return true;
}

bool allocation_finder_add_access(AllocationFinder *finder, const TraceRun *runs,
                                  uint32_t run_count, GError **error)
{
    for (const TraceRun *run = runs; run < runs + run_count; run++) {
        for (uint32_t piece = 0; piece < run->count; piece++) {
            uint64_t start = run_piece_start(run, piece), first = start / GRANULE_BYTES;
            for (uint64_t granule = first; granule * GRANULE_BYTES < start + run->bytes; granule++)
                if (!touch(finder, granule, granule > first, error))
                    return false;
        }
    }
    return true;
}

static bool is_joined(const AllocationFinder *finder, uint64_t granule)
{
    const Region *region =
        address_map_find(&finder->regions_by_number, granule / GRANULES_PER_REGION);
    return region && region->joined[granule % GRANULES_PER_REGION / 64] >> granule % 64 & 1;
}

/* Extents come in order of their starts. */
static void append_or_merge(const AllocationFinder *finder, GArray *found, Extent next)
{
    Extent *last = found->len ? &g_array_index(found, Extent, found->len - 1) : NULL;
    bool merges = last && (next.first < last->end ||
                           (last->evidence == FROM_ACCESSES && next.evidence == FROM_ACCESSES &&
                            next.first - last->end <= LARGEST_GAP_GRANULES) ||
                           (next.first == last->end && is_joined(finder, next.first)));
    if (!merges) {
        g_array_append_val(found, next);
        return;
    }
    last->end = MAX(last->end, next.end);
    if (next.evidence > last->evidence) {
        last->evidence = next.evidence;
        last->kind = next.kind;
    }
}

static int compare_extents(const void *a, const void *b)
{
    const Extent *left = a, *right = b;
    return (left->first > right->first) - (left->first < right->first);
}

static int compare_regions(const void *a, const void *b)
{
    const Region *left = *(Region *const *)a, *right = *(Region *const *)b;
    return (left->number > right->number) - (left->number < right->number);
}

static GArray *find_extents(AllocationFinder *finder)
{
    GArray *found = g_array_new(FALSE, FALSE, sizeof(Extent)), *named = finder->named;
    g_array_sort(named, compare_extents);
    g_ptr_array_sort(finder->regions, compare_regions);
    guint next = 0;
    for (guint i = 0; i < finder->regions->len; i++) {
        const Region *region = finder->regions->pdata[i];
        for (size_t word = 0; word < G_N_ELEMENTS(region->touched); word++) {
            FOR_EACH_BIT (bit, region->touched[word]) {
                uint64_t granule = region->number * GRANULES_PER_REGION + word * 64 + bit;
                while (next < named->len && g_array_index(named, Extent, next).first <= granule)
                    append_or_merge(finder, found, g_array_index(named, Extent, next++));
                append_or_merge(finder, found, (Extent){.first = granule, .end = granule + 1});
            }
        }
    }
    while (next < named->len)
        append_or_merge(finder, found, g_array_index(named, Extent, next++));
    return found;
}

size_t allocation_finder_finish(AllocationFinder *finder, Trace *trace)
{
    g_autoptr(GArray) found = find_extents(finder);
    g_autofree TraceItem *items = g_new(TraceItem, found->len);
    size_t inferred = 0;
    for (guint i = 0; i < found->len; i++) {
        const Extent *extent = &g_array_index(found, Extent, i);
        items[i] = trace_item(ITEM_ALLOC);
        items[i].range = (AddressRange){extent->first * GRANULE_BYTES,
                                        (extent->end - extent->first) * GRANULE_BYTES};
        items[i].memory = extent->kind;
        inferred += extent->evidence != FROM_RECORD;
    }
    g_array_prepend_vals(trace->items, items, found->len);
    return inferred;
}
