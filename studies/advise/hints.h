/* A set of hints: read from a file, written as one or as CUDA, and applied to a trace. */
#pragma once

#include "models/setup/setup.h"
#include "traces/hint_syntax.h"
#include "traces/trace.h"

typedef struct {
    char *name;    /* for messages */
    GArray *lines; /* Hint: each allocation is followed by its advice and prefetches */
    GStringChunk *strings;
} Hints;

Hints *hints_new(const char *name);
void hints_free(Hints *hints);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Hints, hints_free)

void hints_add(Hints *hints, Hint hint);

static inline Hint *hint_at(const Hints *hints, size_t index)
{
    return &g_array_index(hints->lines, Hint, index);
}

Hints *hints_read(const char *path, GError **error);
char *hints_text(const Hints *hints);

/* Lines to paste into a program. `with_preamble` adds the macros that they use. */
char *hints_cuda(const Hints *hints, bool with_preamble);

/* Null if they set no parameter. */
char *hints_modprobe(const Hints *hints);

/* Hints count, and apply to, the allocations that replay as managed memory. */
static inline bool item_takes_hints(const TraceItem *item)
{
    return item->kind == ITEM_ALLOC &&
           (item->memory == MEMORY_MANAGED || item->memory == MEMORY_DEVICE);
}

/* Adds the advice and prefetches to a trace that nothing has read yet. */
bool hints_apply(const Hints *hints, Trace *trace, GError **error);

/* Adds an override for each module parameter. */
void hints_configure(const Hints *hints, GPtrArray *overrides);

/* A parameter of the nvidia-uvm module, and the key that models it. */
typedef struct {
    const char *name, *key;
    const char *unit;           /* put after the number */
    const char *const *choices; /* or, null-terminated, what each number stands for */
} ModuleParameter;

const ModuleParameter *module_parameter_find(const char *name, GError **error);

/* The key's value, or null if the number is none of the choices. */
char *module_parameter_text(const ModuleParameter *parameter, uint64_t value);

/* Defines ON_CPU and ON_GPU(n), the places that those calls name. */
extern const char hints_cuda_preamble[];
