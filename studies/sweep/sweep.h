/* The runs of a grid: checking and naming them, running those without a result, and gathering. */
#pragma once

#include "models/base/warnings.h"
#include "studies/sweep/digest.h"
#include "studies/sweep/folder.h"
#include "studies/sweep/grid.h"
#include "traces/trace.h"

/* `index` counts from 0. */
typedef struct {
    size_t index, count;
} Shard;

#define WHOLE_GRID ((Shard){0, 1})

/* Deals the runs like cards, starting each round one shard later, so that no shard gets every run
 * of a slow policy. */
static inline size_t shard_of(size_t run, size_t shards)
{
    return (run + run / shards) % shards;
}

typedef struct {
    const char *folder; /* null only in a dry run */
    unsigned workers;
    bool check, salvage;
    bool dry_run; /* writes nothing */
    bool only_gathers;
    void (*show_progress)(void *user, const char *phase, double share_done);
    void *user;
} SweepOptions;

typedef struct {
    Digest hash;
    bool was_done; /* when it was planned */
} PlannedRun;

typedef struct {
    const SweepGrid *grid;
    const Setup *setup;
    SweepOptions options;
    Digest build;     /* the program and its plug-ins */
    PlannedRun *runs; /* one for each of the grid's */
    Warnings *warnings;

    /* The one trace that is open, which tasks inherit. */
    Trace *trace;
    size_t trace_number;
    Digest trace_digest;
    GHashTable *peak_blocks; /* by trace digest */
} Sweep;

/* Loads the grid's plug-ins into the setup. Both must outlive it. */
Sweep *sweep_new(const SweepGrid *grid, Setup *setup, const SweepOptions *options, GError **error);
void sweep_free(Sweep *sweep);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sweep, sweep_free)

/* Builds the machine of each run of the shard without simulating, to check it and to hash it. */
bool sweep_plan(Sweep *sweep, Shard shard, GError **error);

/* Runs what the planned shard lacks. A run that fails is recorded in the folder, and is no error.
 */
bool sweep_execute(Sweep *sweep, Shard shard, GError **error);

/* Needs the whole grid planned. Returns what sweep.json holds, and unless this is a dry run writes
 * that file and results.csv. */
json_t *sweep_gather(const Sweep *sweep, GError **error);
