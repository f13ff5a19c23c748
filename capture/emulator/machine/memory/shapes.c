#include "capture/emulator/machine/memory/shapes.h"

#include "capture/emulator/machine/memory/addressing.h"

enum { TABLE_BITS = 7, WIDEST_OFFSET = 1 << 30 };

struct ShapeTable {
    AccessShape shapes[1 << TABLE_BITS];
};

/* Most launches use a few entries, so only the keys are cleared. */
ShapeTable *shape_table_new(void)
{
    ShapeTable *table = g_aligned_alloc(1, sizeof *table, _Alignof(ShapeTable));
    for (size_t i = 0; i < G_N_ELEMENTS(table->shapes); i++)
        table->shapes[i].key = 0;
    return table;
}

void shape_table_free(ShapeTable *table)
{
    g_aligned_free(table);
}

static LanePattern pattern_of(const int32_t *offsets, unsigned count, uint32_t running,
                              int32_t stride)
{
    uint32_t differ = 0, leave_line = 0;
    for (unsigned i = 0; i < count; i++) {
        differ |= (uint32_t)(offsets[i] ^ offsets[0]);
        leave_line |= (uint32_t)(offsets[i] ^ (offsets[0] + (int32_t)i * stride));
    }
    return !running                                               ? LANES_IDLE
           : !differ                                              ? LANES_ALIKE
           : !leave_line && running == UINT32_MAX >> (32 - count) ? LANES_IN_LINE
                                                                  : LANES_SCATTERED;
}

ALWAYS_INLINE bool describe(AccessShape *shape, const Action *action, uint32_t lanes, bool is_wide)
{
    int32_t offsets[WARP_LANES], least = 0, most = 0, bits = 0;
    uint64_t beyond = 0;
    FOR_EACH_LANE (lane) {
        offsets[lane] = shape_offset(shape, is_wide, lane);
        beyond |= is_wide ? shape->offsets[lane] + WIDEST_OFFSET / 2
                          : (uint32_t)offsets[lane] + WIDEST_OFFSET / 2U;
        least = MIN(least, offsets[lane]);
        most = MAX(most, offsets[lane]);
        bits |= offsets[lane];
    }
    if (beyond >= WIDEST_OFFSET)
        return false;
    uint32_t bytes = (uint32_t)action->element_bytes * action->elements;
    /* Only whole registers that lie side by side can be copied as they are. */
    int32_t stride = action->elements == 1 && bytes >= sizeof(uint32_t) ? (int32_t)bytes : 0;
    shape->least = least;
    shape->span = (uint32_t)(most - least) + bytes;
    shape->misaligned = (uint32_t)bits & (bytes - 1);
    shape->pattern = (uint8_t)pattern_of(offsets, WARP_LANES, lanes, stride);
    for (unsigned group = 0; group < LANE_GROUPS; group++)
        shape->group_patterns[group] =
            (uint8_t)pattern_of(offsets + group * GROUP_LANES, GROUP_LANES,
                                lanes >> group * GROUP_LANES & 0xff, stride);
    memset(shape->bank_turns, 0, sizeof shape->bank_turns);
    memset(shape->run_counts, 0, sizeof shape->run_counts);
    return true;
}

ALWAYS_INLINE AccessShape *find_as(ShapeTable *table, const Action *action, const void *addresses,
                                   uint32_t lanes, bool is_wide)
{
    uint64_t first = row_value(addresses, is_wide, (unsigned)__builtin_ctz(lanes)),
             key = shape_key(action, lanes);
    Vector offsets[2 * ROW_VECTORS], mixed = {0};
    FOR_EACH_VECTOR (i, is_wide) {
        offsets[i] = offsets_from(addresses, i, first, is_wide) & vector_mask(lanes, i, is_wide);
        mixed += mixed + offsets[i];
    }
    uint64_t hash = key;
    for (unsigned i = 0; i < VECTOR_LANES / 2; i++)
        hash += hash * 8 + ((WideVector)mixed)[i];
    AccessShape *shape = &table->shapes[hash * UINT64_C(0x9e3779b97f4a7c15) >> (64 - TABLE_BITS)];
    if (shape->key == key && shape_fits(shape, addresses, first, lanes, is_wide))
        return shape;
    row_copy(shape->offsets, offsets, is_wide);
    shape->key = describe(shape, action, lanes, is_wide) ? key : 0;
    return shape->key ? shape : NULL;
}

AccessShape *shape_find(ShapeTable *table, const Action *action, const void *addresses,
                        uint32_t lanes)
{
    return action->has_wide_address ? find_as(table, action, addresses, lanes, true)
                                    : find_as(table, action, addresses, lanes, false);
}

uint32_t shape_count_turns(AccessShape *shape, bool is_wide, uint64_t first)
{
    uint32_t addresses[WARP_LANES];
    FOR_EACH_LANE (lane)
        addresses[lane] = (uint32_t)first + (uint32_t)shape_offset(shape, is_wide, lane);
    return shape->bank_turns[first % sizeof(uint32_t)] =
               (uint8_t)shared_turns(addresses, WARP_LANES);
}

/* Each sector's place is the number of those below it, which vectors count without a branch. */
static uint32_t sort_distinct_sectors(const int32_t *sectors, uint64_t first_sector,
                                      uint64_t *addresses)
{
    int32_t places[WARP_LANES] = {0};
    uint32_t taken = 0, count = 0;
    uint64_t spread[WARP_LANES];
    FOR_EACH_LANE (other)
        FOR_EACH_LANE (lane)
            places[lane] += sectors[other] < sectors[lane];
    FOR_EACH_LANE (lane) {
        spread[places[lane]] = (first_sector + (uint64_t)(int64_t)sectors[lane]) * SECTOR_BYTES;
        taken |= 1U << places[lane];
    }
    FOR_EACH_BIT (index, taken)
        addresses[count++] = spread[index];
    return count;
}

uint32_t shape_coalesce(AccessShape *shape, bool is_wide, uint64_t first, TraceRun *runs)
{
    uint64_t place = first % SECTOR_BYTES, origin = first - place;
    KeptRun *kept = shape->runs[place];
    for (uint32_t i = 0; i < shape->run_counts[place]; i++)
        runs[i] = (TraceRun){origin + (uint64_t)((int64_t)kept[i].start * SECTOR_BYTES),
                             (int64_t)kept[i].stride * SECTOR_BYTES,
                             kept[i].sectors * (uint32_t)SECTOR_BYTES, kept[i].count};
    if (shape->run_counts[place])
        return shape->run_counts[place];
    int32_t sectors[WARP_LANES];
    uint64_t addresses[WARP_LANES];
    /* An aligned access never leaves its sector. */
    FOR_EACH_LANE (lane)
        sectors[lane] =
            (shape_offset(shape, is_wide, lane) + (int32_t)place) >> __builtin_ctz(SECTOR_BYTES);
    uint32_t count =
        runs_from_lanes(OP_READ, addresses,
                        sort_distinct_sectors(sectors, first / SECTOR_BYTES, addresses), 1, runs);
    shape->run_counts[place] = count <= MOST_KEPT_RUNS ? (uint8_t)count : 0;
    for (uint32_t i = 0; i < shape->run_counts[place]; i++)
        kept[i] = (KeptRun){(int32_t)((int64_t)(runs[i].start - origin) / SECTOR_BYTES),
                            (int32_t)(runs[i].stride / SECTOR_BYTES),
                            (uint8_t)(runs[i].bytes / SECTOR_BYTES), (uint8_t)runs[i].count};
    return count;
}
