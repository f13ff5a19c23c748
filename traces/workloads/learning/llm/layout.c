#include "traces/workloads/learning/llm/layout.h"

#include <math.h>

#define TENSOR_ALIGNMENT UINT64_C(512)

/* Puts a tensor at the end of what `*end` bytes hold so far, and returns its offset. */
static uint64_t append(uint64_t *end, uint64_t bytes)
{
    uint64_t offset = *end;
    *end += divide_up(bytes, TENSOR_ALIGNMENT) * TENSOR_ALIGNMENT;
    return offset;
}

static uint64_t packed_bytes(uint64_t numbers, double bits)
{
    return (uint64_t)ceil((double)numbers * bits / 8);
}

static LayerLayout arrange_layer(const Transformer *shard)
{
    LayerLayout layer = {0};
    uint64_t norm_bytes = transformer_norm_parameters(shard) * shard->element_bytes;
    layer.attention_norm = append(&layer.bytes, norm_bytes);
    layer.head_norms =
        append(&layer.bytes, shard->norms_heads ? 2 * shard->head_width * shard->element_bytes : 0);
    layer.mlp_norm = append(&layer.bytes, norm_bytes);
    for (LayerMatrix matrix = 0; matrix <= MATRIX_DOWN; matrix++) {
        MatrixShape shape = transformer_matrix(shard, matrix);
        MatrixPlace *place = &layer.matrices[matrix];
        uint64_t rows = shape.copies * shape.outputs;
        place->row_bytes = packed_bytes(shape.inputs, shard->weight_bits);
        place->offset = append(&layer.bytes, rows * place->row_bytes);
        place->bias_offset = append(&layer.bytes, shape.has_bias ? rows * shard->element_bytes : 0);
    }
    return layer;
}

/* Sets the activations of `gpu`, with the first at `address`, and returns where they end. */
static uint64_t arrange_activations(const Deployment *deployment, uint64_t address, GpuLayout *gpu)
{
    const Transformer *shard = &deployment->shard;
    uint64_t column_bytes = deployment->most_pass_tokens * shard->element_bytes;
    uint64_t mlp_column_bytes = column_bytes * MAX(1, shard->experts_per_token);
    gpu->residual = append(&address, column_bytes * shard->width);
    gpu->normed = append(&address, column_bytes * shard->width);
    gpu->qkv = append(&address, column_bytes * transformer_matrix(shard, MATRIX_QKV).outputs);
    gpu->attended = append(&address, column_bytes * shard->heads * shard->head_width);
    gpu->summed = append(&address, column_bytes * shard->width);
    gpu->scores = append(&address, column_bytes * shard->experts);
    gpu->routed = append(&address, column_bytes * shard->experts_per_token * shard->width);
    gpu->expanded =
        append(&address, mlp_column_bytes * transformer_matrix(shard, MATRIX_UP).outputs);
    gpu->activated = append(&address, mlp_column_bytes * shard->mlp_width);
    gpu->logits =
        append(&address, deployment->sequences * shard->vocabulary * shard->element_bytes);
    gpu->partials[0] = gpu->partials[1] = gpu->summed;
    return address;
}

static uint64_t layer_cache_bytes(const Deployment *deployment)
{
    return 2 * deployment->sequences * deployment->shard.key_heads * deployment->positions *
           deployment->cached_vector_bytes;
}

static uint64_t whole_blocks(uint64_t bytes)
{
    return divide_up(bytes, 2 * MIB) * 2 * MIB;
}

GpuNeeds deployment_needs(const Deployment *deployment)
{
    const Transformer *shard = &deployment->shard;
    uint64_t row_bytes = packed_bytes(shard->width, shard->table_bits);
    uint64_t table_bytes = shard->vocabulary * row_bytes;
    uint64_t norm_bytes = transformer_norm_parameters(shard) * shard->element_bytes;
    bool has_both_tables = !shard->ties_embeddings && deployment->stages == 1;
    GpuLayout gpu = {0};
    uint64_t activation_bytes = whole_blocks(arrange_activations(deployment, 0, &gpu));
    uint64_t exchange_bytes = deployment->ranks > 1 ? 2 * (gpu.normed - gpu.residual) : 0;
    return (GpuNeeds){
        divide_up(shard->layers, deployment->stages), whole_blocks(arrange_layer(shard).bytes),
        whole_blocks(layer_cache_bytes(deployment)),
        whole_blocks(table_bytes + shard->learned_positions * row_bytes) +
            whole_blocks((has_both_tables ? table_bytes : 0) + TENSOR_ALIGNMENT + norm_bytes),
        activation_bytes + whole_blocks(exchange_bytes) +
            whole_blocks(deployment->sequences * deployment->positions * TOKEN_ID_BYTES)};
}

bool deployment_check_size(const Deployment *deployment, GError **error)
{
    const Transformer *shard = &deployment->shard;
    double vectors = 2 * (double)deployment->sequences * (double)deployment->positions *
                     (double)shard->key_heads;
    if (vectors * (double)deployment->cached_vector_bytes > (double)LARGEST_ARRAY_BYTES)
        return fail_input(error, "a layer's KV cache is larger than the limit of 2 TiB");
    if (arrange_layer(shard).bytes > LARGEST_ARRAY_BYTES ||
        (double)shard->vocabulary * (double)shard->width * shard->table_bits / 8 >
            (double)LARGEST_ARRAY_BYTES / 2)
        return fail_input(error, "a layer's weights are larger than the limit of 2 TiB");
    Deployment one_token = *deployment;
    one_token.most_pass_tokens = one_token.sequences = 1;
    double token_bytes = (double)arrange_activations(&one_token, 0, &(GpuLayout){0});
    /* The first test keeps the second from overflowing. */
    return (token_bytes * (double)deployment->most_pass_tokens < (double)ADDRESS_LIMIT &&
            arrange_activations(deployment, 0, &(GpuLayout){0}) <= LARGEST_ARRAY_BYTES) ||
           fail_input(error, "the activations are larger than the limit of 2 TiB; lower batch, or "
                             "set chunk");
}

typedef struct {
    Program *program;
    Layout *layout;
    int gpu;
} Allocator;

static void advise(const Allocator *by, AddressRange range, AdviceKind kind, int place)
{
    TraceItem item = trace_item(ITEM_ADVISE);
    item.range = range;
    item.advice.kind = kind;
    item.place = place;
    trace_add(by->program->trace, &item);
}

/* Only what other GPUs read is mapped for them. */
static AddressRange allocate_range(const Allocator *by, const char *name, uint64_t bytes,
                                   MemoryKind kind, bool is_shared)
{
    const Deployment *deployment = &by->layout->deployment;
    g_autofree char *full_name =
        by->gpu == NO_GPU ? g_strdup(name) : g_strdup_printf("%s.gpu%d", name, by->gpu);
    if (!deployment->memory.is_advised || (kind != MEMORY_PINNED && kind != MEMORY_DEVICE))
        return program_allocate_kind(by->program, full_name, bytes, kind,
                                     kind == MEMORY_DEVICE ? by->gpu : NO_GPU);
    AddressRange range = program_allocate(by->program, full_name, bytes);
    int owner = MAX(0, by->gpu), home = kind == MEMORY_PINNED ? PLACE_CPU : owner;
    advise(by, range, ADVICE_PREFERRED, home);
    for (int gpu = 0; gpu < (int)(deployment->stages * deployment->ranks); gpu++)
        if (gpu != home && (is_shared || gpu == owner))
            advise(by, range, ADVICE_ACCESSED_BY, gpu);
    return range;
}

/* What stands for device memory is on its GPU before the first kernel, as that would be. */
static uint64_t settle(const Allocator *by, AddressRange range, MemoryKind kind)
{
    if (kind == MEMORY_DEVICE && by->layout->deployment.memory.is_advised)
        program_prefetch(by->program, ALL_GPUS, range, MAX(0, by->gpu));
    return range.address;
}

static uint64_t allocate_activations(const Allocator *by, const char *name, uint64_t bytes)
{
    by->layout->activation_bytes += bytes;
    MemoryKind kind = by->layout->deployment.memory.activations;
    return settle(by, allocate_range(by, name, bytes, kind, true), kind);
}

static uint64_t load_weights(const Allocator *by, const char *name, uint64_t bytes, MemoryKind kind)
{
    AddressRange range = allocate_range(by, name, bytes, kind, false);
    by->layout->weight_bytes += bytes;
    /* Device memory is filled by copies, which the CPU cannot do itself. They are left out. */
    if (kind != MEMORY_DEVICE || by->layout->deployment.memory.is_advised)
        program_host_write(by->program, range);
    return settle(by, range, kind);
}

static void load_tables(const Allocator *by, uint64_t stage, GpuLayout *gpu)
{
    const Layout *layout = by->layout;
    const Deployment *deployment = &layout->deployment;
    const Transformer *shard = &deployment->shard;
    uint64_t table_bytes = shard->vocabulary * layout->table_row_bytes;
    if (!stage) {
        gpu->embedding = load_weights(
            by, "embedding", table_bytes + shard->learned_positions * layout->table_row_bytes,
            deployment->memory.tables);
        gpu->positions = gpu->embedding + table_bytes;
    }
    if (stage + 1 < deployment->stages)
        return;
    bool shares_table = shard->ties_embeddings && !stage;
    uint64_t bytes = 0;
    append(&bytes, shares_table ? 0 : table_bytes);
    uint64_t head = load_weights(by, "head", bytes + layout->norm_bytes, deployment->memory.tables);
    gpu->head = shares_table ? gpu->embedding : head;
    gpu->final_norm = head + bytes;
}

static void allocate_gpu(Program *program, Layout *layout, uint64_t stage, uint64_t rank)
{
    const Deployment *deployment = &layout->deployment;
    Allocator by = {program, layout, gpu_of(deployment, stage, rank)};
    GpuLayout *gpu = &layout->gpus[stage * deployment->ranks + rank];
    load_tables(&by, stage, gpu);
    uint64_t cache_bytes = layer_cache_bytes(deployment);
    for (uint64_t layer = first_layer_of(deployment, stage);
         layer < first_layer_of(deployment, stage + 1); layer++) {
        g_autofree char *weights = g_strdup_printf("weights.%" PRIu64, layer);
        g_autofree char *cache = g_strdup_printf("cache.%" PRIu64, layer);
        layout->weights[layer * deployment->ranks + rank] = load_weights(
            &by, weights, layout->layer.bytes,
            is_device_layer(deployment, layer) ? MEMORY_DEVICE : deployment->memory.layers);
        layout->caches[layer * deployment->ranks + rank] =
            settle(&by, allocate_range(&by, cache, cache_bytes, deployment->memory.cache, false),
                   deployment->memory.cache);
        layout->cache_bytes += cache_bytes;
    }
    if (deployment->memory.buffers && deployment->memory.device_layers < deployment->shard.layers)
        gpu->buffers =
            allocate_range(&by, "buffers", deployment->memory.buffers * layout->layer.bytes,
                           MEMORY_DEVICE, false)
                .address;
    uint64_t activations =
        allocate_activations(&by, "activations", arrange_activations(deployment, 0, gpu));
    arrange_activations(deployment, activations, gpu);
    if (deployment->ranks == 1)
        return;
    uint64_t partial_bytes = gpu->normed - gpu->residual;
    gpu->partials[0] = allocate_activations(&by, "exchange", 2 * partial_bytes);
    gpu->partials[1] = gpu->partials[0] + partial_bytes;
}

Layout layout_allocate(Program *program, const Deployment *deployment)
{
    const Transformer *shard = &deployment->shard;
    Layout layout = {.deployment = *deployment,
                     .layer = arrange_layer(shard),
                     .table_row_bytes = packed_bytes(shard->width, shard->table_bits),
                     .norm_bytes = transformer_norm_parameters(shard) * shard->element_bytes,
                     .weights = g_new(uint64_t, shard->layers * deployment->ranks),
                     .caches = g_new(uint64_t, shard->layers * deployment->ranks)};
    for (uint64_t stage = 0; stage < deployment->stages; stage++)
        for (uint64_t rank = 0; rank < deployment->ranks; rank++)
            allocate_gpu(program, &layout, stage, rank);
    MemoryKind kind = deployment->memory.activations;
    layout.token_ids =
        allocate_range(&(Allocator){program, &layout, NO_GPU}, "tokens",
                       deployment->sequences * deployment->positions * TOKEN_ID_BYTES,
                       kind == MEMORY_DEVICE ? MEMORY_PINNED : kind, true);
    program_host_write(program, layout.token_ids);
    return layout;
}

void layout_clear(Layout *layout)
{
    g_free(layout->weights);
    g_free(layout->caches);
}
