/* How the simulator compares with public reports of serving, by configs/validation/llm.csv. */
#pragma once

#include "studies/advise/llm/miniature.h"

/* `reports`, how many of them are `on_this_system`, and the `factor` within which `umsim validate`
 * holds them all, or null. `rows` are Measurements. */
json_t *public_reports_json(const GPtrArray *rows, const char *system, Method method, Phase phase);
