/* Thousands of warps take turns, so their state has left the simulating core's cache by the time
 * that they run. These functions fetch it ahead, in stages, since each address is known only once
 * the stage before has arrived. None of them changes a result. Part of warp.c. */
#pragma once

#include "models/hardware/sm/warp.h"
#include "sim/cores.h"

enum { MOST_PREFETCHED_WARPS = 8, MOST_PREFETCHED_OPS = 16, MOST_PREFETCHED_PIECES = 32 };

/* Which of the caches' tags the grid's accesses mostly need. */
typedef enum { NEEDS_L2 = 1, NEEDS_L1 = 2, NEEDS_MSHR = 4 } NeededTags;

ALWAYS_INLINE unsigned tags_needed_by(const WarpShared *shared)
{
    const uint64_t *accesses = shared->accesses.by_locality;
    if (accesses[LOCALITY_LOCAL] < accesses[LOCALITY_PEER] + accesses[LOCALITY_HOST])
        return NEEDS_L1 | NEEDS_MSHR;
    return shared->paced ? NEEDS_L2 : NEEDS_L1 | NEEDS_L2;
}

ALWAYS_INLINE void core_prefetch_line(const Sm *sm, unsigned needed, OpKind kind, uint64_t line)
{
    if (needed & NEEDS_L2)
        __builtin_prefetch(cache_set_of(&sm->gpu->memory.l2, line));
    if (needed & NEEDS_L1 && kind == OP_READ)
        __builtin_prefetch(cache_set_of(&sm->l1.tags, line));
    if (needed & NEEDS_MSHR && kind == OP_READ && sm->l1.mshrs)
        __builtin_prefetch(&sm->l1.mshrs[cache_set_index(&sm->l1.tags, line)]);
}

ALWAYS_INLINE void core_prefetch_runs(const Sm *sm, unsigned needed, OpKind kind,
                                      const TraceRun *run, const TraceRun *end)
{
    for (; run != end; run++)
        for (uint32_t piece = 0; piece < MIN(run->count, MOST_PREFETCHED_PIECES); piece++)
            core_prefetch_line(sm, needed, kind, run_piece_start(run, piece) / LINE_BYTES);
}

/* The first stage fetches what the warp points to. */
ALWAYS_INLINE void core_prefetch_ops(const Warp *warp)
{
    __builtin_prefetch(warp->ops.next);
    __builtin_prefetch((const char *)((uintptr_t)warp->ops.next + CORE_LINE_BYTES));
    __builtin_prefetch(&warp->cta->shared);
}

/* A CTA at a barrier has one event for all its warps, so an earlier stage fetches the warps. */
ALWAYS_INLINE void core_prefetch_cta(const Cta *cta)
{
    for (size_t offset = 0; offset < MOST_PREFETCHED_WARPS * sizeof(Warp);
         offset += CORE_LINE_BYTES)
        __builtin_prefetch((const void *)((uintptr_t)cta->warps + offset));
}

ALWAYS_INLINE void core_prefetch_cta_ops(const Cta *cta, unsigned first_warp, unsigned end_warp)
{
    /* The warps within a bundle may never have been opened. */
    end_warp = MIN(end_warp, cta->warps->width > 1 ? 1 : cta->warp_count);
    for (unsigned i = first_warp; i < end_warp; i++)
        __builtin_prefetch(cta->warps[i].ops.next);
}

ALWAYS_INLINE void core_prefetch_tags_as(const Warp *warp, const Sm *sm, unsigned needed)
{
    const TraceOp *op = warp->ops.next;
    for (ptrdiff_t left = MIN(warp->ops.end - op, MOST_PREFETCHED_OPS); left && op_is_access(op);
         left--, op++) {
        if (op->has_runs)
            __builtin_prefetch(op->runs);
        else
            core_prefetch_line(sm, needed, (OpKind)op->kind, op->address / LINE_BYTES);
        if (op->kind != OP_READ)
            return;
    }
}

/* A store after loads waits for them, and so has a turn of its own. */
ALWAYS_INLINE void core_prefetch_bundle(const Warp *warp, const Sm *sm, unsigned needed)
{
    const TraceOp *op = warp->ops.next;
    for (; op != warp->ops.end && op->kind == OP_READ && op - warp->ops.next < MOST_PREFETCHED_OPS;
         op++) {
        cache_core_prefetch(&sm->gpu->memory.l2, op->address / LINE_BYTES);
        if (needed & NEEDS_L1)
            cache_core_prefetch(&sm->l1.tags, op->address / LINE_BYTES);
    }
    if (op == warp->ops.next && op != warp->ops.end && op_is_access(op))
        cache_core_prefetch(&sm->gpu->memory.l2, op->address / LINE_BYTES);
}

/* The second stage fetches the tags that the warp will look up before it next waits. */
static void core_prefetch_tags(const Warp *warp)
{
    const Sm *sm = warp->cta->sm;
    unsigned needed = tags_needed_by(warp->cta->shared);
    if (warp->width > 1) {
        core_prefetch_bundle(warp, sm, needed);
    } else if (needed == NEEDS_L2) {
        core_prefetch_tags_as(warp, sm, NEEDS_L2);
    } else {
        core_prefetch_tags_as(warp, sm, needed);
    }
}
