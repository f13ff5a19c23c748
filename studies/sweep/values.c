#include "studies/sweep/values.h"

#include "models/setup/presets.h"
#include "studies/sweep/grid.h"
#include "traces/workloads/workload.h"

#include <csv.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>

static void add_field(void *text, size_t size, void *fields)
{
    g_ptr_array_add(fields, g_strndup(size ? text : "", size));
}

static bool add_value(GPtrArray *values, const char *text, GError **error)
{
    g_auto(GStrv) ends = g_strsplit(text, "..", 2);
    guint64 first = 0, last = 0;
    if (!*text)
        return fail_input(error, "a value of the list is empty");
    if (!ends[1] || !g_ascii_string_to_unsigned(g_strstrip(ends[0]), 10, 0, INT64_MAX, &first, 0) ||
        !g_ascii_string_to_unsigned(g_strstrip(ends[1]), 10, 0, INT64_MAX, &last, NULL)) {
        g_ptr_array_add(values, g_strdup(text));
        return true;
    }
    if (last < first || last - first + values->len >= GRID_MOST_RUNS)
        return fail_input(error, "the range %s must ascend, within the limit of %d runs", text,
                          GRID_MOST_RUNS);
    for (guint64 number = first; number <= last; number++)
        g_ptr_array_add(values, g_strdup_printf("%" PRIu64, number));
    return true;
}

/* Nobody writes a value as 024, or puts blanks after only the other commas of a list. */
static bool has_thousands_separator(const char *list)
{
    return !strchr(list, '"') &&
           (g_regex_match_simple("(^|[ ,])\\d{1,3},0\\d\\d(?![\\d.])", list, 0, 0) ||
            (strstr(list, ", ") &&
             g_regex_match_simple("(^| )\\d{1,3},\\d{3}(?![\\d.])", list, 0, 0)));
}

bool values_may_be_one_number(const char *list)
{
    return g_regex_match_simple("^\\d{1,2},\\d{3}[A-Za-z/]*$", list, 0, 0);
}

GPtrArray *values_split(const char *list, GError **error)
{
    g_autoptr(GPtrArray) fields = g_ptr_array_new_with_free_func(g_free);
    struct csv_parser parser;
    csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI);
    bool parsed = csv_parse(&parser, list, strlen(list), add_field, NULL, fields) == strlen(list) &&
                  csv_fini(&parser, add_field, NULL, fields) == 0;
    csv_free(&parser);
    if (strstr(list, "\u201c") || !parsed) {
        fail_input(error, "a value with commas goes whole between two straight double quotes");
        return NULL;
    }
    if (has_thousands_separator(list)) {
        fail_input(error,
                   "'%.80s' seems to separate thousands, but a comma separates values; write 1024, "
                   "not 1,024",
                   list);
        return NULL;
    }
    if (fields->len > 1 && !*(char *)fields->pdata[fields->len - 1])
        g_ptr_array_remove_index(fields, fields->len - 1);
    g_autoptr(GPtrArray) values = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < MAX(fields->len, 1); i++)
        if (!add_value(values, fields->len ? fields->pdata[i] : "", error))
            return NULL;
    return g_steal_pointer(&values);
}

char *values_find_file(const char *folder, const char *text)
{
    return g_path_is_absolute(text) || !strcmp(folder, ".") ? g_strdup(text)
                                                            : g_build_filename(folder, text, NULL);
}

char *values_find_preset(const char *folder, const char *builtin_folder, const char *text)
{
    g_autofree char *name = g_strconcat(builtin_folder, "/", text, ".ini", NULL);
    g_autoptr(LineReader) builtin = builtin_file_open(name);
    g_autofree char *path = values_find_file(folder, text);
    bool is_file = !builtin && (strpbrk(text, "/.") || g_file_test(path, G_FILE_TEST_EXISTS));
    return is_file ? g_steal_pointer(&path) : g_strdup(text);
}

static bool names_file(const char *value)
{
    return strpbrk(value, "./") || !g_ascii_isdigit(*value);
}

/* A generator's parameter may name a file too. */
static char *find_generator(const char *folder, const char *specification)
{
    g_auto(GStrv) parts = g_strsplit(specification, ",", -1);
    for (char **part = parts; *part; part++) {
        char *equals = strchr(*part, '=');
        g_autofree char *path = equals ? values_find_file(folder, g_strstrip(equals + 1)) : NULL;
        if (!path || !names_file(equals + 1) || !g_file_test(path, G_FILE_TEST_IS_REGULAR))
            continue;
        char *found = g_strdup_printf("%.*s=%s", (int)(equals - *part), *part, path);
        g_free(*part);
        *part = found;
    }
    return g_strjoinv(",", parts);
}

int values_compare_naturally(const void *a, const void *b)
{
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

static bool add_matches(const char *path, const char *pattern, GPtrArray *texts, GPtrArray *paths,
                        GError **error)
{
    size_t folder_length = strlen(path) - strlen(pattern);
    g_autoptr(GString) escaped = g_string_new(NULL);
    for (size_t i = 0; i < folder_length; i++)
        g_string_append_printf(escaped, "%s%c", strchr("*?[\\", path[i]) ? "\\" : "", path[i]);
    glob_t matches = {0};
    bool found = glob(g_string_append(escaped, pattern)->str, GLOB_NOSORT, NULL, &matches) == 0;
    if (found)
        qsort(matches.gl_pathv, matches.gl_pathc, sizeof(char *), values_compare_naturally);
    for (size_t i = 0; i < matches.gl_pathc; i++) {
        g_ptr_array_add(texts, g_utf8_make_valid(matches.gl_pathv[i] + folder_length, -1));
        g_ptr_array_add(paths, g_strdup(matches.gl_pathv[i]));
    }
    globfree(&matches);
    return found || fail_input(error, "no file matches %s", path);
}

bool values_find_traces(const char *folder, const char *text, GPtrArray *texts, GPtrArray *paths,
                        GError **error)
{
    bool is_generator = g_str_has_prefix(text, WORKLOAD_PREFIX);
    g_autofree char *path =
        is_generator ? find_generator(folder, text) : values_find_file(folder, text);
    if (!strcmp(text, "-"))
        return fail_input(error, "a sweep cannot read a trace from standard input");
    if (is_generator || g_file_test(path, G_FILE_TEST_EXISTS)) {
        g_ptr_array_add(texts, g_strdup(text));
        g_ptr_array_add(paths, g_steal_pointer(&path));
        return true;
    }
    if (strpbrk(text, "*?["))
        return add_matches(path, text, texts, paths, error);
    return fail_input(error, "%s: no such trace%s", path,
                      strchr(text, '=') ? "; a generator with commas goes in double quotes" : "");
}
