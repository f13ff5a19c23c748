#include "traces/import/warp_events.h"

/* An estimate, since these traces hold no times: four cycles between a warp's instructions, at
 * 2 GHz. */
enum { INSTRUCTION_NS = 2 };

void warp_event_put_access(GString *records, const Instruction *instruction, uint64_t pc,
                           const TraceRun *runs, uint32_t run_count)
{
    warp_event_put(records, instruction, EVENT_ACCESSED);
    sector_access_put(records, pc, runs, run_count);
}

void sector_access_put(GString *records, uint64_t pc, const TraceRun *runs, uint32_t run_count)
{
    varint_put(records, pc);
    varint_put(records, run_count);
    for (uint32_t i = 0; i < run_count; i++) {
        varint_put(records, (runs[i].start - (i ? runs[i - 1].start : 0)) / SECTOR_BYTES);
        varint_put(records, runs[i].bytes / SECTOR_BYTES << 1 | (runs[i].count > 1));
        if (runs[i].count > 1) {
            varint_put(records, runs[i].count);
            varint_put(records, (uint64_t)runs[i].stride / SECTOR_BYTES);
        }
    }
}

TraceOp sector_access_get(ByteCursor *records, OpKind kind, TraceRun *runs)
{
    uint64_t pc = varint_get(records), start = 0;
    uint32_t run_count = (uint32_t)varint_get(records);
    for (uint32_t i = 0; i < run_count; i++) {
        start += varint_get(records) * SECTOR_BYTES;
        uint64_t shape = varint_get(records);
        runs[i] = (TraceRun){start, 0, (uint32_t)(shape >> 1) * SECTOR_BYTES, 1};
        if (shape & 1) {
            runs[i].count = (uint32_t)varint_get(records);
            runs[i].stride = (int64_t)(varint_get(records) * SECTOR_BYTES);
        }
    }
    return op_access(kind, pc, runs, run_count);
}

static bool charge_instructions(WarpState *warp, TraceBuilder *builder, GError **error)
{
    TraceOp op = op_compute(warp->uncharged_instructions * INSTRUCTION_NS);
    warp->uncharged_instructions = 0;
    return !op.compute_ns || builder_add_op(builder, &op, error);
}

/* Both a wait and a barrier complete every load. */
static bool stop_for(OpKind kind, WarpState *warp, TraceBuilder *builder, GError **error)
{
    TraceOp op = op_simple(kind);
    return warp_events_finish(warp, builder, error) && builder_add_op(builder, &op, error);
}

static bool needs_loads(const WarpState *warp, const Instruction *instruction)
{
    uint64_t shared = 0;
    for (int i = 0; i < REGISTER_WORDS; i++)
        shared |= warp->loading.words[i] & instruction->used.words[i];
    return shared || (instruction->class == CLASS_FENCE && warp->has_loads);
}

bool warp_events_to_ops(WarpState *warp, ByteCursor records, const InstructionTable *instructions,
                        TraceBuilder *builder, GError **error)
{
    TraceRun runs[MOST_RUNS_PER_EVENT];
    while (records.next < records.end) {
        uint64_t code = varint_get(&records);
        const Instruction *instruction = instructions->by_id->pdata[code >> 2];
        EventKind event = (EventKind)(code & 3);
        if (event == EVENT_RAN && instruction->class == CLASS_BARRIER) {
            if (!stop_for(OP_BAR, warp, builder, error))
                return false;
            continue;
        }
        if (event != EVENT_IDLE && needs_loads(warp, instruction) &&
            !stop_for(OP_WAIT, warp, builder, error))
            return false;
        if (event != EVENT_ACCESSED) {
            warp->uncharged_instructions++;
            continue;
        }
        TraceOp access = sector_access_get(&records, instruction->kind, runs);
        if (!charge_instructions(warp, builder, error) || !builder_add_op(builder, &access, error))
            return false;
        warp->has_loads |= instruction->kind != OP_WRITE;
        for (int i = 0; i < REGISTER_WORDS; i++)
            warp->loading.words[i] |= instruction->written.words[i];
    }
    return true;
}

bool warp_events_finish(WarpState *warp, TraceBuilder *builder, GError **error)
{
    bool charged = charge_instructions(warp, builder, error);
    *warp = (WarpState){0};
    return charged;
}
