/* The ways to serve a model whose weights may not fit in GPU memory. */
#pragma once

#include <stdbool.h>

typedef enum {
    METHOD_DEVICE,
    METHOD_MANAGED,
    METHOD_HINTED,
    METHOD_PINNED,
    METHOD_MALLOC,
    METHOD_OFFLOAD,
} Method;

enum { METHODS = METHOD_OFFLOAD + 1 };

typedef struct {
    const char *name, *summary;
    const char *parameters; /* of gen:llm */
    bool is_paged;          /* the driver decides what lies where, and not the program */
    unsigned buffers;
    const char *report_kind; /* of the built-in measurements that are most like it; may be null */
    const char *lines;
} MethodFacts;

extern const MethodFacts methods[METHODS];
