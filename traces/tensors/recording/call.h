/* One recorded call of an operator, with its tensors at their addresses. */
#pragma once

#include "traces/tensors/recording/storages.h"
#include "traces/tensors/tensor.h"

typedef struct {
    Tensor tensor;
    const char *name; /* of the argument; null for a result */
    size_t position;  /* in the argument's list, or among the results */
    bool is_written;
} Operand;

typedef struct {
    char *name;            /* without "aten." and the overload */
    GArray *operands;      /* the arguments, and then the results that are not among them */
    const json_t *options; /* the other arguments; may be null */
    double flops;
} Call;

/* The call borrows from `line`. */
bool call_read(const json_t *line, const Storages *storages, Call *call, GError **error);
void call_clear(Call *call);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Call, call_clear)

static inline const Operand *call_operand(const Call *call, size_t index)
{
    return &g_array_index(call->operands, Operand, index);
}

/* `names` are separated by blanks. */
bool name_is_among(const char *name, const char *names);

/* The first argument with one of the names, or null. */
const Tensor *call_argument(const Call *call, const char *names);

/* Null past the last. What the call changes in place counts if it has no other result. */
const Tensor *call_result(const Call *call, size_t position);

bool call_switch(const Call *call, const char *option);

/* Reads a JSON integer that is not negative. `what` is for the message. */
bool read_whole_number(const json_t *value, const char *what, uint64_t *number, GError **error);
