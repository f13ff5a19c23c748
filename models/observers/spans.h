/* What --timeline shows: the spans of fault batches, copies, grids and the program's own calls. */
#pragma once

#include "models/driver/observer.h"
#include "models/hardware/engine.h"
#include "sim/io/timeline.h"

DriverObserver spans_observer(Timeline *timeline);

/* These two take a null timeline, and then do nothing. */
void spans_add_grid(Timeline *timeline, const char *name, uint64_t stream, UmsimProcessors gpus,
                    const GridProgress *grid, uint64_t start_ps, uint64_t end_ps);
void spans_add_call(Timeline *timeline, const char *kind, const char *name, uint64_t stream,
                    uint64_t start_ps, uint64_t end_ps);

void spans_add_cpu_launch(Timeline *timeline, const char *name, unsigned worker, uint64_t start_ps,
                          uint64_t end_ps);
