/* The CUDA runtime behind the library. The little of it that is needed is declared here, so that
 * the library builds without CUDA. */
#pragma once

#include "traces/hint_syntax.h"

#include <dlfcn.h>
#include <stddef.h>

/* From driver_types.h. */
enum { CUDA_SUCCESS = 0, CUDA_INITIALIZATION_ERROR = 3 };

/* The runtime that the code at that address was linked with. A process may hold several. */
void *runtime_of(const void *caller);

/* The parameter types and the arguments each come in parentheses. */
#define RUNTIME_CALL(runtime, name, types, arguments)                                              \
    __extension__({                                                                                \
        void *symbol = (runtime) ? dlsym(runtime, name) : NULL;                                    \
        symbol ? ((int(*) types)symbol)arguments : CUDA_INITIALIZATION_ERROR; /* NOLINT */         \
    })

/* Makes an advice or a prefetch. Returns CUDA's error, which the program will not see. */
int runtime_apply(void *runtime, const Hint *hint, const char *start, size_t bytes, void *stream);

/* Whether work in that stream goes into a graph, and does not run. */
bool runtime_is_capturing(void *runtime, void *stream);

/* Whether the process has a runtime or kernels, as a shell or a helper does not. */
bool process_uses_cuda(void);
