/* The declarations of variables, parameters and registers. */
#pragma once

#include "capture/emulator/ptx/constant.h"

typedef enum {
    SPACE_GENERIC,
    SPACE_GLOBAL,
    SPACE_CONSTANT,
    SPACE_SHARED,
    SPACE_LOCAL,
    SPACE_PARAMETER,
    SPACE_REGISTER,
} StateSpace;

/* From a name such as ".shared::cta"; SPACE_GENERIC if that is no state space. */
StateSpace state_space_named(const char *name, size_t length);

/* An initial value that holds some bytes of a variable's or function's address. */
typedef struct {
    const char *symbol;
    uint64_t addend, offset;
    unsigned first_byte, bytes;
} Relocation;

typedef struct {
    const char *name;
    StateSpace space;
    PtxType type;
    uint32_t vector_length, alignment;
    uint32_t numbered; /* the N of %r<N>, or 0 */
    uint64_t bytes;
    bool is_extern, is_managed;
    unsigned file;
    GByteArray *initial; /* its first bytes, or null */
    GArray *relocations; /* or null */
} PtxVariable;

void ptx_variable_free(void *variable);

/* Reads from the state space up to the semicolon, or for a parameter just one name. Appends a
 * PtxVariable for each name, even on an error. */
bool declaration_parse(Lexer *lexer, bool is_parameter, GStringChunk *strings, GPtrArray *variables,
                       GError **error);
