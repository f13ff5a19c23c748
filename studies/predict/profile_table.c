/* A CSV file with a row for each timed kernel. Its other columns of numbers, and the
 * facts of the row's machine are the features. */
#include "sim/io/csv_reader.h"
#include "studies/predict/observations.h"
#include "studies/predict/table_facts.h"
#include "traces/import/other_tools.h"
#include "traces/ops.h"

#include <math.h>
#include <string.h>

enum { MOST_FEATURES = 512 };

typedef struct {
    uint64_t line;
    GPtrArray *cells;
} Row;

typedef struct {
    Observations *observations;
    TableFacts facts;
    CsvReader *table;
    const GPtrArray *heading;
    GArray *rows;
    guint role_columns[ROLE_IGNORED];
    GArray *feature_columns;
} Reader;

static bool find_roles(Reader *reader, GError **error)
{
    for (ColumnRole role = 0; role < ROLE_IGNORED; role++) {
        GStrv name = reader->facts.columns[role];
        reader->role_columns[role] = G_MAXUINT;
        while (*name && !csv_reader_find(reader->table, *name, &reader->role_columns[role]))
            name++;
        g_autofree char *names = g_strjoinv(", ", reader->facts.columns[role]);
        if (!*name && role != ROLE_SIZE)
            return fail_input(error, "no column for the %s (%s)", column_role_names[role], names);
    }
    return true;
}

static bool is_ignored(const Reader *reader, guint column)
{
    for (GStrv name = reader->facts.columns[ROLE_IGNORED]; *name; name++)
        if (!g_ascii_strcasecmp(*name, reader->heading->pdata[column]))
            return true;
    return column == reader->role_columns[ROLE_MACHINE] ||
           column == reader->role_columns[ROLE_KERNEL] || column == reader->role_columns[ROLE_TIME];
}

/* A slip among numbers is an error, and only a column that is mostly something else is remarks. */
static bool holds_remarks(const Reader *reader, guint column)
{
    guint numbers = 0;
    for (guint i = 0; i < reader->rows->len; i++) {
        const char *cell = g_array_index(reader->rows, Row, i).cells->pdata[column];
        numbers += parse_magnitude(cell, &(double){0}) || *csv_number_hint(cell);
    }
    return column != reader->role_columns[ROLE_SIZE] && 2 * numbers < reader->rows->len;
}

static bool find_feature(const Observations *observations, const char *name, guint *index)
{
    for (*index = 0; *index < observations->features->len; ++*index)
        if (!g_ascii_strcasecmp(observations->features->pdata[*index], name))
            return true;
    return false;
}

static bool choose_features(Reader *reader, GError **error)
{
    GPtrArray *features = reader->observations->features;
    for (guint i = 0; i < reader->heading->len; i++) {
        const char *name = reader->heading->pdata[i];
        if (is_ignored(reader, i))
            continue;
        if (holds_remarks(reader, i)) {
            json_array_append_new(
                reader->observations->warnings,
                json_sprintf("the column '%s' is not numbers, so it is not used", name));
            continue;
        }
        if (features->len == MOST_FEATURES)
            return fail_input(error, "more than the limit of %d columns", MOST_FEATURES);
        if (find_feature(reader->observations, name, &(guint){0}))
            return fail_input(error, "there are two columns '%.80s'", name);
        g_array_append_val(reader->feature_columns, i);
        g_ptr_array_add(features, g_strdup(name));
    }
    json_t *machine = json_object_iter_value(json_object_iter(reader->facts.machines)),
           *value = NULL;
    const char *key = NULL;
    json_object_foreach (machine, key, value)
        g_ptr_array_add(features, g_strdup(key));
    return true;
}

static double feature(const Observations *observations, const Observation *row, const char *name)
{
    guint index = 0;
    return find_feature(observations, name, &index) ? row->features[index] : 0;
}

/* From the facts if they describe the kernel, or else from nvprof's counts of warp instructions. */
static double work_cycles(const Reader *reader, const Observation *row)
{
    const Observations *all = reader->observations;
    guint size = reader->role_columns[ROLE_SIZE];
    BspWork work;
    if (size != G_MAXUINT &&
        table_facts_work(&reader->facts, row->group,
                         feature(all, row, reader->heading->pdata[size]), &work))
        return bsp_cycles(&work);
    work = (BspWork){
        .compute_cycles = feature(all, row, "inst_executed"),
        .shared_accesses = feature(all, row, "shared_load") + feature(all, row, "shared_store"),
        .memory_accesses = feature(all, row, "gld_request") + feature(all, row, "gst_request")};
    return WARP_LANES * bsp_cycles(&work);
}

static bool read_number(const Reader *reader, const GPtrArray *cells, guint column, double *value,
                        GError **error)
{
    return (parse_magnitude(cells->pdata[column], value) && *value < 1e30) ||
           fail_input(error, "%.80s is '%.80s', which is no number from 0 to 1e30%s",
                      (char *)reader->heading->pdata[column], (char *)cells->pdata[column],
                      csv_number_hint(cells->pdata[column]));
}

static bool read_features(const Reader *reader, const GPtrArray *cells, Observation *row,
                          GError **error)
{
    const GPtrArray *names = reader->observations->features;
    guint i = 0;
    for (; i < reader->feature_columns->len; i++)
        if (!read_number(reader, cells, g_array_index(reader->feature_columns, guint, i),
                         &row->features[i], error))
            return false;
    for (; i < names->len; i++) {
        json_t *fact =
            json_object_get(json_object_get(reader->facts.machines, row->machine), names->pdata[i]);
        if (!fact)
            return fail_input(error, "the facts have no %.80s under [machine.%.80s]",
                              (char *)names->pdata[i], row->machine);
        row->features[i] = json_number_value(fact);
    }
    return true;
}

static bool add_row(const Reader *reader, const GPtrArray *cells, uint64_t line, GError **error)
{
    const guint *roles = reader->role_columns;
    Observations *all = reader->observations;
    Observation *row =
        observations_add(all, cells->pdata[roles[ROLE_MACHINE]], cells->pdata[roles[ROLE_KERNEL]]);
    row->line = line;
    bool is_timed = *(char *)cells->pdata[roles[ROLE_TIME]];
    if ((is_timed && !read_number(reader, cells, roles[ROLE_TIME], &row->time_ns, error)) ||
        !read_features(reader, cells, row, error))
        return false;
    row->time_ns *= 1e9;
    if (is_timed && row->time_ns < 1)
        return fail_input(error,
                          "the time is under a nanosecond; leave it empty to have it predicted");
    double cycles_per_ns = feature(all, row, "cores") * feature(all, row, "clock_mhz") / 1000;
    all->knows_cores &= cycles_per_ns > 0;
    row->bsp_ns = work_cycles(reader, row) / (cycles_per_ns > 0 ? cycles_per_ns : 1);
    return isfinite(row->bsp_ns) ||
           fail_input(error, "the kernel's work is too large at this size");
}

static bool read_table(Reader *reader, const char *path, GError **error)
{
    uint64_t heading_line = csv_reader_line(reader->table);
    reader->heading = csv_reader_heading(reader->table);
    if (!find_roles(reader, error))
        return csv_reader_blame(reader->table, error);
    for (GPtrArray *cells; (cells = csv_reader_next(reader->table, error));) {
        Row row = {csv_reader_line(reader->table), g_ptr_array_new_with_free_func(g_free)};
        for (guint i = 0; i < cells->len; i++)
            g_ptr_array_add(row.cells, g_steal_pointer(&cells->pdata[i]));
        g_array_append_val(reader->rows, row);
    }
    if (*error || !reader->rows->len)
        return fail_input(error, "%s: it holds no rows", path);
    if (!choose_features(reader, error))
        return fail_at(error, path, heading_line);
    for (guint i = 0; i < reader->rows->len; i++) {
        const Row *row = &g_array_index(reader->rows, Row, i);
        if (!add_row(reader, row->cells, row->line, error))
            return fail_at(error, path, row->line);
    }
    return true;
}

static void row_clear(void *row)
{
    g_ptr_array_unref(((Row *)row)->cells);
}

Observations *observations_from_table(const char *path, const char *facts, GError **error)
{
    g_autoptr(Observations) observations = observations_new(path, "kernel");
    g_autoptr(LineReader) lines = line_reader_open(path, error);
    g_autoptr(GArray) columns = g_array_new(FALSE, FALSE, sizeof(guint));
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(Row));
    g_array_set_clear_func(rows, row_clear);
    Reader reader = {.observations = observations, .rows = rows, .feature_columns = columns};
    observations->knows_cores = true;
    if (!lines)
        return NULL;
    /* A profiler's table is a fine one once it has been given the columns that it lacks. */
    g_autoptr(GError) stranger = NULL;
    refuse_other_tools_file(lines, &stranger);
    bool valid = table_facts_read(&reader.facts, facts, error) &&
                 (reader.table = csv_reader_new(lines, error)) && read_table(&reader, path, error);
    if (!valid && stranger && !rows->len)
        g_prefix_error(error, "%s\n", stranger->message);
    table_facts_clear(&reader.facts);
    g_clear_pointer(&reader.table, csv_reader_free);
    return valid ? g_steal_pointer(&observations) : NULL;
}
