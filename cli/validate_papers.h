/* `umsim validate --papers`. */
#pragma once

#include "cli/options.h"

/* The texts may be null. */
typedef struct {
    const char *experiment, *only, *tolerance;
    bool quick, full;
} PaperRequest;

int validate_papers(const Options *options, const PaperRequest *request, GError **error);
