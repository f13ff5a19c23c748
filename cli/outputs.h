/* Checks a command's output files before any work is done. */
#pragma once

#include "sim/error.h"

typedef struct {
    const char *path; /* null if the option was not given */
    const char *option;
    bool is_trace; /* so it may replace an earlier trace, if that is no input */
} Output;

/* Each must be writable and a file of its own, and may replace neither a trace nor part of a sweep.
 * From now on, none of them can be opened as an input. */
bool outputs_check(const Output *outputs, size_t count, char *const *operands, GError **error);
