/* The state of a running kernel, which the machine's parts share. A core is a host thread with what
 * it owns; it runs one warp at a time, and of that one path: the lanes that are at the same step.
 */
#pragma once

#include "capture/emulator/machine/lanes/rows.h"
#include "capture/emulator/machine/launch.h"
#include "capture/warp_ops.h"

#include <string.h>

enum { MOST_THREADS = 1024, MOST_WARPS = MOST_THREADS / WARP_LANES, CTA_BARRIERS = 16 };
enum { SCHEDULERS_PER_SM = 4 };

typedef struct AccessShape AccessShape;
typedef struct ShapeTable ShapeTable;
typedef struct Journal Journal;
typedef struct Outbox Outbox;

/* What does not change during a launch. */
typedef struct {
    KernelLaunch launch;
    const char *constants; /* their end */
    uint64_t ctas;
    uint32_t threads, warps, shared_bytes;
    uint32_t warps_per_scheduler_16ths; /* of those that share an SM, on average */
    uint32_t cycle_ps;
    Region parameters, workspace;
    uint32_t thread_indices[3][MOST_THREADS];
} Setting;

typedef struct Frame Frame;
struct Frame {
    Frame *caller; /* or the next that is free */
    const Function *function;
    const Step *call;
    uint32_t lanes, depth;
    uint32_t local_start, local_end;
    _Alignas(64) char rows[];
};

/* What an instruction used last. */
typedef struct {
    AccessShape *shape;
    Region region;
    uint64_t last_address;
    bool is_journalled;
} Site;

typedef struct {
    _Alignas(64) uint64_t spare_row[WARP_LANES];
    const Setting *setting;
    ShapeTable *shapes;
    Site *sites;
    GPtrArray *frames;
    Frame **free_frames; /* by function */
    Outbox *outbox;
    Journal *journal;             /* only while other cores run too */
    GHashTable *written_starts;   /* of the regions that the launch is known to write */
    uint64_t newly_written_start; /* of one that was not, which ends a shared round */
    uint64_t progress;            /* of its warps together */
    uint64_t idle_turns;
    bool has_busy_loop; /* in this round, which may be waiting or working */
    const Action *last_poll;
    LaunchTotals totals;
    GError *error;
} Core;

typedef enum { PATH_READY, PATH_PARKED, PATH_AT_COLLECTIVE, PATH_AT_BARRIER } PathState;

typedef struct {
    Frame *frame;
    const Step *step;
    uint32_t lanes;
    PathState state;
} Path;

/* The ops that a warp has yet to send, and what is to become ops. */
typedef struct {
    int32_t costs[COSTS];
    int32_t shared_turns; /* that are still to be added to those */
    uint64_t pending_loads;
    uint64_t clock, unsent_ps;
    OpSegment segment;
    OpSegment fold_to; /* the ops and runs that stay if a poll proves idle */
    int32_t instructions_before_poll;
    TraceOp *ops;
    TraceRun *runs;
    GPtrArray *full_segments;
} WarpTrace;

/* The last back edge of a loop that may be waiting. */
typedef struct {
    const Action *action;
    uint64_t progress;
    uint32_t lanes, turns;
} LoopWatch;

typedef struct Cta Cta;

struct Warp {
    WarpTrace trace;
    Path path;
    char *rows;
    const char *constants;
    bool is_whole; /* no other lanes use the frame */
    bool has_let_others_start;
    uint32_t index, live_lanes;
    Core *core;
    Cta *cta;
    char *local;
    uint32_t local_bytes; /* for each lane */
    uint64_t progress;    /* it grows with whatever could end another thread's wait */
    LoopWatch watch;
    const Action *last_action; /* that handed a path back */
    uint32_t waiting_count;
    Path waiting[WARP_LANES];
};

typedef struct {
    uint32_t arrivals, waiting_warps, true_predicates;
    uint32_t expected_warps; /* or 0 for all that live */
} Barrier;

struct Cta {
    uint64_t index, instructions;
    uint32_t place[3];
    uint32_t live_warps, ready_warps, parked_warps; /* masks */
    bool yields;
    Barrier barriers[CTA_BARRIERS];
    char *shared;
    Warp warps[];
};

ALWAYS_INLINE const void *warp_row(const Warp *warp, Row row)
{
    return (row < 0 ? warp->constants : warp->rows) + row;
}

ALWAYS_INLINE const uint32_t *warp_operand(const Warp *warp, const Action *action, unsigned index)
{
    return warp_row(warp, action->operands[index]);
}

/* An action makes a result in the row that the first gives, and then calls the second. That is the
 * register itself, unless lanes that are not running need their values. */
ALWAYS_INLINE void *result_begin(const Warp *warp, const Action *action, unsigned index)
{
    return G_LIKELY(warp->is_whole) || !action->keeps_other_lanes
               ? warp->rows + action->results[index]
               : (char *)warp->core->spare_row;
}

ALWAYS_INLINE void result_end(const Warp *warp, const Action *action, unsigned index,
                              const void *values, bool is_wide)
{
    if (values != warp->rows + action->results[index])
        row_blend(warp->rows + action->results[index], values, is_wide, warp->path.lanes);
}

/* Says what went wrong at that action, and unless `lane` is negative, in which thread. Returns
 * false. */
bool warp_fail(const Warp *warp, const Action *action, int lane, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* As "PTX line 12" or "app.cu:3". */
char *action_place(const Action *action);
