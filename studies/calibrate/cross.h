/* Predicts each program with parameters that were fitted without it.
 *
 * A machine's file names the keys that were fitted, each with the guess that it had before. For a
 * program that has fitted rows, those keys are fitted anew to the machine's other programs, and the
 * program is replayed with them. A key that only it pinned down goes back to its first guess. */
#pragma once

#include "studies/validate/bench.h"

/* As bench_run. Afterwards a row is `fitted` if it could not be held out, because its program is
 * fitted but moves none of the keys that the machine's file names. */
double *cross_predict(const GPtrArray *rows, const BenchOptions *options, GError **error);
