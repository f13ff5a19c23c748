/* Text traces of one regular grid over one array, for the tests of multi-GPU designs. */
#pragma once

#include "sim/units.h"

#include <stdbool.h>

/* CTA (x, y) has one warp, which accesses `bytes` at x * x_step + y * y_step of the array. Zero
 * counts mean one. */
typedef struct {
    unsigned columns, rows;
    uint64_t bytes, x_step, y_step;
    const char *ops;   /* of "rwa", in turn; null is "r" */
    unsigned rounds;   /* of those, each waiting for the last */
    unsigned launches; /* each moving on by `drift` bytes, round the array */
    uint64_t drift;
    uint64_t array_bytes;  /* 0: just enough */
    bool starts_on_gpu0;   /* a fill places it; otherwise the CPU has it */
    unsigned slow_ctas;    /* the first ones compute for 20 us */
    uint64_t piece_stride; /* if not 0, only 4 bytes in so many are accessed */
} GridShape;

char *grid_trace_text(const GridShape *shape);
