#include "traces/workloads/toolkit/grid_loop.h"

#include "traces/workloads/toolkit/sampling.h"

/* An estimate: a turn's use of its loads, its index, test and branch are some six instructions that
 * each wait about five cycles for the one before. */
enum { TURN_NS = 20 };

static uint64_t place_of(const GridLoop *loop, uint64_t element)
{
    if (loop->order == ORDER_ASCENDING)
        return element;
    uint64_t group = element / loop->group;
    uint64_t place = loop->order == ORDER_SHUFFLED
                         ? sample_shuffled(loop->seed, group, loop->places)
                         : sample_uniform(loop->seed + group, loop->places);
    return place * loop->group + element % loop->group;
}

static void emit_elements(Emitter *out, const GridLoop *loop, OpKind kind, uint64_t pc,
                          uint64_t array, uint64_t first, uint32_t lanes)
{
    if (loop->order == ORDER_ASCENDING &&
        (lanes == 1 || loop->stride_bytes == loop->element_bytes)) {
        emit_range(out, kind, pc, array + first * loop->stride_bytes, lanes * loop->element_bytes);
        return;
    }
    uint64_t addresses[WARP_LANES];
    for (uint32_t lane = 0; lane < lanes; lane++)
        addresses[lane] = array + place_of(loop, first + lane) * loop->stride_bytes;
    if (kind != OP_WRITE || loop->order == ORDER_ASCENDING || loop->group > 1) {
        emit_lanes(out, kind, pc, addresses, lanes, (uint32_t)loop->element_bytes);
        return;
    }
    /* Rounding these out to sectors would hide that memory must first read the rest of each. */
    TraceRun runs[WARP_LANES];
    for (uint32_t lane = 0; lane < lanes; lane++)
        runs[lane] = (TraceRun){
            .start = addresses[lane], .bytes = (uint32_t)loop->element_bytes, .count = 1};
    emit_runs(out, kind, pc, runs, lanes);
}

static uint64_t elements_per_cta(const GridLoop *loop)
{
    return loop->threads / WARP_LANES * loop->lanes + MIN(loop->threads % WARP_LANES, loop->lanes);
}

static uint64_t turn_ns_of(const GridLoop *loop)
{
    return loop->has_own_turn ? loop->turn_ns : TURN_NS;
}

static bool run_warp(const void *data, const WarpPosition *at, Emitter *out)
{
    const GridLoop *loop = data;
    uint64_t per_cta = elements_per_cta(loop), in_cta = at->warp * loop->lanes;
    uint64_t first = (at->step * loop->ctas + at->cta) * per_cta + in_cta;
    uint32_t lanes =
        clipped_size(first, clipped_size(in_cta, (uint32_t)loop->lanes, per_cta), loop->elements);
    if (!lanes)
        return false;
    for (uint64_t i = 0; i < MOST_LOOP_READS && loop->reads[i]; i++)
        emit_elements(out, loop, loop->reads_are_writes ? OP_WRITE : OP_READ, 0x10 + 0x10 * i,
                      loop->reads[i], first, lanes);
    if (loop->write)
        emit_elements(out, loop, OP_WRITE, 0x100, loop->write, first, lanes);
    if (first + loop->ctas * per_cta >= loop->elements)
        return false;
    if (!loop->write)
        emit_op(out, op_simple(OP_WAIT));
    emit_op(out, op_compute(turn_ns_of(loop)));
    return true;
}

ALWAYS_INLINE void state_elements(StatedStep *out, const GridLoop *loop, OpKind kind,
                                  uint64_t array, uint64_t first, uint64_t count)
{
    state_rows(out, (StatedRows){.kind = kind,
                                 .address = array + first * loop->element_bytes,
                                 .row_bytes = count * loop->element_bytes,
                                 .accesses = divide_up(count, WARP_LANES)});
}

static bool state_group(const void *data, const GroupPosition *at, StatedStep *out)
{
    const GridLoop *loop = data;
    uint64_t first = (at->step * loop->ctas + at->first_cta) * loop->threads;
    uint64_t count = MIN(at->ctas * loop->threads, loop->elements - MIN(first, loop->elements));
    for (uint64_t i = 0; i < MOST_LOOP_READS && loop->reads[i]; i++)
        state_elements(out, loop, loop->reads_are_writes ? OP_WRITE : OP_READ, loop->reads[i],
                       first, count);
    if (loop->write)
        state_elements(out, loop, OP_WRITE, loop->write, first, count);
    bool goes_on = first + loop->ctas * loop->threads < loop->elements;
    out->compute_ns = goes_on ? turn_ns_of(loop) : 0;
    return goes_on;
}

/* Whether in each turn, each CTA's whole warps stream through their part of one new page. */
static bool streams(const GridLoop *loop)
{
    const uint64_t page_bytes = 4 * KIB, cta_bytes = loop->threads * loop->element_bytes;
    return loop->order == ORDER_ASCENDING && loop->stride_bytes == loop->element_bytes &&
           loop->lanes == WARP_LANES && loop->threads % WARP_LANES == 0 &&
           page_bytes % cta_bytes == 0 && loop->ctas * cta_bytes >= page_bytes;
}

bool grid_loop_count(uint64_t bytes, uint64_t element_bytes, uint64_t stride_bytes,
                     uint64_t *elements, GError **error)
{
    if (bytes < element_bytes)
        return fail_input(error, "bytes is less than one element");
    if (stride_bytes % element_bytes)
        return fail_input(error, "stride must be a multiple of %" PRIu64 " bytes", element_bytes);
    *elements = (bytes - element_bytes) / stride_bytes + 1;
    return true;
}

TraceItem grid_loop_kernel(Program *program, const char *name, GridLoop loop)
{
    loop.lanes = loop.lanes ? loop.lanes : WARP_LANES;
    if (loop.ctas == SETTING_AUTO)
        loop.ctas = MIN(divide_up(loop.elements, elements_per_cta(&loop)), INT32_MAX);
    Launch shape = {.grid = {(uint32_t)loop.ctas, 1, 1},
                    .block = {(uint32_t)loop.threads, 1, 1},
                    .registers = 16};
    if (streams(&loop))
        return program_stated_kernel(program, name, shape, run_warp, state_group, &loop,
                                     sizeof loop);
    return program_shaped_kernel(program, name, shape, run_warp, &loop, sizeof loop);
}
