#include "traces/format/text_fields.h"

#include <string.h>

/* Copies the quoted part at `*from` to `*to`. */
static bool unquote(char **from, char **to, GError **error)
{
    char *in = *from + 1;
    for (; *in != '"'; in++) {
        if (!*in)
            return fail_input(error, "a double quote is not closed");
        char c = *in;
        if (c == '\\' && in[1] && strchr("\\\"nr", in[1])) {
            c = *++in;
            if (c == 'n' || c == 'r')
                c = c == 'n' ? '\n' : '\r';
        }
        *(*to)++ = c;
    }
    *from = in + 1;
    return true;
}

char *field_next(char **cursor, GError **error)
{
    if (!field_follows(cursor))
        return NULL;
    char *field = *cursor, *from = field, *to = field;
    while (*from && !is_blank(*from) && *from != '#') {
        /* A quote opens only a field or a value, so that names may hold one. */
        if (*from != '"' || (to > field && to[-1] != '='))
            *to++ = *from++;
        else if (!unquote(&from, &to, error))
            return NULL;
    }
    if (*from == '#')
        *from = '\0';
    *cursor = *from ? from + 1 : from;
    *to = '\0';
    return field;
}

void field_append(GString *line, const char *text)
{
    if (*text && !strpbrk(text, " \t#\"\r\n")) {
        g_string_append(line, text);
        return;
    }
    g_string_append_c(line, '"');
    for (const char *c = text; *c; c++) {
        if (*c == '\n' || *c == '\r') {
            g_string_append(line, *c == '\n' ? "\\n" : "\\r");
            continue;
        }
        if (*c == '"' || *c == '\\')
            g_string_append_c(line, '\\');
        g_string_append_c(line, *c);
    }
    g_string_append_c(line, '"');
}

bool number_parse(char *field, const char *what, uint64_t *value, GError **error)
{
    char *end = field;
    if (!number_scan(&end, value) || *end)
        return fail_input(error, "%s '%.80s' is not a decimal or 0x number below 2^64", what,
                          field);
    return true;
}

bool number_next(char **cursor, const char *what, uint64_t *value, GError **error)
{
    char *field = field_next(cursor, error);
    if (!field)
        return fail_input(error, "%s is missing", what);
    return number_parse(field, what, value, error);
}

bool expect_end_of_line(char *cursor, GError **error)
{
    return !field_follows(&cursor) || fail_input(error, "unexpected '%.80s'", cursor);
}
