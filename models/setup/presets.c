#include "models/setup/presets.h"

#include "sim/config/ini.h"

#include <gio/gio.h>
#include <stdlib.h>
#include <string.h>

/* From glib-compile-resources. */
GResource *umsim_configs_get_resource(void);

enum { DEEPEST_INCLUDE = 8 };

static const char *const folders[] = {
    [PRESET_SYSTEM] = "systems", [PRESET_POLICY] = "policies", "parts"};

LineReader *builtin_file_open(const char *path)
{
    g_autofree char *resource = g_strconcat("/", path, NULL);
    g_autoptr(GBytes) bytes =
        g_resource_lookup_data(umsim_configs_get_resource(), resource, 0, NULL);
    if (!bytes)
        return NULL;
    g_autofree char *name = g_strconcat(BUILT_IN_ORIGIN, path, NULL);
    return line_reader_open_memory(name, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

GStrv builtin_folder_list(const char *folder)
{
    g_autofree char *resource = g_strconcat("/", folder, NULL);
    GStrv names = g_resource_enumerate_children(umsim_configs_get_resource(), resource, 0, NULL);
    qsort(names, g_strv_length(names), sizeof *names, compare_names);
    return names;
}

static GStrv preset_names(PresetKind kind)
{
    GStrv names = builtin_folder_list(folders[kind]);
    for (char **name = names; *name; name++)
        (*name)[strlen(*name) - strlen(".ini")] = '\0';
    return names;
}

static LineReader *open_builtin(const char *folder, const char *name)
{
    g_autofree char *path = g_strconcat(folder, "/", name, ".ini", NULL);
    return builtin_file_open(path);
}

typedef struct {
    Config *config;
    unsigned depth;
    PresetSummary *summary;
} Loader;

static bool apply_entry(void *user, const IniEntry *entry, GError **error);

static bool include(const Loader *outer, const IniEntry *entry, const char *name, GError **error)
{
    Loader loader = {outer->config, outer->depth + 1, outer->summary};
    if (loader.depth > DEEPEST_INCLUDE)
        return fail_input(error, "includes nest deeper than the limit of %d", DEEPEST_INCLUDE);
    g_autoptr(LineReader) lines = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(folders) && !lines; i++)
        lines = open_builtin(folders[i], name);
    if (!lines) {
        g_autofree char *folder = g_path_get_dirname(entry->file);
        g_autofree char *path =
            g_path_is_absolute(name) ? g_strdup(name) : g_build_filename(folder, name, NULL);
        lines = line_reader_open(path, error);
    }
    return lines && ini_read(lines, apply_entry, &loader, error);
}

static bool apply_entry(void *user, const IniEntry *entry, GError **error)
{
    static const char *const preset_keys[] = {"description", "paper", "evidence", "include", NULL};
    const Loader *loader = user;
    if (strcmp(entry->section, "preset") != 0) {
        g_autofree char *key = g_strconcat(entry->section, ".", entry->key, NULL);
        loader->summary->has_keys = true;
        return config_set(loader->config, key, entry->value, entry->file, entry->line, error);
    }
    if (!g_strv_contains(preset_keys, entry->key))
        return fail_unknown(error, "key of [preset]", entry->key, preset_keys);
    g_auto(GStrv) names = g_strsplit(strcmp(entry->key, "include") ? "" : entry->value, ",", -1);
    loader->summary->has_include |= *names != NULL;
    for (char **name = names; *name; name++)
        if (!include(loader, entry, g_strstrip(*name), error))
            return false;
    return true;
}

static bool apply_file(Loader *loader, const char *path, GError **error)
{
    g_autoptr(LineReader) lines = line_reader_open(path, error);
    return lines && ini_read(lines, apply_entry, loader, error);
}

bool preset_apply_file(Config *config, const char *path, GError **error)
{
    return apply_file(&(Loader){config, 0, &(PresetSummary){0}}, path, error);
}

bool preset_apply_summarising(Config *config, PresetKind kind, const char *name,
                              PresetSummary *summary, GError **error)
{
    g_autoptr(LineReader) lines = open_builtin(folders[kind], name);
    Loader loader = {config, 0, summary};
    *summary = (PresetSummary){.is_built_in = lines != NULL};
    if (lines)
        return ini_read(lines, apply_entry, &loader, error);
    if (strpbrk(name, "/.") || g_file_test(name, G_FILE_TEST_EXISTS))
        return apply_file(&loader, name, error);
    g_auto(GStrv) names = preset_names(kind);
    return fail_unknown(error, kind == PRESET_SYSTEM ? "system" : "policy", name,
                        (const char *const *)names);
}

bool preset_apply(Config *config, PresetKind kind, const char *name, GError **error)
{
    return preset_apply_summarising(config, kind, name, &(PresetSummary){0}, error);
}

static bool describe_entry(void *user, const IniEntry *entry, GError **error G_GNUC_UNUSED)
{
    if (!strcmp(entry->section, "preset") && strcmp(entry->key, "include") != 0)
        json_object_set_new(user, entry->key, json_string(entry->value));
    return true;
}

json_t *presets_json(PresetKind kind)
{
    json_t *list = json_array();
    g_auto(GStrv) names = preset_names(kind);
    for (char **name = names; *name; name++) {
        json_t *preset = json_pack("{s:s}", "name", *name);
        g_autoptr(LineReader) lines = open_builtin(folders[kind], *name);
        ini_read(lines, describe_entry, preset, NULL);
        json_array_append_new(list, preset);
    }
    return list;
}
