/* The replays that claims need. Each is made once, however many claims ask for it. */
#pragma once

#include "models/setup/setup.h"
#include "studies/papers/claim.h"

typedef struct {
    const Setup *setup;
    const GPtrArray *overrides; /* for every replay, after its own */
    bool is_full_size, check;
    void (*tick)(void *user, double share_done); /* may be null */
    void *user;
} PaperRunOptions;

/* A replay in the words of a claim. The first three begin with a name, and all go on with
 * assignments. These apply in the order `system`, `common`, `program`, `policy`, `probe`. */
typedef struct {
    const Claim *claim;
    Clause program, system, policy, common, probe;
} Recipe;

typedef struct PaperRun PaperRun;
typedef struct PaperRuns PaperRuns;

PaperRuns *paper_runs_new(const PaperRunOptions *options);
void paper_runs_free(PaperRuns *runs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PaperRuns, paper_runs_free)

/* Refuses what is wrong with the recipe, without simulating. *claimed becomes the speed-up that it
 * gives for this one program, or 0. */
const PaperRun *paper_runs_add(PaperRuns *runs, const Recipe *recipe, double *claimed,
                               GError **error);

bool paper_runs_replay(PaperRuns *runs, GError **error);

/* The claim's metric, once the runs have run. */
double paper_run_value(const PaperRun *run);
