/* Values for declared `section.key` settings, checked as they are assigned, each remembering where
 * it came from. */
#pragma once

#include "sim/config/setting.h"

typedef struct Config Config;

Config *config_new(void);
Config *config_copy(const Config *config);
void config_free(Config *config);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Config, config_free)

/* A section ending in ".*" is a family, whose members the user names. The arguments must outlive
 * the configuration and its copies. */
void config_declare(Config *config, const char *section, const Setting *settings);

bool config_has_section(const Config *config, const char *section);
const Setting *config_find_setting(const Config *config, const char *key, GError **error);

/* `origin` and `line` locate later complaints about the value; this call's error is not located. */
bool config_set(Config *config, const char *key, const char *text, const char *origin,
                uint64_t line, GError **error);

/* Records the value that an "auto" or a shorthand came to, so that results show it. */
void config_resolve(Config *config, const char *key, uint64_t value);
void config_resolve_text(Config *config, const char *key, const char *text);

/* The file or option that last assigned the key. Those of built-in presets start so. */
#define BUILT_IN_ORIGIN "configs/"
const char *config_origin(const Config *config, const char *key);

/* What is assigned from now on, other than by a built-in preset, is the user's choice for this
 * experiment. What came before describes the machine. */
void config_end_machine(Config *config);
bool config_is_chosen(const Config *config, const char *key);
GStrv config_chosen_keys(const Config *config);

/* Whether the key's section has been read. */
bool config_is_effective(const Config *config, const char *key);

/* Remarks are doubts about how the configuration was put together. Replays give them as warnings.
 */
void config_remark(Config *config, const char *format, ...) G_GNUC_PRINTF(2, 3);
const GPtrArray *config_remarks(const Config *config);

/* The assigned text or the default; null for an unknown key. */
const char *config_text(const Config *config, const char *key);

/* Larger for later assignments, and 0 for a key left at its default. */
uint64_t config_assignment_order(const Config *config, const char *key);

/* Fills the section's struct, and counts its keys as effective. Text lives as long as `config`. */
void config_read(Config *config, const char *section, void *fields);

/* The keys that are not left at their defaults, sorted. */
GStrv config_assigned_keys(const Config *config);

/* The sections assigned to in a family such as "link.*", sorted. */
GStrv config_members(const Config *config, const char *family);

/* Puts the origin of the key's value, and the key, before the message. Returns false. */
bool config_blame(const Config *config, const char *key, GError **error);

/* Every key of the sections read so far. Each value, as text, can be assigned again. */
json_t *config_effective_json(const Config *config);

/* Every declared key with its default, range and description. */
json_t *config_schema_json(const Config *config);
