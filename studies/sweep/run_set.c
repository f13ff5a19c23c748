#include "studies/sweep/run_set.h"

#include "sim/output_file.h"

#include <csv.h>
#include <string.h>

/* A spreadsheet takes a cell that starts with one of these for a formula, unless an apostrophe
 * comes first. */
#define GUARDED_STARTS "=+-@\t\r'"

static guint column_index(RunSet *set, const char *name)
{
    void *index = NULL;
    if (g_hash_table_lookup_extended(set->column_indices, name, NULL, &index))
        return GPOINTER_TO_UINT(index);
    char *kept = g_string_chunk_insert(set->strings, name);
    g_hash_table_insert(set->column_indices, kept, GUINT_TO_POINTER(set->columns->len));
    g_ptr_array_add(set->columns, kept);
    return set->columns->len - 1;
}

RunSet *run_set_new(const char *const *axes, unsigned axis_count)
{
    RunSet *set = g_new(RunSet, 1);
    *set = (RunSet){g_ptr_array_new(), axis_count,
                    g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref),
                    g_hash_table_new(g_str_hash, g_str_equal), g_string_chunk_new(1 << 16)};
    for (unsigned i = 0; i < axis_count; i++)
        column_index(set, axes[i]);
    column_index(set, "status");
    column_index(set, "run");
    return set;
}

void run_set_free(RunSet *set)
{
    g_ptr_array_unref(set->columns);
    g_ptr_array_unref(set->rows);
    g_hash_table_unref(set->column_indices);
    g_string_chunk_free(set->strings);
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
        if (!*text)
            continue;
        /* A configuration key may have the name of a result. */
        if (column_index(set, name->str) < set->axis_count)
            g_string_append(name, ".result");
        put_cell(set, row, column_index(set, name->str), text);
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

static const char *cell_text(const GPtrArray *row, guint column)
{
    return column < row->len && row->pdata[column] ? row->pdata[column] : "";
}

const char *run_set_text(const RunSet *set, size_t row, const char *column)
{
    void *index = NULL;
    return g_hash_table_lookup_extended(set->column_indices, column, NULL, &index)
               ? cell_text(set->rows->pdata[row], GPOINTER_TO_UINT(index))
               : "";
}

static void write_row(FILE *stream, const RunSet *set, const GPtrArray *row)
{
    for (guint i = 0; i < set->columns->len; i++) {
        const char *text = cell_text(row, i);
        g_autofree char *guarded = i < set->axis_count && *text && strchr(GUARDED_STARTS, *text)
                                       ? g_strconcat("'", text, NULL)
                                       : NULL;
        text = guarded ? guarded : text;
        if (strpbrk(text, ",;\"\r\n\t "))
            csv_fwrite(stream, text, strlen(text));
        else
            fputs(text, stream);
        fputc(i + 1 < set->columns->len ? ',' : '\n', stream);
    }
}

bool run_set_write_csv(const RunSet *set, const char *path, GError **error)
{
    g_autoptr(OutputFile) file = output_file_open(path, error);
    if (!file)
        return false;
    write_row(file->stream, set, set->columns);
    for (guint i = 0; i < set->rows->len; i++)
        write_row(file->stream, set, set->rows->pdata[i]);
    return output_file_commit(file, error);
}
