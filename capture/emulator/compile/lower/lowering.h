/* What the files of this folder use to turn a statement into actions. A row narrower than 32 bits
 * holds anything in its upper bits. After a problem, the calls go on harmlessly. */
#pragma once

#include "capture/emulator/compile/constants.h"
#include "capture/emulator/compile/listing.h"
#include "capture/emulator/machine/lanes/small_floats.h"
#include "capture/emulator/ptx/body.h"

#define U32_TYPE ((PtxType){TYPE_UNSIGNED, 32, 1})
#define S32_TYPE ((PtxType){TYPE_SIGNED, 32, 1})
#define U64_TYPE ((PtxType){TYPE_UNSIGNED, 64, 1})
#define F32_TYPE ((PtxType){TYPE_FLOAT, 32, 1})
#define PREDICATE_TYPE ((PtxType){TYPE_PREDICATE, 32, 1})

enum { MOST_TYPES = 4 };

typedef struct {
    KernelCode *code;
    ConstantPool *pool;
    GHashTable *slots; /* from the PtxVariable in shared, local or parameter space to a LocalSlot */
    const PtxBody *body;
    Listing *listing;
    Row carry;

    const Statement *statement;
    uint32_t pc, first_action;
    uint32_t used_modifiers, used_operands; /* masks; whatever is left over is not supported */
    PtxType types[MOST_TYPES];
    unsigned part; /* of a packed type */
    char *problem;
} Lowering;

/* An instruction with one result is a formula, which is applied to each part of a packed type. */
typedef Row Formula(Lowering *lowering, PtxType type, int variant);

typedef enum { FOR_ANY_TYPE, FOR_INTEGERS, FOR_REALS } OpcodeDomain;

/* Each file has a table of them, which ends with one that has no name. */
typedef struct {
    const char *name;
    Formula *formula;
    void (*lower)(Lowering *lowering, int variant);
    int variant;
    OpcodeDomain domain;
} Opcode;

void lower_fail(Lowering *lowering, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* These use up the modifier. The choices are between blanks, as ".lo .hi", and counted from 0;
 * without one, the result is -1. A modifier's qualifier after :: is ignored. */
bool lower_has(Lowering *lowering, const char *modifier);
int lower_choice(Lowering *lowering, const char *choices);
int lower_required_choice(Lowering *lowering, const char *choices);
void lower_ignore(Lowering *lowering, const char *modifiers);

Row lower_register(Lowering *lowering, bool is_wide);
bool lower_is_wide(const Lowering *lowering, Row row);
Row lower_number(Lowering *lowering, uint64_t value, bool is_wide);

/* Valid until the next action is added. */
Action *lower_action(Lowering *lowering, ActionKind kind);
Row lower_add_result(Lowering *lowering, bool is_wide);

Row lower_ternary(Lowering *lowering, LaneOperation operation, Row a, Row b, Row c);
Row lower_binary(Lowering *lowering, LaneOperation operation, Row a, Row b);
Row lower_unary(Lowering *lowering, LaneOperation operation, Row a);
Row lower_rounded(Lowering *lowering, LaneOperation operation, Rounding rounding, Row a, Row b,
                  Row c);

/* With the family's member for the width of `a`, and a number of that width. */
Row lower_with(Lowering *lowering, LaneOperation family, Row a, uint64_t number);
Row lower_select(Lowering *lowering, Row predicate, Row if_true, Row if_false);
Row lower_special(Lowering *lowering, Special special);

/* Fills the upper bits as the type says, and then cuts or extends the row to that width. */
Row lower_extend(Lowering *lowering, Row row, PtxType type, bool is_wide);

uint32_t lower_new_label(Lowering *lowering);
void lower_place_label(Lowering *lowering, uint32_t label);
void lower_branch(Lowering *lowering, Row predicate, bool if_false, uint32_t label);

static inline bool type_is_wide(PtxType type)
{
    return type.bits == 64;
}

/* The member of a family of operations that is for this type. */
static inline LaneOperation by_width(LaneOperation family, PtxType type)
{
    return family + type_is_wide(type);
}

static inline LaneOperation by_type(LaneOperation family, PtxType type)
{
    return by_width(family, type) + (type.class >= TYPE_FLOAT    ? MEMBER_REAL
                                     : type.class == TYPE_SIGNED ? MEMBER_SIGNED
                                                                 : 0);
}
