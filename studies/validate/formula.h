/* Arithmetic on a run's result, such as "1GiB / (marks.end.time_ns - marks.start.time_ns)".
 *
 * A name is a dotted path. In an array, a step is a position or the `name` of some elements; one
 * that several elements have needs min(), max() or sum() around the path. Blanks set the operators
 * + - * / apart, since names may hold them. */
#pragma once

#include "sim/config/setting.h"

/* With no result it checks the syntax only. */
bool formula_evaluate(const char *formula, const json_t *result, double *value, GError **error);
