/* Where a served model's weights, KV cache and activations lie. */
#pragma once

#include "traces/workloads/learning/llm/transformer.h"
#include "traces/workloads/toolkit/program.h"

typedef struct {
    MemoryKind layers, tables, cache, activations;
    uint64_t device_layers; /* whose weights are in device memory instead */
    uint64_t buffers;       /* into which the other layers are copied, if any */
    bool is_advised;        /* pinned and device memory are managed, and advised to stay */
} MemoryPlan;

/* GPU `stage * ranks + rank` holds that rank's shard of that stage's layers. */
typedef struct {
    Transformer shard;
    uint64_t stages, ranks;
    uint64_t slices; /* of which the shard is one; the others are left out */
    uint64_t sequences, positions;
    uint64_t most_pass_tokens;    /* that go through a layer together */
    uint64_t cached_vector_bytes; /* of one head's key, or value */
    MemoryPlan memory;
} Deployment;

/* Of each of its copies, which follow each other, and then their biases. */
typedef struct {
    uint64_t offset, row_bytes, bias_offset;
} MatrixPlace;

/* These are offsets into a layer's weights. */
typedef struct {
    uint64_t attention_norm, head_norms, mlp_norm;
    MatrixPlace matrices[LAYER_MATRICES];
    uint64_t bytes;
} LayerLayout;

typedef struct {
    uint64_t embedding, positions, final_norm, head;
    uint64_t residual, normed, qkv, attended, summed, scores, routed, expanded, activated, logits;
    uint64_t partials[2]; /* which other ranks read, and so are used in turn */
    uint64_t buffers;     /* for layers, one after another */
} GpuLayout;

typedef struct {
    Deployment deployment;
    LayerLayout layer;
    uint64_t table_row_bytes, norm_bytes;
    /* For each layer and rank. A cache is [key or value][sequence][head][position]. */
    uint64_t *weights, *caches;
    GpuLayout gpus[TRACE_MOST_GPUS];
    AddressRange token_ids;
    uint64_t weight_bytes, cache_bytes, activation_bytes; /* of all GPUs together */
} Layout;

/* Allocates everything, and has the CPU write the weights and the prompt. */
Layout layout_allocate(Program *program, const Deployment *deployment);
void layout_clear(Layout *layout);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Layout, layout_clear)

/* What the fullest GPU needs, in whole blocks. */
typedef struct {
    uint64_t layers;
    uint64_t layer_weight_bytes, layer_cache_bytes; /* of one layer */
    uint64_t table_bytes, activation_bytes;
} GpuNeeds;

GpuNeeds deployment_needs(const Deployment *deployment);
bool deployment_check_size(const Deployment *deployment, GError **error);

enum { TOKEN_ID_BYTES = 8 };

static inline uint64_t first_layer_of(const Deployment *deployment, uint64_t stage)
{
    return deployment->shard.layers * stage / deployment->stages;
}

/* They are spread evenly, so that copies of the others can overlap their work. */
static inline bool is_device_layer(const Deployment *deployment, uint64_t layer)
{
    uint64_t count = deployment->memory.device_layers, layers = deployment->shard.layers;
    return (layer + 1) * count / layers > layer * count / layers;
}

/* A single GPU is not named, so that --gpus can spread its kernels. */
static inline int gpu_of(const Deployment *deployment, uint64_t stage, uint64_t rank)
{
    return deployment->stages * deployment->ranks > 1 ? (int)(stage * deployment->ranks + rank)
                                                      : NO_GPU;
}
