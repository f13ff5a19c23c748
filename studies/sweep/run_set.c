#include "studies/sweep/run_set.h"

#include "studies/sweep/folder.h"

#include <string.h>

guint run_set_add_column(RunSet *set, const char *name)
{
    void *index = NULL;
    if (g_hash_table_lookup_extended(set->column_indices, name, NULL, &index))
        return GPOINTER_TO_UINT(index);
    char *kept = g_string_chunk_insert(set->strings, name);
    g_hash_table_insert(set->column_indices, kept, GUINT_TO_POINTER(set->columns->len));
    g_ptr_array_add(set->columns, kept);
    return set->columns->len - 1;
}

void run_set_remove_column(RunSet *set, guint column)
{
    g_hash_table_remove(set->column_indices, g_ptr_array_remove_index(set->columns, column));
    for (guint i = column; i < set->columns->len; i++)
        g_hash_table_insert(set->column_indices, set->columns->pdata[i], GUINT_TO_POINTER(i));
    for (guint i = 0; i < set->rows->len; i++)
        if (column < ((GPtrArray *)set->rows->pdata[i])->len)
            g_ptr_array_remove_index(set->rows->pdata[i], column);
}

RunSet *run_set_new(const char *const *axes, unsigned axis_count)
{
    RunSet *set = g_new(RunSet, 1);
    *set = (RunSet){.columns = g_ptr_array_new(),
                    .axis_count = axis_count,
                    .rows = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref),
                    .column_indices = g_hash_table_new(g_str_hash, g_str_equal),
                    .strings = g_string_chunk_new(1 << 16)};
    for (unsigned i = 0; i < axis_count; i++)
        run_set_add_column(set, axes[i]);
    run_set_add_column(set, "status");
    run_set_add_column(set, "run");
    return set;
}

void run_set_free(RunSet *set)
{
    g_ptr_array_unref(set->columns);
    g_ptr_array_unref(set->rows);
    g_hash_table_unref(set->column_indices);
    g_string_chunk_free(set->strings);
    g_free(set->name);
    g_free(set->folder);
    json_decref(set->results);
    json_decref(set->config);
    json_decref(set->config_changes);
    g_free(set);
}

static void put_cell(RunSet *set, GPtrArray *row, guint column, const char *text)
{
    g_ptr_array_set_size(row, (int)MAX(row->len, column + 1));
    row->pdata[column] = g_string_chunk_insert(set->strings, text);
}

static void put_scalars(RunSet *set, GPtrArray *row, GString *name, json_t *object)
{
    static const char *const not_results[] = {"schema", "trace", "config", "history", NULL};
    size_t length = name->len;
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (object, key, value) {
        if (!length && g_strv_contains(not_results, key))
            continue;
        g_string_append(g_string_truncate(name, length), key);
        char text[G_ASCII_DTOSTR_BUF_SIZE] = "";
        if (json_is_object(value))
            put_scalars(set, row, g_string_append_c(name, '.'), value);
        else if (json_is_number(value) || json_is_boolean(value))
            json_dumpb(value, text, sizeof text - 1, JSON_ENCODE_ANY | JSON_REAL_PRECISION(12));
        else if (json_is_string(value) && g_str_equal(name->str, "engine"))
            g_strlcpy(text, json_string_value(value), sizeof text);
        if (!*text)
            continue;
        /* A configuration key may have the name of a result. */
        if (run_set_add_column(set, name->str) < set->axis_count)
            g_string_append(name, ".result");
        put_cell(set, row, run_set_add_column(set, name->str), text);
    }
}

void run_set_add(RunSet *set, const char *const *axis_values, const char *status, const char *run,
                 json_t *result)
{
    GPtrArray *row = g_ptr_array_sized_new(set->columns->len);
    g_ptr_array_add(set->rows, row);
    for (unsigned i = 0; i < set->axis_count; i++)
        put_cell(set, row, i, axis_values[i]);
    put_cell(set, row, set->axis_count, status);
    put_cell(set, row, set->axis_count + 1, run);
    g_autoptr(GString) name = g_string_new(NULL);
    put_scalars(set, row, name, result);
}

void run_set_add_texts(RunSet *set, const GPtrArray *texts)
{
    GPtrArray *row = g_ptr_array_sized_new(texts->len);
    g_ptr_array_add(set->rows, row);
    for (guint i = 0; i < texts->len; i++)
        put_cell(set, row, i, texts->pdata[i]);
}

const char *run_set_text(const RunSet *set, size_t row, const char *column)
{
    const GPtrArray *cells = set->rows->pdata[row];
    void *index = NULL;
    const char *text = g_hash_table_lookup_extended(set->column_indices, column, NULL, &index) &&
                               GPOINTER_TO_UINT(index) < cells->len
                           ? cells->pdata[GPOINTER_TO_UINT(index)]
                           : NULL;
    return text ? text : "";
}

double run_set_number(const RunSet *set, size_t row, const char *column)
{
    const char *text = run_set_text(set, row, column);
    return g_ascii_strcasecmp(text, "true") ? g_ascii_strtod(text, NULL) : 1;
}

bool run_set_has_result(const RunSet *set, size_t row)
{
    return !strcmp(run_set_text(set, row, "status"), run_status_names[RUN_OK]);
}

bool run_set_has_axis(const RunSet *set, const char *name)
{
    void *index = NULL;
    return g_hash_table_lookup_extended(set->column_indices, name, NULL, &index) &&
           GPOINTER_TO_UINT(index) < set->axis_count;
}

bool run_set_require_axis(const RunSet *set, const char *name, GError **error)
{
    g_autofree const char **names = g_new0(const char *, set->axis_count + 1);
    memcpy(names, set->columns->pdata, set->axis_count * sizeof *names);
    return run_set_has_axis(set, name) || fail_unknown(error, "axis", name, names) ||
           fail_at(error, set->name, 0);
}

GPtrArray *run_set_values(const RunSet *set, const char *column)
{
    GPtrArray *values = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint row = 0; row < set->rows->len; row++) {
        const char *text = run_set_text(set, row, column);
        if (g_hash_table_contains(seen, text))
            continue;
        g_ptr_array_add(values, g_strdup(text));
        g_hash_table_add(seen, values->pdata[values->len - 1]);
    }
    return values;
}

GPtrArray *run_set_varied_axes(const RunSet *set)
{
    GPtrArray *axes = g_ptr_array_new();
    for (unsigned i = 0; i < set->axis_count; i++) {
        g_autoptr(GPtrArray) values = run_set_values(set, run_set_column(set, i));
        if (values->len > 1)
            g_ptr_array_add(axes, set->columns->pdata[i]);
    }
    return axes;
}

char *run_set_describe(const RunSet *set, size_t row, const GPtrArray *axes)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < axes->len; i++)
        if (run_set_has_axis(set, axes->pdata[i]))
            g_string_append_printf(text, "%s%s=%s", text->len ? " " : "", (char *)axes->pdata[i],
                                   run_set_text(set, row, axes->pdata[i]));
    if (!text->len)
        g_string_printf(text, "trace=%s", run_set_text(set, row, "trace"));
    return g_string_free(text, FALSE);
}

char *axis_value_canonical(const char *text)
{
    char *end = NULL;
    double number = g_ascii_strtod(text, &end);
    bool is_decimal = !*end && strpbrk(text, ".eE") && !text[strspn(text, "0123456789.eE+-")];
    return is_decimal ? g_strdup_printf("%.15g", number) : g_strdup(text);
}

static bool row_passes(const RunSet *set, size_t row, const char *axis, char *const *filters)
{
    g_autofree char *value = axis_value_canonical(run_set_text(set, row, axis));
    for (size_t length = strlen(axis); *filters; filters++) {
        if (strncmp(*filters, axis, length) != 0 || (*filters)[length] != '=')
            continue;
        g_autofree char *pattern = axis_value_canonical(*filters + length + 1);
        if (g_pattern_match_simple(pattern, value))
            return true;
    }
    return false;
}

bool run_set_select(RunSet *set, char *const *filters, GError **error)
{
    for (char *const *filter = filters; filter && *filter; filter++) {
        g_autofree char *axis = g_strndup(*filter, strcspn(*filter, "="));
        if (!strchr(*filter, '='))
            return fail_input(error, "--where: expected AXIS=VALUE, not '%.80s'", *filter);
        if (!run_set_require_axis(set, axis, error))
            return false;
        for (guint row = set->rows->len; row-- > 0;)
            if (!row_passes(set, row, axis, filters))
                g_ptr_array_remove_index(set->rows, row);
        if (!set->rows->len)
            return fail_input(error, "%s: no run is left after --where %s", set->name, *filter);
    }
    return true;
}

json_t *config_departures(json_t *shared, json_t *config)
{
    json_t *changes = json_object(), *value = NULL;
    const char *key = NULL;
    if (!json_object_size(shared))
        json_object_update(shared, config);
    json_object_foreach (config, key, value)
        if (!json_equal(value, json_object_get(shared, key)))
            json_object_set(changes, key, value);
    json_object_foreach (shared, key, value)
        if (!json_object_get(config, key))
            json_object_set_new(changes, key, json_null());
    return changes;
}
