#include "studies/validate/csv_table.h"

#include <csv.h>
#include <string.h>

typedef struct {
    const char *const *columns;
    unsigned required;
    GPtrArray *heading; /* null until it has been read */
    GPtrArray *fields;  /* of the row being read */
    bool row_is_whole, has_text;
} Table;

static void add_field(void *bytes, size_t size, void *user)
{
    Table *table = user;
    g_ptr_array_add(table->fields, g_strndup(size ? bytes : "", size));
    table->has_text |= size > 0;
}

static void end_row(int ending G_GNUC_UNUSED, void *user)
{
    ((Table *)user)->row_is_whole = true;
}

static bool find(GPtrArray *heading, const char *column, guint *position)
{
    return g_ptr_array_find_with_equal_func(heading, column, g_str_equal, position);
}

static bool take_heading(Table *table, GError **error)
{
    GPtrArray *heading = table->heading = table->fields;
    table->fields = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0, first = 0; i < heading->len; i++) {
        char *name = heading->pdata[i];
        for (char *letter = name; *letter; letter++)
            *letter = g_ascii_tolower(*letter);
        if (heading->len == 1 && strpbrk(name, ";\t"))
            return fail_input(error, "columns must be separated by commas");
        if (*name && !g_strv_contains(table->columns, name))
            return fail_unknown(error, "column", name, table->columns);
        if (*name && find(heading, name, &first) && first != i)
            return fail_input(error, "there are two columns '%s'", name);
    }
    for (unsigned i = 0; i < table->required; i++)
        if (!find(heading, table->columns[i], NULL))
            return fail_input(error, "the column '%s' is missing", table->columns[i]);
    return true;
}

static GStrv take_cells(const Table *table, GError **error)
{
    if (table->fields->len != table->heading->len) {
        fail_input(error, "%u fields under %u columns; a value with commas goes in double quotes",
                   table->fields->len, table->heading->len);
        return NULL;
    }
    g_autoptr(GStrvBuilder) cells = g_strv_builder_new();
    for (guint i = 0, position = 0; table->columns[i]; i++) {
        const char *cell = find(table->heading, table->columns[i], &position)
                               ? table->fields->pdata[position]
                               : "";
        if (i < table->required && !*cell) {
            fail_input(error, "'%s' is empty", table->columns[i]);
            return NULL;
        }
        g_strv_builder_add(cells, cell);
    }
    return g_strv_builder_end(cells);
}

static bool parse_line(struct csv_parser *parser, Table *table, const char *line, GError **error)
{
    if (!g_utf8_validate(line, -1, NULL))
        return fail_input(error, "the text is not UTF-8");
    if (csv_parse(parser, line, strlen(line), add_field, end_row, table) != strlen(line) ||
        csv_parse(parser, "\n", 1, add_field, end_row, table) != 1)
        return fail_input(error, "a double quote is out of place");
    return true;
}

static bool read_rows(struct csv_parser *parser, Table *table, LineReader *lines,
                      CsvRowVisitor visit, void *user, GError **error)
{
    uint64_t first_line = 0, rows = 0;
    for (const char *line = NULL; (line = line_reader_next(lines, error));) {
        const char *start = line + strspn(line, " \t");
        if (!first_line && (!*start || *start == '#'))
            continue;
        first_line = first_line ? first_line : line_reader_line(lines);
        if (!parse_line(parser, table, line, error))
            return fail_at(error, line_reader_name(lines), first_line);
        if (!table->row_is_whole)
            continue;
        bool good = true;
        if (table->has_text && table->heading) {
            GStrv cells = take_cells(table, error);
            good = cells && visit(user, cells, first_line, error);
            rows++;
        } else if (table->has_text) {
            good = take_heading(table, error);
        }
        if (!good)
            return fail_at(error, line_reader_name(lines), first_line);
        g_ptr_array_set_size(table->fields, 0);
        table->row_is_whole = table->has_text = false;
        first_line = 0;
    }
    if (*error)
        return false;
    if (rows && !first_line)
        return true;
    fail_input(error, "%s", first_line ? "a double quote is never closed" : "there are no rows");
    return fail_at(error, line_reader_name(lines), first_line);
}

bool csv_table_read(LineReader *lines, const char *const *columns, unsigned required,
                    CsvRowVisitor visit, void *user, GError **error)
{
    Table table = {columns, required, .fields = g_ptr_array_new_with_free_func(g_free)};
    struct csv_parser parser;
    csv_init(&parser, CSV_STRICT);
    bool read = read_rows(&parser, &table, lines, visit, user, error);
    csv_free(&parser);
    g_clear_pointer(&table.heading, g_ptr_array_unref);
    g_ptr_array_unref(table.fields);
    return read;
}
