/* results.csv, to and from a set of runs. */
#include "sim/io/csv_reader.h"
#include "sim/io/output_file.h"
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

static bool read_header(RunSet **set, GPtrArray *names, GError **error)
{
    guint axis_count = 0;
    if (!g_ptr_array_find_with_equal_func(names, "status", g_str_equal, &axis_count) || !axis_count)
        return fail_input(error, "expected the header of a sweep's results.csv: the axes, status, "
                                 "run and the results, separated by commas");
    *set = run_set_new((const char *const *)names->pdata, axis_count);
    for (guint i = 0; i < names->len; i++)
        if (run_set_add_column(*set, names->pdata[i]) != i)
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

static bool read_row(RunSet *set, GPtrArray *cells, GError **error)
{
    char **texts = (char **)cells->pdata;
    if (cells->len != set->columns->len)
        return fail_input(error, "the row has %u cells and the header %u", cells->len,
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
    run_set_add_texts(set, cells);
    return true;
}

static bool take_row(void *user, GPtrArray *cells, GError **error)
{
    RunSet **set = user;
    return *set ? read_row(*set, cells, error) : read_header(set, cells, error);
}

RunSet *run_set_read_csv(const char *path, GError **error)
{
    g_autoptr(LineReader) lines = line_reader_open(path, error);
    g_autoptr(RunSet) set = NULL;
    if (!lines || !csv_read(lines, take_row, &set, error))
        return NULL;
    if (set && set->rows->len)
        return g_steal_pointer(&set);
    fail_input(error, "%s: it holds no runs", path);
    return NULL;
}
