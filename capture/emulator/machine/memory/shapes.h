/* A shape is where an access's lanes lie, counted from the first. Nearly every instruction has the
 * same shape each time, and a kernel has few. So what follows from one is worked out once. */
#pragma once

#include "capture/emulator/machine/state.h"

enum { GROUP_LANES = 8, LANE_GROUPS = WARP_LANES / GROUP_LANES, MOST_KEPT_RUNS = 4 };

typedef enum { LANES_ALIKE, LANES_IN_LINE, LANES_SCATTERED, LANES_IDLE } LanePattern;

/* A TraceRun in sectors, from the first lane's. */
typedef struct {
    int32_t start, stride;
    uint8_t sectors, count;
} KeptRun;

struct AccessShape {
    uint64_t key; /* from shape_key */
    int32_t least;
    uint32_t span;       /* from there to the end of the last lane's bytes */
    uint32_t misaligned; /* the bits that would be set, were the first lane aligned */
    uint8_t pattern, group_patterns[LANE_GROUPS];
    /* What depends on the first lane's place in its word or sector, as far as it has been needed.
     */
    uint8_t bank_turns[sizeof(uint32_t)], run_counts[SECTOR_BYTES];
    /* A row as wide as the addresses, with 0 for lanes that are not running. */
    _Alignas(VECTOR_BYTES) uint64_t offsets[WARP_LANES];
    KeptRun runs[SECTOR_BYTES][MOST_KEPT_RUNS];
};

ShapeTable *shape_table_new(void);
void shape_table_free(ShapeTable *table);

ALWAYS_INLINE uint64_t shape_key(const Action *action, uint32_t lanes)
{
    uint32_t layout;
    memcpy(&layout, &action->element_bytes, sizeof layout);
    return (uint64_t)layout << 32 | lanes;
}

ALWAYS_INLINE Vector offsets_from(const void *addresses, unsigned index, uint64_t first,
                                  bool is_wide)
{
    return is_wide ? (Vector)(((const WideVector *)addresses)[index] - first)
                   : (Vector)(((const Vector *)addresses)[index] - (uint32_t)first);
}

ALWAYS_INLINE bool shape_fits(const AccessShape *shape, const void *addresses, uint64_t first,
                              uint32_t lanes, bool is_wide)
{
    Vector differences = {0};
    if (G_LIKELY(lanes == UINT32_MAX)) {
        FOR_EACH_VECTOR (i, is_wide)
            differences |=
                offsets_from(addresses, i, first, is_wide) ^ ((const Vector *)shape->offsets)[i];
    } else {
        FOR_EACH_VECTOR (i, is_wide)
            differences |=
                (offsets_from(addresses, i, first, is_wide) ^ ((const Vector *)shape->offsets)[i]) &
                vector_mask(lanes, i, is_wide);
    }
    return vector_is_zero(differences);
}

ALWAYS_INLINE int32_t shape_offset(const AccessShape *shape, bool is_wide, unsigned lane)
{
    return (int32_t)row_value(shape->offsets, is_wide, lane);
}

/* Valid until the table's next. Null if the lanes are gigabytes apart. */
AccessShape *shape_find(ShapeTable *table, const Action *action, const void *addresses,
                        uint32_t lanes);

/* For a first lane at that address. */
uint32_t shape_count_turns(AccessShape *shape, bool is_wide, uint64_t first);

ALWAYS_INLINE uint32_t shape_bank_turns(AccessShape *shape, bool is_wide, uint64_t first)
{
    uint32_t turns = shape->bank_turns[first % sizeof(uint32_t)];
    return G_LIKELY(turns) ? turns : shape_count_turns(shape, is_wide, first);
}

/* What runs_from_lanes makes of it. */
uint32_t shape_coalesce(AccessShape *shape, bool is_wide, uint64_t first, TraceRun *runs);
