#include "cli/table.h"

#include <stdio.h>
#include <string.h>

struct Table {
    GStrv headings;
    GPtrArray *cells;
};

/* Names come from traces, and must not steer the terminal. */
static char *printable(const char *text)
{
    char *valid = g_utf8_make_valid(text, -1);
    for (char *c = valid; *c; c++)
        if (g_ascii_iscntrl(*c))
            *c = '?';
    return valid;
}

Table *table_new(const char *headings)
{
    Table *table = g_new(Table, 1);
    *table = (Table){g_strsplit(headings, "|", -1), g_ptr_array_new_with_free_func(g_free)};
    for (char **heading = table->headings; *heading; heading++)
        table_add(table, "%s", *heading + (**heading == '>'));
    return table;
}

void table_free(Table *table)
{
    g_strfreev(table->headings);
    g_ptr_array_unref(table->cells);
    g_free(table);
}

void table_add(Table *table, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *cell = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_ptr_array_add(table->cells, printable(cell));
}

void table_add_quantity(Table *table, double value, Unit unit)
{
    g_ptr_array_add(table->cells, quantity_describe(value, unit));
}

void table_add_share(Table *table, double part, double whole)
{
    table_add(table, "%.1f%%", whole > 0 ? 100 * part / whole : 0);
}

void table_add_count(Table *table, double count)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%.0f", count);
    for (gssize position = (gssize)text->len - 3; position > 0; position -= 3)
        g_string_insert_c(text, position, ',');
    g_ptr_array_add(table->cells, g_string_free(text, FALSE));
}

void table_print(const Table *table)
{
    guint columns = g_strv_length(table->headings);
    g_autofree long *widths = g_new0(long, columns);
    for (guint i = 0; columns && i < table->cells->len; i++)
        widths[i % columns] = MAX(widths[i % columns], g_utf8_strlen(table->cells->pdata[i], -1));
    g_autoptr(GString) line = g_string_new(NULL);
    for (guint i = 0; columns && i < table->cells->len; i++) {
        const char *cell = table->cells->pdata[i];
        int padding = (int)(widths[i % columns] - g_utf8_strlen(cell, -1));
        bool right = *table->headings[i % columns] == '>';
        g_string_append_printf(line, "%*s%s%*s  ", right ? padding : 0, "", cell,
                               right ? 0 : padding, "");
        if ((i + 1) % columns == 0) {
            if (*g_strchomp(line->str))
                puts(line->str);
            g_string_truncate(line, 0);
        }
    }
}

void print_warnings(const json_t *warnings)
{
    g_autoptr(GHashTable) printed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    fflush(stdout);
    for (size_t i = 0; i < json_array_size(warnings); i++) {
        char *text = printable(json_string_value(json_array_get(warnings, i)));
        if (g_hash_table_add(printed, text))
            fprintf(stderr, "warning: %s\n", text);
    }
}
