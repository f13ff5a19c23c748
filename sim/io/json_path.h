/* Reading JSON files, and their values by dotted names, such as "migration.h2d.bytes" or
 * "kernels.0.time_ns". */
#pragma once

#include "sim/error.h"

#include <jansson.h>

json_t *json_read_file(const char *path, GError **error);

/* Rounded to six decimals, as results give ratios. */
json_t *json_ratio(double ratio);

/* Null if there is none. */
json_t *json_at(const json_t *root, const char *path);

/* 0 and "" if there is none. */
double json_number_at(const json_t *root, const char *path);
const char *json_text_at(const json_t *root, const char *path);
