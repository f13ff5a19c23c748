/* What turns calls of operators into a program's items. */
#pragma once

#include "traces/tensors/kernels/kernel_set.h"
#include "traces/tensors/recording/call.h"

typedef struct {
    Program *program;
    KernelSet *kernels;
    Storages *storages;
    bool products_use_tf32, convolutions_use_tf32;
    bool has_begun_backward; /* which autograd runs on a thread of its own */
    unsigned blas_threads;
    uint64_t launches; /* so far; this also seeds what a kernel draws */
} Lowering;

/* Adds the items of one family of operators. False, with nothing added, if the call's tensors are
 * not shaped as that family's are. */
typedef bool (*LowerCall)(Lowering *lowering, const Call *call);

static inline void lowering_launch(Lowering *lowering, TraceItem kernel)
{
    lowering->launches++;
    trace_add(lowering->program->trace, &kernel);
}
