/* What one policy reports of itself: counters, histograms, energy and storage. */
#pragma once

#include "models/policy_runtime/catalog.h"
#include "sim/engine/histogram.h"

typedef struct {
    const CatalogEntry *entry;
    uint64_t *counters;
    uint64_t *gpu_counters; /* all of one processor's together */
    Histogram *histograms;
    double energy_pj;
    uint64_t storage_bits;
} PolicyFigures;

PolicyFigures policy_figures_new(const CatalogEntry *entry);
void policy_figures_clear(PolicyFigures *figures);

/* Forgets the warm-up. The storage stays. */
void policy_figures_reset(PolicyFigures *figures);

typedef enum { FIGURES_COUNTERS, FIGURES_OF_GPU, FIGURES_HISTOGRAMS, FIGURES_STORAGE } FigureKind;

/* Null if the policy has none of that kind. The counters include the GPUs' sums. */
json_t *policy_figures_json(const PolicyFigures *figures, FigureKind kind, UmsimProcessor gpu);
