/* The words and numbers of a line of the text form. */
#pragma once

#include "sim/error.h"

static inline bool is_blank(char c)
{
    return c == ' ' || c == '\t';
}

/* Moves past blanks, and says whether a field follows rather than a comment or the end. */
static inline bool field_follows(char **cursor)
{
    while (is_blank(**cursor))
        ++*cursor;
    return **cursor && **cursor != '#';
}

/* Cuts out the next field in place, undoing double quotes. Null at the end of the line, and on an
 * error. */
char *field_next(char **cursor, GError **error);

/* Appends `text` so that field_next gives it back. */
void field_append(GString *line, const char *text);

/* Reads a decimal or 0x number and moves past it. False if there is none, or it overflows. */
bool number_scan(char **cursor, uint64_t *value);

/* A field that is exactly one number. `what` names it in the error. */
bool number_parse(char *field, const char *what, uint64_t *value, GError **error);
bool number_next(char **cursor, const char *what, uint64_t *value, GError **error);

bool expect_end_of_line(char *cursor, GError **error);
