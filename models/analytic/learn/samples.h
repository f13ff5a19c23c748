/* A table of features with a target for each row. The learners get both with a mean of 0 and a
 * deviation of 1. */
#pragma once

#include <glib.h>

typedef struct {
    size_t rows, columns;
    double *features; /* row after row */
    double *targets;
    const void **sources; /* the machine of each row, for choosing parameters on unseen ones */
} Samples;

Samples samples_new(size_t rows, size_t columns);
void samples_clear(Samples *samples);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Samples, samples_clear)

static inline double *samples_row(const Samples *samples, size_t row)
{
    return samples->features + row * samples->columns;
}
