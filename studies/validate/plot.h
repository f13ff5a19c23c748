/* Simulated against measured times, on logarithmic axes, as SVG. */
#pragma once

#include "sim/error.h"

#include <jansson.h>

/* `rows` are a verdict's. Those in units of time are drawn. */
bool plot_write(const char *path, const json_t *rows, GError **error);
