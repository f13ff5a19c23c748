/* A pattern search over a grid, with random restarts. Parameters here are switches, choices and
 * whole numbers, and time is flat along most of them, which suits no continuous optimiser. Points
 * are asked for in batches, so that they can run at once, and in an order that depends on their
 * costs alone. */
#pragma once

#include "sim/error.h"

typedef struct {
    double cost;          /* infinite if the point is of no use */
    unsigned positions[]; /* one for each dimension */
} Trial;

typedef struct {
    unsigned dimensions;
    const unsigned *sizes, *start;
    size_t most_trials;
    void *user;
    /* Sets the cost of the trials from `first` on. The first batch is the start alone. */
    bool (*evaluate)(void *user, const GPtrArray *trials, guint first, GError **error);
} Search;

/* Returns every Trial in order. Of equal ones, the best is that which departs least from the start.
 */
GPtrArray *search_run(const Search *search, guint *best, GError **error);
