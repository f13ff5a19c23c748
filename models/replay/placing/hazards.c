#include "models/replay/placing/hazards.h"

/* Bytes with one history. */
typedef struct {
    AddressRange range;
    void *writer;
    GPtrArray *readers;
} Segment;

struct Hazards {
    GTree *segments; /* disjoint, by their ranges */
};

static int compare_ranges(const void *a, const void *b, void *user G_GNUC_UNUSED)
{
    return address_ranges_compare(a, b);
}

static void segment_free(void *segment)
{
    g_ptr_array_unref(((Segment *)segment)->readers);
    g_free(segment);
}

Hazards *hazards_new(void)
{
    Hazards *hazards = g_new(Hazards, 1);
    hazards->segments = g_tree_new_full(compare_ranges, NULL, NULL, segment_free);
    return hazards;
}

void hazards_free(Hazards *hazards)
{
    g_tree_unref(hazards->segments);
    g_free(hazards);
}

static Segment *insert(Hazards *hazards, AddressRange range, void *writer, GPtrArray *readers)
{
    Segment *segment = g_new(Segment, 1);
    *segment = (Segment){range, writer, readers};
    g_tree_insert(hazards->segments, &segment->range, segment);
    return segment;
}

static void split_at(Hazards *hazards, uint64_t address)
{
    Segment *segment = g_tree_lookup(hazards->segments, &(AddressRange){address, 1});
    if (!segment || segment->range.address == address)
        return;
    AddressRange upper = {address, segment->range.address + segment->range.bytes - address};
    segment->range.bytes -= upper.bytes;
    insert(hazards, upper, segment->writer, g_ptr_array_copy(segment->readers, NULL, NULL));
}

/* The segment that starts at the address, which is made if there is a gap. */
static Segment *segment_from(Hazards *hazards, uint64_t address, uint64_t end)
{
    GTreeNode *node = g_tree_lower_bound(hazards->segments, &(AddressRange){address, 1});
    Segment *next = node ? g_tree_node_value(node) : NULL;
    if (next && next->range.address == address)
        return next;
    uint64_t gap_end = next ? MIN(end, next->range.address) : end;
    return insert(hazards, (AddressRange){address, gap_end - address}, NULL, g_ptr_array_new());
}

void hazards_add(Hazards *hazards, AddressRange range, bool writes, void *user, GPtrArray *earlier)
{
    uint64_t end = range.address + range.bytes;
    split_at(hazards, range.address);
    split_at(hazards, end);
    for (uint64_t address = range.address; address < end;) {
        Segment *segment = segment_from(hazards, address, end);
        address += segment->range.bytes;
        if (segment->writer)
            g_ptr_array_add(earlier, segment->writer);
        if (writes) {
            g_ptr_array_extend(earlier, segment->readers, NULL, NULL);
            g_tree_remove(hazards->segments, &segment->range);
        } else {
            g_ptr_array_add(segment->readers, user);
        }
    }
    if (writes && range.bytes)
        insert(hazards, range, user, g_ptr_array_new());
}
