/* The INI files under configs/, which are compiled in, and users' files of the same form. */
#pragma once

#include "sim/config/config.h"
#include "sim/io/line_reader.h"

/* A GPU is the machine that it usually comes in, so any system will do for one. */
typedef enum { PRESET_SYSTEM, PRESET_POLICY, PRESET_GPU } PresetKind;

/* `name` is a preset, or failing that a file. */
LineReader *preset_open(PresetKind kind, const char *name, GError **error);
bool preset_apply(Config *config, PresetKind kind, const char *name, GError **error);

typedef struct {
    bool is_built_in, has_include, has_keys;
} PresetSummary;

bool preset_apply_summarising(Config *config, PresetKind kind, const char *name,
                              PresetSummary *summary, GError **error);

bool preset_apply_file(Config *config, const char *path, GError **error);
bool preset_apply_lines(Config *config, LineReader *lines, GError **error);

/* Name, description and whatever else one's [preset] section says, or each one's. */
json_t *preset_json(PresetKind kind, const char *name);
json_t *presets_json(PresetKind kind);

/* A compiled-in file by its path under configs/, or null. */
LineReader *builtin_file_open(const char *path);

/* The names in a compiled-in folder, sorted. */
GStrv builtin_folder_list(const char *folder);
