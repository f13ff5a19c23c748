/* The variables and functions of one PTX file, or of several that were linked. Bodies are read
 * only when they are needed, since libraries hold thousands that never run. */
#pragma once

#include "capture/emulator/ptx/declaration.h"

typedef struct {
    const char *name;
    unsigned file, index;
    bool is_kernel, has_body;
    GPtrArray *parameters, *results; /* of PtxVariable */
    Lexer body;
    uint32_t most_threads, most_registers; /* 0 without a limit */
} PtxFunction;

typedef struct {
    GPtrArray *files;
    GPtrArray *functions, *variables;
    GHashTable *visible;
    GStringChunk *strings;
    unsigned architecture; /* the highest .target, as 90 for sm_90 */
} PtxModule;

/* One of the two, or neither. */
typedef struct {
    const PtxVariable *variable;
    const PtxFunction *function;
} PtxSymbol;

PtxModule *ptx_module_new(void);
void ptx_module_free(PtxModule *module);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PtxModule, ptx_module_free)

/* Takes the text. An error is located as "PTX:LINE". */
bool ptx_module_add_file(PtxModule *module, char *text, GError **error);

/* What a name means in that file: its definition, if any file has one. */
PtxSymbol ptx_module_find(const PtxModule *module, unsigned file, const char *name);

/* The first definition in any file, as the host names things. */
PtxSymbol ptx_module_find_anywhere(const PtxModule *module, const char *name);

/* The source file with that number in .loc directives, or null. */
const char *ptx_module_source(const PtxModule *module, unsigned file, uint64_t number);
