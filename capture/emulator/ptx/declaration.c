#include "capture/emulator/ptx/declaration.h"

#include <string.h>

#define LARGEST_VARIABLE_BYTES (UINT64_C(1) << 40)

enum { MOST_DIMENSIONS = 8, LARGEST_ALIGNMENT = 1 << 21, LARGEST_INITIAL_BYTES = 1 << 28 };

typedef struct {
    Lexer *lexer;
    GStringChunk *strings;
    PtxVariable *variable;
    unsigned dimensions;
    uint64_t lengths[MOST_DIMENSIONS + 1]; /* a vector's is the last */
} Initializer;

StateSpace state_space_named(const char *name, size_t length)
{
    static const char *const names[] = {
        [SPACE_GLOBAL] = ".global", [SPACE_CONSTANT] = ".const",  [SPACE_SHARED] = ".shared",
        [SPACE_LOCAL] = ".local",   [SPACE_PARAMETER] = ".param", [SPACE_REGISTER] = ".reg"};
    const char *qualifier = memchr(name, ':', length);
    length = qualifier ? (size_t)(qualifier - name) : length;
    for (StateSpace space = SPACE_GLOBAL; space <= SPACE_REGISTER; space++)
        if (strlen(names[space]) == length && !memcmp(names[space], name, length))
            return space;
    return SPACE_GENERIC;
}

void ptx_variable_free(void *variable)
{
    PtxVariable *freed = variable;
    g_clear_pointer(&freed->initial, g_byte_array_unref);
    g_clear_pointer(&freed->relocations, g_array_unref);
    g_free(freed);
}

static bool parse_count(Lexer *lexer, uint32_t most, uint32_t *count, GError **error)
{
    if (lexer->kind != TOKEN_INTEGER || lexer->value > most)
        return lexer_fail(lexer, "a count within the emulator's limits", error);
    *count = (uint32_t)lexer->value;
    lexer_advance(lexer);
    return true;
}

/* What follows .ptr describes the memory that a parameter points to. */
static bool parse_attributes(Lexer *lexer, PtxVariable *common, GError **error)
{
    for (bool is_pointer = false; lexer->kind == TOKEN_DOTTED;) {
        PtxType type = ptx_type_named(lexer->text, lexer->length);
        StateSpace space = state_space_named(lexer->text, lexer->length);
        uint32_t alignment = 0;
        if (lexer_accept(lexer, ".align")) {
            if (!parse_count(lexer, LARGEST_ALIGNMENT, &alignment, error))
                return false;
            common->alignment = is_pointer ? common->alignment : alignment;
            continue;
        }
        if (lexer_is(lexer, ".attribute")) {
            for (; lexer->kind != TOKEN_END && !lexer_is(lexer, ")"); lexer_advance(lexer))
                common->is_managed |= lexer_is(lexer, ".managed");
        } else if (type.class) {
            common->type = type;
        } else if (space) {
            common->space = is_pointer ? common->space : space;
        } else if (lexer_is(lexer, ".v2") || lexer_is(lexer, ".v4") || lexer_is(lexer, ".v8")) {
            common->vector_length = (uint32_t)(lexer->text[2] - '0');
        } else if (!(is_pointer = lexer_is(lexer, ".ptr"))) {
            return lexer_fail(lexer, "a type", error);
        }
        lexer_advance(lexer);
    }
    if (!common->type.class || !common->space)
        return lexer_fail(lexer, "a state space and a type", error);
    common->bytes = (uint64_t)common->type.bits / 8 * common->vector_length;
    common->alignment = MAX(common->alignment, (uint32_t)common->bytes);
    return !(common->alignment & (common->alignment - 1)) ||
           fail_input(error, "an alignment must be a power of two");
}

/* SYMBOL or generic(SYMBOL), and perhaps an offset. Global and generic addresses are alike. */
static bool parse_address(const Initializer *state, Relocation relocation, GError **error)
{
    Lexer *lexer = state->lexer;
    bool is_generic = lexer_accept(lexer, "generic");
    if (is_generic && !lexer_expect(lexer, "(", error))
        return false;
    relocation.symbol = lexer_take(lexer, state->strings);
    if ((is_generic && !lexer_expect(lexer, ")", error)) ||
        (lexer_is(lexer, "+") && !constant_parse_integer(lexer, &relocation.addend, error)))
        return false;
    if (!state->variable->relocations)
        state->variable->relocations = g_array_new(FALSE, FALSE, sizeof(Relocation));
    g_array_append_val(state->variable->relocations, relocation);
    return true;
}

static bool parse_element(const Initializer *state, uint64_t index, GError **error)
{
    Lexer *lexer = state->lexer;
    GByteArray *initial = state->variable->initial;
    unsigned bytes = state->variable->type.bits / 8;
    if (index >= LARGEST_INITIAL_BYTES / bytes || bytes > sizeof(uint64_t))
        return fail_input(error, "an initial value is beyond the limit of 256 MiB");
    guint offset = (guint)index * bytes, before = initial->len;
    g_byte_array_set_size(initial, MAX(before, offset + bytes));
    memset(initial->data + before, 0, initial->len - before);
    if (lexer->kind == TOKEN_NAME)
        return parse_address(state, (Relocation){.offset = offset, .bytes = bytes}, error);
    Constant constant = {0};
    if (!constant_parse(lexer, &constant, error))
        return false;
    /* MASK(ADDRESS) is one byte of an address. */
    if (constant.bits && lexer_accept(lexer, "(")) {
        unsigned byte = (unsigned)__builtin_ctzll(constant.bits) / 8;
        return parse_address(state, (Relocation){.offset = offset, .first_byte = byte, .bytes = 1},
                             error) &&
               lexer_expect(lexer, ")", error);
    }
    uint64_t bits = constant_as(constant, state->variable->type);
    memcpy(initial->data + offset, &bits, bytes);
    return true;
}

/* `index` counts the sub-arrays of this depth. */
static bool parse_elements(Initializer *state, unsigned depth, uint64_t index, GError **error)
{
    if (depth == state->dimensions)
        return parse_element(state, index, error);
    uint64_t length = state->lengths[depth], count = 0;
    if (!lexer_expect(state->lexer, "{", error))
        return false;
    do {
        if ((length || depth) && count == length)
            return fail_input(error, "there are more initial values than elements");
        if (!parse_elements(state, depth + 1, index * length + count++, error))
            return false;
    } while (lexer_accept(state->lexer, ","));
    state->lengths[depth] = length ? length : count;
    return lexer_expect(state->lexer, "}", error);
}

static bool parse_name(Initializer *state, GError **error)
{
    Lexer *lexer = state->lexer;
    PtxVariable *variable = state->variable;
    if (lexer->kind != TOKEN_NAME)
        return lexer_fail(lexer, "a name", error);
    variable->name = lexer_take(lexer, state->strings);
    if (lexer_accept(lexer, "<") && !(parse_count(lexer, INT32_MAX, &variable->numbered, error) &&
                                      lexer_expect(lexer, ">", error)))
        return false;
    for (; state->dimensions < MOST_DIMENSIONS && lexer_accept(lexer, "["); state->dimensions++)
        if ((!lexer_is(lexer, "]") &&
             !constant_parse_integer(lexer, &state->lengths[state->dimensions], error)) ||
            !lexer_expect(lexer, "]", error))
            return false;
    unsigned array_dimensions = state->dimensions;
    if (variable->vector_length > 1)
        state->lengths[state->dimensions++] = variable->vector_length;
    if (lexer_accept(lexer, "=")) {
        variable->initial = g_byte_array_new();
        if (!parse_elements(state, 0, 0, error))
            return false;
    }
    for (unsigned i = 0; i < array_dimensions; i++)
        if (__builtin_mul_overflow(variable->bytes, state->lengths[i], &variable->bytes) ||
            variable->bytes > LARGEST_VARIABLE_BYTES)
            return fail_input(error, "a variable is beyond the limit of 1 TiB");
    return true;
}

bool declaration_parse(Lexer *lexer, bool is_parameter, GStringChunk *strings, GPtrArray *variables,
                       GError **error)
{
    PtxVariable common = {.name = "", .vector_length = 1};
    if (!parse_attributes(lexer, &common, error))
        return false;
    do {
        Initializer state = {lexer, strings, g_memdup2(&common, sizeof common), 0, {0}};
        g_ptr_array_add(variables, state.variable);
        if (!parse_name(&state, error))
            return false;
    } while (!is_parameter && lexer_accept(lexer, ","));
    return is_parameter || lexer_expect(lexer, ";", error);
}
