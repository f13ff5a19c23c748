#include "capture/emulator/machine/grid/cta.h"

#include "capture/emulator/machine/trace/warp_trace.h"
#include "capture/emulator/machine/warp/calls.h"
#include "capture/emulator/machine/warp/paths.h"
#include "capture/emulator/machine/warp/warp.h"

Cta *cta_new(Core *core)
{
    const Setting *setting = core->setting;
    Cta *cta = g_malloc0(sizeof *cta + setting->warps * sizeof(Warp));
    cta->shared = g_aligned_alloc(1, setting->shared_bytes + 1, 64);
    for (uint32_t i = 0; i < setting->warps; i++) {
        cta->warps[i] =
            (Warp){.constants = setting->constants, .index = i, .core = core, .cta = cta};
        warp_trace_init(&cta->warps[i].trace);
    }
    return cta;
}

void cta_free(Cta *cta)
{
    for (Warp *warp = cta->warps; warp < cta->warps + cta->warps->core->setting->warps; warp++) {
        warp_trace_clear(&warp->trace);
        g_free(warp->local);
    }
    g_aligned_free(cta->shared);
    g_free(cta);
}

void cta_become(Cta *cta, uint64_t index)
{
    const Setting *setting = cta->warps->core->setting;
    const uint32_t *grid = setting->launch.grid;
    cta->index = index;
    cta->instructions = 0;
    cta->place[0] = (uint32_t)(index % grid[0]);
    cta->place[1] = (uint32_t)(index / grid[0] % grid[1]);
    cta->place[2] = (uint32_t)(index / grid[0] / grid[1]);
    cta->live_warps = cta->ready_warps = UINT32_MAX >> (MOST_WARPS - setting->warps);
    cta->parked_warps = 0;
    memset(cta->barriers, 0, sizeof cta->barriers);
    memset(cta->shared, 0, setting->shared_bytes);
}

/* Only when its turn comes, so that warps with no barrier all use one frame. */
static void start_warp(Warp *warp)
{
    uint32_t threads = MIN(warp->core->setting->threads - warp->index * WARP_LANES, WARP_LANES);
    warp->trace.clock = warp->trace.unsent_ps = warp->trace.pending_loads = 0;
    memset(warp->trace.costs, 0, sizeof warp->trace.costs);
    warp->watch = (LoopWatch){0};
    warp->has_let_others_start = false;
    calls_start_kernel(warp, UINT32_MAX >> (WARP_LANES - threads));
}

static void let_go(Warp *warp, const Barrier *barrier)
{
    for (Path *path = warp->waiting; path < warp->waiting + warp->waiting_count; path++) {
        const Action *action = path->step++->action;
        path->state = PATH_READY;
        if (action->result_count)
            FOR_EACH_BIT (lane, path->lanes)
                row_set(path->frame->rows + action->results[0], false, (unsigned)lane,
                        barrier->true_predicates);
    }
    warp->cta->ready_warps |= 1U << warp->index;
}

static void release_if_complete(Cta *cta, Barrier *barrier)
{
    uint32_t live = (uint32_t)__builtin_popcount(cta->live_warps);
    if (!barrier->arrivals ||
        barrier->arrivals < (barrier->expected_warps ? barrier->expected_warps : live))
        return;
    FOR_EACH_BIT (index, barrier->waiting_warps)
        let_go(&cta->warps[index], barrier);
    *barrier = (Barrier){0};
}

/* Every lane that lives is at a barrier, though perhaps by different instructions. */
static void arrive(Cta *cta, Warp *warp)
{
    paths_enter(warp, warp->waiting[0]);
    const Action *action = warp->path.step->action;
    int lane = __builtin_ctz(warp->path.lanes);
    Barrier *barrier = &cta->barriers[warp_operand(warp, action, 0)[lane] % CTA_BARRIERS];
    uint32_t warps = warp_operand(warp, action, 1)[lane] / WARP_LANES;
    barrier->expected_warps = warps < warp->core->setting->warps ? warps : 0;
    barrier->arrivals++;
    for (unsigned i = 0; action->result_count && i < warp->waiting_count; i++) {
        paths_enter(warp, warp->waiting[i]);
        barrier->true_predicates += (uint32_t)__builtin_popcount(
            lanes_where(warp_operand(warp, warp->path.step->action, 2)) & warp->path.lanes);
    }
    /* A trace has no barrier for part of a CTA. */
    if (!barrier->expected_warps)
        warp_trace_stop(warp, OP_BAR);
    warp_trace_keep_poll(&warp->trace);
    if (action->variant == BARRIER_ARRIVE)
        let_go(warp, barrier);
    else
        barrier->waiting_warps |= 1U << warp->index;
    release_if_complete(cta, barrier);
}

static bool run_ready_warps(Cta *cta)
{
    while (cta->ready_warps)
        FOR_EACH_BIT (index, cta->ready_warps) {
            Warp *warp = &cta->warps[index];
            uint32_t bit = 1U << index;
            cta->ready_warps &= ~bit;
            if (!warp->live_lanes)
                start_warp(warp);
            WarpStop stop = warp_run(warp);
            if (stop == WARP_FAILED)
                return false;
            if (stop == WARP_AT_BARRIER) {
                arrive(cta, warp);
            } else if (stop == WARP_PARKED) {
                cta->parked_warps |= bit;
            } else {
                cta->live_warps &= ~bit;
                if (cta->live_warps & ~cta->ready_warps)
                    for (unsigned i = 0; i < CTA_BARRIERS; i++)
                        release_if_complete(cta, &cta->barriers[i]);
            }
        }
    return true;
}

CtaStop cta_run(Cta *cta)
{
    const Core *core = cta->warps->core;
    uint64_t progress_before;
    cta->yields = false;
    do {
        progress_before = core->progress;
        cta->ready_warps |= cta->parked_warps;
        cta->parked_warps = 0;
        if (!run_ready_warps(cta))
            return CTA_FAILED;
    } while (cta->parked_warps && !cta->yields && core->progress != progress_before);
    if (cta->parked_warps || !cta->live_warps)
        return cta->live_warps ? CTA_YIELDED : CTA_ENDED;
    const Warp *stuck = &cta->warps[__builtin_ctz(cta->live_warps)];
    warp_fail(stuck, stuck->waiting->step->action, -1,
              "the warps of CTA %" PRIu64 " wait for ever, at barriers that the others never "
              "reach; a GPU would hang too",
              cta->index);
    return CTA_FAILED;
}

void cta_send_ops(Cta *cta)
{
    for (uint32_t i = 0; i < cta->warps->core->setting->warps; i++)
        warp_trace_send(&cta->warps[i]);
}
