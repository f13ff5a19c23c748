#include "capture/emulator/ptx/module.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    char *text;
    GHashTable *symbols; /* to PtxSymbol */
    GHashTable *sources; /* by number */
} PtxFile;

typedef struct {
    PtxModule *module;
    PtxFile *file;
    Lexer lexer;
    bool is_visible, is_extern;
} Reader;

static void file_free(void *data)
{
    PtxFile *file = data;
    g_hash_table_unref(file->sources);
    g_hash_table_unref(file->symbols);
    g_free(file->text);
    g_free(file);
}

static void function_free(void *data)
{
    PtxFunction *function = data;
    g_ptr_array_unref(function->parameters);
    g_ptr_array_unref(function->results);
    g_free(function);
}

static GHashTable *symbols_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
}

PtxModule *ptx_module_new(void)
{
    PtxModule module = {.files = g_ptr_array_new_with_free_func(file_free),
                        .functions = g_ptr_array_new_with_free_func(function_free),
                        .variables = g_ptr_array_new_with_free_func(ptx_variable_free),
                        .visible = symbols_new(),
                        .strings = g_string_chunk_new(4096)};
    return g_memdup2(&module, sizeof module);
}

void ptx_module_free(PtxModule *module)
{
    g_hash_table_unref(module->visible);
    g_ptr_array_unref(module->files);
    g_ptr_array_unref(module->functions);
    g_ptr_array_unref(module->variables);
    g_string_chunk_free(module->strings);
    g_free(module);
}

static bool is_definition(const PtxSymbol *symbol)
{
    return symbol && (symbol->function ? symbol->function->has_body : !symbol->variable->is_extern);
}

/* Of several weak definitions, the first serves every file. */
static void declare(const Reader *reader, const char *name, PtxSymbol symbol)
{
    GHashTable *table = reader->is_visible && is_definition(&symbol) ? reader->module->visible
                                                                     : reader->file->symbols;
    if (!is_definition(g_hash_table_lookup(table, name)))
        g_hash_table_replace(table, (void *)(uintptr_t)name, g_memdup2(&symbol, sizeof symbol));
}

static bool read_variables(Reader *reader, GError **error)
{
    GPtrArray *variables = reader->module->variables;
    guint first = variables->len;
    if (!declaration_parse(&reader->lexer, false, reader->module->strings, variables, error))
        return false;
    for (guint i = first; i < variables->len; i++) {
        PtxVariable *variable = variables->pdata[i];
        variable->is_extern = reader->is_extern;
        variable->file = reader->module->files->len - 1;
        declare(reader, variable->name, (PtxSymbol){.variable = variable});
    }
    return true;
}

static bool read_parameters(Reader *reader, GPtrArray *parameters, GError **error)
{
    Lexer *lexer = &reader->lexer;
    if (!lexer_accept(lexer, "(") || lexer_accept(lexer, ")"))
        return true;
    do {
        if (!declaration_parse(lexer, true, reader->module->strings, parameters, error))
            return false;
    } while (lexer_accept(lexer, ","));
    return lexer_expect(lexer, ")", error);
}

/* The directives between a function's parameters and its body. */
static void read_limits(Lexer *lexer, PtxFunction *function)
{
    while (lexer->kind == TOKEN_DOTTED) {
        Lexer directive = *lexer;
        uint32_t product = 1;
        if (lexer_is(lexer, ".pragma")) {
            lexer_skip_statement(lexer);
            continue;
        }
        for (lexer_advance(lexer); lexer->kind == TOKEN_INTEGER; lexer_accept(lexer, ",")) {
            product *= (uint32_t)lexer->value;
            lexer_advance(lexer);
        }
        if (lexer_is(&directive, ".maxntid") || lexer_is(&directive, ".reqntid"))
            function->most_threads = product;
        else if (lexer_is(&directive, ".maxnreg"))
            function->most_registers = product;
    }
}

static bool read_function(Reader *reader, GError **error)
{
    Lexer *lexer = &reader->lexer;
    PtxModule *module = reader->module;
    PtxFunction *function = g_new(PtxFunction, 1);
    *function = (PtxFunction){.name = "",
                              .file = module->files->len - 1,
                              .index = module->functions->len,
                              .is_kernel = lexer_is(lexer, ".entry"),
                              .parameters = g_ptr_array_new_with_free_func(ptx_variable_free),
                              .results = g_ptr_array_new_with_free_func(ptx_variable_free)};
    g_ptr_array_add(module->functions, function);
    lexer_advance(lexer);
    if (!read_parameters(reader, function->results, error))
        return false;
    if (lexer->kind != TOKEN_NAME)
        return lexer_fail(lexer, "a function's name", error);
    function->name = lexer_take(lexer, module->strings);
    if (!read_parameters(reader, function->parameters, error))
        return false;
    read_limits(lexer, function);
    function->body = *lexer;
    function->has_body = lexer_is(lexer, "{");
    declare(reader, function->name, (PtxSymbol){.function = function});
    if (!function->has_body)
        return lexer_expect(lexer, ";", error);
    return lexer_skip_block(lexer) || lexer_fail(lexer, "'}'", error);
}

static bool read_alias(Reader *reader, GError **error)
{
    Lexer *lexer = &reader->lexer;
    const char *alias = lexer_take(lexer, reader->module->strings);
    if (!lexer_expect(lexer, ",", error))
        return false;
    PtxSymbol symbol = ptx_module_find(reader->module, reader->module->files->len - 1,
                                       lexer_take(lexer, reader->module->strings));
    if (symbol.function)
        declare(reader, alias, symbol);
    return lexer_expect(lexer, ";", error);
}

static void read_source_name(Reader *reader)
{
    Lexer name = reader->lexer;
    lexer_advance(&name);
    if (name.kind == TOKEN_STRING && name.length > 2)
        g_hash_table_insert(reader->file->sources, GSIZE_TO_POINTER(reader->lexer.value),
                            g_strndup(name.text + 1, name.length - 2));
    lexer_skip_line(&reader->lexer);
}

static bool read_directive(Reader *reader, GError **error)
{
    Lexer *lexer = &reader->lexer;
    reader->is_extern = lexer_accept(lexer, ".extern");
    reader->is_visible = lexer_accept(lexer, ".visible") || lexer_accept(lexer, ".weak") ||
                         lexer_accept(lexer, ".common");
    if (lexer_is(lexer, ".entry") || lexer_is(lexer, ".func"))
        return read_function(reader, error);
    if (state_space_named(lexer->text, lexer->length))
        return read_variables(reader, error);
    if (lexer_accept(lexer, ".alias"))
        return read_alias(reader, error);
    if (lexer_accept(lexer, ".section"))
        return lexer_skip_block(lexer) || lexer_fail(lexer, "'}'", error);
    if (lexer_accept(lexer, ".address_size"))
        return lexer_expect(lexer, "64", error);
    if (lexer_accept(lexer, ".pragma"))
        return lexer_skip_statement(lexer) || lexer_fail(lexer, "';'", error);
    if (lexer_accept(lexer, ".file")) {
        read_source_name(reader);
        return true;
    }
    if (!lexer_accept(lexer, ".target") && !lexer_accept(lexer, ".version"))
        return lexer_fail(lexer, "a directive", error);
    do {
        if (g_str_has_prefix(lexer->text, "sm_"))
            reader->module->architecture =
                MAX(reader->module->architecture, (unsigned)strtoul(lexer->text + 3, NULL, 10));
        lexer_advance(lexer);
    } while (lexer_accept(lexer, ","));
    return true;
}

bool ptx_module_add_file(PtxModule *module, char *text, GError **error)
{
    PtxFile *file = g_new(PtxFile, 1);
    *file = (PtxFile){text, symbols_new(), g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    g_ptr_array_add(module->files, file);
    Reader reader = {module, file, lexer_start(text), false, false};
    while (reader.lexer.kind != TOKEN_END)
        if (!read_directive(&reader, error))
            return fail_at(error, "PTX", reader.lexer.line);
    return true;
}

PtxSymbol ptx_module_find(const PtxModule *module, unsigned file, const char *name)
{
    const PtxSymbol *own =
        g_hash_table_lookup(((const PtxFile *)module->files->pdata[file])->symbols, name);
    const PtxSymbol *visible =
        is_definition(own) ? own : g_hash_table_lookup(module->visible, name);
    return visible ? *visible : own ? *own : (PtxSymbol){0};
}

PtxSymbol ptx_module_find_anywhere(const PtxModule *module, const char *name)
{
    for (unsigned file = 0; file < module->files->len; file++) {
        PtxSymbol symbol = ptx_module_find(module, file, name);
        if ((symbol.variable || symbol.function) && is_definition(&symbol))
            return symbol;
    }
    return (PtxSymbol){0};
}

const char *ptx_module_source(const PtxModule *module, unsigned file, uint64_t number)
{
    return g_hash_table_lookup(((const PtxFile *)module->files->pdata[file])->sources,
                               GSIZE_TO_POINTER(number));
}
