/* Runs as a table of axes and scalar results, and that table as results.csv. */
#pragma once

#include "sim/config/setting.h"

/* The axes are the first columns. `status` and `run` follow them, and then the results. */
typedef struct {
    GPtrArray *columns; /* names */
    unsigned axis_count;
    GPtrArray *rows; /* each a GPtrArray of texts, which may end early */
    GHashTable *column_indices;
    GStringChunk *strings;

    /* Of a set that was read. Either the folder or `results` has the whole results. */
    char *name, *folder;
    const char *version;    /* of the umsim that made it, or null */
    json_t *results;        /* by run */
    json_t *config;         /* may be null */
    json_t *config_changes; /* by run */
} RunSet;

RunSet *run_set_new(const char *const *axes, unsigned axis_count);
void run_set_free(RunSet *set);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RunSet, run_set_free)

/* Adds a row with every scalar of the result, which may be null, under its dotted name. */
void run_set_add(RunSet *set, const char *const *axis_values, const char *status, const char *run,
                 json_t *result);

/* Adds a row of texts in the order of the columns. */
void run_set_add_texts(RunSet *set, const GPtrArray *texts);
guint run_set_add_column(RunSet *set, const char *name);
void run_set_remove_column(RunSet *set, guint column);

/* "" for an empty cell, and for a column that the set lacks. */
const char *run_set_text(const RunSet *set, size_t row, const char *column);

/* 0 for an empty cell, and 1 for true. */
double run_set_number(const RunSet *set, size_t row, const char *column);

static inline const char *run_set_column(const RunSet *set, unsigned index)
{
    return set->columns->pdata[index];
}

/* `status` and `run` are neither axes nor results. */
static inline unsigned run_set_first_result_column(const RunSet *set)
{
    return set->axis_count + 2;
}

bool run_set_has_result(const RunSet *set, size_t row);
bool run_set_has_axis(const RunSet *set, const char *name);
bool run_set_require_axis(const RunSet *set, const char *name, GError **error);

/* The distinct texts of a column, in the order in which they appear. */
GPtrArray *run_set_values(const RunSet *set, const char *column);

/* The names of the axes that have more than one value. */
GPtrArray *run_set_varied_axes(const RunSet *set);

/* "policy=ideal gpus=4" */
char *run_set_describe(const RunSet *set, size_t row, const GPtrArray *axes);

/* One spelling for 1, 1.0 and 1E+00, which spreadsheets exchange. */
char *axis_value_canonical(const char *text);

/* Keeps the rows that pass `filters` (null, or a list of AXIS=PATTERN): for each axis named, one of
 * its patterns. */
bool run_set_select(RunSet *set, char *const *filters, GError **error);

RunSet *run_set_read_csv(const char *path, GError **error);
bool run_set_write_csv(const RunSet *set, const char *path, GError **error);

/* A sweep's folder, its results.csv, or a file that `run --json` wrote. */
RunSet *run_set_open(const char *path, GError **error);

/* New references, or null where the set was stored without them. */
json_t *run_set_config(const RunSet *set, size_t row);
json_t *run_set_result(const RunSet *set, size_t row);

/* The keys in which `config` differs from `shared`, with null for those that it lacks. An empty
 * `shared` becomes `config` first, so that the first configuration stands for all. */
json_t *config_departures(json_t *shared, json_t *config);
