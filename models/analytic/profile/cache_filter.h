/* The L1 caches of a GPU as an analysis sees them: which sectors of an access get past. */
#pragma once

#include "models/analytic/profile/access_order.h"
#include "models/hardware/memory/cache.h"

typedef struct {
    const MachineConfig *hardware;
    Cache *caches; /* by SM */
} L1Filter;

L1Filter l1_filter_new(const MachineConfig *hardware);
void l1_filter_clear(L1Filter *filter);
void l1_filter_begin_launch(L1Filter *filter, const Launch *launch);

/* CTAs are dealt to the SMs in the order of their slots. Only loads use L1. */
static inline unsigned l1_filter_pass(L1Filter *filter, uint32_t sm, OpKind kind, uint64_t line,
                                      unsigned sectors)
{
    unsigned displaced = 0;
    return kind == OP_READ ? cache_access(&filter->caches[sm], line, sectors, &displaced) : sectors;
}

typedef void (*LineVisitor)(void *user, uint64_t line, unsigned sectors);

/* Inline, so that the visitor is too. */
__attribute__((always_inline)) static inline void op_visit_lines(const TraceOp *op,
                                                                 LineVisitor visit, void *user)
{
    TraceRun storage;
    uint32_t run_count = 0;
    const TraceRun *runs = op_runs(op, &storage, &run_count);
    for (const TraceRun *run = runs; run < runs + run_count; run++)
        for (uint32_t piece = 0; piece < run->count; piece++) {
            uint64_t start = run_piece_start(run, piece);
            uint64_t last = (start + run->bytes - 1) / SECTOR_BYTES;
            for (uint64_t sector = start / SECTOR_BYTES; sector <= last;) {
                uint64_t end = MIN(last, sector | (SECTORS_PER_LINE - 1));
                visit(user, sector / SECTORS_PER_LINE,
                      (2U << end % SECTORS_PER_LINE) - (1U << sector % SECTORS_PER_LINE));
                sector = end + 1;
            }
        }
}
