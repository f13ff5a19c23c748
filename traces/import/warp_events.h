/* A warp's instructions as compact records, which wait in the regrouper, and the ops that they
 * become once they are in order: only then can dependences be followed in bounded memory. */
#pragma once

#include "traces/builder.h"
#include "traces/format/varint.h"
#include "traces/import/instruction.h"

enum { MOST_RUNS_PER_EVENT = 1024 };

typedef enum {
    EVENT_IDLE, /* issued with no lane active */
    EVENT_RAN,
    EVENT_ACCESSED, /* global memory */
} EventKind;

static inline void warp_event_put(GString *records, const Instruction *instruction, EventKind kind)
{
    varint_put(records, (uint64_t)instruction->id << 2 | kind);
}

void warp_event_put_access(GString *records, const Instruction *instruction, uint64_t pc,
                           const TraceRun *runs, uint32_t run_count);

/* An access of whole sectors in ascending order, as runs_from_lanes makes them. */
void sector_access_put(GString *records, uint64_t pc, const TraceRun *runs, uint32_t run_count);
TraceOp sector_access_get(ByteCursor *records, OpKind kind, TraceRun *runs);

/* Zero at the start of a warp. */
typedef struct {
    RegisterSet loading;
    bool has_loads;
    uint64_t uncharged_instructions;
} WarpState;

bool warp_events_to_ops(WarpState *warp, ByteCursor records, const InstructionTable *instructions,
                        TraceBuilder *builder, GError **error);
bool warp_events_finish(WarpState *warp, TraceBuilder *builder, GError **error);
