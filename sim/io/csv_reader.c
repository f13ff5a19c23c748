#include "sim/io/csv_reader.h"

#include <csv.h>
#include <string.h>

#define DIGITS "0123456789"

struct CsvReader {
    LineReader *lines;
    struct csv_parser parser;
    GPtrArray *heading, *cells;
    GArray *positions; /* of the named columns in a line */
    guint width;       /* with the unnamed ones; 0 until the heading is read */
    uint64_t line;
    guint texts; /* cells of this row that are not empty */
    bool row_is_whole, keeps_marked_rows;
    bool has_decimal_commas, has_decimal_points; /* in the first rows */
    const char *doubtful_cell;
};

/* Null unless the text is a number whose only mark is one `mark`, such as 41,3 or 1.024. */
static char *sole_mark(const char *cell, char mark)
{
    const char *digits = cell + (*cell == '-');
    char *found = strchr(cell, mark), *end = NULL;
    if (!found || found == digits || digits + strspn(digits, DIGITS) != found ||
        !g_ascii_isdigit(found[1]) || strchr(found + 1, '.'))
        return NULL;
    g_ascii_strtod(found + 1, &end);
    return *end ? NULL : found;
}

static bool may_mark_thousands(const char *cell, const char *mark)
{
    const char *digits = cell + (*cell == '-');
    return *digits != '0' && mark - digits <= 3 && strspn(mark + 1, DIGITS) == 3 && !mark[4];
}

const char *csv_number_hint(const char *cell)
{
    return sole_mark(cell, ',')
               ? "; a comma may mark decimals or thousands, so write '.' or nothing"
               : "";
}

/* Whether some cell of the text can only be a number with this decimal mark. */
static bool shows_decimal_mark(const char *text, char mark)
{
    g_autofree char *pattern = g_strdup_printf(
        "(*ANYCRLF)(^|[;\t])[ "
        "\"]*-?((0|\\d{4,})[%c]\\d+|\\d+[%c](\\d\\d?|\\d{4,}))([eE][-+]?\\d+)?[ \"]*([;\t]|$)",
        mark, mark);
    return g_regex_match_simple(pattern, text, G_REGEX_MULTILINE | G_REGEX_RAW, 0);
}

/* Where the comma marks decimals, spreadsheets separate cells with something else, and may put
 * points between thousands. */
static void settle_decimal_mark(CsvReader *reader, char *cell)
{
    char *comma = sole_mark(cell, ','), *point = sole_mark(cell, '.');
    if (comma && (!may_mark_thousands(cell, comma) ||
                  (reader->has_decimal_commas && !reader->has_decimal_points)))
        *comma = '.';
    bool doubts_points = reader->has_decimal_commas ||
                         (csv_get_delim(&reader->parser) == ';' && !reader->has_decimal_points);
    if (point && doubts_points && may_mark_thousands(cell, point))
        reader->doubtful_cell = cell;
}

/* Spreadsheets leave spaces, no-break ones too, even within quotes. */
static void take_cell(void *bytes, size_t size, void *user)
{
    CsvReader *reader = user;
    char *cell =
        g_strstrip(blank_no_break_spaces(g_utf8_make_valid(size ? bytes : "", (gssize)size)));
    if (reader->width && csv_get_delim(&reader->parser) != CSV_COMMA)
        settle_decimal_mark(reader, cell);
    reader->texts += *cell != '\0';
    g_ptr_array_add(reader->cells, cell);
}

static void end_row(int ending G_GNUC_UNUSED, void *user)
{
    ((CsvReader *)user)->row_is_whole = true;
}

static int is_space(unsigned char letter)
{
    return letter == ' ';
}

static int is_space_or_tab(unsigned char letter)
{
    return letter == ' ' || letter == '\t';
}

static guint count_outside_quotes(const char *line, char separator)
{
    guint count = 0;
    for (bool quoted = false; *line; line++) {
        quoted ^= *line == '"';
        count += !quoted && *line == separator;
    }
    return count;
}

/* Tabs also pad the cells of other separators, so they come last. */
static void choose_separator(CsvReader *reader, const char *line)
{
    guint commas = count_outside_quotes(line, ','), semicolons = count_outside_quotes(line, ';');
    guint tabs = count_outside_quotes(line, '\t');
    bool is_tab = tabs > 2 * MAX(commas, semicolons);
    csv_set_delim(&reader->parser, is_tab ? '\t' : semicolons > commas ? ';' : ',');
    csv_set_space_func(&reader->parser, is_tab ? is_space : is_space_or_tab);
}

static bool is_comment(CsvReader *reader, const char *line)
{
    line += strspn(line, " \t");
    return *line == '#' &&
           !(reader->keeps_marked_rows && !strchr(" \"", line[1]) &&
             count_outside_quotes(line, (char)csv_get_delim(&reader->parser)) + 1 == reader->width);
}

static bool parse(CsvReader *reader, const char *text, GError **error)
{
    return csv_parse(&reader->parser, text, strlen(text), take_cell, end_row, reader) ==
               strlen(text) ||
           fail_input(error, "a double quote is out of place") || csv_reader_blame(reader, error);
}

/* Reads up to the end of the next row that has text. False at the end of the file too. */
static bool read_row(CsvReader *reader, GError **error)
{
    bool has_begun = false;
    for (const char *line; (line = line_reader_next(reader->lines, error));) {
        if (!has_begun && (!line[strspn(line, " \t")] || is_comment(reader, line)))
            continue;
        if (!has_begun) {
            g_ptr_array_set_size(reader->cells, 0);
            reader->texts = 0;
            reader->row_is_whole = false;
            reader->line = line_reader_line(reader->lines);
            if (!reader->width)
                choose_separator(reader, line);
        }
        if (!parse(reader, line, error) || !parse(reader, "\n", error))
            return false;
        has_begun = !reader->row_is_whole;
        if (reader->row_is_whole && reader->texts)
            return true;
    }
    return has_begun && !*error &&
           (fail_input(error, "a double quote is never closed") || csv_reader_blame(reader, error));
}

static bool read_heading(CsvReader *reader, GError **error)
{
    /* A title, or Excel's "sep=;", fills one cell. */
    while (read_row(reader, error) && reader->texts < 2)
        reader->texts = 0;
    if (*error)
        return false;
    if (reader->texts < 2)
        return fail_input(error,
                          "%s: no line names columns, separated by commas, semicolons or tabs",
                          line_reader_name(reader->lines));
    reader->width = reader->cells->len;
    for (guint i = 0; i < reader->width; i++) {
        if (!*(char *)reader->cells->pdata[i])
            continue;
        g_array_append_val(reader->positions, i);
        g_ptr_array_add(reader->heading, g_steal_pointer(&reader->cells->pdata[i]));
    }
    if (csv_get_delim(&reader->parser) == CSV_COMMA)
        return true;
    const char *rows = line_reader_peek(reader->lines, &(size_t){0}, error);
    reader->has_decimal_commas = rows && shows_decimal_mark(rows, ',');
    reader->has_decimal_points = rows && shows_decimal_mark(rows, '.');
    return rows != NULL;
}

bool csv_is_table_name(const char *path)
{
    return g_regex_match_simple("\\.[ct]sv(\\.(?!json$)[a-z0-9]+)?$", path,
                                G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

CsvReader *csv_reader_new(LineReader *lines, GError **error)
{
    g_autoptr(CsvReader) reader = g_new(CsvReader, 1);
    *reader = (CsvReader){.lines = lines,
                          .heading = g_ptr_array_new_with_free_func(g_free),
                          .cells = g_ptr_array_new_with_free_func(g_free),
                          .positions = g_array_new(FALSE, FALSE, sizeof(guint))};
    csv_init(&reader->parser, CSV_STRICT);
    GError *cause = NULL;
    if (read_heading(reader, &cause))
        return g_steal_pointer(&reader);
    g_propagate_error(error, cause);
    return NULL;
}

void csv_reader_free(CsvReader *reader)
{
    csv_free(&reader->parser);
    g_ptr_array_unref(reader->heading);
    g_ptr_array_unref(reader->cells);
    g_array_unref(reader->positions);
    g_free(reader);
}

void csv_reader_keep_marked_rows(CsvReader *reader)
{
    reader->keeps_marked_rows = true;
}

const GPtrArray *csv_reader_heading(const CsvReader *reader)
{
    return reader->heading;
}

bool csv_reader_find(const CsvReader *reader, const char *name, guint *column)
{
    for (guint i = 0; i < reader->heading->len; i++)
        if (!g_ascii_strcasecmp(reader->heading->pdata[i], name)) {
            if (column)
                *column = i;
            return true;
        }
    return false;
}

GPtrArray *csv_reader_next(CsvReader *reader, GError **error)
{
    if (!read_row(reader, error))
        return NULL;
    if (reader->doubtful_cell) {
        fail_input(error,
                   "in a table like this, the point of '%s' may mark decimals or thousands; save "
                   "it without thousands, or separated by commas",
                   reader->doubtful_cell);
        csv_reader_blame(reader, error);
        return NULL;
    }
    GPtrArray *cells = reader->cells;
    const guint *positions = &g_array_index(reader->positions, guint, 0);
    guint named = reader->positions->len, filled = cells->len;
    while (!*(char *)cells->pdata[filled - 1])
        filled--;
    if (cells->len <= positions[named - 1] || filled > reader->width) {
        fail_input(error, "the row has %u cells and the header %u%s", cells->len, reader->width,
                   filled > reader->width
                       ? "; a value that holds the separator goes in double quotes"
                       : "");
        csv_reader_blame(reader, error);
        return NULL;
    }
    for (guint i = 0; i < named; i++) {
        void *displaced = cells->pdata[i];
        cells->pdata[i] = cells->pdata[positions[i]];
        cells->pdata[positions[i]] = displaced;
    }
    g_ptr_array_set_size(cells, (gint)named);
    return cells;
}

uint64_t csv_reader_line(const CsvReader *reader)
{
    return reader->line;
}

bool csv_reader_blame(const CsvReader *reader, GError **error)
{
    return fail_at(error, line_reader_name(reader->lines), reader->line);
}
