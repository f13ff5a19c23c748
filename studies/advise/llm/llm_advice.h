/* "My model does not fit: what should I do?", for gen:llm at any size. */
#pragma once

#include "studies/advise/llm/fit.h"

/* What `advise --json` prints for one machine. The serving must have been surveyed. */
json_t *llm_advice(const Serving *serving, GError **error);
