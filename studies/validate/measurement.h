/* Figures measured on real hardware, each with the run that should reproduce it. docs/validation.md
 * describes the CSV form. */
#pragma once

#include "models/setup/setup.h"

typedef enum { MEASURES_TIME, MEASURES_RATE, MEASURES_COUNT } Dimension;

/* A costly program has two sets of rows: at its real size, and shrunk together with GPU memory. */
typedef enum { SCALE_ONLY, SCALE_FULL, SCALE_REDUCED } Scale;

/* Of simulated to measured. */
typedef struct {
    double least, most;
} RatioRange;

typedef struct {
    GStrv cells; /* owns the texts below */
    const char *name, *metric, *unit, *grade, *kind, *source, *cause, *ranking, *limit;
    const char *program, *band;
    const char *regime; /* that its latest run was in */
    const char *system; /* empty if the file leaves it to the user */
    const char *policy, *trace, *assignments, *formula;
    char *file;
    uint64_t line;
    bool is_builtin;

    double measured;
    double unit_size; /* in nanoseconds, bytes or things, or in either per nanosecond */
    Dimension dimension;
    Scale scale;
    bool fitted, is_judged, is_slow;
    RatioRange within_limit, within_band;
    GPtrArray *overrides;
} Measurement;

/* `source` is a file, the name of a built-in set, or null for all of those. `warnings` is an array
 * to add to, or null. */
GPtrArray *measurements_read(const char *source, bool fitted_by_default, json_t *warnings,
                             GError **error);

typedef struct {
    const char *pattern; /* on the case or the system, with * and ?; null for any */
    const char *system;  /* keeps the rows that name it or no system; if none do, runs all on it */
    bool full_size, quick;
} Selection;

/* Removes the other rows. The selection's texts must outlive those left. */
bool measurements_select(GPtrArray *rows, const Selection *selection, GError **error);
