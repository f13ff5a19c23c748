/* One launch. Its CTAs run in order, each to its end, unless they wait for each other: then as many
 * are resident as the GPU would hold, and take turns. */
#pragma once

#include "capture/emulator/machine/launch.h"

typedef struct GridRun GridRun;

typedef enum {
    GRID_ENDED,
    GRID_STALLED, /* every warp waits for a write from outside the kernel; it can be run again */
    GRID_FAILED,
} GridStop;

/* It keeps no pointer to the launch or its parameters. */
GridRun *grid_run_new(const KernelLaunch *launch);
void grid_run_free(GridRun *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GridRun, grid_run_free)

GridStop grid_run(GridRun *run, GError **error);
LaunchTotals grid_totals(const GridRun *run);

/* Whether its CTAs were found to depend on their order. */
bool grid_needs_order(const GridRun *run);

/* After a stall: null while it is too early to say that it spins for ever, and then what to say. */
char *grid_describe_spin(const GridRun *run);
