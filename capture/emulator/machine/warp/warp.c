#include "capture/emulator/machine/warp/warp.h"

#include "capture/emulator/machine/lanes/small_floats.h"
#include "capture/emulator/machine/memory/atomics.h"
#include "capture/emulator/machine/memory/load_store.h"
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
    uint64_t spare[WARP_LANES], value = 0;
    void *values = result_begin(warp, action, 0, spare);
    if (special < SPECIAL_CTA) {
        const uint32_t *indices = setting->thread_indices[special] + warp->index * WARP_LANES;
        LANES_ARE_INDEPENDENT
        FOR_EACH_LANE (lane)
            row_set(values, false, lane, indices[lane]);
    } else if (special >= SPECIAL_CLOCK) {
        value = warp_trace_clock(warp) + setting->launch.start_ns * PS_PER_NS / setting->cycle_ps;
        value = special == SPECIAL_CLOCK ? value : value * setting->cycle_ps / PS_PER_NS;
        FOR_EACH_LANE (lane)
            row_set(values, true, lane, value);
    } else {
        value = special < SPECIAL_LANE            ? warp->cta->place[special - SPECIAL_CTA]
                : special == SPECIAL_WARP         ? warp->index
                : special == SPECIAL_SM           ? warp->cta->index % setting->launch.sms
                : special == SPECIAL_ACTIVE_LANES ? warp->path.lanes
                                                  : warp->path.frame->local_start;
        FOR_EACH_LANE (lane)
            row_set(values, false, lane, special == SPECIAL_LANE ? lane : (uint32_t)value);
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
    uint64_t spare[WARP_LANES];
    void *values = result_begin(warp, action, 0, spare);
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

static void count_instructions(Warp *warp)
{
    uint32_t count = (uint32_t)warp->trace.costs[COST_INSTRUCTIONS];
    warp->cta->instructions += count;
    warp->core->totals.instructions += count;
    warp->trace.costs[COST_INSTRUCTIONS] = 0;
}

/* Now and then, and before the costs can overflow. */
static bool check_on(Warp *warp, const Action *action)
{
    const KernelLaunch *launch = &warp->core->setting->launch;
    count_instructions(warp);
    warp_trace_compute(warp);
    if (warp->cta->instructions > launch->most_instructions_per_cta)
        return warp_fail(warp, action, -1,
                         "CTA %" PRIu64 " has run over %" PRIu64 " warp instructions, and may "
                         "spin for ever; if it does end, raise --cta-limit",
                         warp->cta->index, launch->most_instructions_per_cta);
    if (!warp->core->journal)
        launch->host.report_progress(launch->host.user, 0);
    return true;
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
    warp->progress++;
    warp->cta->yields = true;
    return PATH_PARKED;
}

ALWAYS_INLINE const Step *compute(const Warp *warp, const Step *step)
{
    char *rows = warp->rows;
    const char *constants = warp->constants;
#define ROW(name) ((step->name < 0 ? constants : rows) + step->name)
    if (G_LIKELY(warp->is_whole)) {
        for (; step->compute; step++)
            step->compute(rows + step->result, ROW(a), ROW(b), ROW(c));
        return step;
    }
    for (_Alignas(64) uint64_t values[WARP_LANES]; step->compute; step++) {
        step->compute(step->kept_bytes ? (void *)values : rows + step->result, ROW(a), ROW(b),
                      ROW(c));
        if (step->kept_bytes)
            row_blend(rows + step->result, values, step->kept_bytes == sizeof *values,
                      warp->path.lanes);
    }
#undef ROW
    return step;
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

/* The running path has come to an action that hands it back. False after a failure. */
static bool leave_path(Warp *warp, const Step *step)
{
    const Action *action = step->action;
    switch (action->kind) {
    case ACTION_BARRIER:
        paths_suspend(warp, step, PATH_AT_BARRIER);
        return true;
    case ACTION_CALL:
        return calls_enter(warp, step);
    case ACTION_REPEAT:
        paths_suspend(warp, action->taken, state_after_turn(warp, action));
        return true;
    case ACTION_RETURN:
        calls_return(warp);
        return true;
    case ACTION_EXIT:
        calls_exit(warp);
        return true;
    case ACTION_FAIL:
        return warp_fail(warp, action, -1, "%s", action->message);
    default:
        paths_suspend(warp, step, PATH_AT_COLLECTIVE);
        return true;
    }
}

/* Until it is among the waiting again, or has ended. False after a failure. */
static bool run_path(Warp *warp)
{
    for (const Step *step = warp->path.step;; step++) {
        step = compute(warp, step);
        const Action *action = step->action;
        warp_trace_account(warp, action);
        if (G_UNLIKELY(warp->trace.costs[COST_INSTRUCTIONS] > CHECKED_INSTRUCTIONS) &&
            !check_on(warp, action))
            return false;
        bool goes_on = true;
        switch (action->kind) {
        case ACTION_LOAD:
            goes_on = warp_load(warp, action);
            break;
        case ACTION_STORE:
            goes_on = warp_store(warp, action);
            break;
        case ACTION_ATOMIC:
            goes_on = warp_atomic(warp, action);
            break;
        case ACTION_COPY:
            goes_on = warp_copy(warp, action);
            break;
        case ACTION_SPECIAL:
            read_special(warp, action);
            break;
        case ACTION_ROUNDED:
            compute_rounded(warp, action);
            break;
        case ACTION_SLEEP:
            sleep_for(warp, action);
            break;
        case ACTION_FENCE:
            break;
        case ACTION_BRANCH:
        case ACTION_JUMP:
            if (action->enters_watched_loop)
                warp->watch.action = NULL;
            step = action->kind == ACTION_JUMP ? action->taken : branch(warp, action);
            if (warp->waiting_count) {
                paths_suspend(warp, step, PATH_READY);
                return true;
            }
            step--;
            break;
        default:
            if (action->kind != ACTION_COLLECTIVE || !collective_try(warp, action))
                return leave_path(warp, step);
        }
        if (G_UNLIKELY(!goes_on))
            return false;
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
    while (paths_take(warp) || (collective_release(warp) && paths_take(warp)))
        if (!run_path(warp) || warp->core->error)
            return WARP_FAILED;
    warp->core->progress += warp->progress - progress_before + !warp->live_lanes;
    count_instructions(warp);
    if (warp->live_lanes)
        return paths_lanes_in(warp, PATH_PARKED) ? WARP_PARKED : WARP_AT_BARRIER;
    warp_trace_compute(warp);
    return WARP_ENDED;
}
