#include "traces/workloads/toolkit/matrix_market.h"

#include "sim/io/line_reader.h"

#include <string.h>

#define MOST_ENTRIES (UINT64_C(1) << 30)

enum { MOST_WORDS = 6 };

enum { FIELD_PATTERN, FIELD_COMPLEX };
static const char *const field_names[] = {"pattern", "complex", "real", "double", "integer", NULL};

enum { SYMMETRY_GENERAL };
static const char *const symmetry_names[] = {"general", "symmetric", "skew-symmetric", "hermitian",
                                             NULL};

typedef struct {
    char *at[MOST_WORDS];
    unsigned count; /* stops at MOST_WORDS, which is more than any line should have */
} Words;

typedef struct {
    Graph *graph;
    GArray *entries;
    unsigned values_per_entry;
    bool is_mirrored, has_size;
    uint64_t promised_entries, listed_entries;
} Reader;

static Words split_words(char *line)
{
    Words words = {0};
    char *rest = NULL;
    for (char *word = strtok_r(line, " \t", &rest); word && words.count < MOST_WORDS;
         word = strtok_r(NULL, " \t", &rest))
        words.at[words.count++] = word;
    return words;
}

static bool parse_keyword(const char *word, const char *what, const char *const *names,
                          unsigned *index, GError **error)
{
    for (*index = 0; names[*index]; ++*index)
        if (!g_ascii_strcasecmp(word, names[*index]))
            return true;
    return fail_unknown(error, what, word, names);
}

static bool parse_banner(Reader *reader, const Words *words, GError **error)
{
    if (words->count != 5 || g_ascii_strcasecmp(words->at[0], "%%MatrixMarket") ||
        g_ascii_strcasecmp(words->at[1], "matrix"))
        return fail_input(error, "expected '%%%%MatrixMarket matrix coordinate FIELD SYMMETRY'");
    if (g_ascii_strcasecmp(words->at[2], "coordinate"))
        return fail_input(error, "only the sparse format, 'coordinate', is read, not '%.80s'",
                          words->at[2]);
    unsigned field = 0, symmetry = 0;
    if (!parse_keyword(words->at[3], "field", field_names, &field, error) ||
        !parse_keyword(words->at[4], "symmetry", symmetry_names, &symmetry, error))
        return false;
    reader->graph->is_complex = field == FIELD_COMPLEX;
    reader->values_per_entry = field == FIELD_PATTERN ? 0 : field == FIELD_COMPLEX ? 2 : 1;
    reader->is_mirrored = symmetry != SYMMETRY_GENERAL;
    return true;
}

static bool parse_whole(const char *word, const char *what, uint64_t least, uint64_t most,
                        guint64 *value, GError **error)
{
    return g_ascii_string_to_unsigned(word, 10, least, most, value, NULL) ||
           fail_input(error,
                      "%s must be a whole number from %" PRIu64 " to %" PRIu64 ", not '%.80s'",
                      what, least, most, word);
}

static bool parse_size(Reader *reader, const Words *words, GError **error)
{
    Graph *graph = reader->graph;
    reader->has_size = true;
    if (words->count != 3)
        return fail_input(error, "expected the size line: ROWS COLUMNS ENTRIES");
    if (!parse_whole(words->at[0], "the number of rows", 1, MOST_GRAPH_ROWS, &graph->rows, error) ||
        !parse_whole(words->at[1], "the number of columns", 1, MOST_GRAPH_ROWS, &graph->columns,
                     error) ||
        !parse_whole(words->at[2], "the number of entries", 1, MOST_ENTRIES,
                     &reader->promised_entries, error))
        return false;
    return !reader->is_mirrored || graph->rows == graph->columns ||
           fail_input(error, "a symmetric matrix must be square");
}

/* Values are never used, so only their start is checked, which lets Fortran's 1.0D+00 through. */
static bool check_value(const char *word, GError **error)
{
    char *end = NULL;
    g_ascii_strtod(word, &end);
    return end != word || fail_input(error, "the value '%.80s' is not a number", word);
}

static bool parse_entry(Reader *reader, const Words *words, GError **error)
{
    static const char *const forms[] = {"ROW COLUMN", "ROW COLUMN VALUE",
                                        "ROW COLUMN REAL IMAGINARY"};
    if (++reader->listed_entries > reader->promised_entries)
        return fail_input(error, "more entries than the %" PRIu64 " that the size line gives",
                          reader->promised_entries);
    if (words->count < 2 || words->count != 2 + reader->values_per_entry)
        return fail_input(error, "expected %s", forms[reader->values_per_entry]);
    uint64_t row = 0, column = 0;
    if (!parse_whole(words->at[0], "the row", 1, reader->graph->rows, &row, error) ||
        !parse_whole(words->at[1], "the column", 1, reader->graph->columns, &column, error))
        return false;
    for (unsigned i = 2; i < words->count; i++)
        if (!check_value(words->at[i], error))
            return false;
    uint64_t entries[] = {(row - 1) << 32 | (column - 1), (column - 1) << 32 | (row - 1)};
    g_array_append_vals(reader->entries, entries, reader->is_mirrored ? 2 : 1);
    return true;
}

static bool read_lines(Reader *reader, LineReader *lines, GError **error)
{
    bool has_banner = false;
    GError *read_error = NULL;
    for (char *line; (line = line_reader_next(lines, &read_error));) {
        Words words = split_words(line);
        if (!words.count || (has_banner && words.at[0][0] == '%'))
            continue;
        bool parsed = !has_banner         ? parse_banner(reader, &words, error)
                      : !reader->has_size ? parse_size(reader, &words, error)
                                          : parse_entry(reader, &words, error);
        if (!parsed)
            return fail_at_line(error, lines);
        has_banner = true;
    }
    if (read_error) {
        g_propagate_error(error, read_error);
        return false;
    }
    if (!reader->has_size)
        fail_input(error, "the file ends before its size line");
    else if (reader->listed_entries < reader->promised_entries)
        fail_input(error, "the file ends after %" PRIu64 " of its %" PRIu64 " entries",
                   reader->listed_entries, reader->promised_entries);
    else
        return true;
    return fail_at_line(error, lines);
}

static int compare_entries(const void *a, const void *b)
{
    uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;
    return (left > right) - (left < right);
}

bool matrix_market_read(Trace *owner, const char *path, Graph *graph, GError **error)
{
    g_autoptr(LineReader) lines = line_reader_open(path, error);
    g_autoptr(GArray) listed = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    *graph = (Graph){0};
    Reader reader = {.graph = graph, .entries = listed};
    if (!lines || !read_lines(&reader, lines, error))
        return false;
    g_array_sort(listed, compare_entries);
    gsize count = 0;
    uint64_t *entries = trace_own(owner, g_array_steal(listed, &count), g_free);
    for (gsize i = 0; i < count; i++)
        if (!graph->edges || entries[i] != entries[graph->edges - 1])
            entries[graph->edges++] = entries[i];
    graph->entries = entries;
    return true;
}
