#include "capture/emulator/ptx/lexer.h"

#include <string.h>

enum { LONGEST_QUOTED_TOKEN = 60 };

static const char *skip_blanks(const char *next, uint32_t *line)
{
    for (;;) {
        if (next[0] == '/' && next[1] == '/') {
            next += strcspn(next, "\n");
        } else if (next[0] == '/' && next[1] == '*') {
            for (next += 2; *next && !(next[0] == '*' && next[1] == '/'); next++)
                *line += *next == '\n';
            next += *next ? 2 : 0;
        } else if (g_ascii_isspace(*next)) {
            *line += *next++ == '\n';
        } else {
            return next;
        }
    }
}

static bool continues_name(char letter)
{
    return g_ascii_isalnum(letter) || letter == '_' || letter == '$';
}

/* A modifier may be qualified, as .shared::cta is. */
static const char *end_of_word(const char *next, bool is_dotted)
{
    for (next++;; next++)
        if (is_dotted && next[0] == ':' && next[1] == ':')
            next++;
        else if (!continues_name(*next))
            return next;
}

static const char *read_number(Lexer *lexer)
{
    const char *text = lexer->text;
    char *end = NULL, prefix = text[0] == '0' ? g_ascii_tolower(text[1]) : '\0';
    char after_digits = g_ascii_tolower(text[strspn(text, G_CSET_DIGITS)]);
    if (prefix == 'f' || prefix == 'd') {
        lexer->kind = prefix == 'f' ? TOKEN_FLOAT32 : TOKEN_FLOAT64;
        lexer->value = g_ascii_strtoull(text + 2, &end, 16);
    } else if (after_digits == '.' || after_digits == 'e') {
        double value = g_ascii_strtod(text, &end);
        lexer->kind = TOKEN_FLOAT64;
        memcpy(&lexer->value, &value, sizeof value);
    } else {
        lexer->kind = TOKEN_INTEGER;
        lexer->value =
            prefix == 'b' ? g_ascii_strtoull(text + 2, &end, 2) : g_ascii_strtoull(text, &end, 0);
        end += *end == 'U';
    }
    return end;
}

void lexer_advance(Lexer *lexer)
{
    const char *text = lexer->text = skip_blanks(lexer->text + lexer->length, &lexer->line);
    const char *end = text;
    if (!*text) {
        lexer->kind = TOKEN_END;
    } else if (g_ascii_isdigit(*text)) {
        end = read_number(lexer);
    } else if (continues_name(*text) || (strchr("%.", *text) && continues_name(text[1]))) {
        lexer->kind = *text == '.' ? TOKEN_DOTTED : TOKEN_NAME;
        end = end_of_word(text, *text == '.');
    } else if (*text == '"') {
        lexer->kind = TOKEN_STRING;
        end += 1 + strcspn(text + 1, "\"\n");
        end += *end == '"';
    } else {
        lexer->kind = TOKEN_MARK;
        end += strchr("<>", *text) && text[1] == *text ? 2 : 1;
    }
    lexer->length = (uint32_t)(end - text);
}

Lexer lexer_start(const char *text)
{
    Lexer lexer = {.text = text, .line = 1};
    lexer_advance(&lexer);
    return lexer;
}

bool lexer_is(const Lexer *lexer, const char *text)
{
    return *lexer->text == *text && !strncmp(lexer->text, text, lexer->length) &&
           !text[lexer->length];
}

bool lexer_accept(Lexer *lexer, const char *text)
{
    if (!lexer_is(lexer, text))
        return false;
    lexer_advance(lexer);
    return true;
}

bool lexer_fail(const Lexer *lexer, const char *what, GError **error)
{
    if (lexer->kind == TOKEN_END)
        return fail_input(error, "expected %s, but the text ends", what);
    g_autofree char *found =
        g_utf8_make_valid(lexer->text, MIN(lexer->length, LONGEST_QUOTED_TOKEN));
    return fail_input(error, "expected %s, not '%s'", what, found);
}

bool lexer_expect(Lexer *lexer, const char *text, GError **error)
{
    if (lexer_accept(lexer, text))
        return true;
    g_autofree char *quoted = g_strdup_printf("'%s'", text);
    return lexer_fail(lexer, quoted, error);
}

const char *lexer_take(Lexer *lexer, GStringChunk *strings)
{
    const char *copy = g_string_chunk_insert_len(strings, lexer->text, lexer->length);
    lexer_advance(lexer);
    return copy;
}

void lexer_skip_line(Lexer *lexer)
{
    for (uint32_t line = lexer->line; lexer->kind != TOKEN_END && lexer->line == line;)
        lexer_advance(lexer);
}

bool lexer_skip_statement(Lexer *lexer)
{
    while (lexer->kind != TOKEN_END && !lexer_is(lexer, ";"))
        lexer_advance(lexer);
    return lexer_accept(lexer, ";");
}

bool lexer_skip_block(Lexer *lexer)
{
    for (int64_t depth = 0; lexer->kind != TOKEN_END; lexer_advance(lexer)) {
        depth += *lexer->text == '{';
        if (*lexer->text == '}' && --depth <= 0)
            return lexer_accept(lexer, "}");
    }
    return false;
}
