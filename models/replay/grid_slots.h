/* A GPU runs only so many grids at once (gpu.resident_grids). Further launches wait their turn. */
#pragma once

#include "models/base/processors.h"
#include "sim/engine/event_queue.h"

typedef struct {
    uint64_t per_gpu;
    uint64_t taken[MOST_PROCESSORS];
    GQueue waiting[MOST_PROCESSORS]; /* events, oldest first */
} GridSlots;

void grid_slots_clear(GridSlots *slots);

/* Takes a slot on each of the GPUs. If one has none, takes nothing and returns false; the event is
 * then run when that GPU has one again. */
bool grid_slots_take(GridSlots *slots, UmsimProcessors gpus, Event *retry);
void grid_slots_return(GridSlots *slots, UmsimProcessors gpus, uint64_t time_ps);
