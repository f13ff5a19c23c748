/* Measured against simulated: each row's error, summaries, and whether all is within tolerance. */
#pragma once

#include "studies/validate/measurement.h"

#define DEFAULT_TOLERANCE "10%"
#define DEFAULT_CROSS_TOLERANCE "20%"

typedef struct {
    double tolerance; /* of the median error of predicted times */
    bool is_cross; /* so the rows' own limits, which hold for the presets as they are, fail nothing
                    */
} Judging;

/* As docs/validation.md describes it. */
json_t *verdict_json(const GPtrArray *measurements, const double *simulated, Judging judging);
