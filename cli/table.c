#include "cli/table.h"

#include <stdio.h>
#include <string.h>

struct Table {
    GStrv headings;
    GPtrArray *cells;
};

/* Names come from traces, and must not steer the terminal. */
char *text_printable(const char *text)
{
    char *valid = g_utf8_make_valid(text, -1);
    for (char *c = valid; *c; c++)
        if (g_ascii_iscntrl(*c))
            *c = '?';
    return valid;
}

char *text_for_markdown(const char *text)
{
    g_autofree char *plain = text_printable(text);
    GString *escaped = g_string_new(NULL);
    for (const char *c = plain; *c; c++) {
        /* Within a word, an underscore is no markup. */
        bool is_inner = *c == '_' && c > plain && g_ascii_isalnum(c[-1]) && g_ascii_isalnum(c[1]);
        if (strchr("\\`*_[]<>|&~$#@", *c) && !is_inner)
            g_string_append_c(escaped, '\\');
        g_string_append_c(escaped, *c);
    }
    return g_string_free(escaped, FALSE);
}

Table *table_new(const char *headings)
{
    g_auto(GStrv) list = g_strsplit(headings, "|", -1);
    return table_new_with((const char *const *)list);
}

Table *table_new_with(const char *const *headings)
{
    g_autoptr(GStrvBuilder) copy = g_strv_builder_new();
    for (; *headings; headings++)
        g_strv_builder_add(copy, *headings);
    Table *table = g_new(Table, 1);
    *table = (Table){g_strv_builder_end(copy), g_ptr_array_new_with_free_func(g_free)};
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
    g_ptr_array_add(table->cells, text_printable(cell));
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

void table_print_markdown(const Table *table)
{
    guint columns = g_strv_length(table->headings);
    for (guint i = 0; columns && i < table->cells->len; i++) {
        g_autofree char *cell = text_for_markdown(table->cells->pdata[i]);
        printf("| %s %s", cell, (i + 1) % columns ? "" : "|\n");
        for (guint column = 0; i + 1 == columns && column < columns; column++)
            printf("|---%s%s", *table->headings[column] == '>' ? ":" : "",
                   column + 1 < columns ? "" : "|\n");
    }
}

void print_warning_once(const char *text)
{
    static GMutex lock;
    static GHashTable *printed;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    printed = printed ? printed : g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    if (!g_hash_table_add(printed, g_strdup(text)))
        return;
    g_autofree char *printable = text_printable(text);
    fflush(stdout);
    fprintf(stderr, "warning: %s\n", printable);
}

void print_warning(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    print_warning_once(text);
}

void print_warnings(const json_t *warnings)
{
    for (size_t i = 0; i < json_array_size(warnings); i++)
        print_warning_once(json_string_value(json_array_get(warnings, i)));
}
