/* The matrix product of a neural network's layer, on 16-bit numbers and tensor cores. */
#pragma once

#include "traces/workloads/toolkit/program.h"

enum {
    HALF_BYTES = 2,
    /* Layers' widths are multiples of this, which keeps every row of a tile in whole sectors. */
    LAYER_WIDTH_UNIT = 64,
};

/* An operand has `depth` columns and is stored by rows, unless it is transposed. */
typedef struct {
    uint64_t address;
    bool transposed;
} Operand;

/* out[i][j] = the sum over k of left[i][k] * right[j][k] */
typedef struct {
    uint64_t out;
    Operand left, right;
    uint64_t rows, columns, depth;
} DenseLayer;

TraceItem dense_layer_kernel(Program *program, const char *name, DenseLayer layer);

/* About how many accesses it takes to apply `weights` numbers to `batch` rows. */
double dense_layer_accesses(uint64_t weights, uint64_t batch);

/* The largest width at which `squares` square matrices fit in `bytes`; an error if there is none.
 */
bool dense_layer_width(uint64_t bytes, uint64_t squares, uint64_t *width, GError **error);
