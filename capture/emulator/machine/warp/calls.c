#include "capture/emulator/machine/warp/calls.h"

#include "capture/emulator/machine/memory/addressing.h"
#include "capture/emulator/machine/warp/paths.h"
#include "capture/emulator/machine/warp/services.h"

/* CUDA's limit on a thread's local memory. A call takes some, even with nothing to keep. */
enum { MOST_LOCAL_BYTES = 512 << 10, LEAST_CALL_BYTES = 64 };

static char *local_at(const Warp *warp, uint32_t address, uint64_t lane)
{
    return warp->local + local_position(address, (unsigned)lane);
}

/* What a thread reads without having written is zero, so that no run differs from another. */
static Frame *open_frame(Warp *warp, const Function *function, Frame *caller, uint32_t lanes)
{
    Frame **free_frames = &warp->core->free_frames[function->number], *frame = *free_frames;
    if (frame)
        *free_frames = frame->caller;
    else
        g_ptr_array_add(
            warp->core->frames,
            frame = g_aligned_alloc0(1, sizeof *frame + function->frame_bytes, _Alignof(Frame)));
    uint32_t start = caller ? caller->local_end : 0;
    *frame = (Frame){caller,
                     function,
                     NULL,
                     lanes,
                     caller ? caller->depth + 1 : 0,
                     start,
                     start + function->local_bytes};
    if (function->zeroed_frame_bytes)
        memset(frame->rows, 0, function->zeroed_frame_bytes);
    if (frame->local_end > warp->local_bytes) {
        size_t before = (size_t)warp->local_bytes * WARP_LANES;
        warp->local_bytes = MAX(frame->local_end, 2 * warp->local_bytes);
        warp->local = g_realloc(warp->local, (size_t)warp->local_bytes * WARP_LANES);
        memset(warp->local + before, 0, (size_t)warp->local_bytes * WARP_LANES - before);
    }
    LocalSlot variables = function->variables;
    for (uint32_t done = 0; done < variables.bytes; done += LOCAL_CELL_BYTES)
        FOR_EACH_BIT (lane, lanes)
            memset(local_at(warp, start + variables.offset + done, lane), 0, LOCAL_CELL_BYTES);
    paths_put(warp, (Path){frame, function->steps, lanes, PATH_READY});
    return frame;
}

static void leave_frame(Core *core, Frame *frame, uint32_t lanes)
{
    if ((frame->lanes &= ~lanes))
        return;
    frame->caller = core->free_frames[frame->function->number];
    core->free_frames[frame->function->number] = frame;
}

/* Slots start and end on cells. */
static void pass(const Warp *warp, uint32_t lanes, const Frame *to, LocalSlot target,
                 const Frame *from, LocalSlot source)
{
    for (uint32_t done = 0; done < MIN(target.bytes, source.bytes); done += LOCAL_CELL_BYTES)
        FOR_EACH_BIT (lane, lanes)
            memcpy(local_at(warp, to->local_start + target.offset + done, lane),
                   local_at(warp, from->local_start + source.offset + done, lane),
                   LOCAL_CELL_BYTES);
}

void calls_start_kernel(Warp *warp, uint32_t lanes)
{
    warp->live_lanes = lanes;
    open_frame(warp, warp->core->setting->launch.code->functions->pdata[0], NULL, lanes);
}

bool calls_enter(Warp *warp, const Step *step)
{
    const Action *action = step->action;
    const CallSite *call = action->call;
    const KernelCode *code = warp->core->setting->launch.code;
    Frame *caller = warp->path.frame;
    if (call->service) {
        paths_suspend(warp, step + 1, PATH_READY);
        return service_run(warp, action);
    }
    const uint64_t *addresses = warp_row(warp, action->operands[0]);
    for (uint32_t left = warp->path.lanes, lanes; left; left &= ~lanes) {
        int first = __builtin_ctz(left);
        uint64_t index = (addresses[first] - FUNCTION_WINDOW) / INSTRUCTION_BYTES;
        const Function *callee = index < code->callable_count ? code->callable[index] : NULL;
        if (!callee)
            return warp_fail(warp, action, first,
                             "calls 0x%" PRIx64 ", which is no function with PTX",
                             addresses[first]);
        if (caller->local_end + callee->local_bytes + caller->depth * LEAST_CALL_BYTES >
            MOST_LOCAL_BYTES)
            return warp_fail(
                warp, action, first,
                "overflows its stack of 512 KiB, %u calls deep; does its recursion end?",
                caller->depth);
        lanes = 0;
        FOR_EACH_LANE (lane)
            lanes |= addresses[lane] == addresses[first] ? lane_bits[lane] & left : 0;
        Frame *frame = open_frame(warp, callee, caller, lanes);
        frame->call = step;
        for (unsigned i = 0; i < MIN(call->argument_count, callee->parameter_count); i++)
            pass(warp, lanes, frame, callee->parameters[i], caller, call->arguments[i]);
    }
    return true;
}

void calls_exit(Warp *warp)
{
    warp->live_lanes &= ~warp->path.lanes;
    for (Frame *frame = warp->path.frame, *caller; frame; frame = caller) {
        caller = frame->caller;
        leave_frame(warp->core, frame, warp->path.lanes);
    }
}

void calls_return(Warp *warp)
{
    Frame *frame = warp->path.frame;
    uint32_t lanes = warp->path.lanes;
    pass(warp, lanes, frame->caller, frame->call->action->call->result, frame,
         frame->function->result);
    paths_put(warp, (Path){frame->caller, frame->call + 1, lanes, PATH_READY});
    leave_frame(warp->core, frame, lanes);
}
