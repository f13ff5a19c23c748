/* Measured against simulated: each row's error, summaries, and whether all is within tolerance. */
#pragma once

#include "studies/validate/measurement.h"

#define DEFAULT_TOLERANCE "10%"
#define DEFAULT_CROSS_TOLERANCE "20%"

typedef struct {
    double tolerance; /* of the median error of predicted times */
    /* The rows' own limits hold for the presets as they are, so in a cross run they fail nothing.
     */
    bool is_cross;
    bool spares_median; /* of a few built-in rows, which their own limits and bands judge */
} Judging;

/* As docs/validation.md describes it. */
json_t *verdict_json(const GPtrArray *measurements, const double *simulated, Judging judging);
