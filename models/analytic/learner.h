/* Regression by three standard methods, as in Amaris's comparison with his BSP model. */
#pragma once

#include <glib.h>

typedef struct {
    size_t rows, columns;
    double *features; /* row after row */
    double *targets;
    const void **sources; /* the machine of each row, for choosing parameters on unseen ones */
} Samples;

typedef enum { LEARNER_LINEAR, LEARNER_SUPPORT_VECTOR, LEARNER_FOREST, LEARNERS } Learner;
extern const char *const learner_names[LEARNERS];

Samples samples_new(size_t rows, size_t columns);
void samples_clear(Samples *samples);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Samples, samples_clear)

static inline double *samples_row(const Samples *samples, size_t row)
{
    return samples->features + row * samples->columns;
}

/* Trains on at least one row, and fills in the targets of the queries. The result is repeatable. */
void learner_predict(Learner learner, const Samples *training, Samples *queries);

/* These are given features and targets with a mean of 0 and a deviation of 1. */
void linear_predict(const Samples *training, Samples *queries);
void support_vector_predict(const Samples *training, Samples *queries);
void forest_predict(const Samples *training, Samples *queries);
