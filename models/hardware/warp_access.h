/* One access of a warp: cut into pages and lines, translated, then timed or left to fault.
 * Part of warp.c, and inline because it is the simulator's innermost loop. */
#pragma once

#include "models/hardware/grid.h"
#include "models/hardware/memory_path.h"
#include "models/hardware/translation.h"

#define ALWAYS_INLINE static inline __attribute__((always_inline))

typedef struct {
    Warp *warp;
    Sm *sm;
    Grid *grid;
    OpKind kind;
    uint64_t issue_ps;
    Reach reach;
    AccessTally *tally;
    PendingAccess *pending;
} Access;

ALWAYS_INLINE void note_completion(Warp *warp, uint64_t done_ps, uint64_t translation_ps,
                                   StallCause cause)
{
    if (done_ps > warp->loads_done_ps) {
        warp->loads_done_ps = done_ps;
        warp->translation_ps = (uint32_t)MIN(translation_ps, UINT32_MAX);
        warp->stall_cause = (uint8_t)cause;
    }
}

ALWAYS_INLINE unsigned sectors_in_line(uint64_t line, uint64_t first_byte, uint64_t last_byte)
{
    unsigned first = line == first_byte / LINE_BYTES ? first_byte % LINE_BYTES / SECTOR_BYTES : 0;
    unsigned last = line == last_byte / LINE_BYTES ? last_byte % LINE_BYTES / SECTOR_BYTES
                                                   : SECTORS_PER_LINE - 1;
    return (2U << last) - (1U << first);
}

static void report_access(const Access *access, const PageLeaf *leaf, UmsimProcessor home,
                          uint64_t address, uint64_t bytes)
{
    const Machine *machine = access->grid->machine;
    UmsimAccess seen = {leaf->block,
                        address,
                        bytes,
                        page_in_block(&machine->geometry, address),
                        access->sm->gpu->id,
                        home,
                        access->kind != OP_READ};
    machine->hooks.observe(machine->hooks.driver, &seen);
}

/* The bytes lie within one page, which `entry` maps. */
ALWAYS_INLINE void perform_piece(Access *access, PageLeaf *leaf, PageEntry entry, uint64_t address,
                                 uint64_t bytes)
{
    Sm *sm = access->sm;
    Grid *grid = access->grid;
    const Machine *machine = grid->machine;
    UmsimProcessor home = entry_home(entry);
    bool local = home == sm->gpu->id, paced_local = local && grid->paced;
    umsim_pages_add(&leaf->used[access->kind != OP_READ],
                    page_in_block(&machine->geometry, address));
    if (G_UNLIKELY(machine->hooks.observe))
        report_access(access, leaf, home, address, bytes);
    if (!local)
        access->reach = MAX(access->reach, home == UMSIM_CPU ? REACH_HOST : REACH_PEER);

    /* The capturing GPU used 2 MiB pages, so native_ns covers the translation of those only. */
    unsigned shift = leaf_mapping_shift(leaf, &machine->geometry, address);
    uint64_t ready_ps =
        translate(sm, address, shift, access->issue_ps, paced_local && shift == BLOCK_SHIFT);
    uint64_t last_byte = address + bytes - 1, done_ps = 0;
    unsigned small_store = access->kind == OP_WRITE && bytes < SECTOR_BYTES ? PART_OF_A_SECTOR : 0;
    for (uint64_t line = address / LINE_BYTES; line <= last_byte / LINE_BYTES; line++) {
        unsigned sectors = sectors_in_line(line, address, last_byte) | small_store;
        LineTiming timing;
        if (paced_local)
            timing = access_paced_line(sm->gpu, access->kind, line, sectors, ready_ps);
        else if (local)
            timing = access_local_line(sm, access->kind, line, sectors, ready_ps);
        else
            timing = access_remote_line(sm, leaf, home, access->kind, line, sectors, ready_ps);
        done_ps = MAX(done_ps, timing.done_ps);
        grid->end_ps = MAX(grid->end_ps, timing.landed_ps);
    }
    note_completion(access->warp, done_ps, ready_ps - access->issue_ps,
                    local ? STALL_LOCAL_MEMORY : STALL_LINK);
}

static PendingAccess *fault_on_piece(Access access, uint64_t address, uint64_t bytes)
{
    Machine *machine = access.grid->machine;
    PendingAccess *pending = access.pending;
    if (!pending) {
        pending = pool_take(&machine->pending_accesses);
        *pending = (PendingAccess){access.warp, access.tally, 0, access.kind, REACH_LOCAL};
        access.warp->faulted_accesses++;
    }
    pending->pieces++;
    PendingPiece *piece = pool_take(&machine->pending_pieces);
    *piece = (PendingPiece){NULL, pending, address, (uint32_t)bytes,
                            machine->permission_needed[access.kind]};
    fault_unit_add(access.sm->gpu, piece, access.issue_ps);
    return pending;
}

ALWAYS_INLINE void issue_range(Access *access, uint64_t address, uint64_t bytes)
{
    Machine *machine = access->grid->machine;
    uint64_t page_mask = machine->config.host.page_bytes - 1;
    do {
        uint64_t piece_bytes = MIN(bytes, page_mask + 1 - (address & page_mask));
        PageLeaf *leaf = machine_leaf(machine, access->sm->gpu->id, address);
        if (!access->tally)
            access->tally = leaf->tally
                                ? leaf->tally
                                : machine->hooks.tally_at(machine->hooks.driver, leaf, address);
        PageEntry entry = leaf_entry(machine, leaf, address);
        if (G_LIKELY(entry_permission(entry) >= machine->permission_needed[access->kind]))
            perform_piece(access, leaf, entry, address, piece_bytes);
        else
            access->pending = fault_on_piece(*access, address, piece_bytes);
        address += piece_bytes;
        bytes -= piece_bytes;
    } while (G_UNLIKELY(bytes));
}

ALWAYS_INLINE void count_access(Grid *grid, Gpu *gpu, AccessTally *tally, Reach reach)
{
    grid->tally.accesses[reach]++;
    if (grid->is_kernel) {
        tally->accesses[reach]++;
        gpu->stats.tally.accesses[reach]++;
    }
}

ALWAYS_INLINE uint64_t lines_spanned(uint64_t address, uint64_t bytes)
{
    return (address + bytes - 1) / LINE_BYTES - address / LINE_BYTES + 1;
}

/* Takes the SM for `turns` of the kernel's issue time, and moves the warp's clock past them. */
ALWAYS_INLINE uint64_t take_sm(Warp *warp, const Grid *grid, Sm *sm, uint64_t turns)
{
    warp->event.time_ps = resource_use(&sm->issue, grid->machine->queue->now_ps,
                                       warp->event.time_ps, turns * grid->issue_ps);
    return warp->event.time_ps;
}

ALWAYS_INLINE void finish_issue(const Access *access)
{
    if (G_UNLIKELY(access->pending))
        access->pending->reach = access->reach;
    else
        count_access(access->grid, access->sm->gpu, access->tally, access->reach);
}

/* Pieces in the same or adjoining sectors travel together, as the coalescer has it. */
static void issue_runs(Warp *warp, Grid *grid, Sm *sm, const TraceOp *op)
{
    const TraceRun *end = op->runs + op->size;
    uint64_t lines = 0;
    for (const TraceRun *run = op->runs; run < end && !grid->paced; run++)
        lines += run->count * lines_spanned(run->start, run->bytes);
    Access access = {
        warp,        sm,   grid, (OpKind)op->kind, take_sm(warp, grid, sm, MAX(lines, 1)),
        REACH_LOCAL, NULL, NULL};
    uint64_t start = op->runs->start, stop = start;
    for (const TraceRun *run = op->runs; run < end; run++)
        for (uint32_t piece = 0; piece < run->count; piece++) {
            uint64_t address = run_piece_start(run, piece);
            bool adjoins =
                address >= start && address / SECTOR_BYTES <= divide_up(stop, SECTOR_BYTES);
            if (!adjoins) {
                issue_range(&access, start, stop - start);
                start = stop = address;
            }
            stop = MAX(stop, address + run->bytes);
        }
    issue_range(&access, start, stop - start);
    finish_issue(&access);
}

ALWAYS_INLINE void issue_access(Warp *warp, Grid *grid, Sm *sm, const TraceOp *op)
{
    if (op->has_runs) {
        issue_runs(warp, grid, sm, op);
        return;
    }
    uint64_t issue_ps =
        take_sm(warp, grid, sm, grid->paced ? 1 : lines_spanned(op->address, op->size));
    Access access = {warp, sm, grid, (OpKind)op->kind, issue_ps, REACH_LOCAL, NULL, NULL};
    issue_range(&access, op->address, op->size);
    finish_issue(&access);
}
