#include "models/replay/fill_copy.h"

#include "traces/workloads/toolkit/program.h"

enum { BYTES_PER_MOVING_WARP = 2048, MOVING_WARPS_PER_CTA = WARPS_PER_CTA };

static bool move_bytes(const void *arguments, const WarpPosition *at, Emitter *out)
{
    const TraceItem *item = arguments;
    uint64_t offset = (at->cta * MOVING_WARPS_PER_CTA + at->warp) * BYTES_PER_MOVING_WARP;
    if (offset >= item->range.bytes)
        return false;
    uint32_t bytes = (uint32_t)MIN(BYTES_PER_MOVING_WARP, item->range.bytes - offset);
    if (item->kind == ITEM_COPY)
        emit_op(out, op_plain(OP_READ, 0, item->copy_source + offset, bytes));
    emit_op(out, op_plain(OP_WRITE, 1, item->range.address + offset, bytes));
    return false;
}

static bool state_group(const void *arguments, const GroupPosition *at, StatedStep *out)
{
    const TraceItem *item = arguments;
    if (item->kind == ITEM_COPY)
        state_stream(out, at, OP_READ, (AddressRange){item->copy_source, item->range.bytes},
                     BYTES_PER_MOVING_WARP);
    state_stream(out, at, OP_WRITE, item->range, BYTES_PER_MOVING_WARP);
    return false;
}

FillCopy fill_copy_new(const TraceItem *item)
{
    uint64_t ctas = MAX(
        1, divide_up(item->range.bytes, (uint64_t)BYTES_PER_MOVING_WARP * MOVING_WARPS_PER_CTA));
    FillCopy grid = {
        {.grid = {(uint32_t)ctas, 1, 1}, .block = {MOVING_WARPS_PER_CTA * WARP_LANES, 1, 1}},
        trace_new("", "")};
    KernelBody *body = generated_body_new(grid.owner, &grid.launch, move_bytes, item, sizeof *item);
    generated_body_state_summary(body, state_group);
    grid.launch.body = body;
    return grid;
}

void fill_copy_clear(FillCopy *grid)
{
    trace_free(grid->owner);
}
