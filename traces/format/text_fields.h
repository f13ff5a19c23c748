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

/* 16 or more for what is no hex digit. A table, since hex digits defeat branch prediction. */
static inline unsigned digit_value(char c)
{
    static const uint8_t plus_one[256] = {
        ['0'] = 1, 2,  3,  4,  5,  6,          7,  8,  9,  10, ['A'] = 11,
        12,        13, 14, 15, 16, ['a'] = 11, 12, 13, 14, 15, 16};
    return plus_one[(uint8_t)c] - 1U;
}

/* Reads a decimal or 0x number and moves past it. False if there is none, or it overflows. By hand,
 * since strtoull was most of the time spent on a text trace. */
static inline bool number_scan(char **cursor, uint64_t *value)
{
    char *c = *cursor;
    const char *first = c;
    uint64_t number = 0;
    if (c[0] == '0' && (c[1] | 0x20) == 'x') {
        first = c += 2;
        for (unsigned digit; (digit = digit_value(*c)) < 16; c++) {
            if (number >> 60)
                return false;
            number = number << 4 | digit;
        }
    } else {
        for (unsigned digit; (digit = (unsigned)(*c - '0')) < 10; c++)
            if (__builtin_mul_overflow(number, 10, &number) ||
                __builtin_add_overflow(number, digit, &number))
                return false;
    }
    *cursor = c;
    *value = number;
    return c != first;
}

/* A field that is exactly one number. `what` names it in the error. */
bool number_parse(char *field, const char *what, uint64_t *value, GError **error);
bool number_next(char **cursor, const char *what, uint64_t *value, GError **error);

bool expect_end_of_line(char *cursor, GError **error);
