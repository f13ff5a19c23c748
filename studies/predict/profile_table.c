/* A CSV file with a row for each timed kernel. Its other columns, which must be numbers, and the
 * facts of the row's machine are the features. */
#include "sim/io/csv_reader.h"
#include "studies/predict/observations.h"
#include "studies/predict/table_facts.h"
#include "traces/ops.h"

#include <math.h>
#include <string.h>

enum { MOST_FEATURES = 512 };

typedef struct {
    Observations *observations;
    TableFacts facts;
    LineReader *lines;
    GPtrArray *heading; /* null until it is read */
    guint role_columns[ROLE_IGNORED];
    GArray *feature_columns;
} Reader;

static bool find_column(const Reader *reader, const char *name, guint *column)
{
    return g_ptr_array_find_with_equal_func(reader->heading, name, g_str_equal, column);
}

static bool find_roles(Reader *reader, GError **error)
{
    for (ColumnRole role = 0; role < ROLE_IGNORED; role++) {
        GStrv name = reader->facts.columns[role];
        reader->role_columns[role] = G_MAXUINT;
        while (*name && !find_column(reader, *name, &reader->role_columns[role]))
            name++;
        g_autofree char *names = g_strjoinv(", ", reader->facts.columns[role]);
        if (!*name && role != ROLE_SIZE)
            return fail_input(error, "no column for the %s (%s); columns are separated by commas",
                              column_role_names[role], names);
    }
    return true;
}

static bool read_heading(Reader *reader, GPtrArray *cells, GError **error)
{
    GPtrArray *features = reader->observations->features;
    reader->heading = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < cells->len; i++)
        g_ptr_array_add(reader->heading, g_strdup(cells->pdata[i]));
    if (!find_roles(reader, error))
        return false;
    for (guint i = 0; i < cells->len; i++) {
        const char *name = cells->pdata[i];
        if (!*name || i == reader->role_columns[ROLE_MACHINE] ||
            i == reader->role_columns[ROLE_KERNEL] || i == reader->role_columns[ROLE_TIME] ||
            g_strv_contains((const char *const *)reader->facts.columns[ROLE_IGNORED], name))
            continue;
        if (features->len == MOST_FEATURES)
            return fail_input(error, "more than the limit of %d columns", MOST_FEATURES);
        if (g_ptr_array_find_with_equal_func(features, name, g_str_equal, NULL))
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
    return g_ptr_array_find_with_equal_func(observations->features, name, g_str_equal, &index)
               ? row->features[index]
               : 0;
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
           fail_input(error, "%.80s is '%.80s', which is no number from 0 to 1e30",
                      (char *)reader->heading->pdata[column], (char *)cells->pdata[column]);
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

static bool read_row(void *user, GPtrArray *cells, GError **error)
{
    Reader *reader = user;
    if (!reader->heading)
        return read_heading(reader, cells, error);
    if (cells->len != reader->heading->len)
        return fail_input(error, "the row has %u cells and the header %u", cells->len,
                          reader->heading->len);
    const guint *roles = reader->role_columns;
    Observations *all = reader->observations;
    Observation *row =
        observations_add(all, cells->pdata[roles[ROLE_MACHINE]], cells->pdata[roles[ROLE_KERNEL]]);
    row->line = line_reader_line(reader->lines);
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

Observations *observations_from_table(const char *path, const char *facts, GError **error)
{
    g_autoptr(Observations) observations = observations_new(path, "kernel");
    g_autoptr(LineReader) lines = line_reader_open(path, error);
    g_autoptr(GArray) columns = g_array_new(FALSE, FALSE, sizeof(guint));
    Reader reader = {.observations = observations, .lines = lines, .feature_columns = columns};
    observations->knows_cores = true;
    bool valid = lines && table_facts_read(&reader.facts, facts, error) &&
                 csv_read(lines, read_row, &reader, error) &&
                 (observations->rows->len || fail_input(error, "%s: it holds no rows", path));
    table_facts_clear(&reader.facts);
    g_clear_pointer(&reader.heading, g_ptr_array_unref);
    return valid ? g_steal_pointer(&observations) : NULL;
}
