#include "traces/workloads/learning/llm/transformer.h"

MatrixShape transformer_matrix(const Transformer *model, LayerMatrix matrix)
{
    uint64_t mlps = MAX(1, model->experts);
    const MatrixShape shapes[LAYER_MATRICES] = {
        [MATRIX_QKV] = {(model->heads + 2 * model->key_heads) * model->head_width, model->width, 1,
                        model->has_qkv_bias},
        [MATRIX_PROJECTION] = {model->width, model->heads * model->head_width, 1,
                               model->has_projection_bias},
        [MATRIX_ROUTER] = {model->experts, model->width, model->experts > 0, false},
        [MATRIX_UP] = {(model->has_gate ? 2 : 1) * model->mlp_width, model->width, mlps,
                       model->has_mlp_bias},
        [MATRIX_DOWN] = {model->width, model->mlp_width, mlps, model->has_mlp_bias},
    };
    return shapes[matrix];
}

bool transformer_splits_into(const Transformer *model, uint64_t parts)
{
    return model->heads % parts == 0 &&
           (model->key_heads % parts == 0 || parts % model->key_heads == 0);
}

Transformer transformer_shard(const Transformer *model, uint64_t parts)
{
    Transformer shard = *model;
    shard.heads /= parts;
    shard.key_heads = divide_up(model->key_heads, parts);
    shard.mlp_width = divide_up(model->mlp_width, parts);
    shard.vocabulary = divide_up(model->vocabulary, parts);
    return shard;
}

uint64_t transformer_norm_parameters(const Transformer *model)
{
    return (model->has_norm_bias ? 2 : 1) * model->width;
}

uint64_t transformer_parameters(const Transformer *model, bool only_active)
{
    uint64_t norm = transformer_norm_parameters(model);
    uint64_t layer = 2 * norm + (model->norms_heads ? 2 * model->head_width : 0);
    for (LayerMatrix matrix = 0; matrix <= MATRIX_DOWN; matrix++) {
        MatrixShape shape = transformer_matrix(model, matrix);
        uint64_t copies = only_active && shape.copies > 1 ? model->experts_per_token : shape.copies;
        layer += copies * shape.outputs * (shape.inputs + shape.has_bias);
    }
    uint64_t table_rows =
        (model->ties_embeddings ? 1 : 2) * model->vocabulary + model->learned_positions;
    return model->layers * layer + table_rows * model->width + norm;
}
