/* One access of a warp: cut into pages and lines, translated, then timed or left to fault.
 * Part of warp.c, and inline because it is the simulator's innermost loop. */
#pragma once

#include "models/hardware/grid.h"
#include "models/hardware/remote_path.h"
#include "models/hardware/translation.h"

typedef struct {
    Warp *warp;
    Sm *sm;
    Grid *grid;
    OpKind kind;
    uint64_t issue_ps;
    Reach reach;
    AccessTally *tally;
    PendingAccess *pending;
    unsigned count; /* of accesses, if it is a bundle's */
    /* Of the piece before, since the next is often in the same block or mapping. */
    PageLeaf *leaf;
    uint64_t block, mapping, translated_ps;
    /* Of the local pieces together. */
    MemoryWork work;
    uint64_t local_ready_ps;
    bool has_local_pieces;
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

static void report_access(const Sm *sm, OpKind kind, const PageLeaf *leaf, UmsimProcessor home,
                          uint64_t address, uint64_t bytes, unsigned count)
{
    const Machine *machine = sm->gpu->machine;
    UmsimAccess seen = {
        leaf->block,           address, bytes,           page_in_block(&machine->geometry, address),
        sm->gpu->id,           home,    kind != OP_READ, count,
        (UmsimRequestKind)kind};
    machine->hooks.observe(machine->hooks.driver, &seen);
}

ALWAYS_INLINE uint64_t translate_piece(Access *access, const PageLeaf *leaf, uint64_t address,
                                       bool paced_local)
{
    unsigned shift = leaf_mapping_shift(leaf, &access->grid->machine->geometry, address);
    uint64_t mapping = tlb_entry(address, shift);
    if (mapping != access->mapping) {
        access->mapping = mapping;
        access->sm->gpu->stats.tlb_lookups += access->count;
        /* The capturing GPU used 2 MiB pages, so native_ns covers the translation of those only. */
        access->translated_ps = translate(access->sm, address, shift, access->issue_ps,
                                          paced_local && shift == BLOCK_SHIFT);
    }
    return access->translated_ps;
}

/* The bytes lie within one page, which `entry` maps. */
ALWAYS_INLINE void perform_piece(Access *access, PageLeaf *leaf, PageEntry entry, uint64_t address,
                                 uint64_t bytes)
{
    Sm *sm = access->sm;
    Grid *grid = access->grid;
    const Machine *machine = grid->machine;
    OpKind kind = access->kind;
    UmsimProcessor home = entry_home(entry);
    bool local = home == sm->gpu->id;
    umsim_pages_add(&leaf->used[kind != OP_READ], page_in_block(&machine->geometry, address));
    if (G_UNLIKELY(machine->hooks.observe))
        report_access(sm, kind, leaf, home, address, bytes, access->count);
    uint64_t ready_ps = translate_piece(access, leaf, address, local && grid->paced);
    if (!local) {
        if (G_LIKELY(home != UMSIM_STRIPED) || !stripes_are_local(sm, address, bytes))
            access->reach = MAX(access->reach, home == UMSIM_CPU ? REACH_HOST : REACH_PEER);
        LineTiming timing = access_remote(
            &(RemoteAccess){sm, leaf, home, kind, grid->paced, address, bytes, ready_ps});
        grid->end_ps = MAX(grid->end_ps, timing.landed_ps);
        note_completion(access->warp, timing.done_ps, ready_ps - access->issue_ps, STALL_LINK);
        return;
    }
    access->local_ready_ps = MAX(access->local_ready_ps, ready_ps);
    access->has_local_pieces = true;
    if (bytes > LINE_BYTES && bytes <= 1 << SMALL_PAGE_SHIFT && !((address | bytes) % LINE_BYTES)) {
        /* Through a copy, so that the access can stay in registers. */
        MemoryWork work = access->work;
        use_local_lines(sm, kind, address / LINE_BYTES, (unsigned)(bytes / LINE_BYTES), grid->paced,
                        &work);
        access->work = work;
        return;
    }
    FOR_EACH_LINE (at, kind, address, bytes) {
        if (grid->paced)
            use_l2(sm->gpu, kind, at.line, at.sectors, &access->work);
        else
            use_local_line(sm, kind, at.line, at.sectors, &access->work);
    }
}

ALWAYS_INLINE void complete_local_work(const Access *access)
{
    if (!access->has_local_pieces)
        return;
    Grid *grid = access->grid;
    Gpu *gpu = access->sm->gpu;
    uint64_t ready_ps = access->local_ready_ps;
    LineTiming timing = grid->paced ? time_paced_work(gpu, &access->work, ready_ps)
                                    : time_local_work(gpu, access->kind, &access->work, ready_ps);
    grid->end_ps = MAX(grid->end_ps, timing.landed_ps);
    note_completion(access->warp, timing.done_ps, ready_ps - access->issue_ps, STALL_LOCAL_MEMORY);
}

ALWAYS_INLINE void fault_on_piece(Access *access, uint64_t address, uint64_t bytes)
{
    Machine *machine = access->grid->machine;
    PendingPiece *piece = NULL;
    if (access->pending) {
        piece = pool_take(&machine->pending_pieces);
    } else {
        access->pending = pool_take(&machine->pending_accesses);
        *access->pending = (PendingAccess){.warp = access->warp,
                                           .tally = access->tally,
                                           .count = access->count,
                                           .kind = access->kind};
        access->warp->faulted_accesses++;
        piece = &access->pending->first_piece;
    }
    access->pending->pieces++;
    *piece = (PendingPiece){NULL, access->pending, address, (uint32_t)bytes,
                            machine->permission_needed[access->kind]};
    fault_unit_add(access->sm, piece, access->issue_ps);
}

ALWAYS_INLINE Access begin_access(Warp *warp, Grid *grid, Sm *sm, OpKind kind, uint64_t address,
                                  uint64_t issue_ps)
{
    Machine *machine = grid->machine;
    PageLeaf *leaf = machine_leaf(machine, sm->gpu->id, address);
    return (Access){.warp = warp,
                    .sm = sm,
                    .grid = grid,
                    .kind = kind,
                    .issue_ps = issue_ps,
                    .tally = G_LIKELY(leaf->tally)
                                 ? leaf->tally
                                 : machine->hooks.tally_at(machine->hooks.driver, leaf, address),
                    .count = 1,
                    .leaf = leaf,
                    .block = address >> BLOCK_SHIFT};
}

ALWAYS_INLINE void issue_piece(Access *access, uint64_t address, uint64_t bytes)
{
    const Machine *machine = access->grid->machine;
    PageEntry entry = leaf_entry(machine, access->leaf, address);
    if (G_LIKELY(entry_permission(entry) >= machine->permission_needed[access->kind]))
        perform_piece(access, access->leaf, entry, address, bytes);
    else
        fault_on_piece(access, address, bytes);
}

ALWAYS_INLINE void count_access(Grid *grid, Gpu *gpu, AccessTally *tally, Reach reach,
                                unsigned count)
{
    grid->tally.accesses[reach] += count;
    if (grid->is_kernel) {
        tally->accesses[reach] += count;
        gpu->stats.tally.accesses[reach] += count;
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

ALWAYS_INLINE void finish_access(const Access *access)
{
    complete_local_work(access);
    if (G_UNLIKELY(access->pending))
        access->pending->reach = access->reach;
    else
        count_access(access->grid, access->sm->gpu, access->tally, access->reach, access->count);
}

ALWAYS_INLINE void issue_range(Access *access, uint64_t address, uint64_t end)
{
    Machine *machine = access->grid->machine;
    do {
        uint64_t piece_end = MIN(end, (address | (machine->config.host.page_bytes - 1)) + 1);
        if (address >> BLOCK_SHIFT != access->block) {
            access->block = address >> BLOCK_SHIFT;
            access->leaf = machine_leaf(machine, access->sm->gpu->id, address);
        }
        issue_piece(access, address, piece_end - address);
        address = piece_end;
    } while (G_UNLIKELY(address < end));
}

/* Pieces in the same or adjoining sectors travel together, as the coalescer has it. */
static void issue_runs(Warp *warp, Grid *grid, Sm *sm, OpKind kind, const TraceRun *runs,
                       const TraceRun *end)
{
    uint64_t lines = 0;
    for (const TraceRun *run = runs; run < end && !grid->paced; run++)
        lines += run->count * lines_spanned(run->start, run->bytes);
    Access access =
        begin_access(warp, grid, sm, kind, runs->start, take_sm(warp, grid, sm, MAX(lines, 1)));
    uint64_t start = runs->start, stop = start;
    for (const TraceRun *run = runs; run < end; run++)
        for (uint32_t piece = 0; piece < run->count; piece++) {
            uint64_t address = run_piece_start(run, piece);
            bool adjoins =
                address >= start && address / SECTOR_BYTES <= divide_up(stop, SECTOR_BYTES);
            if (!adjoins) {
                issue_range(&access, start, stop);
                start = stop = address;
            }
            stop = MAX(stop, address + run->bytes);
        }
    issue_range(&access, start, stop);
    finish_access(&access);
}

/* For an access that leaves its page, and for a bundle whose accesses must be told apart. */
static void issue_singly(Warp *warp, Grid *grid, Sm *sm, const TraceOp *op)
{
    for (uint64_t i = 0; i < warp->width; i++) {
        TraceRun run = {op->address + i * op->size, 0, op->size, 1};
        issue_runs(warp, grid, sm, (OpKind)op->kind, &run, &run + 1);
    }
}

ALWAYS_INLINE void issue_access(Warp *warp, Grid *grid, Sm *sm, const TraceOp *op)
{
    if (op->has_runs) {
        issue_runs(warp, grid, sm, (OpKind)op->kind, op->runs, op->runs + op->size);
        return;
    }
    const Machine *machine = grid->machine;
    uint64_t address = op->address, bytes = (uint64_t)op->size * warp->width;
    Access access = begin_access(warp, grid, sm, (OpKind)op->kind, address, 0);
    if (G_UNLIKELY((address ^ (address + bytes - 1)) >= machine->config.host.page_bytes ||
                   (warp->width > 1 && !access.leaf->tally))) {
        issue_singly(warp, grid, sm, op);
        return;
    }
    access.count = warp->width;
    access.issue_ps =
        take_sm(warp, grid, sm, grid->paced ? warp->width : lines_spanned(address, bytes));
    issue_piece(&access, address, bytes);
    finish_access(&access);
}
