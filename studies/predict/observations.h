/* Timed runs on several machines: what the learned models train on, and how they are scored. */
#pragma once

#include "models/setup/setup.h"
#include "traces/trace.h"

typedef struct {
    const char *machine, *group; /* each group, a kernel or a policy, has a model of its own */
    uint64_t line;
    double time_ns;    /* 0 asks for a prediction */
    double bsp_ns;     /* with lambda = 1; 0 if its work is unknown */
    double features[]; /* not negative */
} Observation;

typedef struct {
    char *name;
    const char *group_kind; /* "kernel" or "policy" */
    GPtrArray *features;    /* names */
    GPtrArray *rows;
    GStringChunk *strings;
    json_t *warnings;
    bool knows_cores; /* without them lambda has no scale, and means nothing on another machine */
} Observations;

Observations *observations_new(const char *name, const char *group_kind);
void observations_free(Observations *observations);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Observations, observations_free)

/* The features must be named by now. */
Observation *observations_add(Observations *observations, const char *machine, const char *group);

/* Scores each model on each machine in turn, trained on the others; then trains on them all, and
 * predicts the rows that have no time. */
json_t *observations_learn(const Observations *observations, GError **error);

/* A CSV file of profiler counters and times. `facts` names a preset or a file, and may be null. */
Observations *observations_from_table(const char *path, const char *facts, GError **error);

bool is_sweep_result(const char *path);
Observations *observations_from_sweep(const char *path, const Setup *setup, GError **error);

/* Adds to a sweep's observations the question of how long this would take. */
bool observations_ask(Observations *observations, const Trace *trace, double accesses,
                      Config *config, const char *system, const char *policy, GError **error);
