/* Replays papers' experiments, and sets what comes out beside what was claimed. */
#pragma once

#include "studies/papers/runs.h"

#define DEFAULT_PAPER_TOLERANCE "25%"

typedef struct {
    PaperRunOptions runs;
    double tolerance;
    bool is_quick; /* leaves out the real machines and the probes */
} PaperOptions;

/* `rows` and `summary`, as docs/papers.md describes them. */
json_t *papers_findings(const GPtrArray *claims, const PaperOptions *options, GError **error);
