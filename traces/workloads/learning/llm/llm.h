/* What a study needs to know of a gen:llm before it builds any trace. */
#pragma once

#include "traces/workloads/learning/llm/options.h"
#include "traces/workloads/learning/llm/passes.h"

typedef struct {
    LlmOptions options; /* without `config` */
    Transformer model;
    Deployment deployment;
    GpuNeeds needs;
} LlmOutline;

bool is_llm_specification(const char *source);

/* Warnings go to the trace. */
bool llm_outline(const char *specification, Trace *trace, LlmOutline *outline, GError **error);
