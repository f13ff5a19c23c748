/* Replays of variants of one trace on one machine, several at once. */
#pragma once

#include "models/replay/replay.h"
#include "studies/advise/hints.h"
#include "studies/search/fidelity_plan.h"

typedef struct {
    const Trace *trace;
    const Config *config; /* with the GPUs and their memory resolved */
    ReplayOptions options;
    FidelityPlan fidelity;
} TrialBench;

typedef struct {
    Trace *trace; /* owned, as the overrides are */
    GPtrArray *overrides;
    uint64_t limit_ns; /* on the whole time; 0 for none */
    json_t *result;    /* null if it passed the limit or failed */
    GError *error;
} Trial;

/* `hints` may be null. */
Trial *trial_new(const TrialBench *bench, const Hints *hints, uint64_t limit_ns);
void trial_free(Trial *trial);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Trial, trial_free)

void trials_run(const TrialBench *bench, GPtrArray *trials);

/* The program's times with its managed memory replaced by each other kind. */
json_t *compare_memory_kinds(const TrialBench *bench);
