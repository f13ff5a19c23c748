/* Runs the programs of a set of measurements, each once however many rows it serves. */
#pragma once

#include "studies/validate/measurement.h"

typedef struct {
    const Setup *setup;
    const GPtrArray *overrides; /* may be null */
    const char *trace_folder;   /* where else to look for the rows' trace files; may be null */
    bool check;
    void (*tick)(void *user, double share_done); /* may be null */
    void *user;
} BenchOptions;

typedef struct Bench Bench;

/* Checks the configurations and opens the traces. The arguments must outlive it. */
Bench *bench_new(const GPtrArray *rows, const BenchOptions *options, GError **error);
void bench_free(Bench *bench);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Bench, bench_free)

/* A value for each row, in its unit; NaN for a built-in row whose trace file is not at hand.
 * `changes` may be null; they follow the options' overrides, and a row's own come last. */
double *bench_run(Bench *bench, const GPtrArray *changes, GError **error);
