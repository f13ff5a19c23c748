#include "capture/emulator/ptx/body.h"

#include <stdlib.h>
#include <string.h>

enum { DEEPEST_NESTING = 256, DEEPEST_LIST = 2 };

typedef struct Scope Scope;
struct Scope {
    const Scope *outer;
    GHashTable *variables; /* to PtxVariable; registers are among them */
    GHashTable *labels;    /* to Operand */
};

/* A name that may be a label further on. */
typedef struct {
    Operand *operand;
    const Scope *scope;
    guint statement;
} Forward;

typedef struct {
    const PtxModule *module;
    PtxBody *body;
    Lexer lexer;
    Scope *scope;
    GPtrArray *scopes;
    GHashTable *registers; /* from "DECLARATION NUMBER" to the first register's number plus 1 */
    GArray *forwards;
    Statement statement;
} Parser;

static void scope_free(void *data)
{
    Scope *scope = data;
    g_hash_table_unref(scope->variables);
    g_hash_table_unref(scope->labels);
    g_free(scope);
}

static void open_scope(Parser *parser)
{
    Scope scope = {parser->scope, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                   g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    parser->scope = g_memdup2(&scope, sizeof scope);
    g_ptr_array_add(parser->scopes, parser->scope);
}

/* The names of %r<N> go by "%r<", which no other name can be. */
static void declare(Parser *parser, const GPtrArray *variables, guint first)
{
    for (guint i = first; i < variables->len; i++) {
        const PtxVariable *variable = variables->pdata[i];
        g_hash_table_insert(parser->scope->variables,
                            g_strconcat(variable->name, variable->numbered ? "<" : "", NULL),
                            variables->pdata[i]);
    }
}

static const PtxVariable *find_variable(const Scope *scope, const char *name, uint64_t *number)
{
    size_t stem = strlen(name);
    while (stem && g_ascii_isdigit(name[stem - 1]))
        stem--;
    g_autofree char *family = g_strdup_printf("%.*s<", (int)stem, name);
    for (; scope; scope = scope->outer) {
        const PtxVariable *variable = g_hash_table_lookup(scope->variables, name);
        *number = variable ? 0 : strtoull(name + stem, NULL, 10);
        if (variable)
            return variable;
        variable = name[stem] ? g_hash_table_lookup(scope->variables, family) : NULL;
        if (variable && *number < variable->numbered)
            return variable;
    }
    return NULL;
}

static Operand keep_list(Parser *parser, const Operand *elements, guint count)
{
    Operand *kept = g_memdup2(elements, count * sizeof *elements);
    g_ptr_array_add(parser->body->lists, kept);
    for (guint i = 0; i < count; i++)
        if (kept[i].kind == OPERAND_LABEL) {
            Forward forward = {&kept[i], parser->scope, parser->body->statements->len};
            g_array_append_val(parser->forwards, forward);
        }
    return (Operand){OPERAND_LIST, .number = count, .elements = kept};
}

/* Registers get their numbers when they are first used, as most that nvcc declares never are. */
static Operand register_operand(Parser *parser, const PtxVariable *variable, uint64_t number)
{
    GArray *all_bits = parser->body->register_bits;
    guint parts = variable->type.bits > 64 ? 2 : variable->vector_length;
    g_autofree char *key = g_strdup_printf("%p %" G_GUINT64_FORMAT, (const void *)variable, number);
    guint after_first = GPOINTER_TO_UINT(g_hash_table_lookup(parser->registers, key));
    if (!after_first) {
        uint8_t bits = variable->type.class == TYPE_PREDICATE
                           ? PREDICATE_BITS
                           : (uint8_t)MIN(variable->type.bits, 64);
        after_first = all_bits->len + 1;
        g_hash_table_insert(parser->registers, g_steal_pointer(&key),
                            GUINT_TO_POINTER(after_first));
        for (guint i = 0; i < parts; i++)
            g_array_append_val(all_bits, bits);
    }
    Operand elements[8] = {0};
    for (guint i = 0; i < parts; i++)
        elements[i] = (Operand){OPERAND_REGISTER, .number = after_first - 1 + i};
    return parts == 1 ? elements[0] : keep_list(parser, elements, parts);
}

static bool parse_name(Parser *parser, Operand *operand, GError **error)
{
    Lexer *lexer = &parser->lexer;
    const char *start = lexer->text, *name = lexer_take(lexer, parser->body->strings);
    uint64_t number = 0;
    const PtxVariable *variable = find_variable(parser->scope, name, &number);
    PtxSymbol symbol = variable
                           ? (PtxSymbol){.variable = variable}
                           : ptx_module_find(parser->module, parser->body->function->file, name);
    if (symbol.variable && symbol.variable->space == SPACE_REGISTER)
        *operand = register_operand(parser, symbol.variable, number);
    else if (symbol.variable || symbol.function)
        *operand =
            (Operand){symbol.variable ? OPERAND_VARIABLE : OPERAND_FUNCTION, .symbol = symbol};
    else
        *operand = (Operand){!strcmp(name, "_") ? OPERAND_NONE
                             : *name == '%'     ? OPERAND_SPECIAL
                                                : OPERAND_LABEL,
                             .name = name};
    if (lexer->kind != TOKEN_DOTTED)
        return true;
    size_t component = strcspn("xyzwrgba", (char[]){lexer->text[1], '\0'}) % 4;
    if (operand->kind == OPERAND_SPECIAL)
        operand->name = g_string_chunk_insert_len(parser->body->strings, start,
                                                  lexer->text + lexer->length - start);
    else if (operand->kind == OPERAND_LIST && lexer->length == 2 && component < operand->number)
        *operand = operand->elements[component];
    else
        return lexer_fail(lexer, "an operand with no selector", error);
    lexer_advance(lexer);
    return true;
}

static bool parse_list(Parser *parser, const char *end, unsigned depth, Operand *list,
                       GError **error);

static bool parse_operand(Parser *parser, unsigned depth, Operand *operand, GError **error)
{
    Lexer *lexer = &parser->lexer;
    bool is_call = !strcmp(parser->statement.opcode, "call");
    if (depth < DEEPEST_LIST && lexer_accept(lexer, "{"))
        return parse_list(parser, "}", depth + 1, operand, error);
    if (depth < DEEPEST_LIST && is_call && lexer_accept(lexer, "("))
        return parse_list(parser, ")", depth + 1, operand, error);
    bool is_address = lexer_accept(lexer, "["), is_negated = lexer_accept(lexer, "!");
    *operand = (Operand){.kind = OPERAND_CONSTANT};
    if (lexer->kind == TOKEN_NAME && !lexer_is(lexer, "WARP_SZ")
            ? !parse_name(parser, operand, error)
            : !constant_parse(lexer, &operand->constant, error))
        return false;
    operand->is_address = is_address;
    operand->is_negated = is_negated;
    if ((lexer_is(lexer, "+") || lexer_is(lexer, "-")) &&
        !constant_parse_integer(lexer, &operand->offset, error))
        return false;
    return !is_address || lexer_expect(lexer, "]", error);
}

static bool parse_list(Parser *parser, const char *end, unsigned depth, Operand *list,
                       GError **error)
{
    Lexer *lexer = &parser->lexer;
    g_autoptr(GArray) elements = g_array_new(FALSE, FALSE, sizeof(Operand));
    while (!lexer_accept(lexer, end)) {
        Operand element = {0};
        if ((elements->len && !lexer_expect(lexer, ",", error)) ||
            !parse_operand(parser, depth, &element, error) ||
            (!depth && !elements->len && lexer_accept(lexer, "|") &&
             !parse_operand(parser, DEEPEST_LIST, &parser->statement.second_result, error)))
            return false;
        g_array_append_val(elements, element);
    }
    *list = keep_list(parser, (const Operand *)(void *)elements->data, elements->len);
    return true;
}

static bool parse_instruction(Parser *parser, GError **error)
{
    Lexer *lexer = &parser->lexer;
    Statement *statement = &parser->statement;
    *statement = (Statement){.opcode = "",
                             .line = lexer->line,
                             .source = statement->source,
                             .source_line = statement->source_line};
    if (lexer_accept(lexer, "@")) {
        bool is_negated = lexer_accept(lexer, "!");
        if (lexer->kind != TOKEN_NAME || !parse_name(parser, &statement->guard, error))
            return lexer_fail(lexer, "a predicate", error);
        statement->guard.is_negated = is_negated;
    }
    if (lexer->kind != TOKEN_NAME)
        return lexer_fail(lexer, "an instruction", error);
    statement->opcode = lexer_take(lexer, parser->body->strings);
    while (lexer->kind == TOKEN_DOTTED && statement->modifier_count < MOST_MODIFIERS)
        statement->modifiers[statement->modifier_count++] =
            lexer_take(lexer, parser->body->strings);
    g_autoptr(GError) problem = NULL;
    if (!parse_list(parser, ";", 0, &statement->operands, &problem)) {
        statement->problem = g_string_chunk_insert(parser->body->strings, problem->message);
        if (!lexer_skip_statement(lexer))
            return lexer_fail(lexer, "';'", error);
    }
    g_array_append_val(parser->body->statements, *statement);
    return true;
}

/* A label stands for the next statement, or for a list of branch targets. */
static bool parse_label(Parser *parser, GError **error)
{
    Lexer *lexer = &parser->lexer;
    Operand *meaning = g_new0(Operand, 1);
    g_hash_table_insert(parser->scope->labels, g_strndup(lexer->text, lexer->length), meaning);
    lexer_advance(lexer);
    lexer_advance(lexer);
    if (lexer_accept(lexer, ".branchtargets"))
        return parse_list(parser, ";", DEEPEST_LIST, meaning, error);
    if (lexer_is(lexer, ".callprototype") || lexer_is(lexer, ".calltargets"))
        return lexer_skip_statement(lexer) || lexer_fail(lexer, "';'", error);
    *meaning = (Operand){OPERAND_LABEL, .number = parser->body->statements->len};
    return true;
}

static void parse_location(Parser *parser)
{
    Lexer line = parser->lexer;
    lexer_advance(&line);
    parser->statement.source =
        ptx_module_source(parser->module, parser->body->function->file, parser->lexer.value);
    parser->statement.source_line = (uint32_t)line.value;
    lexer_skip_line(&parser->lexer);
}

static bool parse_declaration(Parser *parser, GError **error)
{
    GPtrArray *variables = parser->body->variables;
    guint first = variables->len;
    if (!declaration_parse(&parser->lexer, false, parser->body->strings, variables, error))
        return false;
    for (guint i = first; i < variables->len; i++)
        ((PtxVariable *)variables->pdata[i])->file = parser->body->function->file;
    declare(parser, variables, first);
    return true;
}

static bool parse_block(Parser *parser, unsigned depth, GError **error)
{
    Lexer *lexer = &parser->lexer;
    Scope *outer = parser->scope;
    if (depth > DEEPEST_NESTING)
        return fail_input(error, "blocks are nested more than %d deep", DEEPEST_NESTING);
    open_scope(parser);
    lexer_advance(lexer);
    for (bool is_read = true; !lexer_accept(lexer, "}");) {
        Lexer second = *lexer;
        lexer_advance(&second);
        if (lexer_is(lexer, "{"))
            is_read = parse_block(parser, depth + 1, error);
        else if (lexer_accept(lexer, ".loc"))
            parse_location(parser);
        else if (lexer_is(lexer, ".pragma") || lexer_is(lexer, ";"))
            lexer_skip_statement(lexer);
        else if (lexer->kind == TOKEN_DOTTED)
            is_read = parse_declaration(parser, error);
        else if (lexer->kind == TOKEN_NAME && lexer_is(&second, ":"))
            is_read = parse_label(parser, error);
        else
            is_read = parse_instruction(parser, error);
        if (!is_read)
            return false;
    }
    parser->scope = outer;
    return true;
}

static void resolve_labels(Parser *parser)
{
    GArray *statements = parser->body->statements;
    for (guint i = 0; i < parser->forwards->len; i++) {
        const Forward *forward = &g_array_index(parser->forwards, Forward, i);
        const char *name = forward->operand->name;
        const Operand *meaning = NULL;
        for (const Scope *scope = forward->scope; scope && !meaning; scope = scope->outer)
            meaning = g_hash_table_lookup(scope->labels, name);
        *forward->operand = meaning ? *meaning : (Operand){0};
        if (!meaning && forward->statement < statements->len) {
            g_autofree char *problem = g_strdup_printf("%.200s is not declared", name);
            g_array_index(statements, Statement, forward->statement).problem =
                g_string_chunk_insert(parser->body->strings, problem);
        }
    }
}

PtxBody *ptx_body_parse(const PtxModule *module, const PtxFunction *function, GError **error)
{
    PtxBody *body = g_new(PtxBody, 1);
    *body = (PtxBody){function,
                      g_array_new(FALSE, FALSE, sizeof(Statement)),
                      g_array_new(FALSE, FALSE, sizeof(uint8_t)),
                      g_ptr_array_new_with_free_func(ptx_variable_free),
                      g_ptr_array_new_with_free_func(g_free),
                      g_string_chunk_new(4096)};
    g_autoptr(GPtrArray) scopes = g_ptr_array_new_with_free_func(scope_free);
    g_autoptr(GHashTable) registers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GArray) forwards = g_array_new(FALSE, FALSE, sizeof(Forward));
    Parser parser = {module, body,      function->body, NULL,
                     scopes, registers, forwards,       {.opcode = ""}};
    open_scope(&parser);
    declare(&parser, function->parameters, 0);
    declare(&parser, function->results, 0);
    if (parse_block(&parser, 0, error)) {
        resolve_labels(&parser);
        return body;
    }
    sim_error_locate(error, "PTX", parser.lexer.line);
    ptx_body_free(body);
    return NULL;
}

void ptx_body_free(void *body)
{
    PtxBody *freed = body;
    g_array_unref(freed->statements);
    g_array_unref(freed->register_bits);
    g_ptr_array_unref(freed->variables);
    g_ptr_array_unref(freed->lists);
    g_string_chunk_free(freed->strings);
    g_free(freed);
}
