/* The lists of a result, with an entry for each program, kernel, GPU, link or allocation. */
#pragma once

#include "models/result/sources.h"

json_t *programs_json(const ResultSources *sources);
json_t *kernels_json(const ResultSources *sources);
json_t *links_json(const ResultSources *sources);
json_t *allocations_json(const VaSpace *space);

/* Sets *oversubscribed if some GPU touched more than it holds. */
json_t *gpus_json(const ResultSources *sources, bool *oversubscribed);

/* The bytes between each pair of processors. */
json_t *traffic_json(const Machine *machine);
