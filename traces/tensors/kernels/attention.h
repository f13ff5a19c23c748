/* Fused attention, as FlashAttention computes it (Dao et al., NeurIPS 2022): the scores never reach
 * memory. */
#pragma once

#include "traces/tensors/kernels/kernel_set.h"

/* A vector for each sequence, head and position. */
typedef struct {
    uint64_t address;
    uint64_t vector_bytes; /* 0: there is no such operand */
    uint64_t sequence_stride_bytes, head_stride_bytes, position_stride_bytes;
} HeadVectors;

typedef struct {
    /* Each is at least 1, and `heads` is a multiple of `key_heads`. */
    uint64_t sequences, heads, key_heads, queries, keys, head_width;
    /* If set, the last query sees every key, and each earlier query one fewer. */
    bool is_causal;
    HeadVectors query, key, value, output;
    HeadVectors mask; /* a query's vector covers all keys */
    /* The backward pass has these too. It reads `output`, and writes the last three. */
    HeadVectors output_gradient, query_gradient, key_gradient, value_gradient;
} Attention;

/* `rate` is that of a plain product. */
TraceItem attention_kernel(KernelSet *kernels, const char *name, const Attention *attention,
                           MultiplyRate rate);
