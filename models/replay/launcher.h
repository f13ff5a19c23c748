/* Runs a kernel, fill or copy as a grid on the engine. Policies hear only of kernels, and only
 * kernels are recorded. */
#pragma once

#include "models/replay/simulation.h"

typedef struct Launcher Launcher;

typedef struct {
    const TraceItem *item;
    unsigned program;
    uint64_t launch_index; /* of a kernel */
    void (*done)(void *owner, uint64_t time_ps);
    void *owner;
    UmsimProcessors gpus;
} LaunchOrder;

/* `done` is called from a later event, and may free the launcher. */
Launcher *launcher_start(Simulation *simulation, const LaunchOrder *order, uint64_t time_ps);
void launcher_free(Launcher *launcher);
