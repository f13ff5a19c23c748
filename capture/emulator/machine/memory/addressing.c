#include "capture/emulator/machine/memory/addressing.h"

#include "capture/emulator/machine/memory/journal.h"
#include "capture/emulator/machine/trace/warp_trace.h"

#include <stdlib.h>

#define OUT_OF_BOUNDS_ADVICE "fix the program, or pass --out-of-bounds skip"

bool site_find(Core *core, Site *site, uint64_t address, bool writes)
{
    const Setting *setting = core->setting;
    const Host *host = &setting->launch.host;
    Region region =
        region_holds(&setting->workspace, address, 1) ? setting->workspace : setting->parameters;
    if ((!region_holds(&region, address, 1) && !host->find(host->user, address, &region)) ||
        (writes && region.use == REGION_READ_ONLY))
        return false;
    void *start = GSIZE_TO_POINTER(region.start);
    bool is_written = g_hash_table_contains(core->written_starts, start);
    if (writes && !is_written) {
        /* Other cores have been reading it without a note, so the round must start again. */
        if (core->journal) {
            core->newly_written_start = region.start;
            return fail_run(&core->error, "the kernel writes to another allocation");
        }
        g_hash_table_add(core->written_starts, start);
    }
    *site = (Site){site->shape, region, address, core->journal && is_written};
    return true;
}

void lane_access_begin(LaneAccess *access, Warp *warp, const Action *action, OpKind kind)
{
    access->warp = warp;
    access->action = action;
    access->kind = kind;
    access->site = &warp->core->sites[action->site];
    access->global_count = access->shared_count = 0;
    access->meets_grid = access->needs_lookup = false;
}

uint64_t lane_address(const Warp *warp, const Action *action, unsigned lane)
{
    uint64_t address = row_value(warp_operand(warp, action, 0), action->has_wide_address, lane) +
                       (uint64_t)action->offset +
                       (action->is_in_frame ? warp->path.frame->local_start : 0);
    return action->has_wide_address ? address : (uint32_t)address;
}

static char *find_global(LaneAccess *access, uint64_t address, uint64_t bytes)
{
    Core *core = access->warp->core;
    const Region *region = &access->site->region;
    if (!region_holds(region, address, bytes) &&
        !(site_find(core, access->site, address, access->kind != OP_READ) &&
          region_holds(region, address, bytes)))
        return NULL;
    char *memory = region->memory + (address - region->start);
    if (access->site->is_journalled)
        journal_note(core->journal, memory, bytes, access->kind != OP_READ);
    if (region->use == REGION_RECORDED && access->global_count < WARP_LANES)
        access->global_addresses[access->global_count++] = address;
    access->needs_lookup |= region->needs_lookup;
    access->meets_grid |= region->use == REGION_GRID_WORKSPACE && access->kind == OP_ATOMIC;
    return memory;
}

static char *refuse(LaneAccess *access, unsigned lane, StateSpace space, uint64_t address,
                    uint64_t bytes)
{
    Warp *warp = access->warp;
    const Setting *setting = warp->core->setting;
    const Host *host = &setting->launch.host;
    if (warp->core->error)
        return NULL;
    if (setting->launch.skips_out_of_bounds && bytes <= sizeof access->nowhere) {
        warp->core->totals.skipped_lanes++;
        return memset(access->nowhere, 0, sizeof access->nowhere);
    }
    g_autofree char *where =
        space == SPACE_SHARED  ? g_strdup_printf("in shared memory, of which its CTA has %u bytes",
                                                 setting->shared_bytes)
        : space == SPACE_LOCAL ? g_strdup_printf("in local memory, of which it has %u bytes",
                                                 warp->path.frame->local_end)
                               : host->explain(host->user, address);
    warp_fail(warp, access->action, (int)lane,
              "%s %" PRIu64 " bytes out of bounds, at 0x%" PRIx64 ", %s; " OUT_OF_BOUNDS_ADVICE,
              access->kind == OP_READ ? "reads" : "writes", bytes, address, where);
    return NULL;
}

char *lane_access_find(LaneAccess *access, unsigned lane, StateSpace space, uint64_t address,
                       uint64_t bytes)
{
    Warp *warp = access->warp;
    uint64_t window = address - address % WINDOW_BYTES, alignment = MIN(bytes, LOCAL_CELL_BYTES);
    if (space == SPACE_GENERIC && (window == SHARED_WINDOW || window == LOCAL_WINDOW)) {
        space = window == SHARED_WINDOW ? SPACE_SHARED : SPACE_LOCAL;
        address -= window;
    }
    if (is_power_of_two(alignment) && address % alignment) {
        warp_fail(warp, access->action, (int)lane,
                  "uses the misaligned address 0x%" PRIx64 " for %" PRIu64
                  " bytes, which a GPU refuses too",
                  address, bytes);
        return NULL;
    }
    char *memory = NULL;
    if (space == SPACE_SHARED) {
        if (region_holds(&(Region){.bytes = warp->core->setting->shared_bytes}, address, bytes))
            memory = warp->cta->shared + address;
        if (memory && access->shared_count < WARP_LANES)
            access->shared_addresses[access->shared_count++] = (uint32_t)address;
    } else if (space == SPACE_LOCAL) {
        if (bytes <= LOCAL_CELL_BYTES &&
            region_holds(&(Region){.bytes = warp->path.frame->local_end}, address, bytes))
            memory = warp->local + local_position((uint32_t)address, lane);
    } else {
        memory = find_global(access, address, bytes);
    }
    return memory ? memory : refuse(access, lane, space, address, bytes);
}

uint32_t shared_turns(const uint32_t *addresses, uint32_t count)
{
    uint32_t words[SHARED_BANKS][WARP_LANES];
    uint8_t turns[SHARED_BANKS] = {0}, most = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t word = addresses[i] / sizeof word, bank = word % SHARED_BANKS, turn = 0;
        while (turn < turns[bank] && words[bank][turn] != word)
            turn++;
        words[bank][turn] = word;
        turns[bank] = (uint8_t)MAX(turns[bank], turn + 1);
        most = MAX(most, turns[bank]);
    }
    return most;
}

void lane_access_end(LaneAccess *access, uint32_t bytes_per_lane)
{
    TraceRun runs[WARP_LANES];
    if (access->shared_count)
        count_shared_access(access->warp,
                            shared_turns(access->shared_addresses, access->shared_count), false);
    /* grid.sync() is one atomic by each CTA on the workspace, and then polling. */
    if (access->meets_grid)
        warp_trace_stop(access->warp, OP_GRIDBAR);
    if (access->global_count)
        warp_trace_access(access->warp, access->action, access->kind, runs,
                          runs_from_lanes(access->kind, access->global_addresses,
                                          access->global_count, bytes_per_lane, runs));
    access->warp->trace.segment.needs_lookup |= access->needs_lookup;
}
