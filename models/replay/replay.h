/* One trace on one configured machine. A replay has no global state, so several can run at once
 * on one trace. */
#pragma once

#include "models/driver/driver.h"
#include "models/hardware/sm/grid.h"
#include "models/setup/setup.h"
#include "sim/io/timeline.h"
#include "traces/trace.h"

#include <stdatomic.h>

enum { RESULT_SCHEMA = 1, PROGRESS_DONE = 1000000 };

typedef struct {
    const Setup *setup;
    const char *system, *policy; /* as the result names them */
    bool check;
    Timeline *timeline;    /* may be null */
    atomic_uint *progress; /* may be null; rises to PROGRESS_DONE */
} ReplayOptions;

typedef struct Replay Replay;

/* Refuses whatever is wrong with the configuration or its fit to the trace, without simulating.
 * Takes over the configuration. */
Replay *replay_new(const Trace *trace, Config *config, const ReplayOptions *options,
                   GError **error);
void replay_free(Replay *replay);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Replay, replay_free)

/* What the configuration came to. These are for a replay that has not run. */
const Driver *replay_driver(const Replay *replay);
CapturingGpu replay_capturing_gpu(const Replay *replay);
bool replay_spreads(const Replay *replay);
void replay_listen(Replay *replay, DriverListener listener);

/* Makes the replay fail if it has not ended by then. */
void replay_give_up_at(Replay *replay, uint64_t time_ps);

/* Once only. Returns the result that docs/results.md describes. */
json_t *replay_run(Replay *replay, GError **error);

/* All three in one. */
json_t *replay_once(const Trace *trace, Config *config, const ReplayOptions *options,
                    GError **error);

/* Runs the replays on the cores there are, and returns their results in order. While they run, the
 * calling thread calls `tick`, if given, a few times a second. */
json_t *replay_run_all(GPtrArray *replays, void (*tick)(void *user), void *user, GError **error);
