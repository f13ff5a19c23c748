#include "capture/emulator/machine/memory/load_store.h"

#include "capture/emulator/machine/memory/addressing.h"
#include "capture/emulator/machine/memory/journal.h"
#include "capture/emulator/machine/trace/warp_trace.h"

typedef enum { LANES_ALIKE, LANES_IN_LINE, LANES_SCATTERED } Pattern;

/* Where the lanes' addresses lie, from `origin`. Lanes that are not running copy one that is. */
typedef struct {
    Pattern pattern;
    uint64_t origin;
    uint32_t least, most, any_bits;
    uint32_t offsets[WARP_LANES]; /* only if they are scattered */
} Spread;

/* The two patterns that most accesses have need no more than the first address. */
ALWAYS_INLINE bool has_simple_pattern(const Warp *warp, const Action *action, Pattern *pattern)
{
    const void *row = warp_operand(warp, action, 0);
    uint32_t bytes = action->element_bytes;
    bool differ, leave_line;
    if (warp->path.lanes != UINT32_MAX)
        return false;
    if (action->has_wide_address) {
        const uint64_t *addresses = row;
        uint64_t from_first = 0, from_line = 0, in_line = addresses[0];
        FOR_EACH_LANE (lane) {
            from_first |= addresses[lane] ^ addresses[0];
            from_line |= addresses[lane] ^ in_line;
            in_line += bytes;
        }
        differ = from_first, leave_line = from_line;
    } else {
        const uint32_t *addresses = row;
        uint32_t from_first = 0, from_line = 0, in_line = addresses[0];
        FOR_EACH_LANE (lane) {
            from_first |= addresses[lane] ^ addresses[0];
            from_line |= addresses[lane] ^ in_line;
            in_line += bytes;
        }
        differ = from_first, leave_line = from_line;
    }
    *pattern = differ ? LANES_IN_LINE : LANES_ALIKE;
    return !differ || (!leave_line && action->elements == 1 && bytes >= sizeof(uint32_t));
}

/* False if the lanes are gigabytes apart. */
ALWAYS_INLINE bool find_spread(const Warp *warp, const Action *action, Spread *spread)
{
    const void *row = warp_operand(warp, action, 0);
    uint32_t lanes = warp->path.lanes;
    uint64_t first = row_value(row, action->has_wide_address, (unsigned)__builtin_ctz(lanes));
    uint64_t address = first + (uint64_t)action->offset +
                       (action->is_in_frame ? warp->path.frame->local_start : 0);
    address = action->has_wide_address ? address : (uint32_t)address;
    spread->origin = address - address % 4096 - (UINT64_C(1) << 31);
    uint32_t own = (uint32_t)(address - spread->origin), beyond = 0;
    if (has_simple_pattern(warp, action, &spread->pattern)) {
        spread->least = spread->any_bits = own;
        spread->most =
            own +
            (spread->pattern == LANES_IN_LINE ? (WARP_LANES - 1U) * action->element_bytes : 0);
        return true;
    }
    if (action->has_wide_address) {
        FOR_EACH_LANE (lane) {
            uint64_t offset = ((const uint64_t *)row)[lane] - first + own;
            uint32_t runs = -(uint32_t) !!(lanes & lane_bits[lane]);
            beyond |= (uint32_t)(offset >> 32) & runs;
            spread->offsets[lane] = own + (((uint32_t)offset - own) & runs);
        }
    } else {
        FOR_EACH_LANE (lane) {
            uint32_t runs = -(uint32_t) !!(lanes & lane_bits[lane]);
            spread->offsets[lane] =
                own + ((((const uint32_t *)row)[lane] - (uint32_t)first) & runs);
        }
    }
    uint32_t least = own, most = own, any_bits = 0;
    FOR_EACH_LANE (lane) {
        least = MIN(least, spread->offsets[lane]);
        most = MAX(most, spread->offsets[lane]);
        any_bits |= spread->offsets[lane];
    }
    spread->pattern = least == most ? LANES_ALIKE : LANES_SCATTERED;
    spread->least = least, spread->most = most, spread->any_bits = any_bits;
    return !beyond;
}

ALWAYS_INLINE void spell_out(Spread *spread, uint32_t element_bytes)
{
    uint32_t stride = spread->pattern == LANES_IN_LINE ? element_bytes : 0;
    if (spread->pattern != LANES_SCATTERED)
        FOR_EACH_LANE (lane)
            spread->offsets[lane] = spread->least + lane * stride;
    spread->pattern = LANES_SCATTERED;
}

ALWAYS_INLINE uint64_t read_bytes(uintptr_t memory, size_t bytes)
{
    uint64_t value = 0;
    memcpy(&value, (const void *)memory, bytes);
    return value;
}

/* `memory` is where the origin would be. */
ALWAYS_INLINE void load_elements(const Warp *warp, const Action *action, const Spread *spread,
                                 uintptr_t memory, size_t bytes)
{
    bool is_wide = bytes == sizeof(uint64_t);
    for (unsigned i = 0; i < action->elements; i++, memory += bytes) {
        uint64_t spare[WARP_LANES], first = read_bytes(memory + spread->least, bytes);
        void *values = result_begin(warp, action, i, spare);
        if (spread->pattern == LANES_ALIKE) {
            FOR_EACH_LANE (lane)
                row_set(values, is_wide, lane, first);
        } else if (spread->pattern == LANES_IN_LINE) {
            LANES_ARE_INDEPENDENT
            FOR_EACH_LANE (lane)
                row_set(values, is_wide, lane,
                        row_value((const void *)(memory + spread->least), is_wide, lane));
        } else {
            LANES_ARE_INDEPENDENT
            FOR_EACH_LANE (lane)
                row_set(values, is_wide, lane, read_bytes(memory + spread->offsets[lane], bytes));
        }
        result_end(warp, action, i, values, is_wide);
    }
}

ALWAYS_INLINE void store_elements(const Warp *warp, const Action *action, const Spread *spread,
                                  uintptr_t memory, size_t bytes)
{
    bool is_wide = bytes == sizeof(uint64_t);
    uint32_t lanes = warp->path.lanes;
    for (unsigned i = 0; i < action->elements; i++, memory += bytes) {
        const char *values = warp_row(warp, action->operands[1 + i]);
        size_t stride = MAX(bytes, sizeof(uint32_t));
        if (spread->pattern == LANES_ALIKE) {
            memcpy((void *)(memory + spread->least), values + (size_t)__builtin_ctz(lanes) * stride,
                   bytes);
        } else if (spread->pattern == LANES_IN_LINE) {
            LANES_ARE_INDEPENDENT
            FOR_EACH_LANE (lane)
                row_set((void *)(memory + spread->least), is_wide, lane,
                        row_value(values, is_wide, lane));
        } else {
            FOR_EACH_BIT (lane, lanes)
                memcpy((void *)(memory + spread->offsets[lane]), values + lane * stride, bytes);
        }
    }
}

ALWAYS_INLINE void move_as(const Warp *warp, const Action *action, const Spread *spread,
                           uintptr_t memory, bool writes, size_t bytes)
{
    if (writes)
        store_elements(warp, action, spread, memory, bytes);
    else
        load_elements(warp, action, spread, memory, bytes);
}

ALWAYS_INLINE void move(const Warp *warp, const Action *action, const Spread *spread,
                        uintptr_t memory, bool writes)
{
    if (action->element_bytes == 4)
        move_as(warp, action, spread, memory, writes, 4);
    else if (action->element_bytes == 8)
        move_as(warp, action, spread, memory, writes, 8);
    else if (action->element_bytes == 2)
        move_as(warp, action, spread, memory, writes, 2);
    else
        move_as(warp, action, spread, memory, writes, 1);
}

ALWAYS_INLINE uint32_t bank_turns(const Spread *spread)
{
    const uint32_t row_bytes = SHARED_BANKS * sizeof(uint32_t);
    uint32_t span = spread->most - spread->least / 4 * 4;
    if (span < row_bytes || spread->pattern == LANES_IN_LINE)
        return span / row_bytes + 1;
    uint32_t banks = 0, changes = 1;
    FOR_EACH_LANE (lane)
        banks |= 1U << spread->offsets[lane] / 4 % SHARED_BANKS;
    for (unsigned lane = 1; lane < WARP_LANES; lane++)
        changes += spread->offsets[lane] / 4 != spread->offsets[lane - 1] / 4;
    return (uint32_t)__builtin_popcount(banks) == changes
               ? 1
               : shared_turns(spread->offsets, WARP_LANES);
}

/* What runs_from_lanes would make of them, with short cuts for a range and for a column. */
ALWAYS_INLINE uint32_t coalesce(const Spread *spread, TraceRun *runs)
{
    uint32_t first = spread->least / SECTOR_BYTES,
             sectors = spread->most / SECTOR_BYTES - first + 1;
    runs[0] =
        (TraceRun){spread->origin + (uint64_t)first * SECTOR_BYTES, 0, sectors * SECTOR_BYTES, 1};
    if (spread->pattern != LANES_SCATTERED || sectors <= 2)
        return 1;
    const uint32_t *offsets = spread->offsets;
    uint32_t stride = offsets[1] - offsets[0], used = 0, uneven = 0;
    FOR_EACH_LANE (lane) {
        used |= 1U << (offsets[lane] / SECTOR_BYTES - first) % 32;
        uneven |= offsets[lane] ^ (offsets[0] + lane * stride);
    }
    if (sectors <= 32 && (uint32_t)__builtin_popcount(used) == sectors)
        return 1;
    if (!uneven && stride % SECTOR_BYTES == 0 &&
        (uint64_t)stride * (WARP_LANES - 1) == spread->most - spread->least) {
        runs[0] = (TraceRun){runs[0].start, stride, SECTOR_BYTES, WARP_LANES};
        return 1;
    }
    uint64_t addresses[WARP_LANES];
    uint32_t count = 0;
    FOR_EACH_LANE (lane) {
        addresses[count] = spread->origin + offsets[lane];
        count += !lane || (offsets[lane] ^ offsets[lane - 1]) >= SECTOR_BYTES;
    }
    return runs_from_lanes(addresses, count, 1, runs);
}

static void note_in_journal(Journal *journal, const Spread *spread, uintptr_t memory, size_t bytes,
                            bool writes)
{
    if (spread->pattern != LANES_SCATTERED) {
        journal_note(journal, (char *)(memory + spread->least),
                     spread->most - spread->least + bytes, writes);
        return;
    }
    for (unsigned first = 0, end; first < WARP_LANES; first = end) {
        for (end = first + 1;
             end < WARP_LANES && spread->offsets[end] == spread->offsets[end - 1] + bytes;)
            end++;
        journal_note(journal, (char *)(memory + spread->offsets[first]), (end - first) * bytes,
                     writes);
    }
}

static bool access_by_lane(Warp *warp, const Action *action, bool writes)
{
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

ALWAYS_INLINE bool access_together(Warp *warp, const Action *action, bool writes)
{
    Core *core = warp->core;
    uint32_t bytes = (uint32_t)action->element_bytes * action->elements;
    Spread spread;
    if (!find_spread(warp, action, &spread) || spread.any_bits & (bytes - 1))
        return access_by_lane(warp, action, writes);
    uint64_t start = spread.origin + spread.least,
             span = (uint64_t)spread.most - spread.least + bytes;
    uint64_t window = action->space == SPACE_GENERIC ? start - start % WINDOW_BYTES : 0;
    uintptr_t memory;
    if (action->space == SPACE_SHARED || window == SHARED_WINDOW) {
        if (!region_holds(&(Region){.start = window, .bytes = core->setting->shared_bytes}, start,
                          span))
            return access_by_lane(warp, action, writes);
        memory = (uintptr_t)warp->cta->shared + (spread.origin - window);
        count_shared_access(warp, bank_turns(&spread),
                            action->has_neighbour && spread.pattern == LANES_ALIKE);
    } else if (action->space == SPACE_LOCAL || window == LOCAL_WINDOW) {
        if (bytes > LOCAL_CELL_BYTES ||
            !region_holds(&(Region){.start = window, .bytes = warp->path.frame->local_end}, start,
                          span))
            return access_by_lane(warp, action, writes);
        spell_out(&spread, action->element_bytes);
        FOR_EACH_LANE (lane)
            spread.offsets[lane] =
                local_position(spread.offsets[lane] + (uint32_t)spread.origin, lane);
        spread.least = 0;
        memory = (uintptr_t)warp->local;
    } else {
        Site *site = &core->sites[action->site];
        if (G_UNLIKELY(!region_holds(&site->region, start, span)) &&
            !(site_find(core, site, start, writes) && region_holds(&site->region, start, span)))
            return !core->error && access_by_lane(warp, action, writes);
        memory = (uintptr_t)site->region.memory + (spread.origin - site->region.start);
        if (site->is_journalled)
            note_in_journal(core->journal, &spread, memory, bytes, writes);
        TraceRun runs[WARP_LANES];
        if (site->region.use == REGION_RECORDED)
            warp_trace_access(warp, action, writes ? OP_WRITE : OP_READ, runs,
                              coalesce(&spread, runs));
    }
    move(warp, action, &spread, memory, writes);
    return true;
}

bool warp_load(Warp *warp, const Action *action)
{
    return access_together(warp, action, false);
}

bool warp_store(Warp *warp, const Action *action)
{
    warp->progress++;
    return access_together(warp, action, true);
}

bool warp_copy(Warp *warp, const Action *action)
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
