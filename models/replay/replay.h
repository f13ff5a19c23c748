/* One trace on one configured machine. A replay has no global state, so several can run at once
 * on one trace. */
#pragma once

#include "models/result/schema.h"
#include "models/setup/setup.h"
#include "sim/io/timeline.h"
#include "traces/trace.h"

#include <stdatomic.h>

enum { PROGRESS_DONE = 1000000 };

typedef struct {
    const Setup *setup;
    const char *system, *policy; /* as the result names them */
    bool check;
    Timeline *timeline;    /* may be null */
    atomic_uint *progress; /* may be null; rises to PROGRESS_DONE */
    bool uses_all_cores;   /* for its seeds */
    bool has_ideal_memory; /* and no policy but the scheduler, as in an oracle pass */
} ReplayOptions;

typedef struct Replay Replay;

/* Refuses whatever is wrong with the configuration or its fit to the trace, without simulating,
 * except that run.pressure takes a pass with ideal memory. Takes over the configuration. */
Replay *replay_new(const Trace *trace, Config *config, const ReplayOptions *options,
                   GError **error);
void replay_free(Replay *replay);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Replay, replay_free)

/* What the configuration came to: see setup/run_plan.h. */
const struct RunPlan *replay_plan(const Replay *replay);

struct FaultEntry;

/* Hears of each program item as it takes effect, and of each batch of faults as it is fetched. */
typedef struct {
    void *user;
    void (*on_item)(void *user, const TraceItem *item);
    void (*on_batch)(void *user, UmsimProcessor gpu, const struct FaultEntry *faults,
                     uint32_t count);
} ReplayListener;

void replay_listen(Replay *replay, ReplayListener listener);

/* Makes the replay fail if it has not ended by then. */
void replay_give_up_at(Replay *replay, uint64_t time_ps);

/* Once only. Returns the result that docs/results.md describes. */
json_t *replay_run(Replay *replay, GError **error);

/* Makes a replay, runs it and frees it. */
json_t *replay_once(const Trace *trace, Config *config, const ReplayOptions *options,
                    GError **error);
