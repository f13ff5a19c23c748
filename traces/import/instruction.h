/* What a SASS instruction means to the memory system, and a table of those that a kernel uses. */
#pragma once

#include "traces/ops.h"

typedef enum {
    CLASS_COMPUTE,
    CLASS_GLOBAL,
    CLASS_GENERIC,    /* global, shared or local, by its address */
    CLASS_ASYNC_COPY, /* global to shared; traced once for each of the two */
    CLASS_BULK_COPY,
    CLASS_SHARED,
    CLASS_LOCAL,
    CLASS_CONSTANT,
    CLASS_TEXTURE,
    CLASS_PREFETCH,
    CLASS_BARRIER,
    CLASS_FENCE,  /* waits for the warp's loads */
    CLASS_MARKER, /* written by the tracer, not run by the GPU */
} InstructionClass;

enum { REGISTER_WORDS = 4, ZERO_REGISTER = 255, MOST_INSTRUCTIONS = 1 << 20 };

typedef struct {
    uint64_t words[REGISTER_WORDS];
} RegisterSet;

static inline void register_set_add(RegisterSet *set, uint64_t first, uint32_t count)
{
    for (uint64_t number = first; number < ZERO_REGISTER && number - first < count; number++)
        set->words[number / 64] |= UINT64_C(1) << number % 64;
}

typedef struct {
    InstructionClass class;
    OpKind kind; /* of an access */
    uint32_t bytes_per_lane;
    uint32_t addressing_lanes; /* the rest give no address, though they are active */
    bool has_addresses;
    uint32_t id;
    RegisterSet used, written; /* the second is part of the first */
    const char *text;          /* as the trace spells it */
    size_t text_length;
} Instruction;

/* Reads the opcode, modifiers included, that starts `text`. */
Instruction instruction_from_opcode(const char *text);

typedef struct {
    GPtrArray *by_id;
    GHashTable *by_text;
} InstructionTable;

void instruction_table_init(InstructionTable *table);
void instruction_table_clear(InstructionTable *table);

/* The table's instruction of the same text, which is added if new. Null past the limit. */
const Instruction *instruction_table_intern(InstructionTable *table, const Instruction *instruction,
                                            GError **error);
