/* A search for the values of some keys that give a set of traces the shortest job time. */
#pragma once

#include "models/setup/setup.h"
#include "studies/search/fidelity_plan.h"

#include <stdatomic.h>
#include <stdio.h>

enum { TUNE_USUAL_RUNS_PER_TRACE = 60 };

typedef struct {
    const Setup *setup;
    const char *system, *policy;
    const GPtrArray *overrides;
    const GPtrArray *traces;
    char *const *parameters; /* as parameters_choose takes them */
    size_t most_runs;
    unsigned workers;
    uint64_t timeout_ps; /* of one run; 0 for none */
    bool check;
    void (*show_progress)(void *user, double share_done);
    void *user;
    FidelityPlan fidelity; /* set by `tune` */
} Tuning;

/* Returns what docs/tuning.md describes. */
json_t *tune(Tuning *tuning, GError **error);

/* The tuning's configuration with `values`, an object of texts by key, on top. May be null. */
Config *tuning_configure(const Tuning *tuning, json_t *values, GError **error);

/* Replays one of the traces, and takes over the configuration. 0 if that fails. */
double tuning_time_ns(const Tuning *tuning, size_t trace, Config *config, atomic_uint *progress,
                      GError **error);

/* The keys that count in a replay of the trace under that configuration. */
json_t *tuning_effective_keys(const Tuning *tuning, const Trace *trace, json_t *values,
                              GError **error);

/* A policy preset that stands alone, from what `tune` returned. */
bool tuned_preset_write(const Tuning *tuning, const json_t *outcome, FILE *stream, GError **error);
