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

/* Whether they are so close that the rounds can have no noise to speak of. */
bool round_costs_match(const RoundCost *a, const RoundCost *b);

/* The latest rounds, in windows that cost the same. */
typedef struct {
    size_t window, rounds; /* 0 if there are none */
    double spread_ps;      /* the largest difference in time between the windows, for one round */
} Plateau;

/* Costs may be noisy, or have a period of their own. This finds the narrowest windows, of at least
 * `narrowest` rounds, that show neither. A wary search never makes do with two windows. */
Plateau find_plateau(const RoundCost *rounds, size_t count, size_t narrowest, bool is_wary);
