/* One result for the replays of several seeds. */
#pragma once

#include "sim/config/setting.h"

/* Takes an array of results, and returns that with the median job time (the lower of two), with
 * `spread` added. */
json_t *result_of_seeds(const json_t *results);
