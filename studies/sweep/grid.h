/* A sweep file: its axes, and the runs that their product makes. */
#pragma once

#include "models/base/warnings.h"
#include "models/setup/setup.h"

enum { GRID_MOST_RUNS = 1000000 };

typedef struct {
    char *name;       /* of its column */
    char *key;        /* the configuration key that it sets; null for traces, presets and such */
    GPtrArray *texts; /* its values as written */
    GPtrArray *paths; /* the same, with files found from the working folder */
    char *origin;
    uint64_t line;
    unsigned leader; /* the first of the axes paired with it, or itself */
    size_t stride;   /* runs from one value to the next */
} Axis;

typedef struct {
    GPtrArray *axes;    /* the last varies fastest */
    GPtrArray *plugins; /* paths */
    GPtrArray *fixed;   /* overrides of every run, applied before the axes */
    uint64_t timeout_ps;
    size_t runs;
    Warnings warnings;
} SweepGrid;

/* What the command line says, which replaces what the file says. Any may be null. */
typedef struct {
    const char *system, *policy, *kernels, *repeat;
    const GPtrArray *overrides;
    char *const *plugins;
} GridChanges;

SweepGrid *sweep_grid_read(const char *path, const GridChanges *changes, GError **error);
void sweep_grid_free(SweepGrid *grid);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SweepGrid, sweep_grid_free)

/* Null if there is none. */
const Axis *sweep_grid_axis(const SweepGrid *grid, const char *name);

static inline guint axis_index(const Axis *axis, size_t run)
{
    return (guint)(run / axis->stride % axis->texts->len);
}

static inline const char *axis_text(const Axis *axis, size_t run)
{
    return axis->texts->pdata[axis_index(axis, run)];
}

static inline const char *axis_path(const Axis *axis, size_t run)
{
    return axis->paths->pdata[axis_index(axis, run)];
}

/* The text of a run on the named axis, or `otherwise` if the grid lacks it. */
const char *sweep_grid_text(const SweepGrid *grid, size_t run, const char *name,
                            const char *otherwise);

/* "policy=ideal gpus=4", for the axes that vary. */
char *sweep_grid_describe_run(const SweepGrid *grid, size_t run);

/* Tries each value alone, so that a typing mistake is refused before any trace is read. */
bool sweep_grid_check_values(const SweepGrid *grid, const Setup *setup, GError **error);

Config *sweep_grid_configure(const SweepGrid *grid, const Setup *setup, size_t run, GError **error);
