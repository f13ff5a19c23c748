/* Holds kernels back until the launch policy has given each a worker.
 *
 * It adds three things to the order of the streams: a kernel follows those whose data it uses or
 * overwrites, it waits to be placed, and it follows the launch that its worker was given before. A
 * launch is placed only after its predecessors, so these never form a circle. */
#pragma once

#include "models/replay/simulation.h"
#include "models/replay/streams.h"

typedef struct Placer Placer;

/* Null unless a policy places launches. All programs of a mix share it. */
Placer *placer_new(Simulation *simulation);
void placer_free(Placer *placer);

/* Takes the place of streams_add, for every item. */
void placer_add(Placer *placer, Streams *streams, StreamEntry *entry, UmsimProcessors gpus,
                uint64_t launch_index);

/* The kernel's entry has come to run. */
const UmsimLaunch *placer_start(Placer *placer, const TraceItem *kernel, uint64_t time_ps);

/* Any item's entry has finished. */
void placer_finish(Placer *placer, const TraceItem *item, uint64_t time_ps);
