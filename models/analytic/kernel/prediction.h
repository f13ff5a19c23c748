/* The analytic GPU models applied to a trace. They assume that data is in GPU memory already. */
#pragma once

#include "models/analytic/profile/access_order.h"

/* Zero asks for each to be found from the trace. */
typedef struct {
    double lambda;
    unsigned stencil_dimensions, stencil_radius;
} PredictionOptions;

/* What `predict --json` prints for a trace, but for the learned models. */
json_t *predict_trace(const Trace *trace, const AnalyticTarget *target,
                      const PredictionOptions *options, GError **error);
