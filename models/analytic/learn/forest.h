/* A random forest of regression trees (Breiman, 2001). Queries go down each tree as it is grown, so
 * no tree is kept, and a branch that no query takes is not grown. */
#pragma once

#include "models/analytic/learn/samples.h"

void forest_predict(const Samples *training, Samples *queries);
