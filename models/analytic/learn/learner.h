/* Regression by three standard methods, as in Amaris's comparison with his BSP model. */
#pragma once

#include "models/analytic/learn/samples.h"

typedef enum { LEARNER_LINEAR, LEARNER_SUPPORT_VECTOR, LEARNER_FOREST, LEARNERS } Learner;
extern const char *const learner_names[LEARNERS];

/* Trains on at least one row, and fills in the targets of the queries. The result is repeatable. */
void learner_predict(Learner learner, const Samples *training, Samples *queries);
