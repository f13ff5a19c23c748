/* Generators: programs described by a few parameters, as in "gen:triad,bytes=1GiB,passes=3". */
#pragma once

#include "sim/config/setting.h"
#include "traces/workloads/toolkit/generated_body.h"

#define WORKLOAD_PREFIX "gen:"

typedef struct {
    const char *name;
    const char *description;
    const Setting *parameters; /* ended by one with no name; their offsets are into the options */
    size_t options_bytes;
    /* Adds the program's items. Errors need no location. */
    bool (*build)(Trace *trace, const void *options, GError **error);
} Workload;

/* Null-terminated. */
extern const Workload *const workloads[];

Trace *workload_generate(const char *specification, GError **error);

/* From KEY=VALUE texts, which it changes, and into which options that are text then point. */
bool workload_read_options(const Workload *workload, char **assignments, void *options,
                           GError **error);
