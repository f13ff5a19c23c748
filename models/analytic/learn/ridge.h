/* Linear regression. Profiler counters rise together and machines are few, so plain least squares
 * has no one answer. Weights are pulled towards 0, as hard as does best on each training machine
 * when it is left out. */
#pragma once

#include "models/analytic/learn/samples.h"

void linear_predict(const Samples *training, Samples *queries);
