/* One access of a warp: cut into pages and lines, translated, then timed or left to fault.
 * Part of warp.c, and inline because it is the simulator's innermost loop. Callers give `paced` and
 * `kind` as constants where they can, which yields a lean copy for each common case. */
#pragma once

#include "models/hardware/memory/atomic_turns.h"
#include "models/hardware/memory/local_path.h"
#include "models/hardware/memory/remote_path.h"
#include "models/hardware/memory/striped_path.h"
#include "models/hardware/mmu/page_accesses.h"
#include "models/hardware/mmu/translation.h"
#include "models/hardware/sm/core_prefetch.h"
#include "models/hardware/sm/utlb.h"

/* A warp, with what it issues through close at hand. */
typedef struct {
    Warp *warp;
    WarpShared *shared;
    Sm *sm;
    Gpu *gpu;
    bool paced;
} Issuer;

/* An access while its pieces, one for each page, are being performed. */
typedef struct {
    Issuer by;
    OpKind kind;
    unsigned count; /* of accesses, if it is a bundle's */
    uint64_t issue_ps;
    Locality locality;
    AccessCounts *allocation_counts;
    FaultedAccess *faulted;
    /* These are kept from the piece before, since the next is often in the same mapping. */
    uint64_t mapping, translated_ps;
    /* The local pieces are timed together. */
    MemoryWork work;
    uint64_t local_ready_ps;
    bool has_local_pieces;
} Access;

ALWAYS_INLINE Issuer issuer_of(Warp *warp, bool paced)
{
    return (Issuer){warp, warp->cta->shared, warp->cta->sm, warp->cta->sm->gpu, paced};
}

ALWAYS_INLINE void note_completion(const Access *access, LineTiming timing, uint64_t ready_ps,
                                   StallCause cause)
{
    Warp *warp = access->by.warp;
    if (timing.landed_ps > access->by.shared->end_ps)
        access->by.shared->end_ps = timing.landed_ps;
    if (timing.done_ps > warp->loads_done_ps) {
        warp->loads_done_ps = timing.done_ps;
        warp->translation_ps = (uint32_t)MIN(ready_ps - access->issue_ps, UINT32_MAX);
        warp->stall_cause = (uint8_t)cause;
    }
}

static void report_access(const Gpu *gpu, OpKind kind, const PageLeaf *leaf, UmsimProcessor home,
                          uint64_t address, uint64_t bytes, unsigned count)
{
    unsigned page = page_in_block(&gpu->page_table.geometry, address);
    UmsimAccess seen = {leaf->block,
                        address,
                        bytes,
                        page,
                        gpu->id,
                        home,
                        kind != OP_READ,
                        count,
                        (UmsimRequestKind)kind,
                        gpu->mmu.origin};
    ports_report_access(gpu->ports, &seen);
}

/* Sets the page's accessed or dirty bit, and returns when its translation is known. */
ALWAYS_INLINE uint64_t use_page(Access *access, PageLeaf *leaf, UmsimProcessor home,
                                uint64_t address, uint64_t bytes, bool paced_local)
{
    Gpu *gpu = access->by.gpu;
    const PageGeometry *geometry = &gpu->page_table.geometry;
    umsim_pages_add(&leaf->access_bits[access->kind != OP_READ], page_in_block(geometry, address));
    if (G_UNLIKELY(access->by.shared->is_observed))
        report_access(gpu, access->kind, leaf, home, address, bytes, access->count);
    unsigned shift = leaf_mapping_shift(leaf, geometry, address);
    uint64_t mapping = tlb_entry(address, shift);
    /* The first test lets the compiler drop the second where there is only one piece. */
    if (!access->mapping || mapping != access->mapping) {
        access->mapping = mapping;
        gpu->mmu.stats.lookups += access->count;
        access->translated_ps =
            translate(&gpu->mmu, &access->by.sm->tlbs, address, shift, access->issue_ps,
                      paced_local && pace_covers_translation(shift));
    }
    if (G_UNLIKELY(leaf->uses_ats))
        return iommu_translate(&gpu->mmu.ats, address, gpu->mmu.queue->now_ps,
                               access->translated_ps);
    return access->translated_ps;
}

ALWAYS_INLINE void perform_remote_piece(Access *access, PageLeaf *leaf, UmsimProcessor home,
                                        uint64_t address, uint64_t bytes)
{
    Issuer by = access->by;
    OpKind kind = access->kind;
    uint64_t ready_ps = use_page(access, leaf, home, address, bytes, false);
    Locality locality = home == UMSIM_CPU ? LOCALITY_HOST : LOCALITY_PEER;
    LineTiming timing;
    if (G_LIKELY(!by.shared->watches_requests && home != UMSIM_STRIPED && kind != OP_ATOMIC &&
                 bytes <= LONGEST_CURSOR_BYTES)) {
        timing = (kind == OP_READ ? load_remote : store_remote)(by.gpu, &by.sm->l1, home, address,
                                                                bytes, ready_ps);
    } else {
        RemoteAccess remote = {by.gpu,   &by.sm->l1,       leaf, kind, by.paced, address, bytes,
                               ready_ps, by.shared->launch};
        timing = home == UMSIM_STRIPED ? access_striped(&remote, &locality)
                                       : access_remote(&remote, home);
    }
    if (kind != OP_READ) {
        uint64_t sent_ps =
            resource_queue(&by.sm->remote_stores, by.shared->queue->now_ps,
                           divide_up(bytes, SECTOR_BYTES) * by.shared->store_sector_ps);
        timing.done_ps = MAX(timing.done_ps, sent_ps);
    }
    access->locality = MAX(access->locality, locality);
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
        /* The callee gets a copy, so that the access itself can stay in registers. */
        MemoryWork work = access->work;
        use_local_range(&by.sm->l1, &by.gpu->memory, kind, by.paced, address, bytes, &work);
        access->work = work;
        return;
    }
    LineCursor at = first_line(address, bytes, small_store_of(kind, bytes));
    do
        use_local_line(&by.sm->l1, &by.gpu->memory, kind, by.paced, at.line, at.sectors,
                       &access->work);
    while ((at = next_line(at)).sectors_left);
}

ALWAYS_INLINE void complete_local_work(const Access *access)
{
    uint64_t ready_ps = access->local_ready_ps;
    LineTiming timing = time_local_work(&access->by.gpu->memory, access->kind, access->by.paced,
                                        &access->work, ready_ps);
    note_completion(access, timing, ready_ps, STALL_LOCAL_MEMORY);
}

/* The bytes lie within one page, which `pte` maps, and nothing else is timed with them. */
ALWAYS_INLINE void perform_sole_piece(Access *access, PageLeaf *leaf, Pte pte, uint64_t address,
                                      uint64_t bytes)
{
    if (pte_home(pte) == access->by.gpu->id) {
        perform_local_piece(access, leaf, address, bytes);
        complete_local_work(access);
    } else {
        perform_remote_piece(access, leaf, pte_home(pte), address, bytes);
    }
}

ALWAYS_INLINE Permission permission_needed(const Access *access)
{
    return access->kind == OP_ATOMIC ? access->by.shared->permission_for_atomics
           : access->kind == OP_READ ? PERMIT_READ
                                     : PERMIT_WRITE;
}

ALWAYS_INLINE void fault_on_piece(Access *access, uint64_t address, uint64_t bytes)
{
    UtlbGroup *utlbs = access->by.sm->utlb->group;
    FaultedPiece *piece = NULL;
    if (access->faulted) {
        piece = pool_take(&utlbs->pieces);
    } else {
        access->faulted = pool_take(&utlbs->accesses);
        *access->faulted = (FaultedAccess){.warp = access->by.warp,
                                           .allocation_counts = access->allocation_counts,
                                           .issue_ps = access->issue_ps,
                                           .pc = access->by.warp->last_load_pc,
                                           .count = access->count,
                                           .kind = access->kind};
        access->by.warp->faulted_accesses++;
        piece = &access->faulted->first_piece;
    }
    access->faulted->pieces++;
    *piece =
        (FaultedPiece){NULL, access->faulted, address, (uint32_t)bytes, permission_needed(access)};
    utlb_add_fault(access->by.sm, piece, access->issue_ps);
}

ALWAYS_INLINE void count_access(const Access *access)
{
    access->by.shared->accesses.by_locality[access->locality] += access->count;
    if (G_LIKELY(access->by.shared->is_kernel)) {
        access->allocation_counts->by_locality[access->locality] += access->count;
        access->by.gpu->sm_stats.accesses.by_locality[access->locality] += access->count;
    }
}

ALWAYS_INLINE void count_in_page(Issuer by, PageLeaf *leaf, uint64_t address, unsigned count)
{
    PageTable *table = &by.gpu->page_table;
    if (by.shared->counts_pages)
        page_accesses_add(table, leaf, page_in_block(&table->geometry, address), count);
}

ALWAYS_INLINE uint64_t lines_spanned(uint64_t address, uint64_t bytes)
{
    return (address + bytes - 1) / LINE_BYTES - address / LINE_BYTES + 1;
}

/* Takes the SM for `turns` of the kernel's issue time, and moves the warp's clock past them. */
ALWAYS_INLINE uint64_t take_sm(Issuer by, uint64_t turns)
{
    by.warp->event.time_ps = resource_use(&by.sm->issue, by.shared->queue->now_ps,
                                          by.warp->event.time_ps, turns * by.shared->issue_ps);
    return by.warp->event.time_ps;
}

ALWAYS_INLINE void issue_range(Access *access, uint64_t address, uint64_t end)
{
    Gpu *gpu = access->by.gpu;
    const PageGeometry *geometry = &gpu->page_table.geometry;
    do {
        uint64_t piece_end = MIN(end, (address | (geometry->page_bytes - 1)) + 1);
        PageLeaf *leaf = page_table_leaf(&gpu->page_table, address);
        Pte pte = leaf_pte(leaf, geometry, address);
        if (G_UNLIKELY(pte_permission(pte) < permission_needed(access)))
            fault_on_piece(access, address, piece_end - address);
        else if (pte_home(pte) == gpu->id)
            perform_local_piece(access, leaf, address, piece_end - address);
        else
            perform_remote_piece(access, leaf, pte_home(pte), address, piece_end - address);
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
        core_prefetch_runs(by.sm, tags_needed_by(by.shared), kind, run, end);
    uint64_t address = run->start;
    PageLeaf *leaf = page_table_leaf(&by.gpu->page_table, address);
    count_in_page(by, leaf, address, 1);
    Access access = {by, kind, 1, take_sm(by, MAX(lines, 1)),
                     .allocation_counts =
                         allocation_counts_at(by.shared->allocation_counts, leaf, address)};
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
    if (G_UNLIKELY(access.faulted))
        access.faulted->locality = access.locality;
    else
        count_access(&access);
}

static void issue_runs(Warp *warp, OpKind kind, const TraceRun *runs, const TraceRun *end)
{
    bool paced = warp->cta->shared->paced;
    if (paced && kind == OP_READ)
        issue_runs_as(issuer_of(warp, true), OP_READ, runs, end);
    else if (paced && kind == OP_WRITE)
        issue_runs_as(issuer_of(warp, true), OP_WRITE, runs, end);
    else if (kind == OP_READ)
        issue_runs_as(issuer_of(warp, false), OP_READ, runs, end);
    else
        issue_runs_as(issuer_of(warp, paced), kind, runs, end);
}

/* This is the slow way, for an access that leaves its page, and for a bundle whose accesses may
 * belong to different allocations. */
static void issue_singly(Warp *warp, const TraceOp *op)
{
    for (uint64_t i = 0; i < warp->width; i++) {
        TraceRun run = {op->address + i * op->size, 0, op->size, 1};
        issue_runs(warp, (OpKind)op->kind, &run, &run + 1);
    }
}

ALWAYS_INLINE void issue_plain(Issuer by, OpKind kind, unsigned width, const TraceOp *op)
{
    const PageGeometry *geometry = &by.gpu->page_table.geometry;
    uint64_t address = op->address, bytes = (uint64_t)op->size * width;
    PageLeaf *leaf = page_table_leaf(&by.gpu->page_table, address);
    if (G_UNLIKELY((address ^ (address + bytes - 1)) >= geometry->page_bytes ||
                   (width > 1 && !leaf->sole_counts))) {
        issue_singly(by.warp, op);
        return;
    }
    count_in_page(by, leaf, address, width);
    Access access = {by, kind, width, take_sm(by, by.paced ? width : lines_spanned(address, bytes)),
                     .allocation_counts =
                         allocation_counts_at(by.shared->allocation_counts, leaf, address)};
    Pte pte = leaf_pte(leaf, geometry, address);
    if (G_UNLIKELY(pte_permission(pte) < permission_needed(&access))) {
        fault_on_piece(&access, address, bytes);
        return;
    }
    perform_sole_piece(&access, leaf, pte, address, bytes);
    count_access(&access);
}

static void issue_bundled_or_atomic(Warp *warp, const TraceOp *op)
{
    issue_plain(issuer_of(warp, warp->cta->shared->paced), (OpKind)op->kind, warp->width, op);
}

/* The wait for a turn overlaps any other queue that the access stands in. */
static void await_atomic_turns(Issuer by, const TraceOp *op)
{
    Warp *warp = by.warp;
    uint64_t issue_ps = warp->event.time_ps;
    uint64_t wait_ps = atomic_turns_wait_ps(by.gpu, op, warp->width, issue_ps);
    uint64_t latency_ps = by.paced ? 0 : by.gpu->memory.l2_latency_ps;
    warp->loads_done_ps = MAX(warp->loads_done_ps, issue_ps + wait_ps + latency_ps);
}

ALWAYS_INLINE void issue_access(Issuer by, OpKind kind, const TraceOp *op)
{
    if (op->has_runs)
        issue_runs(by.warp, kind, op->runs, op->runs + op->size);
    else if (by.warp->width > 1 || kind == OP_ATOMIC)
        issue_bundled_or_atomic(by.warp, op);
    else
        issue_plain(by, kind, 1, op);
    if (kind == OP_ATOMIC)
        await_atomic_turns(by, op);
}
