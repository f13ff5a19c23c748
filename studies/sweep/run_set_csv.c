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
        if (*text == '#' || strpbrk(text, ",;\"\r\n\t "))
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

/* A column of the file that follows `status`. */
typedef struct {
    uint64_t figures, texts;
    GError *first_text; /* the complaint about it, should the column turn out to be a result */
} Tally;

typedef struct {
    CsvReader *table;
    RunSet *set;
    GArray *places; /* in the set, of each of the file's columns */
    Tally *tallies; /* by place */
} Reader;

/* Users name links and plug-ins as they like, so a dotted name keeps its case, unless the whole
 * heading has been given another. */
static char *name_of_column(const char *written, bool heading_is_as_written)
{
    return heading_is_as_written && strchr(written, '.') ? g_strdup(written)
                                                         : g_ascii_strdown(written, -1);
}

static bool read_heading(Reader *reader, GError **error)
{
    const GPtrArray *heading = csv_reader_heading(reader->table);
    guint axis_count = 0;
    if (!csv_reader_find(reader->table, "status", &axis_count) || !axis_count ||
        !csv_reader_find(reader->table, "run", NULL))
        return fail_input(error, "expected the header of a sweep's results.csv: the axes, status, "
                                 "run and the results");
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < heading->len; i++) {
        char *name =
            name_of_column(heading->pdata[i], !strcmp(heading->pdata[axis_count], "status"));
        bool is_repeated = g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL);
        g_ptr_array_add(names, name);
        if (is_repeated || (i < axis_count && !strcmp(name, "run")))
            return fail_input(error, "the column '%.80s' is repeated, or out of place", name);
    }
    reader->set = run_set_new((const char *const *)names->pdata, axis_count);
    for (guint i = 0; i < names->len; i++)
        g_array_append_vals(reader->places,
                            &(guint){run_set_add_column(reader->set, names->pdata[i])}, 1);
    reader->tallies = g_new0(Tally, names->len);
    return true;
}

static bool is_figure(const char *text)
{
    char *end = NULL;
    return (isfinite(g_ascii_strtod(text, &end)) && !*end) || !g_ascii_strcasecmp(text, "true") ||
           !g_ascii_strcasecmp(text, "false");
}

static bool count_figure(const Reader *reader, guint place, const char *text)
{
    Tally *tally = &reader->tallies[place];
    if (is_figure(text)) {
        tally->figures += *text != '\0';
        return true;
    }
    if (!tally->texts++) {
        fail_input(&tally->first_text, "%s is '%.80s', which is no plain number%s",
                   run_set_column(reader->set, place), text, csv_number_hint(text));
        csv_reader_blame(reader->table, &tally->first_text);
    }
    return false;
}

static bool read_row(const Reader *reader, const GPtrArray *cells, GError **error)
{
    RunSet *set = reader->set;
    g_autoptr(GPtrArray) texts = g_ptr_array_sized_new(cells->len);
    g_ptr_array_set_size(texts, (gint)cells->len);
    for (guint i = 0; i < cells->len; i++) {
        guint place = g_array_index(reader->places, guint, i);
        char *text = cells->pdata[i];
        for (char *letter = text; place == set->axis_count && *letter; letter++)
            *letter = g_ascii_tolower(*letter);
        if (place >= run_set_first_result_column(set) && !count_figure(reader, place, text))
            *text = '\0';
        texts->pdata[place] = text + (place < set->axis_count && *text == '\'');
    }
    if (!g_strv_contains(run_status_names, texts->pdata[set->axis_count]))
        return fail_unknown(error, "status", texts->pdata[set->axis_count], run_status_names);
    run_set_add_texts(set, texts);
    return true;
}

/* Text among figures is damage. A column that is mostly text, and not named as results are, holds
 * someone's remarks. */
static bool drop_remarks(const Reader *reader, GError **error)
{
    for (guint place = reader->places->len; place-- > 0;) {
        const Tally *tally = &reader->tallies[place];
        const char *name = run_set_column(reader->set, place);
        if (!tally->texts)
            continue;
        if (tally->figures > tally->texts || strchr(name, '.') || g_str_has_suffix(name, "_ns"))
            return fail_input(error, "%s", tally->first_text->message);
        run_set_remove_column(reader->set, place);
    }
    return true;
}

static bool read_rows(Reader *reader, const char *path, GError **error)
{
    csv_reader_keep_marked_rows(reader->table);
    if (!read_heading(reader, error))
        return csv_reader_blame(reader->table, error);
    for (const GPtrArray *cells; (cells = csv_reader_next(reader->table, error));)
        if (!read_row(reader, cells, error))
            return csv_reader_blame(reader->table, error);
    return !*error && drop_remarks(reader, error) &&
           (reader->set->rows->len || fail_input(error, "%s: it holds no runs", path));
}

RunSet *run_set_read_csv(const char *path, GError **error)
{
    g_autoptr(LineReader) lines = line_reader_open(path, error);
    g_autoptr(CsvReader) table = lines ? csv_reader_new(lines, error) : NULL;
    if (!table)
        return NULL;
    g_autoptr(GArray) places = g_array_new(FALSE, FALSE, sizeof(guint));
    Reader reader = {.table = table, .places = places};
    GError *cause = NULL;
    if (!read_rows(&reader, path, &cause)) {
        g_clear_pointer(&reader.set, run_set_free);
        g_propagate_error(error, cause);
    }
    for (guint i = 0; i < places->len; i++)
        g_clear_error(&reader.tallies[i].first_text);
    g_free(reader.tallies);
    return reader.set;
}
