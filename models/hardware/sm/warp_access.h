/* One access of a warp: cut into pages and lines, translated, then timed or left to fault.
 * Part of warp.c, and inline because it is the simulator's innermost loop. Callers give `paced` and
 * `kind` as constants where they can, which yields a lean copy for each common case. */
#pragma once

#include "models/hardware/memory/remote_path.h"
#include "models/hardware/mmu/translation.h"
#include "models/hardware/sm/core_prefetch.h"
#include "models/hardware/sm/grid.h"

typedef struct {
    Warp *warp;
    Grid *grid;
    Sm *sm;
    Gpu *gpu;
    bool paced;
} Issuer;

typedef struct {
    Issuer by;
    OpKind kind;
    unsigned count; /* of accesses, if it is a bundle's */
    uint64_t issue_ps;
    Reach reach;
    AccessTally *tally;
    PendingAccess *pending;
    /* Of the piece before, since the next is often in the same mapping. */
    uint64_t mapping, translated_ps;
    /* Of the local pieces together. */
    MemoryWork work;
    uint64_t local_ready_ps;
    bool has_local_pieces;
} Access;

ALWAYS_INLINE Issuer issuer_of(Warp *warp, bool paced)
{
    return (Issuer){warp, warp->cta->grid, warp->cta->sm, warp->cta->sm->gpu, paced};
}

ALWAYS_INLINE void note_completion(const Access *access, LineTiming timing, uint64_t ready_ps,
                                   StallCause cause)
{
    Warp *warp = access->by.warp;
    if (timing.landed_ps > access->by.grid->end_ps)
        access->by.grid->end_ps = timing.landed_ps;
    if (timing.done_ps > warp->loads_done_ps) {
        warp->loads_done_ps = timing.done_ps;
        warp->translation_ps = (uint32_t)MIN(ready_ps - access->issue_ps, UINT32_MAX);
        warp->stall_cause = (uint8_t)cause;
    }
}

static void report_access(const Gpu *gpu, OpKind kind, const PageLeaf *leaf, UmsimProcessor home,
                          uint64_t address, uint64_t bytes, unsigned count)
{
    const Machine *machine = gpu->machine;
    unsigned page = page_in_block(&machine->geometry, address);
    UmsimAccess seen = {
        leaf->block,           address, bytes, page, gpu->id, home, kind != OP_READ, count,
        (UmsimRequestKind)kind};
    machine->hooks.observe(machine->hooks.driver, &seen);
}

/* Marks the page as used, and returns when its translation is known. */
ALWAYS_INLINE uint64_t use_page(Access *access, PageLeaf *leaf, UmsimProcessor home,
                                uint64_t address, uint64_t bytes, bool paced_local)
{
    Gpu *gpu = access->by.gpu;
    const Machine *machine = gpu->machine;
    umsim_pages_add(&leaf->used[access->kind != OP_READ],
                    page_in_block(&machine->geometry, address));
    if (G_UNLIKELY(machine->hooks.observe))
        report_access(gpu, access->kind, leaf, home, address, bytes, access->count);
    unsigned shift = leaf_mapping_shift(leaf, &machine->geometry, address);
    uint64_t mapping = tlb_entry(address, shift);
    /* The first test lets the compiler drop the second where there is only one piece. */
    if (!access->mapping || mapping != access->mapping) {
        access->mapping = mapping;
        gpu->stats.tlb_lookups += access->count;
        /* The capturing GPU used 2 MiB pages, so native_ns covers the translation of those only. */
        access->translated_ps = translate(machine, access->by.sm, address, shift, access->issue_ps,
                                          paced_local && shift == BLOCK_SHIFT);
    }
    return access->translated_ps;
}

ALWAYS_INLINE void perform_remote_piece(Access *access, PageLeaf *leaf, UmsimProcessor home,
                                        uint64_t address, uint64_t bytes)
{
    Sm *sm = access->by.sm;
    uint64_t ready_ps = use_page(access, leaf, home, address, bytes, false);
    if (G_LIKELY(home != UMSIM_STRIPED) || !stripes_are_local(sm, address, bytes))
        access->reach = MAX(access->reach, home == UMSIM_CPU ? REACH_HOST : REACH_PEER);
    LineTiming timing;
    if (G_UNLIKELY(access->by.grid->steers_requests || home == UMSIM_STRIPED ||
                   access->kind == OP_ATOMIC || bytes > LONGEST_CURSOR_BYTES))
        timing = access_remote(&(RemoteAccess){sm, leaf, home, access->kind, access->by.paced,
                                               address, bytes, ready_ps});
    else
        timing = (access->kind == OP_READ ? load_remote : store_remote)(sm, home, address, bytes,
                                                                        ready_ps);
    note_completion(access, timing, ready_ps, STALL_LINK);
}

ALWAYS_INLINE void perform_local_piece(Access *access, PageLeaf *leaf, uint64_t address,
                                       uint64_t bytes)
{
    Issuer by = access->by;
    OpKind kind = access->kind;
    uint64_t ready_ps = use_page(access, leaf, by.gpu->id, address, bytes, by.paced);
    access->local_ready_ps = MAX(access->local_ready_ps, ready_ps);
    access->has_local_pieces = true;
    if (bytes >= SHORTEST_STREAM_BYTES) {
        /* Through a copy, so that the access can stay in registers. */
        MemoryWork work = access->work;
        use_local_range(by.sm, kind, address, bytes, by.paced, &work);
        access->work = work;
        return;
    }
    LineCursor at = first_line(address, bytes, small_store_of(kind, bytes));
    do
        use_local_line_as(by.sm, by.gpu, kind, by.paced, at, &access->work);
    while ((at = next_line(at)).sectors_left);
}

ALWAYS_INLINE void complete_local_work(const Access *access)
{
    Gpu *gpu = access->by.gpu;
    uint64_t ready_ps = access->local_ready_ps;
    note_completion(access,
                    access->by.paced ? time_paced_work(gpu, &access->work, ready_ps)
                                     : time_local_work(gpu, access->kind, &access->work, ready_ps),
                    ready_ps, STALL_LOCAL_MEMORY);
}

/* The bytes lie within one page, which `entry` maps, and nothing else is timed with them. */
ALWAYS_INLINE void perform_sole_piece(Access *access, PageLeaf *leaf, PageEntry entry,
                                      uint64_t address, uint64_t bytes)
{
    if (entry_home(entry) == access->by.gpu->id) {
        perform_local_piece(access, leaf, address, bytes);
        complete_local_work(access);
    } else {
        perform_remote_piece(access, leaf, entry_home(entry), address, bytes);
    }
}

ALWAYS_INLINE Permission permission_needed(const Access *access)
{
    return access->kind == OP_ATOMIC ? access->by.gpu->machine->permission_for_atomics
           : access->kind == OP_READ ? PERMIT_READ
                                     : PERMIT_WRITE;
}

ALWAYS_INLINE void fault_on_piece(Access *access, uint64_t address, uint64_t bytes)
{
    Machine *machine = access->by.gpu->machine;
    PendingPiece *piece = NULL;
    if (access->pending) {
        piece = pool_take(&machine->pending_pieces);
    } else {
        access->pending = pool_take(&machine->pending_accesses);
        *access->pending = (PendingAccess){.warp = access->by.warp,
                                           .tally = access->tally,
                                           .count = access->count,
                                           .kind = access->kind};
        access->by.warp->faulted_accesses++;
        piece = &access->pending->first_piece;
    }
    access->pending->pieces++;
    *piece =
        (PendingPiece){NULL, access->pending, address, (uint32_t)bytes, permission_needed(access)};
    fault_unit_add(access->by.sm, piece, access->issue_ps);
}

ALWAYS_INLINE void count_access(const Access *access)
{
    access->by.grid->tally.accesses[access->reach] += access->count;
    if (G_LIKELY(access->by.grid->is_kernel)) {
        access->tally->accesses[access->reach] += access->count;
        access->by.gpu->stats.tally.accesses[access->reach] += access->count;
    }
}

ALWAYS_INLINE uint64_t lines_spanned(uint64_t address, uint64_t bytes)
{
    return (address + bytes - 1) / LINE_BYTES - address / LINE_BYTES + 1;
}

/* Takes the SM for `turns` of the kernel's issue time, and moves the warp's clock past them. */
ALWAYS_INLINE uint64_t take_sm(Issuer by, uint64_t turns)
{
    by.warp->event.time_ps = resource_use(&by.sm->issue, by.grid->queue->now_ps,
                                          by.warp->event.time_ps, turns * by.grid->issue_ps);
    return by.warp->event.time_ps;
}

ALWAYS_INLINE void issue_range(Access *access, uint64_t address, uint64_t end)
{
    Gpu *gpu = access->by.gpu;
    do {
        uint64_t piece_end = MIN(end, (address | (gpu->machine->config.host.page_bytes - 1)) + 1);
        PageLeaf *leaf = gpu_leaf(gpu, address);
        PageEntry entry = leaf_entry(gpu->machine, leaf, address);
        if (G_UNLIKELY(entry_permission(entry) < permission_needed(access)))
            fault_on_piece(access, address, piece_end - address);
        else if (entry_home(entry) == gpu->id)
            perform_local_piece(access, leaf, address, piece_end - address);
        else
            perform_remote_piece(access, leaf, entry_home(entry), address, piece_end - address);
        address = piece_end;
    } while (G_UNLIKELY(address < end));
}

/* Pieces in the same or adjoining sectors travel together, as the coalescer has it. */
ALWAYS_INLINE void issue_runs_as(Issuer by, OpKind kind, const TraceRun *run, const TraceRun *end)
{
    uint64_t lines = 0;
    for (const TraceRun *each = run; !by.paced && each < end; each++)
        lines += each->count * lines_spanned(each->start, each->bytes);
    if (run->count > 2 || end - run > 2)
        expect_runs(by.sm, expected_by(by.grid), kind, run, end);
    uint64_t address = run->start;
    Access access = {by, kind, 1, take_sm(by, MAX(lines, 1)),
                     .tally = machine_tally(by.gpu->machine, gpu_leaf(by.gpu, address), address)};
    for (uint32_t pieces_left = run->count; run != end;) {
        uint64_t start = address, stop = address;
        do {
            stop = MAX(stop, address + run->bytes);
            if (--pieces_left) {
                address += (uint64_t)run->stride;
            } else if (++run != end) {
                address = run->start;
                pieces_left = run->count;
            } else {
                break;
            }
        } while (G_UNLIKELY(address / SECTOR_BYTES <= (stop + SECTOR_BYTES - 1) / SECTOR_BYTES &&
                            address >= start));
        issue_range(&access, start, stop);
    }
    if (access.has_local_pieces)
        complete_local_work(&access);
    if (G_UNLIKELY(access.pending))
        access.pending->reach = access.reach;
    else
        count_access(&access);
}

static void issue_runs(Warp *warp, OpKind kind, const TraceRun *runs, const TraceRun *end)
{
    bool paced = warp->cta->grid->paced;
    if (paced && kind == OP_READ)
        issue_runs_as(issuer_of(warp, true), OP_READ, runs, end);
    else if (paced && kind == OP_WRITE)
        issue_runs_as(issuer_of(warp, true), OP_WRITE, runs, end);
    else if (kind == OP_READ)
        issue_runs_as(issuer_of(warp, false), OP_READ, runs, end);
    else
        issue_runs_as(issuer_of(warp, paced), kind, runs, end);
}

/* For an access that leaves its page, and for a bundle whose accesses must be told apart. */
static void issue_singly(Warp *warp, const TraceOp *op)
{
    for (uint64_t i = 0; i < warp->width; i++) {
        TraceRun run = {op->address + i * op->size, 0, op->size, 1};
        issue_runs(warp, (OpKind)op->kind, &run, &run + 1);
    }
}

ALWAYS_INLINE void issue_plain(Issuer by, OpKind kind, unsigned width, const TraceOp *op)
{
    Machine *machine = by.gpu->machine;
    uint64_t address = op->address, bytes = (uint64_t)op->size * width;
    PageLeaf *leaf = gpu_leaf(by.gpu, address);
    if (G_UNLIKELY((address ^ (address + bytes - 1)) >= machine->config.host.page_bytes ||
                   (width > 1 && !leaf->tally))) {
        issue_singly(by.warp, op);
        return;
    }
    Access access = {by, kind, width, take_sm(by, by.paced ? width : lines_spanned(address, bytes)),
                     .tally = machine_tally(machine, leaf, address)};
    PageEntry entry = leaf_entry(machine, leaf, address);
    if (G_UNLIKELY(entry_permission(entry) < permission_needed(&access))) {
        fault_on_piece(&access, address, bytes);
        return;
    }
    perform_sole_piece(&access, leaf, entry, address, bytes);
    count_access(&access);
}

static void issue_bundled_or_atomic(Warp *warp, const TraceOp *op)
{
    issue_plain(issuer_of(warp, warp->cta->grid->paced), (OpKind)op->kind, warp->width, op);
}

ALWAYS_INLINE void issue_access(Issuer by, OpKind kind, const TraceOp *op)
{
    if (op->has_runs)
        issue_runs(by.warp, kind, op->runs, op->runs + op->size);
    else if (by.warp->width > 1 || kind == OP_ATOMIC)
        issue_bundled_or_atomic(by.warp, op);
    else
        issue_plain(by, kind, 1, op);
}
