#include "studies/sweep/suites.h"

#include "sim/config/ini.h"
#include "studies/sweep/values.h"

#include <string.h>

typedef struct {
    const char *folder;
    GPtrArray *texts, *paths;
    char *description;
} Suite;

/* They lie in the source tree beside the build folder, or where they were installed. */
static char *find_folder(GError **error)
{
    static const char *const places[] = {"../../traces/suites", "../../share/umsim/suites"};
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    for (size_t i = 0; program && i < G_N_ELEMENTS(places); i++) {
        g_autofree char *folder = g_canonicalize_filename(places[i], program);
        if (g_file_test(folder, G_FILE_TEST_IS_DIR))
            return g_steal_pointer(&folder);
    }
    fail_input(error, "there are no suites in ../share/umsim/suites, seen from umsim's folder");
    return NULL;
}

static GStrv names_in(const char *folder)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);
    for (const char *file; files && (file = g_dir_read_name(files));)
        if (g_str_has_suffix(file, ".ini"))
            g_ptr_array_add(names, g_strndup(file, strlen(file) - strlen(".ini")));
    g_ptr_array_sort(names, values_compare_naturally);
    g_ptr_array_add(names, NULL);
    return (GStrv)g_ptr_array_steal(names, NULL);
}

static bool read_entry(void *user, const IniEntry *entry, GError **error)
{
    static const char *const keys[] = {"description", "trace", NULL};
    Suite *suite = user;
    if (!g_strv_contains(keys, entry->key))
        return fail_unknown(error, "key", entry->key, keys);
    if (!strcmp(entry->key, "description")) {
        g_free(suite->description);
        suite->description = g_utf8_make_valid(entry->value, -1);
        return true;
    }
    g_autoptr(GPtrArray) values = values_split(entry->value, error);
    for (guint i = 0; values && i < values->len; i++)
        if (!values_find_traces(suite->folder, values->pdata[i], suite->texts, suite->paths, error))
            return false;
    return values != NULL;
}

static bool read_suite(Suite *suite, const char *name, GError **error)
{
    g_autofree char *path = g_strdup_printf("%s/%s.ini", suite->folder, name);
    g_autoptr(LineReader) lines = line_reader_open(path, error);
    guint count_before = suite->texts->len;
    return lines && ini_read(lines, read_entry, suite, error) &&
           (suite->texts->len > count_before ||
            fail_input(error, "%s: there is no 'trace = ...'", path));
}

bool suite_find_traces(const char *name, GPtrArray *texts, GPtrArray *paths, GError **error)
{
    g_autofree char *folder = find_folder(error);
    g_auto(GStrv) names = folder ? names_in(folder) : NULL;
    if (!names || !g_strv_contains((const char *const *)names, name))
        return names && fail_unknown(error, "suite", name, (const char *const *)names);
    Suite suite = {folder, texts, paths, NULL};
    bool is_read = read_suite(&suite, name, error);
    g_free(suite.description);
    return is_read;
}

static json_t *texts_json(const GPtrArray *texts)
{
    json_t *list = json_array();
    for (guint i = 0; i < texts->len; i++)
        json_array_append_new(list, json_string(texts->pdata[i]));
    return list;
}

json_t *suites_json(GError **error)
{
    g_autofree char *folder = find_folder(error);
    g_auto(GStrv) names = folder ? names_in(folder) : NULL;
    json_t *list = names ? json_array() : NULL;
    for (GStrv name = names; list && *name; name++) {
        g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
        g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
        Suite suite = {folder, texts, paths, NULL};
        if (read_suite(&suite, *name, error))
            json_array_append_new(list, json_pack("{s:s, s:s?, s:o, s:o}", "name", *name,
                                                  "description", suite.description, "traces",
                                                  texts_json(texts), "paths", texts_json(paths)));
        else
            g_clear_pointer(&list, json_decref);
        g_free(suite.description);
    }
    return list;
}
