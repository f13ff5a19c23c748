/* The tokens of PTX text. */
#pragma once

#include "sim/error.h"

typedef enum {
    TOKEN_END,
    TOKEN_NAME,
    TOKEN_DOTTED, /* a directive or a modifier, with its dot */
    TOKEN_INTEGER,
    TOKEN_FLOAT32,
    TOKEN_FLOAT64,
    TOKEN_STRING, /* with its quotes */
    TOKEN_MARK,
} TokenKind;

/* It holds the current token, and a copy of it is a bookmark. */
typedef struct {
    TokenKind kind;
    const char *text;
    uint32_t length, line;
    uint64_t value; /* a number's bits */
} Lexer;

Lexer lexer_start(const char *text);
void lexer_advance(Lexer *lexer);

bool lexer_is(const Lexer *lexer, const char *text);
bool lexer_accept(Lexer *lexer, const char *text);
bool lexer_expect(Lexer *lexer, const char *text, GError **error);

/* "expected WHAT, not TOKEN". Returns false. */
bool lexer_fail(const Lexer *lexer, const char *what, GError **error);

/* Copies the token's text into `strings`, and advances. */
const char *lexer_take(Lexer *lexer, GStringChunk *strings);

/* For the directives that have no semicolon. */
void lexer_skip_line(Lexer *lexer);

/* Goes past the next semicolon, or the next block in braces. False if the text ends first. */
bool lexer_skip_statement(Lexer *lexer);
bool lexer_skip_block(Lexer *lexer);
