/* Fits named keys of a system to measurements of it. */
#pragma once

#include "studies/validate/bench.h"

/* The rows must be of one system; only those marked as fitted steer the fit. `keys` are separated
 * by commas. Returns the verdict on all rows after the fit, with `system`, `parameters`, `warnings`
 * and the summary from `before` added. */
json_t *calibrate(const GPtrArray *rows, const char *keys, const BenchOptions *options,
                  GError **error);
