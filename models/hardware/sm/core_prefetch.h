/* Thousands of warps take turns, so their state has left the simulating core's cache by the time
 * that they run. These functions fetch it ahead, in stages, since each address is known only once
 * the stage before has arrived. None of them changes a result. Part of warp.c. */
#pragma once

#include "models/hardware/sm/grid.h"
#include "sim/cores.h"

enum { MOST_EXPECTED_WARPS = 8, MOST_EXPECTED_OPS = 16, MOST_EXPECTED_PIECES = 32 };

/* Which of the caches' tags the grid's accesses mostly need. */
typedef enum { EXPECT_L2 = 1, EXPECT_L1 = 2, EXPECT_FLIGHT = 4 } Expected;

ALWAYS_INLINE unsigned expected_by(const Grid *grid)
{
    const uint64_t *accesses = grid->tally.accesses;
    if (accesses[REACH_LOCAL] < accesses[REACH_PEER] + accesses[REACH_HOST])
        return EXPECT_L1 | EXPECT_FLIGHT;
    return grid->paced ? EXPECT_L2 : EXPECT_L1 | EXPECT_L2;
}

ALWAYS_INLINE void expect_line(const Sm *sm, unsigned expected, OpKind kind, uint64_t line)
{
    if (expected & EXPECT_L2)
        __builtin_prefetch(cache_set_of(&sm->gpu->l2, line));
    if (expected & EXPECT_L1 && kind == OP_READ)
        __builtin_prefetch(cache_set_of(&sm->l1, line));
    if (expected & EXPECT_FLIGHT && kind == OP_READ && sm->lines_in_flight)
        __builtin_prefetch(&sm->lines_in_flight[cache_set_index(&sm->l1, line)]);
}

ALWAYS_INLINE void expect_runs(const Sm *sm, unsigned expected, OpKind kind, const TraceRun *run,
                               const TraceRun *end)
{
    for (; run != end; run++)
        for (uint32_t piece = 0; piece < MIN(run->count, MOST_EXPECTED_PIECES); piece++)
            expect_line(sm, expected, kind, run_piece_start(run, piece) / LINE_BYTES);
}

/* The first stage: what the warp points to. */
ALWAYS_INLINE void expect_ops(const Warp *warp)
{
    __builtin_prefetch(warp->ops.next);
    __builtin_prefetch((const char *)((uintptr_t)warp->ops.next + CORE_LINE_BYTES));
    __builtin_prefetch(&warp->cta->grid);
}

/* For a CTA at a barrier, its warps come before that. */
ALWAYS_INLINE void expect_cta(const Cta *cta)
{
    for (size_t offset = 0; offset < MOST_EXPECTED_WARPS * sizeof(Warp); offset += CORE_LINE_BYTES)
        __builtin_prefetch((const void *)((uintptr_t)cta->warps + offset));
}

ALWAYS_INLINE void expect_cta_ops(const Cta *cta, unsigned first_warp, unsigned end_warp)
{
    /* Those in a bundle may never have been opened. */
    end_warp = MIN(end_warp, cta->warps->width > 1 ? 1 : cta->warp_count);
    for (unsigned i = first_warp; i < end_warp; i++)
        __builtin_prefetch(cta->warps[i].ops.next);
}

ALWAYS_INLINE void expect_tags_as(const Warp *warp, const Sm *sm, unsigned expected)
{
    const TraceOp *op = warp->ops.next;
    for (ptrdiff_t left = MIN(warp->ops.end - op, MOST_EXPECTED_OPS); left && op_is_access(op);
         left--, op++) {
        if (op->has_runs)
            __builtin_prefetch(op->runs);
        else
            expect_line(sm, expected, (OpKind)op->kind, op->address / LINE_BYTES);
        if (op->kind != OP_READ)
            return;
    }
}

/* A store after loads waits for them, and so has a turn of its own. */
ALWAYS_INLINE void expect_bundle(const Warp *warp, const Sm *sm, unsigned expected)
{
    const TraceOp *op = warp->ops.next;
    for (; op != warp->ops.end && op->kind == OP_READ && op - warp->ops.next < MOST_EXPECTED_OPS;
         op++) {
        cache_expect(&sm->gpu->l2, op->address / LINE_BYTES);
        if (expected & EXPECT_L1)
            cache_expect(&sm->l1, op->address / LINE_BYTES);
    }
    if (op == warp->ops.next && op != warp->ops.end && op_is_access(op))
        cache_expect(&sm->gpu->l2, op->address / LINE_BYTES);
}

/* The second: the tags that it will look up before it next waits. */
static void expect_tags(const Warp *warp)
{
    const Sm *sm = warp->cta->sm;
    unsigned expected = expected_by(warp->cta->grid);
    if (warp->width > 1) {
        expect_bundle(warp, sm, expected);
    } else if (expected == EXPECT_L2) {
        expect_tags_as(warp, sm, EXPECT_L2);
    } else {
        expect_tags_as(warp, sm, expected);
    }
}
