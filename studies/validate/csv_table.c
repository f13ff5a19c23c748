#include "studies/validate/csv_table.h"

#include "sim/io/csv_reader.h"

static bool check_heading(const CsvReader *reader, const char *const *columns, unsigned required,
                          GError **error)
{
    const GPtrArray *heading = csv_reader_heading(reader);
    for (guint i = 0, first = 0; i < heading->len; i++) {
        g_autofree char *name = g_ascii_strdown(heading->pdata[i], -1);
        if (g_strv_contains(columns, name) && csv_reader_find(reader, name, &first) && first != i)
            return fail_input(error, "there are two columns '%s'", name);
    }
    for (unsigned i = 0; i < required; i++)
        if (!csv_reader_find(reader, columns[i], NULL))
            return fail_input(error, "the column '%s' is missing", columns[i]);
    return true;
}

/* A column that the file lacks takes its default, so a slip in its name would change the runs. */
static bool check_other_columns(const CsvReader *reader, const char *file,
                                const char *const *columns, json_t *warnings, GError **error)
{
    const GPtrArray *heading = csv_reader_heading(reader);
    for (guint i = 0; i < heading->len; i++) {
        g_autofree char *name = g_ascii_strdown(heading->pdata[i], -1);
        if (g_strv_contains(columns, name))
            continue;
        for (const char *const *known = columns; *known; known++)
            if (is_slip_for(name, *known) && !csv_reader_find(reader, *known, NULL))
                return fail_unknown(error, "column", name, ((const char *const[]){*known, NULL}));
        g_autofree char *place = g_utf8_make_valid(file, -1);
        json_array_append_new(warnings, json_sprintf("%s: the column '%s' is not used", place,
                                                     (char *)heading->pdata[i]));
    }
    return true;
}

static GStrv known_cells(const CsvReader *reader, const GPtrArray *row, const char *const *columns,
                         unsigned required, GError **error)
{
    g_autoptr(GStrvBuilder) cells = g_strv_builder_new();
    for (guint i = 0, position = 0; columns[i]; i++) {
        const char *cell =
            csv_reader_find(reader, columns[i], &position) ? row->pdata[position] : "";
        if (i < required && !*cell) {
            fail_input(error, "'%s' is empty", columns[i]);
            return NULL;
        }
        g_strv_builder_add(cells, cell);
    }
    return g_strv_builder_end(cells);
}

bool csv_table_read(LineReader *lines, const char *const *columns, unsigned required,
                    CsvRowVisitor visit, void *user, json_t *warnings, GError **error)
{
    g_autoptr(CsvReader) reader = csv_reader_new(lines, error);
    if (!reader)
        return false;
    if (!check_other_columns(reader, line_reader_name(lines), columns, warnings, error) ||
        !check_heading(reader, columns, required, error))
        return csv_reader_blame(reader, error);
    bool has_rows = false;
    for (const GPtrArray *row; (row = csv_reader_next(reader, error)); has_rows = true) {
        GStrv cells = known_cells(reader, row, columns, required, error);
        if (!cells || !visit(user, cells, csv_reader_line(reader), error))
            return csv_reader_blame(reader, error);
    }
    return !*error &&
           (has_rows || fail_input(error, "%s: there are no rows", line_reader_name(lines)));
}
