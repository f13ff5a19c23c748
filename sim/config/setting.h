/* Typed, ranged, documented settings, each bound to a field of a struct. Help and validation both
 * come from these declarations. */
#pragma once

#include "sim/units.h"

#include <jansson.h>
#include <stddef.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/* The field is a uint64_t, except for text, where it is a const char *. */
typedef enum {
    SETTING_IS_QUANTITY,
    SETTING_IS_SWITCH,
    SETTING_IS_CHOICE,
    SETTING_IS_TEXT
} SettingType;

enum {
    SETTING_MAY_BE_AUTO = 1, /* "auto" stores SETTING_AUTO */
    SETTING_POWER_OF_TWO = 2,
};

#define SETTING_AUTO UINT64_MAX

typedef struct {
    const char *name;
    const char *default_text;
    const char *description;
    size_t offset;
    SettingType type;
    Unit unit;
    uint64_t least, most;
    unsigned flags;
    const char *const *choices; /* null-terminated; the field gets the index */
} Setting;

#define SETTING_QUANTITY(unit, flags, type, field, name, default_text, least, most, description)   \
    {                                                                                              \
        name, default_text, description, offsetof(type, field), SETTING_IS_QUANTITY, unit, least,  \
            most, flags, NULL                                                                      \
    }
#define SETTING_COUNT(...) SETTING_QUANTITY(UNIT_COUNT, 0, __VA_ARGS__)
#define SETTING_BYTES(...) SETTING_QUANTITY(UNIT_BYTES, 0, __VA_ARGS__)
#define SETTING_RATIO(...) SETTING_QUANTITY(UNIT_RATIO, 0, __VA_ARGS__)
#define SETTING_TIME(type, field, name, default_text, description)                                 \
    SETTING_QUANTITY(UNIT_TIME, 0, type, field, name, default_text, 0, PS_PER_S, description)
#define SETTING_BANDWIDTH(type, field, name, default_text, description)                            \
    SETTING_QUANTITY(UNIT_BANDWIDTH, 0, type, field, name, default_text, LEAST_BANDWIDTH,          \
                     MOST_BANDWIDTH, description)
#define SETTING_OTHER(kind, choices, type, field, name, default_text, description)                 \
    {                                                                                              \
        name, default_text, description, offsetof(type, field), kind, UNIT_COUNT, 0, 0, 0, choices \
    }
#define SETTING_SWITCH(...) SETTING_OTHER(SETTING_IS_SWITCH, NULL, __VA_ARGS__)
#define SETTING_TEXT(...) SETTING_OTHER(SETTING_IS_TEXT, NULL, __VA_ARGS__)
#define SETTING_CHOICE(choices, ...) SETTING_OTHER(SETTING_IS_CHOICE, choices, __VA_ARGS__)

#define LEAST_BANDWIDTH UINT64_C(1000000)
#define MOST_BANDWIDTH UINT64_C(1000000000000000)

/* Text settings yield 0. The error begins with the setting's name. */
bool setting_parse(const Setting *setting, const char *text, uint64_t *value, GError **error);

/* Text that parses to `value`. Not for text settings. */
char *setting_format(const Setting *setting, uint64_t value);

/* What the setting accepts, such as "size, 4KiB to 2MiB" or "on | off". */
char *setting_describe_values(const Setting *setting);

/* Parses into the field. A text field points at `text`. */
bool setting_store(const Setting *setting, const char *text, void *fields, GError **error);

/* These take an array that ends with a nameless setting. */
void settings_store_defaults(const Setting *settings, void *fields);
const Setting *settings_find(const Setting *settings, const char *name, const char *what,
                             GError **error);

/* Name, default, accepted values and description of each. `section` may be null. */
json_t *settings_json(const Setting *settings, const char *section);
