/* Judges from the costs of replayed rounds whether a loop has reached a steady state. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Of one round, or the mean of several. */
typedef struct {
    double time_ps, copied_bytes, remote_share;
    double footprint_bytes; /* of the whole run so far */
    bool throttles;         /* the driver made a fault wait; in a mean, in every round */
} RoundCost;

enum { WIDEST_WINDOW = 32, AGREEING_WINDOWS = 3 };

RoundCost round_cost_mean(const RoundCost *rounds, size_t count);

/* Whether they differ by no more than this share. */
bool round_costs_agree(const RoundCost *a, const RoundCost *b, double tolerance);

/* Costs may be noisy, or have a period of their own. This is the fewest rounds, and at least
 * `narrowest`, whose mean is the same in the last three windows; or 0 if there is no such width. */
size_t settled_window(const RoundCost *rounds, size_t count, size_t narrowest);

/* The largest difference in time between those windows, for one round. */
double window_spread_ps(const RoundCost *rounds, size_t count, size_t window);
