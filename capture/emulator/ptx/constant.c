#include "capture/emulator/ptx/constant.h"

#include <string.h>

enum { DEEPEST_EXPRESSION = 64 };

PtxType ptx_type_named(const char *name, size_t length)
{
    static const struct {
        const char *name;
        PtxType type;
    } types[] = {
        {".pred", {TYPE_PREDICATE, 32, 1}}, {".b8", {TYPE_BITS, 8, 1}},
        {".b16", {TYPE_BITS, 16, 1}},       {".b32", {TYPE_BITS, 32, 1}},
        {".b64", {TYPE_BITS, 64, 1}},       {".b128", {TYPE_BITS, 128, 1}},
        {".u8", {TYPE_UNSIGNED, 8, 1}},     {".u16", {TYPE_UNSIGNED, 16, 1}},
        {".u32", {TYPE_UNSIGNED, 32, 1}},   {".u64", {TYPE_UNSIGNED, 64, 1}},
        {".s8", {TYPE_SIGNED, 8, 1}},       {".s16", {TYPE_SIGNED, 16, 1}},
        {".s32", {TYPE_SIGNED, 32, 1}},     {".s64", {TYPE_SIGNED, 64, 1}},
        {".u16x2", {TYPE_UNSIGNED, 32, 2}}, {".s16x2", {TYPE_SIGNED, 32, 2}},
        {".f32", {TYPE_FLOAT, 32, 1}},      {".f64", {TYPE_FLOAT, 64, 1}},
        {".f16", {TYPE_HALF, 16, 1}},       {".f16x2", {TYPE_HALF, 32, 2}},
        {".bf16", {TYPE_BFLOAT, 16, 1}},    {".bf16x2", {TYPE_BFLOAT, 32, 2}},
        {".tf32", {TYPE_TF32, 32, 1}},      {".e4m3x2", {TYPE_E4M3, 16, 2}},
        {".e5m2x2", {TYPE_E5M2, 16, 2}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
        if (strlen(types[i].name) == length && !memcmp(types[i].name, name, length))
            return types[i].type;
    return (PtxType){0};
}

static unsigned precedence_of(const Lexer *lexer)
{
    static const char *const operators[] = {"|", "^", "&", "<<", ">>", "+", "-", "*", "/", "%"};
    static const unsigned precedences[] = {1, 2, 3, 4, 4, 5, 5, 6, 6, 6};
    for (size_t i = 0; i < G_N_ELEMENTS(operators); i++)
        if (lexer_is(lexer, operators[i]))
            return precedences[i];
    return 0;
}

static bool combine(char mark, uint64_t *left, uint64_t right, GError **error)
{
    int64_t dividend = (int64_t)*left, divisor = (int64_t)right;
    if (strchr("/%", mark) && (!divisor || (divisor == -1 && dividend == INT64_MIN)))
        return fail_input(error, "a constant's division has no result");
    *left = mark == '|'   ? *left | right
            : mark == '^' ? *left ^ right
            : mark == '&' ? *left & right
            : mark == '<' ? *left << right % 64
            : mark == '>' ? (uint64_t)(dividend >> right % 64)
            : mark == '+' ? *left + right
            : mark == '-' ? *left - right
            : mark == '*' ? *left * right
            : mark == '/' ? (uint64_t)(dividend / divisor)
                          : *left % right;
    return true;
}

static bool parse_above(Lexer *lexer, unsigned precedence, unsigned depth, Constant *constant,
                        GError **error);

static bool parse_term(Lexer *lexer, unsigned depth, Constant *constant, GError **error)
{
    if (depth > DEEPEST_EXPRESSION)
        return fail_input(error, "a constant is nested more than %d deep", DEEPEST_EXPRESSION);
    Lexer first = *lexer;
    bool is_number = first.kind >= TOKEN_INTEGER && first.kind <= TOKEN_FLOAT64;
    if (is_number || lexer_is(lexer, "WARP_SZ")) {
        *constant = is_number ? (Constant){first.kind, first.value} : (Constant){TOKEN_INTEGER, 32};
        lexer_advance(lexer);
        return true;
    }
    if (first.kind != TOKEN_MARK || !strchr("(+-~!", *first.text))
        return lexer_fail(lexer, "a number", error);
    lexer_advance(lexer);
    if (*first.text == '(')
        return parse_above(lexer, 0, depth + 1, constant, error) && lexer_expect(lexer, ")", error);
    if (!parse_term(lexer, depth + 1, constant, error))
        return false;
    uint64_t bits = constant->bits, sign = UINT64_C(1)
                                           << (constant->kind == TOKEN_FLOAT32 ? 31 : 63);
    constant->bits = *first.text == '+'                ? bits
                     : *first.text == '~'              ? ~bits
                     : *first.text == '!'              ? !bits
                     : constant->kind == TOKEN_INTEGER ? -bits
                                                       : bits ^ sign;
    return true;
}

static bool parse_above(Lexer *lexer, unsigned precedence, unsigned depth, Constant *constant,
                        GError **error)
{
    if (!parse_term(lexer, depth, constant, error))
        return false;
    for (unsigned next; (next = precedence_of(lexer)) > precedence;) {
        char mark = *lexer->text;
        Constant right = {0};
        lexer_advance(lexer);
        if (!parse_above(lexer, next, depth + 1, &right, error))
            return false;
        if (constant->kind != TOKEN_INTEGER || right.kind != TOKEN_INTEGER)
            return fail_input(error, "only integers can be combined in a constant");
        if (!combine(mark, &constant->bits, right.bits, error))
            return false;
    }
    return true;
}

bool constant_parse(Lexer *lexer, Constant *constant, GError **error)
{
    return parse_above(lexer, 0, 0, constant, error);
}

bool constant_parse_integer(Lexer *lexer, uint64_t *value, GError **error)
{
    Constant constant = {0};
    if (!constant_parse(lexer, &constant, error))
        return false;
    *value = constant.bits;
    return constant.kind == TOKEN_INTEGER || fail_input(error, "expected an integer");
}

uint64_t constant_as(Constant constant, PtxType type)
{
    union {
        uint64_t bits;
        double value;
    } wide = {constant.bits};
    union {
        uint32_t bits;
        float value;
    } narrow = {(uint32_t)constant.bits};
    if (constant.kind == TOKEN_INTEGER && type.class != TYPE_FLOAT)
        return type.class != TYPE_PREDICATE ? constant.bits : constant.bits ? UINT32_MAX : 0;
    if (constant.kind != TOKEN_FLOAT64)
        wide.value =
            constant.kind == TOKEN_FLOAT32 ? (double)narrow.value : (double)(int64_t)constant.bits;
    if (constant.kind != TOKEN_FLOAT32)
        narrow.value = (float)wide.value;
    return type.bits == 64 ? wide.bits : narrow.bits;
}
