/* The tokens of foreign lines. By hand, since these files run to tens of gigabytes. A function that
 * succeeds moves past what it read and the blanks after it; one that fails does not move. */
#pragma once

#include "traces/format/text_fields.h"

#include <string.h>

static inline const char *skip_blanks(const char *text)
{
    while (is_blank(*text))
        text++;
    return text;
}

static inline size_t token_length(const char *text)
{
    size_t length = 0;
    while ((unsigned char)text[length] > ' ')
        length++;
    return length;
}

static inline bool scan_token(const char **cursor)
{
    size_t length = token_length(*cursor);
    *cursor = skip_blanks(*cursor + length);
    return length;
}

static inline bool scan_literal(const char **cursor, const char *literal)
{
    size_t length = strlen(literal);
    if (strncmp(*cursor, literal, length) != 0)
        return false;
    *cursor = skip_blanks(*cursor + length);
    return true;
}

/* With or without 0x. */
static inline bool scan_hex(const char **cursor, uint64_t *value)
{
    const char *first = *cursor + ((*cursor)[0] == '0' && ((*cursor)[1] | 0x20) == 'x' ? 2 : 0);
    const char *c = first;
    uint64_t number = 0;
    for (unsigned digit; (digit = digit_value(*c)) < 16; c++)
        number = number << 4 | digit;
    if (c == first || c - first > 16 || *c > '9')
        return false;
    *value = number;
    *cursor = skip_blanks(c);
    return true;
}

static inline bool scan_decimal(const char **cursor, uint64_t *value)
{
    const char *c = *cursor;
    uint64_t number = 0;
    for (unsigned digit; (digit = (unsigned)(*c - '0')) < 10; c++)
        if (__builtin_mul_overflow(number, 10, &number) ||
            __builtin_add_overflow(number, digit, &number))
            return false;
    if (c == *cursor || *c > '9' || *c == '.')
        return false;
    *value = number;
    *cursor = skip_blanks(c);
    return true;
}

/* In two's complement. */
static inline bool scan_signed_decimal(const char **cursor, uint64_t *value)
{
    bool negative = **cursor == '-';
    const char *digits = *cursor + negative;
    if (!scan_decimal(&digits, value))
        return false;
    *value = negative ? 0 - *value : *value;
    *cursor = digits;
    return true;
}

/* X,Y,Z. */
static inline bool scan_triple(const char **cursor, uint32_t triple[3])
{
    const char *c = *cursor;
    for (int i = 0; i < 3; i++) {
        uint64_t value = 0;
        if ((i && !scan_literal(&c, ",")) || !scan_decimal(&c, &value) || value > INT32_MAX)
            return false;
        triple[i] = (uint32_t)value;
    }
    *cursor = c;
    return true;
}

/* `at` is where something else was found. */
static inline bool fail_expecting(GError **error, const char *what, const char *at)
{
    if (!*at)
        return fail_input(error, "the line ends where %s should be", what);
    return fail_input(error, "expected %s, not '%.*s'", what, (int)MIN(token_length(at), 40), at);
}
