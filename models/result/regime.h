/* The model is not equally true of all that a program can do, so errors are stated by regime. */
#pragma once

#include "sim/io/json_path.h"

/* "short of memory", "several GPUs", "fits" or "direct access", from the rest of the result. */
const char *regime_of_result(const json_t *result);
