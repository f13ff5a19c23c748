#include "capture/emulator/machine/memory/load_store.h"

#include "capture/emulator/machine/memory/addressing.h"
#include "capture/emulator/machine/memory/journal.h"
#include "capture/emulator/machine/memory/shapes.h"
#include "capture/emulator/machine/trace/warp_trace.h"

enum { PREFETCHED_TURNS = 4, HOST_LINE_BYTES = 64 };

/* The functions here get the widths of addresses and of elements as constants, which yields a lean
 * copy for each common case. `memory` is the first running lane's. */

ALWAYS_INLINE uint64_t read_bytes(uintptr_t memory, size_t bytes)
{
    uint64_t value = 0;
    memcpy(&value, (const void *)memory, bytes);
    return value;
}

ALWAYS_INLINE void load_row(void *values, const AccessShape *shape, uintptr_t memory,
                            bool has_wide_address, size_t bytes)
{
    bool is_wide = bytes == sizeof(uint64_t);
    const unsigned vectors = (unsigned)GROUP_LANES / VECTOR_LANES << is_wide;
    if (shape->pattern == LANES_ALIKE) {
        row_fill(values, is_wide, read_bytes(memory, bytes));
        return;
    }
    if (bytes >= sizeof(uint32_t) && shape->pattern == LANES_IN_LINE) {
        row_copy(values, (const void *)memory, is_wide);
        return;
    }
    for (unsigned group = 0, first = 0; group < LANE_GROUPS; group++, first += GROUP_LANES) {
        LanePattern pattern = shape->group_patterns[group];
        uintptr_t start =
            memory + (uintptr_t)(intptr_t)shape_offset(shape, has_wide_address, first);
        Vector *own = (Vector *)values + group * vectors;
        if (pattern == LANES_SCATTERED) {
            _Pragma("GCC unroll 8") for (unsigned lane = first; lane < first + GROUP_LANES; lane++)
                row_set(values, is_wide, lane,
                        read_bytes(memory + (uintptr_t)(intptr_t)shape_offset(
                                                shape, has_wide_address, lane),
                                   bytes));
        } else {
            for (unsigned i = 0; i < vectors; i++)
                own[i] = pattern == LANES_IN_LINE ? ((const Vector *)start)[i]
                                                  : vector_of(read_bytes(start, bytes), is_wide);
        }
    }
}

/* Of several lanes that write to one address, the last wins. */
ALWAYS_INLINE void store_row(const char *values, uint32_t lanes, const AccessShape *shape,
                             uintptr_t memory, bool has_wide_address, size_t bytes)
{
    bool is_wide = bytes == sizeof(uint64_t);
    const size_t stride = MAX(bytes, sizeof(uint32_t));
    if (bytes >= sizeof(uint32_t) && shape->pattern == LANES_IN_LINE) {
        row_copy((void *)memory, values, is_wide);
        return;
    }
    for (unsigned group = 0, first = 0; group < LANE_GROUPS; group++, first += GROUP_LANES)
        if (bytes >= sizeof(uint32_t) && shape->group_patterns[group] == LANES_IN_LINE)
            memcpy((void *)(memory +
                            (uintptr_t)(intptr_t)shape_offset(shape, has_wide_address, first)),
                   values + first * stride, GROUP_LANES * bytes);
        else
            FOR_EACH_BIT (lane, lanes & 0xffU << first)
                memcpy((void *)(memory + (uintptr_t)(intptr_t)shape_offset(shape, has_wide_address,
                                                                           (unsigned)lane)),
                       values + lane * stride, bytes);
}

ALWAYS_INLINE void move_element(const Warp *warp, const Action *action, unsigned index,
                                const AccessShape *shape, uintptr_t memory, bool writes,
                                bool has_wide_address, size_t bytes)
{
    if (writes) {
        store_row(warp_row(warp, action->operands[1 + index]), warp->path.lanes, shape, memory,
                  has_wide_address, bytes);
        return;
    }
    void *values = result_begin(warp, action, index);
    load_row(values, shape, memory, has_wide_address, bytes);
    result_end(warp, action, index, values, bytes == sizeof(uint64_t));
}

/* For whatever is not one 32-bit value. */
static void move_elements(const Warp *warp, const Action *action, const AccessShape *shape,
                          uintptr_t memory, bool has_wide_address)
{
    bool writes = action->kind == ACTION_STORE;
    for (unsigned i = 0; i < action->elements; i++, memory += action->element_bytes)
        if (action->element_bytes == 4)
            move_element(warp, action, i, shape, memory, writes, has_wide_address, 4);
        else if (action->element_bytes == 8)
            move_element(warp, action, i, shape, memory, writes, has_wide_address, 8);
        else if (action->element_bytes == 2)
            move_element(warp, action, i, shape, memory, writes, has_wide_address, 2);
        else
            move_element(warp, action, i, shape, memory, writes, has_wide_address, 1);
}

static void note_in_journal(Journal *journal, const Action *action, const AccessShape *shape,
                            char *memory)
{
    size_t bytes = (size_t)action->element_bytes * action->elements;
    bool writes = action->kind == ACTION_STORE;
    if (shape->pattern != LANES_SCATTERED) {
        journal_note(journal, memory, shape->span, writes);
        return;
    }
    for (unsigned lane = 0; lane < WARP_LANES;) {
        LanePattern pattern = shape->group_patterns[lane / GROUP_LANES];
        journal_note(journal, memory + shape_offset(shape, action->has_wide_address, lane),
                     pattern == LANES_IN_LINE ? GROUP_LANES * bytes : bytes, writes);
        lane += pattern == LANES_SCATTERED ? 1 : GROUP_LANES;
    }
}

static void record_runs(Warp *warp, const Action *action, AccessShape *shape, uint64_t first,
                        OpKind kind)
{
    TraceRun runs[WARP_LANES];
    warp_trace_access(warp, action, kind, runs,
                      shape_coalesce(shape, action->has_wide_address, first, runs));
}

ALWAYS_INLINE void record(Warp *warp, const Action *action, AccessShape *shape, uint64_t first,
                          OpKind kind)
{
    uint64_t start = (first + (uint64_t)(int64_t)shape->least) / SECTOR_BYTES * SECTOR_BYTES;
    uint64_t bytes =
        divide_up(first + (uint64_t)(int64_t)shape->least + shape->span - start, SECTOR_BYTES) *
        SECTOR_BYTES;
    if (shape->pattern != LANES_SCATTERED || bytes <= 2 * SECTOR_BYTES)
        warp_trace_plain_access(warp, action, op_plain(kind, action->pc, start, (uint32_t)bytes));
    else
        record_runs(warp, action, shape, first, kind);
}

static bool access_by_lane(Warp *warp, const Action *action)
{
    bool writes = action->kind == ACTION_STORE;
    size_t element_bytes = action->element_bytes, bytes = element_bytes * action->elements;
    bool is_wide = element_bytes == sizeof(uint64_t);
    LaneAccess access;
    lane_access_begin(&access, warp, action, writes ? OP_WRITE : OP_READ);
    FOR_EACH_BIT (bit, warp->path.lanes) {
        unsigned lane = (unsigned)bit;
        char *memory =
            lane_access_find(&access, lane, action->space, lane_address(warp, action, lane), bytes);
        if (!memory)
            return false;
        for (unsigned i = 0; i < action->elements; i++, memory += element_bytes)
            if (writes)
                memcpy(memory,
                       &(uint64_t){row_value(warp_operand(warp, action, 1 + i), is_wide, lane)},
                       element_bytes);
            else
                row_set(warp->rows + action->results[i], is_wide, lane,
                        read_bytes((uintptr_t)memory, element_bytes));
    }
    lane_access_end(&access, (uint32_t)bytes);
    return true;
}

/* Its lanes' places depend on more than their distance, so it gets a shape of its own. */
static void access_local_memory(const Warp *warp, const Action *action, const AccessShape *shape,
                                uint32_t first)
{
    AccessShape places;
    places.pattern = LANES_SCATTERED;
    memset(places.group_patterns, LANES_SCATTERED, sizeof places.group_patterns);
    FOR_EACH_LANE (lane)
        row_set(places.offsets, false, lane,
                local_position(
                    first + (uint32_t)shape_offset(shape, action->has_wide_address, lane), lane));
    move_elements(warp, action, &places, (uintptr_t)warp->local, false);
}

/* What is not aligned, or not within one region, goes lane by lane. `space` is SPACE_GENERIC unless
 * the caller knows better. */
ALWAYS_INLINE bool access_as(Warp *warp, const Action *action, bool writes, bool has_wide_address,
                             StateSpace space)
{
    Core *core = warp->core;
    Site *site = &core->sites[action->site];
    AccessShape *shape = site->shape;
    const void *addresses = warp_operand(warp, action, 0);
    uint32_t lanes = warp->path.lanes, bytes = (uint32_t)action->element_bytes * action->elements;
    uint64_t first = row_value(addresses, has_wide_address, (unsigned)__builtin_ctz(lanes)),
             window = 0;
    if (G_UNLIKELY(!shape || shape->key != shape_key(action, lanes) ||
                   !shape_fits(shape, addresses, first, lanes, has_wide_address)) &&
        !(shape = site->shape = shape_find(core->shapes, action, addresses, lanes)))
        return access_by_lane(warp, action);
    first += (uint64_t)action->offset +
             (!space && action->is_in_frame ? warp->path.frame->local_start : 0);
    first = has_wide_address ? first : (uint32_t)first;
    if (!space && !(space = action->space)) {
        window = first - first % WINDOW_BYTES;
        space = window == SHARED_WINDOW  ? SPACE_SHARED
                : window == LOCAL_WINDOW ? SPACE_LOCAL
                                         : SPACE_GLOBAL;
    }
    uint64_t start = first + (uint64_t)(int64_t)shape->least;
    uintptr_t memory;
    if (G_UNLIKELY((first & (bytes - 1)) | shape->misaligned))
        return access_by_lane(warp, action);
    if (space == SPACE_SHARED) {
        if (G_UNLIKELY(
                !region_holds(&(Region){.start = window, .bytes = core->setting->shared_bytes},
                              start, shape->span)))
            return access_by_lane(warp, action);
        memory = (uintptr_t)warp->cta->shared + (first - window);
        count_shared_access(warp, shape_bank_turns(shape, has_wide_address, first),
                            action->has_neighbour && shape->group_patterns[0] == LANES_ALIKE);
    } else if (space == SPACE_LOCAL) {
        if (bytes > LOCAL_CELL_BYTES ||
            !region_holds(&(Region){.start = window, .bytes = warp->path.frame->local_end}, start,
                          shape->span))
            return access_by_lane(warp, action);
        access_local_memory(warp, action, shape, (uint32_t)first);
        return true;
    } else {
        if (G_UNLIKELY(!region_holds(&site->region, start, shape->span)) &&
            !(site_find(core, site, start, writes) &&
              region_holds(&site->region, start, shape->span)))
            return !core->error && access_by_lane(warp, action);
        memory = (uintptr_t)site->region.memory + (first - site->region.start);
        if (site->is_journalled)
            note_in_journal(core->journal, action, shape, (char *)memory);
        if (site->region.use == REGION_RECORDED)
            record(warp, action, shape, first, writes ? OP_WRITE : OP_READ);
        warp->trace.segment.needs_lookup |= site->region.needs_lookup;
        /* A GPU hides memory's latency with other warps. Here an instruction's stride must do. */
        const char *ahead =
            (const char *)(memory + PREFETCHED_TURNS * (first - site->last_address));
        __builtin_prefetch(ahead);
        __builtin_prefetch(ahead + HOST_LINE_BYTES);
        site->last_address = first;
    }
    if (bytes == sizeof(uint32_t) && action->elements == 1)
        move_element(warp, action, 0, shape, memory, writes, has_wide_address, sizeof(uint32_t));
    else
        move_elements(warp, action, shape, memory, has_wide_address);
    return true;
}

#define ACCESS(name, writes, has_wide_address, space)                                              \
    static bool name(Warp *warp, const Action *action)                                             \
    {                                                                                              \
        warp->progress += (writes);                                                                \
        return access_as(warp, action, writes, has_wide_address, space);                           \
    }

ACCESS(load_global, false, true, SPACE_GLOBAL)
ACCESS(load_shared, false, false, SPACE_SHARED)
ACCESS(load_anywhere, false, action->has_wide_address, SPACE_GENERIC)
ACCESS(store_global, true, true, SPACE_GLOBAL)
ACCESS(store_shared, true, false, SPACE_SHARED)
ACCESS(store_anywhere, true, action->has_wide_address, SPACE_GENERIC)

static bool copy(Warp *warp, const Action *action)
{
    bool writes = action->variant == COPY_TO_GLOBAL;
    uint32_t widest_bytes = 0;
    LaneAccess access;
    lane_access_begin(&access, warp, action, writes ? OP_WRITE : OP_READ);
    warp->progress++;
    FOR_EACH_BIT (bit, warp->path.lanes) {
        unsigned lane = (unsigned)bit;
        uint32_t bytes = warp_operand(warp, action, 2)[lane];
        uint32_t copied_bytes = MIN(bytes, warp_operand(warp, action, 3)[lane]);
        char *shared = lane_access_find(&access, lane, SPACE_SHARED,
                                        warp_operand(warp, action, 1)[lane], bytes);
        char *global = shared && copied_bytes
                           ? lane_access_find(&access, lane, SPACE_GLOBAL,
                                              lane_address(warp, action, lane), copied_bytes)
                           : shared;
        if (!global)
            return false;
        memmove(writes ? global : shared, writes ? shared : global, copied_bytes);
        memset(shared + copied_bytes, 0, bytes - copied_bytes);
        widest_bytes = MAX(widest_bytes, copied_bytes);
    }
    /* As in hardware capture, the shared side is not counted. */
    access.shared_count = 0;
    lane_access_end(&access, widest_bytes);
    return true;
}

MemoryAction *memory_action_for(const Action *action)
{
    bool writes = action->kind == ACTION_STORE;
    if (action->kind == ACTION_COPY)
        return copy;
    if (action->space == SPACE_GLOBAL && action->has_wide_address)
        return writes ? store_global : load_global;
    if (action->space == SPACE_SHARED && !action->has_wide_address)
        return writes ? store_shared : load_shared;
    return writes ? store_anywhere : load_anywhere;
}
