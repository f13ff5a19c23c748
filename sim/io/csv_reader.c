#include "sim/io/csv_reader.h"

#include <csv.h>
#include <string.h>

typedef struct {
    GPtrArray *cells;
    bool row_has_text, row_is_whole;
} Row;

static void take_cell(void *bytes, size_t size, void *user)
{
    Row *row = user;
    g_ptr_array_add(row->cells, g_utf8_make_valid(size ? bytes : "", (gssize)size));
    row->row_has_text |= size > 0;
}

static void end_row(int ending G_GNUC_UNUSED, void *user)
{
    ((Row *)user)->row_is_whole = true;
}

static bool parse(struct csv_parser *parser, const char *text, Row *row, GError **error)
{
    return csv_parse(parser, text, strlen(text), take_cell, end_row, row) == strlen(text) ||
           fail_input(error, "a double quote is out of place");
}

bool csv_read(LineReader *lines, CsvVisitor visit, void *user, GError **error)
{
    g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GError) cause = NULL;
    Row row = {.cells = cells};
    struct csv_parser parser;
    csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI);
    bool valid = true;
    for (char *line; valid && (line = line_reader_next(lines, &cause));) {
        valid = parse(&parser, line, &row, error) && parse(&parser, "\n", &row, error);
        if (!valid || !row.row_is_whole)
            continue;
        valid = !row.row_has_text || visit(user, cells, error);
        g_ptr_array_set_size(cells, 0);
        row = (Row){.cells = cells};
    }
    if (valid && !cause && csv_fini(&parser, NULL, NULL, NULL) != 0)
        valid = fail_input(error, "the file ends within double quotes");
    csv_free(&parser);
    if (!cause)
        return valid || fail_at_line(error, lines);
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
}
