/* Support-vector regression with a radial kernel. */
#pragma once

#include "models/analytic/learn/samples.h"

void support_vector_predict(const Samples *training, Samples *queries);
