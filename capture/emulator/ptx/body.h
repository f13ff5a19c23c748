/* A function's statements, with every name resolved. */
#pragma once

#include "capture/emulator/ptx/module.h"

enum { MOST_MODIFIERS = 16, PREDICATE_BITS = 1 };

typedef enum {
    OPERAND_NONE, /* absent, or the sink _ */
    OPERAND_REGISTER,
    OPERAND_CONSTANT,
    OPERAND_VARIABLE,
    OPERAND_FUNCTION,
    OPERAND_LABEL,
    OPERAND_SPECIAL,
    OPERAND_LIST, /* also a vector register, or the two halves of a 128-bit one */
} OperandKind;

typedef struct Operand Operand;
struct Operand {
    OperandKind kind;
    bool is_negated, is_address;
    uint32_t number; /* of a register, of a label's statement, or of a list's elements */
    uint64_t offset;
    union {
        Constant constant;
        PtxSymbol symbol;
        const char *name; /* of a special register, with its component */
        const Operand *elements;
    };
};

typedef struct {
    const char *opcode, *modifiers[MOST_MODIFIERS];
    unsigned modifier_count;
    Operand guard;
    Operand operands;      /* a list */
    Operand second_result; /* the p of d|p */
    const char *problem;   /* why it could not be read, which matters only if it runs */
    uint32_t line;
    const char *source; /* with -lineinfo or -G */
    uint32_t source_line;
} Statement;

typedef struct {
    const PtxFunction *function;
    GArray *statements;
    GArray *register_bits; /* a uint8_t for each register */
    GPtrArray *variables;  /* that it declares */
    GPtrArray *lists;
    GStringChunk *strings;
} PtxBody;

PtxBody *ptx_body_parse(const PtxModule *module, const PtxFunction *function, GError **error);
void ptx_body_free(void *body);
