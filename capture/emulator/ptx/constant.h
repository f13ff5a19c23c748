/* PTX's types, and its constant expressions. */
#pragma once

#include "capture/emulator/ptx/lexer.h"

typedef enum {
    TYPE_NONE,
    TYPE_PREDICATE,
    TYPE_BITS,
    TYPE_UNSIGNED,
    TYPE_SIGNED,
    TYPE_FLOAT,
    /* The rest are the small floating-point formats. */
    TYPE_HALF,
    TYPE_BFLOAT,
    TYPE_TF32,
    TYPE_E4M3,
    TYPE_E5M2,
} TypeClass;

typedef struct {
    TypeClass class;
    unsigned bits; /* of all its parts */
    unsigned parts;
} PtxType;

/* From a name such as ".f16x2". The class is TYPE_NONE if that is no type. */
PtxType ptx_type_named(const char *name, size_t length);

typedef struct {
    TokenKind kind; /* one of the three kinds of number */
    uint64_t bits;
} Constant;

bool constant_parse(Lexer *lexer, Constant *constant, GError **error);
bool constant_parse_integer(Lexer *lexer, uint64_t *value, GError **error);

/* Its bits as a value of that type. */
uint64_t constant_as(Constant constant, PtxType type);
