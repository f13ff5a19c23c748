/* A search picks the luckiest of many replays, so its winner is tried again with other seeds. */
#pragma once

#include "studies/tune/tune.h"

/* `values` are the winner's. Returns `seeds`, the `speedups` over the start with each, and whether
 * the gain `holds` with all of them. */
json_t *tuning_confirm(const Tuning *tuning, json_t *values, GError **error);
