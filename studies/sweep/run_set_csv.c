/* results.csv, to and from a set of runs. */
#include "sim/line_reader.h"
#include "sim/output_file.h"
#include "studies/sweep/folder.h"
#include "studies/sweep/run_set.h"

#include <csv.h>
#include <math.h>
#include <string.h>

/* A spreadsheet takes a cell that starts with one of these for a formula, unless an apostrophe
 * comes first. */
#define GUARDED_STARTS "=+-@\t\r'"

static void write_row(FILE *stream, const RunSet *set, const GPtrArray *row)
{
    for (guint i = 0; i < set->columns->len; i++) {
        const char *text = i < row->len && row->pdata[i] ? row->pdata[i] : "";
        g_autofree char *guarded = i < set->axis_count && *text && strchr(GUARDED_STARTS, *text)
                                       ? g_strconcat("'", text, NULL)
                                       : NULL;
        text = guarded ? guarded : text;
        if (strpbrk(text, ",;\"\r\n\t "))
            csv_fwrite(stream, text, strlen(text));
        else
            fputs(text, stream);
        fputc(i + 1 < set->columns->len ? ',' : '\n', stream);
    }
}

bool run_set_write_csv(const RunSet *set, const char *path, GError **error)
{
    g_autoptr(OutputFile) file = output_file_open(path, error);
    if (!file)
        return false;
    write_row(file->stream, set, set->columns);
    for (guint i = 0; i < set->rows->len; i++)
        write_row(file->stream, set, set->rows->pdata[i]);
    return output_file_commit(file, error);
}

typedef struct {
    RunSet *set; /* null until the header is read */
    GPtrArray *fields;
    bool row_has_text, valid;
    GError **error;
} Reader;

static void take_field(void *bytes, size_t size, void *user)
{
    Reader *reader = user;
    g_ptr_array_add(reader->fields, g_utf8_make_valid(size ? bytes : "", (gssize)size));
    reader->row_has_text |= size > 0;
}

static bool read_header(Reader *reader, GError **error)
{
    GPtrArray *names = reader->fields;
    guint axis_count = 0;
    if (!g_ptr_array_find_with_equal_func(names, "status", g_str_equal, &axis_count) || !axis_count)
        return fail_input(error, "expected the header of a sweep's results.csv: the axes, status, "
                                 "run and the results, separated by commas");
    reader->set = run_set_new((const char *const *)names->pdata, axis_count);
    for (guint i = 0; i < names->len; i++)
        if (run_set_add_column(reader->set, names->pdata[i]) != i)
            return fail_input(error,
                              "the column '%.80s' is repeated, or stands where 'run' belongs",
                              (char *)names->pdata[i]);
    return true;
}

static bool is_figure(const char *text)
{
    char *end = NULL;
    return (isfinite(g_ascii_strtod(text, &end)) && !*end) || !g_ascii_strcasecmp(text, "true") ||
           !g_ascii_strcasecmp(text, "false");
}

static bool read_row(Reader *reader, GError **error)
{
    RunSet *set = reader->set;
    char **texts = (char **)reader->fields->pdata;
    if (reader->fields->len != set->columns->len)
        return fail_input(error, "the row has %u cells and the header %u", reader->fields->len,
                          set->columns->len);
    if (!g_strv_contains(run_status_names, texts[set->axis_count]))
        return fail_unknown(error, "status", texts[set->axis_count], run_status_names);
    for (guint i = 0; i < set->axis_count; i++)
        if (texts[i][0] == '\'')
            memmove(texts[i], texts[i] + 1, strlen(texts[i]));
    for (guint i = run_set_first_result_column(set); i < set->columns->len; i++)
        if (!is_figure(texts[i]))
            return fail_input(error, "%s is '%.80s', which is no plain number",
                              run_set_column(set, i), texts[i]);
    run_set_add_texts(set, reader->fields);
    return true;
}

static void take_row(int ending G_GNUC_UNUSED, void *user)
{
    Reader *reader = user;
    if (reader->row_has_text && reader->valid)
        reader->valid = (reader->set ? read_row : read_header)(reader, reader->error);
    g_ptr_array_set_size(reader->fields, 0);
    reader->row_has_text = false;
}

static bool parse(struct csv_parser *parser, const char *text, Reader *reader)
{
    return csv_parse(parser, text, strlen(text), take_field, take_row, reader) == strlen(text) ||
           fail_input(reader->error, "a double quote is out of place");
}

RunSet *run_set_read_csv(const char *path, GError **error)
{
    g_autoptr(LineReader) lines = line_reader_open(path, error);
    if (!lines)
        return NULL;
    g_autoptr(GPtrArray) fields = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GError) cause = NULL;
    Reader reader = {.fields = fields, .valid = true, .error = error};
    struct csv_parser parser;
    csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI);
    for (char *line; reader.valid && (line = line_reader_next(lines, &cause));)
        reader.valid =
            parse(&parser, line, &reader) && parse(&parser, "\n", &reader) && reader.valid;
    if (reader.valid && !cause && csv_fini(&parser, NULL, NULL, NULL) != 0)
        reader.valid = fail_input(error, "the file ends within double quotes");
    csv_free(&parser);
    g_autoptr(RunSet) set = reader.set;
    if (cause)
        g_propagate_error(error, g_steal_pointer(&cause));
    else if (!reader.valid)
        fail_at_line(error, lines);
    else if (!set || !set->rows->len)
        fail_input(error, "%s: it holds no runs", path);
    else
        return g_steal_pointer(&set);
    return NULL;
}
