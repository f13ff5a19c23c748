/* Misses for each thousand instructions (MPKI). */
#pragma once

#include "models/result/sources.h"

/* `instructions` and `mpki` of these GPUs together. The latter is null if the trace does not count
 * the instructions of every launch. */
void put_misses(json_t *object, const ResultSources *sources, UmsimProcessors gpus);
