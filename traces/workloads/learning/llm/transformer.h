/* The architecture of a decoder-only transformer, and the sizes that follow from it. */
#pragma once

#include "sim/units.h"

typedef struct {
    uint64_t layers, width, vocabulary;
    uint64_t heads, key_heads, head_width;
    uint64_t mlp_width;                  /* of one expert, if it has them */
    uint64_t experts, experts_per_token; /* 0 in a dense model */
    uint64_t learned_positions;          /* 0 if positions are rotary */
    bool has_gate, ties_embeddings, norms_heads;
    bool has_qkv_bias, has_projection_bias, has_mlp_bias, has_norm_bias;
    uint64_t element_bytes; /* of activations, and of weights that are not quantised */
    /* For each weight, with its share of the scales. The tables are the embedding and the head. */
    double weight_bits, table_bits;
} Transformer;

typedef enum { MATRIX_QKV, MATRIX_PROJECTION, MATRIX_ROUTER, MATRIX_UP, MATRIX_DOWN } LayerMatrix;

enum { LAYER_MATRICES = MATRIX_DOWN + 1 };

typedef struct {
    uint64_t outputs, inputs;
    uint64_t copies; /* one for each expert; 0 if the model has no such matrix */
    bool has_bias;
} MatrixShape;

MatrixShape transformer_matrix(const Transformer *model, LayerMatrix matrix);

bool transformer_splits_into(const Transformer *model, uint64_t parts);

/* What each GPU holds of a model that `parts` GPUs split as Megatron-LM does. If there are fewer
 * key heads than GPUs, each GPU has a copy of one. */
Transformer transformer_shard(const Transformer *model, uint64_t parts);

uint64_t transformer_norm_parameters(const Transformer *model);

/* With `only_active`, without the experts that a token passes by. */
uint64_t transformer_parameters(const Transformer *model, bool only_active);
