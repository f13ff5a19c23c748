/* Runs as a table of axes and scalar results, and that table as results.csv. */
#pragma once

#include "sim/setting.h"

/* The axes are the first columns. `status` and `run` follow them, and then the results. */
typedef struct {
    GPtrArray *columns; /* names */
    unsigned axis_count;
    GPtrArray *rows; /* each a GPtrArray of texts, which may end early */
    GHashTable *column_indices;
    GStringChunk *strings;
} RunSet;

RunSet *run_set_new(const char *const *axes, unsigned axis_count);
void run_set_free(RunSet *set);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RunSet, run_set_free)

/* Adds a row with every scalar of the result, which may be null, under its dotted name. */
void run_set_add(RunSet *set, const char *const *axis_values, const char *status, const char *run,
                 json_t *result);

/* "" for an empty cell, and for a column that the set lacks. */
const char *run_set_text(const RunSet *set, size_t row, const char *column);

bool run_set_write_csv(const RunSet *set, const char *path, GError **error);
