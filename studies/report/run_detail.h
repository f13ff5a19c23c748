/* What a page shows of one result. Its size is bounded, whatever the length of the run. */
#pragma once

#include "sim/config/setting.h"

json_t *run_detail_json(const json_t *result);

/* The `most` elements of an array of objects that have the largest `weight`, heaviest first.
 * The array keeps them. */
GPtrArray *heaviest_of(const json_t *array, double (*weight)(const json_t *), guint most);
