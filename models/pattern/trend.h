/* The order of one GPU's visits to an allocation, from which linearity and regularity follow. A
 * place is a page to `umsim analyze`, and a block to a policy. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { RECENT_STEPS = 4 };

typedef struct {
    uint64_t first_place, last_place, steps[RECENT_STEPS];
    uint32_t next_step;
    double count, sum, sum_of_squares, sum_by_order;
} Trend;

/* Returns whether the visit is regular: as far from the last as one of the last few was. */
static inline bool trend_add(Trend *trend, uint64_t place)
{
    if (!(trend->count > 0))
        trend->first_place = trend->last_place = place;
    uint64_t step = place - trend->last_place;
    bool is_regular = false;
    for (int i = 0; i < RECENT_STEPS; i++)
        is_regular |= trend->steps[i] == step;
    if (!is_regular)
        trend->steps[trend->next_step++ % RECENT_STEPS] = step;
    trend->last_place = place;
    double offset = (double)(int64_t)(place - trend->first_place);
    trend->sum += offset;
    trend->sum_of_squares += offset * offset;
    trend->sum_by_order += offset * trend->count;
    trend->count += 1;
    return is_regular;
}

/* It is negative if the visits go down through the allocation. */
static inline double trend_covariance(const Trend *trend)
{
    return trend->sum_by_order - trend->sum * (trend->count - 1) / 2;
}

/* R^2 of the place against the order of the visits. One place alone is a line too. */
static inline double trend_linearity(const Trend *trend)
{
    double n = trend->count, covariance = trend_covariance(trend);
    double spread = n > 0 ? trend->sum_of_squares - trend->sum * trend->sum / n : 0;
    double r_squared = spread > 0 ? covariance * covariance / (spread * n * (n * n - 1) / 12) : 1;
    return r_squared < 1 ? r_squared : 1;
}
