#include "studies/validate/measurement.h"

#include "models/setup/presets.h"
#include "sim/io/csv_reader.h"
#include "studies/validate/csv_table.h"
#include "studies/validate/formula.h"

#include <math.h>
#include <string.h>

enum {
    COLUMN_MEASURED,
    COLUMN_UNIT,
    COLUMN_TRACE,
    COLUMN_RESULT,
    REQUIRED_COLUMNS,
    COLUMN_CASE = REQUIRED_COLUMNS,
    COLUMN_METRIC,
    COLUMN_GRADE,
    COLUMN_KIND,
    COLUMN_FITTED,
    COLUMN_LIMIT,
    COLUMN_SYSTEM,
    COLUMN_POLICY,
    COLUMN_SET,
    COLUMN_SCALE,
    COLUMN_SLOW,
    COLUMN_RANKING,
    COLUMN_CAUSE,
    COLUMN_SOURCE,
    COLUMN_PROGRAM,
    COLUMN_BAND,
};

static const char *const columns[] = {"measured", "unit",  "trace",  "result",  "case",   "metric",
                                      "grade",    "kind",  "fitted", "limit",   "system", "policy",
                                      "set",      "scale", "slow",   "ranking", "cause",  "source",
                                      "program",  "band",  "note",   NULL};

static const struct {
    const char *name;
    Dimension dimension;
    double size;
} units[] = {
    {"ns", MEASURES_TIME, 1},
    {"us", MEASURES_TIME, 1e3},
    {"ms", MEASURES_TIME, 1e6},
    {"s", MEASURES_TIME, 1e9},
    {"cycles", MEASURES_TIME, 1},
    {"GB/s", MEASURES_RATE, 1},
    {"GiB/s", MEASURES_RATE, GIB / 1e9},
    {"M/s", MEASURES_RATE, 1e-3},
    {"count", MEASURES_COUNT, 1},
    {"B", MEASURES_COUNT, 1},
    {"KiB", MEASURES_COUNT, KIB},
    {"MiB", MEASURES_COUNT, MIB},
    {"GiB", MEASURES_COUNT, GIB},
};

static void measurement_free(void *data)
{
    Measurement *row = data;
    g_strfreev(row->cells);
    g_free(row->file);
    g_ptr_array_unref(row->overrides);
    g_free(row);
}

static bool parse_measured(Measurement *row, GError **error)
{
    const char *text = row->cells[COLUMN_MEASURED], *names[G_N_ELEMENTS(units) + 1] = {0};
    char *end = NULL;
    row->measured = g_ascii_strtod(text, &end);
    if (*end || !isnormal(row->measured) || row->measured < 0)
        return fail_input(error, "measured: '%.80s' is not a positive number, such as 72.3%s", text,
                          csv_number_hint(text));
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++) {
        names[i] = units[i].name;
        if (!strcmp(row->unit, names[i])) {
            row->dimension = units[i].dimension;
            row->unit_size = units[i].size;
            return true;
        }
    }
    return fail_unknown(error, "unit", row->unit, names);
}

static bool parse_range(const char *what, const char *text, RatioRange *range, GError **error)
{
    bool is_factor = *text == 'x';
    uint64_t millionths = 0;
    *range = (RatioRange){0, (double)INFINITY};
    if (!*text || !strcmp(text, "none"))
        return true;
    if (!quantity_parse(text + is_factor, UNIT_RATIO, &millionths, NULL) ||
        (is_factor ? millionths < MILLIONTHS : !g_str_has_suffix(text, "%")))
        return fail_input(error, "%s: '%.80s' is not like 30%%, x1.5 or none", what, text);
    double limit = (double)millionths / MILLIONTHS;
    *range = is_factor ? (RatioRange){1 / limit, limit} : (RatioRange){1 - limit, 1 + limit};
    return true;
}

static bool parse_limits(Measurement *row, GError **error)
{
    row->is_judged = strcmp(row->limit, "none") != 0;
    return parse_range("limit", row->limit, &row->within_limit, error) &&
           parse_range("band", row->band, &row->within_band, error);
}

static bool parse_choice(const char *what, const char *text, const char *const *choices,
                         unsigned *index, GError **error)
{
    for (unsigned i = 0; *text && choices[i]; i++)
        if (!g_ascii_strcasecmp(text, choices[i])) {
            *index = i;
            return true;
        }
    return !*text || fail_unknown(error, what, text, choices);
}

static bool parse_assignments(Measurement *row, GError **error)
{
    g_auto(GStrv) assignments = g_strsplit_set(row->assignments, " \t", -1);
    for (char **assignment = assignments; *assignment; assignment++) {
        g_auto(GStrv) parts = g_strsplit(*assignment, "=", 2);
        if (g_strv_length(parts) == 2)
            overrides_add(row->overrides, parts[0], parts[1], row->file, row->line);
        else if (**assignment)
            return fail_input(error, "set: expected section.key=value, not '%.80s'", *assignment);
    }
    return true;
}

typedef struct {
    GPtrArray *rows;
    const char *file;
    bool is_builtin, fitted_by_default;
    json_t *warnings;
} Reader;

static const char *cell_or(const Measurement *row, unsigned column, const char *otherwise)
{
    return *row->cells[column] ? row->cells[column] : otherwise;
}

static bool add_row(void *user, GStrv cells, uint64_t line, GError **error)
{
    static const char *const answers[] = {"no", "yes", NULL};
    static const char *const scales[] = {"only", "full", "reduced", NULL};
    const Reader *reader = user;
    Measurement *row = g_new(Measurement, 1);
    *row = (Measurement){.cells = cells,
                         .unit = cells[COLUMN_UNIT],
                         .grade = cells[COLUMN_GRADE],
                         .kind = cells[COLUMN_KIND],
                         .source = cells[COLUMN_SOURCE],
                         .cause = cells[COLUMN_CAUSE],
                         .ranking = cells[COLUMN_RANKING],
                         .band = cells[COLUMN_BAND],
                         .regime = "",
                         .system = cells[COLUMN_SYSTEM],
                         .trace = cells[COLUMN_TRACE],
                         .assignments = cells[COLUMN_SET],
                         .formula = cells[COLUMN_RESULT],
                         .file = g_strdup(reader->file),
                         .line = line,
                         .is_builtin = reader->is_builtin,
                         .overrides = overrides_new()};
    g_ptr_array_add(reader->rows, row);
    row->name = cell_or(row, COLUMN_CASE, row->trace);
    row->program = cell_or(row, COLUMN_PROGRAM, row->name);
    row->metric = cell_or(row, COLUMN_METRIC, row->formula);
    row->policy = cell_or(row, COLUMN_POLICY, DEFAULT_POLICY);
    row->limit = cell_or(row, COLUMN_LIMIT, "30%");
    unsigned fitted = reader->fitted_by_default, scale = SCALE_ONLY, slow = false;
    if (!parse_measured(row, error) || !parse_limits(row, error) ||
        !parse_assignments(row, error) ||
        !parse_choice("value of fitted (yes or no)", cells[COLUMN_FITTED], answers, &fitted,
                      error) ||
        !parse_choice("value of slow (yes or no)", cells[COLUMN_SLOW], answers, &slow, error) ||
        !parse_choice("scale", cells[COLUMN_SCALE], scales, &scale, error))
        return false;
    row->fitted = fitted;
    row->is_slow = slow;
    row->scale = (Scale)scale;
    return formula_evaluate(row->formula, NULL, &(double){0}, error) || fail_at(error, "result", 0);
}

static bool read_lines(Reader *reader, LineReader *lines, GError **error)
{
    reader->file = line_reader_name(lines);
    return csv_table_read(lines, columns, REQUIRED_COLUMNS, add_row, reader, reader->warnings,
                          error);
}

GPtrArray *measurements_read(const char *source, bool fitted_by_default, json_t *warnings,
                             GError **error)
{
    g_autoptr(GPtrArray) rows = g_ptr_array_new_with_free_func(measurement_free);
    Reader reader = {rows, NULL, true, fitted_by_default, warnings};
    g_auto(GStrv) sets = builtin_folder_list("validation");
    for (char **set = sets; *set; set++) {
        g_autofree char *path = g_strconcat("validation/", *set, NULL);
        (*set)[strlen(*set) - strlen(".csv")] = '\0';
        g_autoptr(LineReader) lines =
            !source || !strcmp(source, *set) ? builtin_file_open(path) : NULL;
        if (lines && !read_lines(&reader, lines, error))
            return NULL;
    }
    if (rows->len || !source)
        return g_steal_pointer(&rows);
    if (strcmp(source, "-") != 0 && !strpbrk(source, "/.") &&
        !g_file_test(source, G_FILE_TEST_EXISTS)) {
        fail_unknown(error, "set of measurements", source, (const char *const *)sets);
        return NULL;
    }
    reader.is_builtin = false;
    g_autoptr(LineReader) lines = line_reader_open(source, error);
    return lines && read_lines(&reader, lines, error) ? g_steal_pointer(&rows) : NULL;
}

static bool is_named_by(const Measurement *row, const char *pattern)
{
    return !pattern || g_pattern_match_simple(pattern, row->name) ||
           g_pattern_match_simple(pattern, row->system);
}

static bool has_wanted_size(const Measurement *row, const Selection *selection)
{
    return row->scale != (selection->full_size ? SCALE_REDUCED : SCALE_FULL) &&
           !(selection->quick && row->is_slow);
}

static bool choose_system(GPtrArray *rows, const char *system, GError **error)
{
    const char *first = ((Measurement *)rows->pdata[0])->system;
    bool is_named = false, several = false;
    for (guint i = 0; i < rows->len; i++) {
        const Measurement *row = rows->pdata[i];
        is_named |= !strcmp(row->system, system);
        several |= strcmp(row->system, first) != 0;
    }
    if (several && !is_named)
        return fail_input(error,
                          "no row was measured on '%.80s'; to run one machine's rows on it, choose "
                          "them with --only",
                          system);
    for (guint i = rows->len; i-- > 0;) {
        Measurement *row = rows->pdata[i];
        if (is_named && *row->system && strcmp(row->system, system) != 0)
            g_ptr_array_remove_index(rows, i);
        else
            row->system = system;
    }
    return true;
}

bool measurements_select(GPtrArray *rows, const Selection *selection, GError **error)
{
    bool matched = false;
    for (guint i = rows->len; i-- > 0;) {
        bool is_named = is_named_by(rows->pdata[i], selection->pattern);
        matched |= is_named;
        if (!is_named || !has_wanted_size(rows->pdata[i], selection))
            g_ptr_array_remove_index(rows, i);
    }
    if (!matched)
        return fail_input(error, "no case or system matches '%.80s'", selection->pattern);
    if (!rows->len)
        return fail_input(error,
                          "every row is slow or has the other scale; see --quick and --full");
    if (selection->system)
        return choose_system(rows, selection->system, error);
    for (guint i = 0; i < rows->len; i++) {
        const Measurement *row = rows->pdata[i];
        if (!*row->system) {
            fail_input(error, "the row names no system; add the column, or give --system");
            return fail_at(error, row->file, row->line);
        }
    }
    return true;
}
