#include "sim/config/config.h"

#include <string.h>

typedef struct {
    const char *name;
    const Setting *settings;
} Section;

typedef struct {
    const char *text, *origin;
    uint64_t line, order;
} Assignment;

struct Config {
    GArray *sections;
    GTree *assignments; /* by key */
    GPtrArray *effective_sections;
    GStringChunk *strings;
    uint64_t assignments_made;
    uint64_t machine_assignments; /* see config_end_machine */
    GPtrArray *remarks;
};

static int compare_keys(const void *a, const void *b, void *unused G_GNUC_UNUSED)
{
    return strcmp(a, b);
}

Config *config_new(void)
{
    Config *config = g_new(Config, 1);
    *config = (Config){g_array_new(FALSE, FALSE, sizeof(Section)),
                       g_tree_new_full(compare_keys, NULL, NULL, g_free), g_ptr_array_new(),
                       g_string_chunk_new(4096), .remarks = g_ptr_array_new()};
    return config;
}

static void assign(Config *config, const char *key, Assignment assignment)
{
    assignment.text = g_string_chunk_insert_const(config->strings, assignment.text);
    assignment.origin = g_string_chunk_insert_const(config->strings, assignment.origin);
    g_tree_insert(config->assignments, g_string_chunk_insert_const(config->strings, key),
                  g_memdup2(&assignment, sizeof assignment));
}

Config *config_copy(const Config *config)
{
    Config *copy = config_new();
    g_array_append_vals(copy->sections, config->sections->data, config->sections->len);
    for (GTreeNode *node = g_tree_node_first(config->assignments); node;
         node = g_tree_node_next(node))
        assign(copy, g_tree_node_key(node), *(Assignment *)g_tree_node_value(node));
    copy->assignments_made = config->assignments_made;
    copy->machine_assignments = config->machine_assignments;
    for (guint i = 0; i < config->remarks->len; i++)
        config_remark(copy, "%s", (const char *)config->remarks->pdata[i]);
    return copy;
}

void config_free(Config *config)
{
    g_array_unref(config->sections);
    g_tree_unref(config->assignments);
    g_ptr_array_unref(config->effective_sections);
    g_ptr_array_unref(config->remarks);
    g_string_chunk_free(config->strings);
    g_free(config);
}

void config_declare(Config *config, const char *section, const Setting *settings)
{
    Section declared = {section, settings};
    g_array_append_val(config->sections, declared);
}

static bool section_matches(const char *declared, const char *name)
{
    if (*declared != *name)
        return false;
    if (!g_str_has_suffix(declared, ".*"))
        return !strcmp(declared, name);
    size_t prefix = strlen(declared) - 1;
    return !strncmp(declared, name, prefix) && name[prefix] && !strchr(name + prefix, '.');
}

static const Setting no_settings[] = {{0}};

static const Setting *settings_of(const Config *config, const char *section)
{
    for (guint i = 0; i < config->sections->len; i++)
        if (section_matches(g_array_index(config->sections, Section, i).name, section))
            return g_array_index(config->sections, Section, i).settings;
    return no_settings;
}

bool config_has_section(const Config *config, const char *section)
{
    return settings_of(config, section) != no_settings;
}

static char *section_of(const char *key)
{
    const char *dot = strrchr(key, '.');
    return g_strndup(key, dot ? (size_t)(dot - key) : 0);
}

static void fail_unknown_key(const Config *config, const char *key, GError **error)
{
    g_autofree char *typed_section = section_of(key);
    g_autoptr(GPtrArray) keys = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < config->sections->len; i++) {
        const Section *section = &g_array_index(config->sections, Section, i);
        const char *name =
            section_matches(section->name, typed_section) ? typed_section : section->name;
        for (const Setting *setting = section->settings; setting->name; setting++)
            g_ptr_array_add(keys, g_strconcat(name, ".", setting->name, NULL));
    }
    g_ptr_array_add(keys, NULL);
    fail_unknown(error, "key", key, (const char *const *)keys->pdata);
}

const Setting *config_find_setting(const Config *config, const char *key, GError **error)
{
    g_autofree char *section = section_of(key);
    for (const Setting *setting = settings_of(config, section); setting->name; setting++)
        if (!strcmp(setting->name, key + strlen(section) + 1))
            return setting;
    if (error)
        fail_unknown_key(config, key, error);
    return NULL;
}

bool config_set(Config *config, const char *key, const char *text, const char *origin,
                uint64_t line, GError **error)
{
    const Setting *setting = config_find_setting(config, key, error);
    if (!setting)
        return false;
    Setting named = *setting;
    named.name = key;
    uint64_t value = 0;
    if (!g_utf8_validate(key, -1, NULL) || !g_utf8_validate(text, -1, NULL))
        return fail_input(error, "%s: the key and its value must be UTF-8 text", key);
    if (!setting_parse(&named, text, &value, error))
        return false;
    assign(config, key, (Assignment){text, origin, line, ++config->assignments_made});
    return true;
}

void config_resolve_text(Config *config, const char *key, const char *text)
{
    const Assignment *old = g_tree_lookup(config->assignments, key);
    Assignment assignment = old ? *old : (Assignment){.origin = "default"};
    assignment.text = text;
    assign(config, key, assignment);
}

void config_resolve(Config *config, const char *key, uint64_t value)
{
    g_autofree char *text = setting_format(config_find_setting(config, key, NULL), value);
    config_resolve_text(config, key, text);
}

const char *config_origin(const Config *config, const char *key)
{
    const Assignment *assignment = g_tree_lookup(config->assignments, key);
    return assignment ? assignment->origin : "default";
}

void config_end_machine(Config *config)
{
    config->machine_assignments = config->assignments_made;
}

bool config_is_chosen(const Config *config, const char *key)
{
    return config_assignment_order(config, key) > config->machine_assignments &&
           !g_str_has_prefix(config_origin(config, key), BUILT_IN_ORIGIN);
}

GStrv config_chosen_keys(const Config *config)
{
    g_autoptr(GStrvBuilder) keys = g_strv_builder_new();
    for (GTreeNode *node = g_tree_node_first(config->assignments); node;
         node = g_tree_node_next(node))
        if (config_is_chosen(config, g_tree_node_key(node)))
            g_strv_builder_add(keys, g_tree_node_key(node));
    return g_strv_builder_end(keys);
}

bool config_is_effective(const Config *config, const char *key)
{
    g_autofree char *section = section_of(key);
    return g_ptr_array_find_with_equal_func(config->effective_sections, section, g_str_equal, NULL);
}

void config_remark(Config *config, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_ptr_array_add(config->remarks, g_string_chunk_insert(config->strings, text));
}

const GPtrArray *config_remarks(const Config *config)
{
    return config->remarks;
}

const char *config_text(const Config *config, const char *key)
{
    const Assignment *assignment = g_tree_lookup(config->assignments, key);
    if (assignment)
        return assignment->text;
    const Setting *setting = config_find_setting(config, key, NULL);
    return setting ? setting->default_text : NULL;
}

uint64_t config_assignment_order(const Config *config, const char *key)
{
    const Assignment *assignment = g_tree_lookup(config->assignments, key);
    return assignment ? assignment->order : 0;
}

static const char *text_of(const Config *config, const char *key, const Setting *setting)
{
    const Assignment *assignment = g_tree_lookup(config->assignments, key);
    return assignment ? assignment->text : setting->default_text;
}

void config_read(Config *config, const char *section, void *fields)
{
    for (const Setting *setting = settings_of(config, section); setting->name; setting++) {
        g_autofree char *key = g_strconcat(section, ".", setting->name, NULL);
        setting_store(setting, text_of(config, key, setting), fields, NULL);
    }
    char *name = g_string_chunk_insert_const(config->strings, section);
    if (!g_ptr_array_find(config->effective_sections, name, NULL))
        g_ptr_array_add(config->effective_sections, name);
}

GStrv config_assigned_keys(const Config *config)
{
    g_autoptr(GStrvBuilder) keys = g_strv_builder_new();
    for (GTreeNode *node = g_tree_node_first(config->assignments); node;
         node = g_tree_node_next(node))
        g_strv_builder_add(keys, g_tree_node_key(node));
    return g_strv_builder_end(keys);
}

GStrv config_members(const Config *config, const char *family)
{
    GPtrArray *members = g_ptr_array_new();
    for (GTreeNode *node = g_tree_node_first(config->assignments); node;
         node = g_tree_node_next(node)) {
        g_autofree char *section = section_of(g_tree_node_key(node));
        if (section_matches(family, section) &&
            !g_ptr_array_find_with_equal_func(members, section, g_str_equal, NULL))
            g_ptr_array_add(members, g_steal_pointer(&section));
    }
    g_ptr_array_add(members, NULL);
    return (GStrv)g_ptr_array_free(members, FALSE);
}

bool config_blame(const Config *config, const char *key, GError **error)
{
    const Assignment *assignment = g_tree_lookup(config->assignments, key);
    fail_at(error, key, 0);
    return assignment && fail_at(error, assignment->origin, assignment->line);
}

static json_t *value_json(const Setting *setting, const char *text)
{
    uint64_t value = 0;
    if (setting->type == SETTING_IS_TEXT || !setting_parse(setting, text, &value, NULL))
        return json_string(text);
    if (setting->type == SETTING_IS_QUANTITY && value != SETTING_AUTO &&
        (setting->unit == UNIT_COUNT || setting->unit == UNIT_BYTES))
        return json_integer((json_int_t)value);
    g_autofree char *canonical = setting_format(setting, value);
    return json_string(canonical);
}

json_t *config_effective_json(const Config *config)
{
    json_t *object = json_object();
    for (guint i = 0; i < config->effective_sections->len; i++) {
        const char *section = config->effective_sections->pdata[i];
        for (const Setting *setting = settings_of(config, section); setting->name; setting++) {
            g_autofree char *key = g_strconcat(section, ".", setting->name, NULL);
            json_object_set_new(object, key, value_json(setting, text_of(config, key, setting)));
        }
    }
    return object;
}

json_t *config_schema_json(const Config *config)
{
    json_t *keys = json_array();
    for (guint i = 0; i < config->sections->len; i++) {
        const Section *section = &g_array_index(config->sections, Section, i);
        g_autoptr(json_t) settings = settings_json(section->settings, section->name);
        json_array_extend(keys, settings);
    }
    return keys;
}
