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

/* The value must be there. A wrong path is a mistake in the program, and ends it; so a file must
 * pass json_has_shape before these read it. */
double json_number_at(const json_t *root, const char *path);
const char *json_text_at(const json_t *root, const char *path);

/* For values that may be absent or null. */
double json_number_or(const json_t *root, const char *path, double otherwise);
const char *json_text_or(const json_t *root, const char *path, const char *otherwise);

/* Whether the value has every field of `shape`, each of the same type. The elements of an array
 * must each have the shape of the first in `shape`. */
bool json_has_shape(const json_t *value, json_t *shape);
