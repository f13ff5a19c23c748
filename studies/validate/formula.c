#include "studies/validate/formula.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { DEEPEST_NESTING = 32 };

typedef struct {
    const char *next;
    const json_t *result;
    unsigned depth;
    GError **error;
} Parser;

typedef struct {
    size_t count;
    double least, most, sum;
} Matches;

static void collect(const json_t *node, const char *path, Matches *matches)
{
    if (!*path && json_is_number(node)) {
        double value = json_number_value(node);
        *matches = (Matches){matches->count + 1, fmin(matches->least, value),
                             fmax(matches->most, value), matches->sum + value};
    }
    if (!*path || !node)
        return;
    size_t length = strcspn(path, ".");
    const char *rest = path + length + (path[length] == '.');
    g_autofree char *step = g_strndup(path, length);
    if (!json_is_array(node))
        collect(json_object_get(node, step), rest, matches);
    else if (length && strspn(step, "0123456789") == length)
        collect(json_array_get(node, strtoul(step, NULL, 10)), rest, matches);
    else
        for (size_t i = 0; i < json_array_size(node); i++) {
            const json_t *element = json_array_get(node, i);
            if (!g_strcmp0(json_string_value(json_object_get(element, "name")), step))
                collect(element, rest, matches);
        }
}

static bool accept(Parser *parser, char sign)
{
    parser->next += strspn(parser->next, " \t");
    bool found = *parser->next == sign;
    parser->next += found && sign;
    return found;
}

static bool fail_expecting(const Parser *parser, const char *what)
{
    if (!*parser->next)
        return fail_input(parser->error, "expected %s at the end", what);
    return fail_input(parser->error, "expected %s at '%.40s'", what, parser->next);
}

static char *take_word(Parser *parser)
{
    parser->next += strspn(parser->next, " \t");
    size_t length = strchr("+-*/", *parser->next) ? 0 : strcspn(parser->next, " \t()");
    parser->next += length;
    return g_strndup(parser->next - length, length);
}

static bool look_up(Parser *parser, const char *path, Matches *matches)
{
    *matches = (Matches){0, HUGE_VAL, -HUGE_VAL, 0};
    if (!*path)
        return fail_expecting(parser, "a number or a name");
    collect(parser->result, path, matches);
    return !parser->result || matches->count ||
           fail_input(parser->error, "the result has no number '%.80s'", path);
}

static bool parse_call(Parser *parser, const char *function, double *value)
{
    static const char *const functions[] = {"min", "max", "sum", NULL};
    if (!g_strv_contains(functions, function))
        return fail_unknown(parser->error, "function", function, functions);
    g_autofree char *path = take_word(parser);
    Matches matches;
    if (!look_up(parser, path, &matches))
        return false;
    *value = !strcmp(function, "min")   ? matches.least
             : !strcmp(function, "max") ? matches.most
                                        : matches.sum;
    return accept(parser, ')') || fail_expecting(parser, "')'");
}

static bool parse_number(Parser *parser, const char *word, double *value)
{
    char *end = NULL;
    uint64_t bytes = 0;
    *value = g_ascii_strtod(word, &end);
    if (!*end)
        return true;
    if (!quantity_parse(word, UNIT_BYTES, &bytes, NULL))
        return fail_input(parser->error,
                          "'%.80s' is no number or size; operators need blanks around them", word);
    *value = (double)bytes;
    return true;
}

static bool parse_sum(Parser *parser, double *value);

static bool parse_factor(Parser *parser, double *value)
{
    if (accept(parser, '(')) {
        if (++parser->depth > DEEPEST_NESTING)
            return fail_input(parser->error, "brackets nest deeper than %d", DEEPEST_NESTING);
        bool parsed =
            parse_sum(parser, value) && (accept(parser, ')') || fail_expecting(parser, "')'"));
        parser->depth--;
        return parsed;
    }
    g_autofree char *word = take_word(parser);
    if (g_ascii_isdigit(*word))
        return parse_number(parser, word, value);
    if (accept(parser, '('))
        return parse_call(parser, word, value);
    Matches matches;
    if (!look_up(parser, word, &matches))
        return false;
    *value = matches.sum;
    return matches.count <= 1 ||
           fail_input(parser->error,
                      "'%.80s' names %zu numbers; give a position, or use min(), max() or sum()",
                      word, matches.count);
}

static bool parse_product(Parser *parser, double *value)
{
    if (!parse_factor(parser, value))
        return false;
    for (bool times = false; (times = accept(parser, '*')) || accept(parser, '/');) {
        double factor = 0;
        if (!parse_factor(parser, &factor))
            return false;
        if (!times && factor == 0 && parser->result)
            return fail_input(parser->error, "it divides by zero");
        *value = times || factor == 0 ? *value * factor : *value / factor;
    }
    return true;
}

static bool parse_sum(Parser *parser, double *value)
{
    if (!parse_product(parser, value))
        return false;
    for (bool plus = false; (plus = accept(parser, '+')) || accept(parser, '-');) {
        double term = 0;
        if (!parse_product(parser, &term))
            return false;
        *value += plus ? term : -term;
    }
    return true;
}

bool formula_evaluate(const char *formula, const json_t *result, double *value, GError **error)
{
    Parser parser = {formula, result, 0, error};
    if (!parse_sum(&parser, value) ||
        !(accept(&parser, '\0') || fail_expecting(&parser, "an operator")))
        return false;
    return !result || isfinite(*value) || fail_input(error, "its value is too large");
}
