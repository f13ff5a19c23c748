/* The parameters of gen:llm, and the deployment that they come to. */
#pragma once

#include "traces/workloads/learning/llm/layout.h"

typedef struct {
    const char *config;
    uint64_t batch, prompt, tokens, prefill, chunk, warmup;
    uint64_t layers, vocabulary, slices;
    uint64_t gpus, stages, microbatches;
    uint64_t weight_bits, cache_bits; /* in millionths */
    uint64_t memory, table_memory, cache_memory, activation_memory;
    uint64_t device_layers, buffers, advised;
    uint64_t tflops, cta_rows, seed;
} LlmOptions;

extern const Setting llm_parameters[];

/* Whether any parameter says where something lies. */
bool llm_options_choose_memory(const LlmOptions *options);

/* Of each prompt, in one pass of the prefill. */
static inline uint64_t chunk_positions(const LlmOptions *options)
{
    return options->prefill ? MIN(options->chunk, options->prompt) : 1;
}

/* Warnings go to the trace. */
bool llm_deploy(const LlmOptions *options, Trace *trace, Transformer *model, Deployment *deployment,
                GError **error);
