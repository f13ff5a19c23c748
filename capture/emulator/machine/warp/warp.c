#include "capture/emulator/machine/warp/warp.h"

#include "capture/emulator/machine/lanes/small_floats.h"
#include "capture/emulator/machine/trace/warp_trace.h"
#include "capture/emulator/machine/warp/calls.h"
#include "capture/emulator/machine/warp/collectives.h"
#include "capture/emulator/machine/warp/paths.h"

#include <fenv.h>

enum {
    CHECKED_INSTRUCTIONS = 1 << 18,
    TURNS_BEFORE_YIELDING = 1024,
    /* A wait's clock runs ever faster, up to this many cycles a poll, so that time-outs come soon.
     */
    LONGEST_POLL_CYCLES = 1 << 20,
};

static void read_special(Warp *warp, const Action *action)
{
    const Setting *setting = warp->core->setting;
    Special special = action->variant;
    void *values = result_begin(warp, action, 0);
    if (special < SPECIAL_CTA) {
        row_copy(values, setting->thread_indices[special] + warp->index * WARP_LANES, false);
    } else if (special == SPECIAL_LANE) {
        FOR_EACH_LANE (lane)
            row_set(values, false, lane, lane);
    } else if (special >= SPECIAL_CLOCK) {
        uint64_t cycles =
            warp_trace_clock(warp) + setting->launch.start_ns * PS_PER_NS / setting->cycle_ps;
        row_fill(values, true,
                 special == SPECIAL_CLOCK ? cycles : cycles * setting->cycle_ps / PS_PER_NS);
    } else {
        row_fill(values, false,
                 special < SPECIAL_LANE            ? warp->cta->place[special - SPECIAL_CTA]
                 : special == SPECIAL_WARP         ? warp->index
                 : special == SPECIAL_SM           ? warp->cta->index % setting->launch.sms
                 : special == SPECIAL_ACTIVE_LANES ? warp->path.lanes
                                                   : warp->path.frame->local_start);
    }
    result_end(warp, action, 0, values, special >= SPECIAL_CLOCK);
}

static void compute_rounded(Warp *warp, const Action *action)
{
    static const int modes[] = {[ROUND_NEAREST] = FE_TONEAREST,
                                [ROUND_TO_ZERO] = FE_TOWARDZERO,
                                [ROUND_DOWN] = FE_DOWNWARD,
                                [ROUND_UP] = FE_UPWARD};
    const LaneOperationInfo *operation = &lane_operations[action->operation];
    void *values = result_begin(warp, action, 0);
    fesetround(modes[action->variant]);
    operation->run(values, warp_operand(warp, action, 0), warp_operand(warp, action, 1),
                   warp_operand(warp, action, 2));
    fesetround(FE_TONEAREST);
    result_end(warp, action, 0, values, operation->is_wide);
}

/* PTX lets a sleep be as short as it likes, and at most a millisecond. */
static void sleep_for(Warp *warp, const Action *action)
{
    uint32_t time_ns = warp_operand(warp, action, 0)[__builtin_ctz(warp->path.lanes)];
    warp->trace.clock += MIN(time_ns, 1000000) * PS_PER_NS / warp->core->setting->cycle_ps;
}

/* False after a failure. */
static bool count_instructions(Warp *warp, const Action *action)
{
    uint32_t count = (uint32_t)warp->trace.costs[COST_INSTRUCTIONS];
    uint64_t limit = warp->core->setting->launch.most_instructions_per_cta;
    warp->cta->instructions += count;
    warp->core->totals.instructions += count;
    warp->trace.costs[COST_INSTRUCTIONS] = warp->trace.instructions_before_poll = 0;
    return warp->cta->instructions <= limit || !action ||
           warp_fail(warp, action, -1,
                     "CTA %" PRIu64 " has run over %" PRIu64 " warp instructions, and may spin for "
                     "ever; if it does end, raise --cta-limit",
                     warp->cta->index, limit);
}

/* Now and then, and before the costs can overflow. */
static bool check_on(Warp *warp, const Action *action)
{
    const Host *host = &warp->core->setting->launch.host;
    warp_trace_compute(warp);
    if (!warp->core->journal)
        host->report_progress(host->user, 0);
    return count_instructions(warp, action);
}

/* A loop that waits must let the thread run that it waits for. One that draws work from a counter
 * must let all others draw too, or the first CTA would do the whole kernel's work. */
static PathState state_after_turn(Warp *warp, const Action *action)
{
    Core *core = warp->core;
    LoopWatch *watch = &warp->watch;
    bool is_idle = action->variant == LOOP_POLLS && watch->action == action &&
                   watch->progress == warp->progress && watch->lanes == warp->path.lanes;
    *watch = (LoopWatch){action, warp->progress, warp->path.lanes,
                         watch->action == action ? watch->turns + 1 : 0};
    if (is_idle) {
        warp_trace_drop_poll(&warp->trace);
        warp->trace.clock += MIN((uint64_t)watch->turns * watch->turns, LONGEST_POLL_CYCLES);
        core->idle_turns++;
        core->last_poll = action;
        return PATH_PARKED;
    }
    warp_trace_begin_poll(&warp->trace);
    if (action->variant != LOOP_TAKES_TICKETS && (watch->turns + 1) % TURNS_BEFORE_YIELDING)
        return PATH_READY;
    if (action->variant == LOOP_TAKES_TICKETS)
        warp->progress++;
    else
        core->has_busy_loop = true;
    warp->cta->yields = true;
    return PATH_PARKED;
}

/* On a GPU, a CTA's warps start together. So each reads a sum before any has added a loop's worth
 * to it, and programs whose warps race to compute the same sums get away with it. */
static PathState let_others_start(Warp *warp, const Action *action)
{
    warp->has_let_others_start = true;
    warp->last_action = action;
    warp->progress++;
    return PATH_PARKED;
}

#define ROW(name) ((step->name < 0 ? constants : rows) + step->name)

static void compute_keeping_lanes(const Warp *warp, const Step *step)
{
    char *rows = warp->rows;
    const char *constants = warp->constants;
    step->compute(warp->core->spare_row, ROW(a), ROW(b), ROW(c));
    row_blend(rows + step->result, warp->core->spare_row, step->kept_bytes == sizeof(uint64_t),
              warp->path.lanes);
}

ALWAYS_INLINE const Step *branch(Warp *warp, const Action *action)
{
    uint32_t taken = lanes_where(warp_operand(warp, action, 0)) & warp->path.lanes;
    if (taken == warp->path.lanes)
        return action->taken;
    if (taken) {
        paths_put(warp, (Path){warp->path.frame, action->taken, taken, PATH_READY});
        warp->path.lanes &= ~taken;
    }
    return action->untaken;
}

/* The running path has come to an action that hands it back. */
static void leave_path(Warp *warp, const Step *step)
{
    const Action *action = warp->last_action = step->action;
    switch (action->kind) {
    case ACTION_BARRIER:
        paths_suspend(warp, step, PATH_AT_BARRIER);
        break;
    case ACTION_CALL:
        calls_enter(warp, step);
        break;
    case ACTION_REPEAT:
        paths_suspend(warp, action->taken, state_after_turn(warp, action));
        break;
    case ACTION_RETURN:
        calls_return(warp);
        break;
    case ACTION_EXIT:
        calls_exit(warp);
        break;
    case ACTION_FAIL:
        warp_fail(warp, action, -1, "%s", action->message);
        break;
    default:
        paths_suspend(warp, step, PATH_AT_COLLECTIVE);
    }
}

/* Returns the next step, or null once the path is among the waiting again, has ended, or has
 * failed. */
static const Step *act(Warp *warp, const Step *step)
{
    const Action *action = step->action;
    if (G_UNLIKELY(warp->trace.costs[COST_INSTRUCTIONS] > CHECKED_INSTRUCTIONS) &&
        !check_on(warp, action))
        return NULL;
    switch (action->kind) {
    case ACTION_BRANCH:
    case ACTION_JUMP:
        if (action->enters_watched_loop)
            warp->watch.action = NULL;
        step = action->kind == ACTION_JUMP ? action->taken : branch(warp, action);
        if (!warp->waiting_count && (!action->enters_storing_loop || warp->has_let_others_start))
            return step;
        paths_suspend(warp, step,
                      warp->waiting_count ? PATH_READY : let_others_start(warp, action));
        return NULL;
    case ACTION_SPECIAL:
        read_special(warp, action);
        return step + 1;
    case ACTION_ROUNDED:
        compute_rounded(warp, action);
        return step + 1;
    case ACTION_SLEEP:
        sleep_for(warp, action);
        return step + 1;
    case ACTION_FENCE:
        return step + 1;
    default:
        if (action->kind == ACTION_COLLECTIVE && collective_try(warp, action))
            return step + 1;
        leave_path(warp, step);
        return NULL;
    }
}

static void run_path(Warp *warp)
{
    char *rows = warp->rows;
    const char *constants = warp->constants;
    uint32_t kept_bytes = warp->is_whole ? 0 : UINT32_MAX;
    for (const Step *step = warp->path.step; step;) {
        for (; step->compute; step++)
            if (G_LIKELY(!(step->kept_bytes & kept_bytes)))
                step->compute(rows + step->result, ROW(a), ROW(b), ROW(c));
            else
                compute_keeping_lanes(warp, step);
        warp_trace_account(warp, step->action);
        step = !step->access ? act(warp, step) : step->access(warp, step->action) ? step + 1 : NULL;
    }
}

WarpStop warp_run(Warp *warp)
{
    for (unsigned i = 0; i < warp->waiting_count; i++)
        if (warp->waiting[i].state == PATH_PARKED) {
            warp->waiting[i].state = PATH_READY;
            warp_trace_begin_poll(&warp->trace);
        }
    uint64_t progress_before = warp->progress;
    while (warp->waiting_count &&
           (paths_take(warp) || (collective_release(warp) && paths_take(warp)))) {
        run_path(warp);
        if (warp->core->error)
            return WARP_FAILED;
    }
    warp->core->progress += warp->progress - progress_before + !warp->live_lanes;
    if (!count_instructions(warp, warp->live_lanes ? warp->last_action : NULL))
        return WARP_FAILED;
    if (warp->live_lanes)
        return paths_lanes_in(warp, PATH_PARKED) ? WARP_PARKED : WARP_AT_BARRIER;
    warp_trace_compute(warp);
    return WARP_ENDED;
}
