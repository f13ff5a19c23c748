#include "models/base/warnings.h"

Warnings warnings_new(void)
{
    return (Warnings){g_ptr_array_new_with_free_func(g_free)};
}

void warnings_clear(Warnings *warnings)
{
    g_ptr_array_unref(warnings->texts);
}

void warn(Warnings *warnings, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    char *valid = g_utf8_make_valid(text, -1);
    if (g_ptr_array_find_with_equal_func(warnings->texts, valid, g_str_equal, NULL))
        g_free(valid);
    else
        g_ptr_array_add(warnings->texts, valid);
}

json_t *warnings_json(const Warnings *warnings)
{
    json_t *list = json_array();
    for (guint i = 0; i < warnings->texts->len; i++)
        json_array_append_new(list, json_string(warnings->texts->pdata[i]));
    return list;
}
