/* Measured against simulated: each row's error, summaries, and whether all is within tolerance. */
#pragma once

#include "studies/validate/measurement.h"

#define DEFAULT_TOLERANCE "10%"

/* As docs/validation.md describes it. `tolerance` bounds the median error of predicted times. */
json_t *verdict_json(const GPtrArray *measurements, const double *simulated, double tolerance);
