/* What a compiler would know of the program's launches, read from the trace when a policy asks. */
#pragma once

#include "models/policy_runtime/oracle/touches.h"
#include "models/policy_runtime/world.h"

typedef struct ProgramIndex ProgramIndex;

ProgramIndex *program_index_new(const PolicyWorld *world);

/* It takes null. */
void program_index_free(ProgramIndex *index);

/* Null past the last launch. The next two need a launch that exists. */
const UmsimKernel *program_index_kernel(const ProgramIndex *index, uint64_t launch);

/* The index keeps the answer, and shares it between launches that are alike. */
const Touches *program_index_kernel_touches(ProgramIndex *index, uint64_t launch);

/* The caller frees the answer. */
Touches *program_index_cta_touches(ProgramIndex *index, uint64_t launch, uint64_t first_cta,
                                   uint64_t cta_count);
