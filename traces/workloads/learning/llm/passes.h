/* The launches that take some tokens through the model, fused as serving engines fuse them. */
#pragma once

#include "traces/tensors/kernels/kernel_set.h"
#include "traces/workloads/learning/llm/offload.h"

/* The launch that ends a pass with new tokens. */
#define LLM_SAMPLING_KERNEL "sample"

typedef struct {
    Program *program;
    KernelSet *kernels;
    const Layout *layout;
    Offloader *offloader;
    MultiplyRate rate;
    uint64_t cta_rows, seed;
} Server;

typedef struct {
    uint64_t first_sequence, sequences;
    uint64_t first_position, positions;
    bool samples; /* it ends by choosing each sequence's next token */
} Pass;

void server_add_pass(const Server *server, const Pass *pass);

/* Writes the first positions of the KV cache, and computes nothing. */
void server_fill_cache(const Server *server, uint64_t positions);

/* The most that one pass adds. */
uint64_t launches_in_pass(const Deployment *deployment, uint64_t tokens);
