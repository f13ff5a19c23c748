/* All the figures of a result that grow as a program runs, as one vector. The difference of two
 * tallies is what happened between them, and a multiple of that can be added to a result. */
#pragma once

#include "models/result/sources.h"

typedef GArray Tally; /* of doubles; those that are missing at the end are 0 */

Tally *tally_new(void);

/* The figures at this time. */
Tally *tally_take(const ResultSources *sources, uint64_t time_ps);

void tally_add(Tally *sum, const Tally *term, double factor);

double tally_time_ns(const Tally *tally);

/* Adds to the result's figures, and brings the ratios among them up to date. */
void tally_add_to_result(const Tally *tally, json_t *result);

/* The same for an entry of `marks`. */
void tally_add_to_mark(const Tally *tally, json_t *mark);
