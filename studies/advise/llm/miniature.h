/* The replay of a model that keeps only a few layers, and perhaps only a slice of each. */
#pragma once

#include "studies/advise/llm/fit.h"

typedef enum { PHASE_PREFILL, PHASE_DECODE } Phase;

enum { PHASES = PHASE_DECODE + 1 };

typedef struct {
    Method method;
    Fit fit;
    Phase phase;
    uint64_t layers; /* on each GPU */
    /* The tables and GPU memory shrink with the layers. Otherwise they are whole, and ample. */
    bool is_short_of_memory;
    /* Its tokens vary widely, so many are timed, once and unsliced. */
    bool is_erratic;
} Miniature;

typedef struct {
    double ns; /* of the prefill or of one steady token, scaled back for slices but not layers */
    bool is_unsettled;
    const char *regime;
} PassTime;

/* False if even its thinnest slice would take too long. */
bool miniature_is_affordable(const Serving *serving, const Miniature *miniature);

/* Adds the replays' warnings to the array. */
bool miniature_replay(const Serving *serving, const Miniature *miniature, PassTime *time,
                      json_t *warnings, GError **error);
