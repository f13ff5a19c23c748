#include "models/setup/presets.h"

#include "sim/config/ini.h"
#include "sim/io/embedded_files.h"

#include <string.h>

extern const EmbeddedFile config_files[];

enum { DEEPEST_INCLUDE = 8 };

static const char *const folders[] = {
    [PRESET_SYSTEM] = "systems", [PRESET_POLICY] = "policies", [PRESET_GPU] = "gpus"};
static const char *const included_folders[] = {"systems", "policies", "parts"};

LineReader *builtin_file_open(const char *path)
{
    const EmbeddedFile *file = embedded_file_find(config_files, path);
    if (!file)
        return NULL;
    g_autofree char *name = g_strconcat(BUILT_IN_ORIGIN, path, NULL);
    return line_reader_open_memory(name, file->bytes, file->size);
}

GStrv builtin_folder_list(const char *folder)
{
    g_autofree char *prefix = g_strconcat(folder, "/", NULL);
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    for (const EmbeddedFile *file = config_files; file->path; file++)
        if (g_str_has_prefix(file->path, prefix))
            g_strv_builder_add(names, file->path + strlen(prefix));
    return g_strv_builder_end(names);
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
    for (size_t i = 0; i < G_N_ELEMENTS(included_folders) && !lines; i++)
        lines = open_builtin(included_folders[i], name);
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
    static const char *const preset_keys[] = {"description",   "paper",   "evidence",
                                              "first_guesses", "include", NULL};
    const Loader *loader = user;
    if (g_ascii_strcasecmp(entry->section, "preset") != 0) {
        g_autofree char *key = g_strconcat(entry->section, ".", entry->key, NULL);
        loader->summary->has_keys = true;
        g_autofree char *folded = g_ascii_strdown(key, -1);
        /* Users name links and plug-ins as they like, so the key as written comes first. */
        bool folds = strcmp(key, folded) != 0 && !config_find_setting(loader->config, key, NULL) &&
                     config_find_setting(loader->config, folded, NULL);
        return config_set(loader->config, folds ? folded : key, entry->unquoted, entry->file,
                          entry->line, error);
    }
    g_autofree char *key = g_ascii_strdown(entry->key, -1);
    if (!g_strv_contains(preset_keys, key))
        return fail_unknown(error, "key of [preset]", entry->key, preset_keys);
    g_auto(GStrv) names = g_strsplit(strcmp(key, "include") ? "" : entry->unquoted, ",", -1);
    loader->summary->has_include |= *names != NULL;
    for (char **name = names; *name; name++)
        if (!include(loader, entry, g_strstrip(*name), error))
            return false;
    return true;
}

bool preset_apply_lines(Config *config, LineReader *lines, GError **error)
{
    return ini_read(lines, apply_entry, &(Loader){config, 0, &(PresetSummary){0}}, error);
}

bool preset_apply_file(Config *config, const char *path, GError **error)
{
    g_autoptr(LineReader) lines = line_reader_open(path, error);
    return lines && preset_apply_lines(config, lines, error);
}

LineReader *preset_open(PresetKind kind, const char *name, GError **error)
{
    g_autofree char *folded = g_ascii_strdown(name, -1);
    LineReader *lines = open_builtin(folders[kind], kind == PRESET_GPU ? folded : name);
    if (!lines && kind == PRESET_GPU)
        lines = open_builtin(folders[PRESET_SYSTEM], folded);
    if (lines)
        return lines;
    if (strpbrk(name, "/.") || g_file_test(name, G_FILE_TEST_EXISTS))
        return line_reader_open(name, error);
    g_auto(GStrv) names = preset_names(kind);
    g_autofree char *listed = g_strjoinv(", ", names);
    if (kind == PRESET_GPU)
        fail_input(error, "unknown GPU '%.80s'; expected %s, or a system that has it", name,
                   listed);
    else
        fail_unknown(error, kind == PRESET_SYSTEM ? "system" : "policy", name,
                     (const char *const *)names);
    return NULL;
}

bool preset_apply_summarising(Config *config, PresetKind kind, const char *name,
                              PresetSummary *summary, GError **error)
{
    g_autoptr(LineReader) built_in = open_builtin(folders[kind], name);
    g_autoptr(LineReader) lines = preset_open(kind, name, error);
    *summary = (PresetSummary){.is_built_in = built_in != NULL};
    return lines && ini_read(lines, apply_entry, &(Loader){config, 0, summary}, error);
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

json_t *preset_json(PresetKind kind, const char *name)
{
    json_t *preset = json_pack("{s:s}", "name", name);
    g_autoptr(LineReader) lines = preset_open(kind, name, NULL);
    if (lines)
        ini_read(lines, describe_entry, preset, NULL);
    return preset;
}

json_t *presets_json(PresetKind kind)
{
    json_t *list = json_array();
    g_auto(GStrv) names = preset_names(kind);
    for (char **name = names; *name; name++)
        json_array_append_new(list, preset_json(kind, *name));
    return list;
}
