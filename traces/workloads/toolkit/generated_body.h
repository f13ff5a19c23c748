/* A kernel's body computed on demand, so that a run of any size needs no file. */
#pragma once

#include "traces/stated_summary.h"
#include "traces/trace.h"

/* Where a warp program puts its ops. The fields are private to the emit functions. */
typedef struct {
    TraceOp *ops;
    TraceRun *runs;
    uint32_t op_count, op_capacity;
    uint32_t run_count, run_capacity;
} Emitter;

typedef struct {
    uint64_t cta;
    uint64_t step; /* 0 at the warp's first call, then counting up */
    uint32_t warp;
} WarpPosition;

/* Emits one step of a warp (a turn of its loop, say: a few ops, at most a few hundred) and says
 * whether another follows. It must depend on nothing but its arguments. */
typedef bool (*WarpProgram)(const void *arguments, const WarpPosition *at, Emitter *out);

/* Copies the arguments. The trace owns the body, and launches of one shape may share it. */
KernelBody *generated_body_new(Trace *trace, const Launch *shape, WarpProgram program,
                               const void *arguments, size_t argument_bytes);

/* The body's own copy. */
const void *generated_body_arguments(const KernelBody *body);

/* Gives a body from the function above a second program, which gets the same arguments. */
void generated_body_state_summary(KernelBody *body, GroupProgram program);

void emitter_grow(Emitter *out);

static inline void emit_op(Emitter *out, TraceOp op)
{
    if (G_UNLIKELY(out->op_count == out->op_capacity))
        emitter_grow(out);
    out->ops[out->op_count++] = op;
}

/* Lanes that cover `bytes` (at most 4000) from `address`, rounded out to sectors as in a capture.
 */
static inline void emit_range(Emitter *out, OpKind kind, uint64_t pc, uint64_t address,
                              uint64_t bytes)
{
    uint64_t start = address & ~(uint64_t)(SECTOR_BYTES - 1);
    uint64_t end = (address + bytes + SECTOR_BYTES - 1) & ~(uint64_t)(SECTOR_BYTES - 1);
    emit_op(out, op_plain(kind, pc, start, (uint32_t)(end - start)));
}

void emit_runs(Emitter *out, OpKind kind, uint64_t pc, const TraceRun *runs, uint32_t run_count);

/* Up to 32 lanes with an address each, which are reordered. No lanes, no access. */
void emit_lanes(Emitter *out, OpKind kind, uint64_t pc, uint64_t *addresses, uint32_t lanes,
                uint32_t bytes_per_lane);
