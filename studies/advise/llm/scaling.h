/* Times of the whole model, from miniatures of it. */
#pragma once

#include "studies/advise/llm/miniature.h"

typedef struct {
    Fit fit;
    PassTime times[PHASES]; /* 0 ns if that phase was not asked for, or cannot be afforded */
} Estimate;

/* Adds the replays' warnings to the array, and their number to *replays. */
bool estimate_methods(const Serving *serving, Estimate estimates[METHODS], json_t *warnings,
                      size_t *replays, GError **error);
