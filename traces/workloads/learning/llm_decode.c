/* A transformer that generates a token per pass. Each layer reads all its weights and all its
 * cached keys and values, and adds one token to the cache. */
#include "traces/workloads/learning/dense_layer.h"
#include "traces/workloads/toolkit/arithmetic.h"
#include "traces/workloads/toolkit/elementwise.h"

enum {
    MLP_EXPANSION = 4,
    /* In matrices of width x width: query, key, value, projection, and the MLP's two. */
    SQUARES_PER_LAYER = 4 + 2 * MLP_EXPANSION,
    LAUNCHES_PER_LAYER = 6,
    HEAD_BYTES = LAYER_WIDTH_UNIT * HALF_BYTES,
    TOKENS_PER_ACCESS = VECTOR_ACCESS_BYTES / HEAD_BYTES,
    /* An estimate: a lane converts and multiplies 8 numbers of a key and 8 of a value. */
    INSTRUCTIONS_PER_ACCESS_PAIR = 48,
};

typedef struct {
    uint64_t bytes, layers, batch, prompt, passes;
} Options;

typedef struct {
    const Options *options;
    uint64_t width, state_bytes, layer_cache_bytes;
    AddressRange weights, keys, values, state, qkv, attended, expanded;
} Model;

/* A layer's cache is [token][sequence][head], so it grows at its end. */
typedef struct {
    uint64_t keys, values, queries, out;
    uint64_t token_bytes, tokens, step_ns;
} Attention;

/* A CTA per sequence and head. Its warps take turns along the tokens. */
static bool run_attention_warp(const void *data, const WarpPosition *at, Emitter *out)
{
    const Attention *attention = data;
    uint64_t head = at->cta * HEAD_BYTES;
    uint64_t token = (at->step * WARPS_PER_CTA + at->warp) * TOKENS_PER_ACCESS;
    uint32_t tokens = clipped_size(token, TOKENS_PER_ACCESS, attention->tokens);
    if (!tokens) {
        emit_op(out, op_simple(OP_BAR));
        if (!at->warp)
            emit_range(out, OP_WRITE, 0x40, attention->out + head, HEAD_BYTES);
        return false;
    }
    if (!at->step)
        emit_range(out, OP_READ, 0x10, attention->queries + head, HEAD_BYTES);
    uint64_t offset = token * attention->token_bytes + head;
    TraceRun run = {attention->keys + offset, (int64_t)attention->token_bytes, HEAD_BYTES, tokens};
    emit_runs(out, OP_READ, 0x20, &run, 1);
    run.start = attention->values + offset;
    emit_runs(out, OP_READ, 0x30, &run, 1);
    emit_op(out, op_compute(attention->step_ns));
    return true;
}

static void add_attention(Program *program, const Model *model, uint64_t layer,
                          uint64_t cached_tokens)
{
    uint64_t token_bytes = model->state_bytes, qkv = model->qkv.address;
    uint64_t keys = model->keys.address + layer * model->layer_cache_bytes;
    uint64_t values = model->values.address + layer * model->layer_cache_bytes;
    Elementwise append = {
        .bytes = token_bytes,
        .reads = {qkv + token_bytes, qkv + 2 * token_bytes},
        .writes = {keys + cached_tokens * token_bytes, values + cached_tokens * token_bytes}};
    program_enqueue(program, ALL_GPUS, elementwise_kernel(program, "append", append));
    Launch shape = shape_of_warps(token_bytes / HEAD_BYTES * WARPS_PER_CTA, 64);
    shape.shared_bytes = (uint64_t)WARPS_PER_CTA * LAYER_WIDTH_UNIT * FLOAT_BYTES;
    Attention attention = {keys,
                           values,
                           qkv,
                           model->attended.address,
                           token_bytes,
                           cached_tokens + 1,
                           instructions_ns(&shape, INSTRUCTIONS_PER_ACCESS_PAIR)};
    program_enqueue(program, ALL_GPUS,
                    program_shaped_kernel(program, "attention", shape, run_attention_warp,
                                          &attention, sizeof attention));
}

/* Applies the weights at `*weights`, and moves it past them. */
static void add_dense(Program *program, const Model *model, const char *name, AddressRange out,
                      AddressRange in, uint64_t *weights)
{
    uint64_t batch = model->options->batch;
    DenseLayer layer = {.out = out.address,
                        .left = {in.address, false},
                        .right = {*weights, false},
                        .rows = batch,
                        .columns = out.bytes / batch / HALF_BYTES,
                        .depth = in.bytes / batch / HALF_BYTES};
    program_enqueue(program, ALL_GPUS, dense_layer_kernel(program, name, layer));
    *weights += layer.columns * layer.depth * HALF_BYTES;
}

static void add_token(Program *program, const Model *model, uint64_t cached_tokens)
{
    uint64_t weights = model->weights.address;
    for (uint64_t layer = 0; layer < model->options->layers; layer++) {
        add_dense(program, model, "qkv", model->qkv, model->state, &weights);
        add_attention(program, model, layer, cached_tokens);
        add_dense(program, model, "projection", model->state, model->attended, &weights);
        add_dense(program, model, "mlp_up", model->expanded, model->state, &weights);
        add_dense(program, model, "mlp_down", model->state, model->expanded, &weights);
    }
}

/* Stands in for the prompt's pass: it writes the prompt's part of the cache, and no more. */
static void add_prompt(Program *program, const Model *model)
{
    for (uint64_t layer = 0; model->options->prompt && layer < model->options->layers; layer++) {
        uint64_t offset = layer * model->layer_cache_bytes;
        Elementwise fill = {
            .bytes = model->options->prompt * model->state_bytes,
            .writes = {model->keys.address + offset, model->values.address + offset}};
        program_enqueue(program, ALL_GPUS, elementwise_kernel(program, "prompt", fill));
    }
}

static bool build(Trace *trace, const void *data, GError **error)
{
    const Options *options = data;
    Model model = {.options = options};
    uint64_t squares = SQUARES_PER_LAYER * options->layers;
    if (!dense_layer_width(options->bytes, squares, &model.width, error))
        return false;
    model.state_bytes = options->batch * model.width * HALF_BYTES;
    model.layer_cache_bytes = (options->prompt + options->passes) * model.state_bytes;
    double cache_bytes = (double)options->layers * (double)model.layer_cache_bytes;
    if (cache_bytes > (double)LARGEST_ARRAY_BYTES)
        return fail_input(error, "the cached keys are larger than the limit of 2 TiB");
    uint64_t weights = squares * model.width * model.width;
    double passes = (double)options->passes;
    double accesses =
        dense_layer_accesses(weights, options->batch) + 2 * cache_bytes / VECTOR_ACCESS_BYTES;
    if (!program_check_size(passes * accesses,
                            passes * (double)(LAUNCHES_PER_LAYER * options->layers), error))
        return false;
    Program program = program_begin(trace);
    model.weights = program_allocate(&program, "weights", weights * HALF_BYTES);
    model.keys = program_allocate(&program, "keys", options->layers * model.layer_cache_bytes);
    model.values = program_allocate(&program, "values", model.keys.bytes);
    model.state = program_allocate_packed(&program, "state", model.state_bytes);
    model.qkv = program_allocate_packed(&program, "qkv", 3 * model.state_bytes);
    model.attended = program_allocate_packed(&program, "attended", model.state_bytes);
    model.expanded =
        program_allocate_packed(&program, "expanded", MLP_EXPANSION * model.state_bytes);
    program_host_write(&program, model.weights);
    program_host_write(&program, model.state);
    add_prompt(&program, &model);
    for (uint64_t pass = 0; pass < options->passes; pass++)
        add_token(&program, &model, options->prompt + pass);
    program_host_read(&program, model.state);
    return true;
}

static const Setting parameters[] = {
    BYTES_PARAMETER(Options, "96MiB",
                    "Size of the 16-bit weights, rounded down to 24 x layers x width^2 for a width "
                    "that is a multiple of 64"),
    SETTING_COUNT(Options, layers, "layers", "4", 1, 1024, "Transformer layers"),
    SETTING_COUNT(Options, batch, "batch", "1", 1, 65536, "Sequences decoded together"),
    SETTING_COUNT(Options, prompt, "prompt", "512", 0, 1 << 24,
                  "Tokens of each sequence in the cache at the start"),
    PASSES_PARAMETER(Options, "8", "Tokens generated for each sequence"),
    {0},
};

const Workload llm_decode_workload = {
    "llm-decode",
    "Generates tokens with a transformer, rereading its weights and a growing KV cache", parameters,
    sizeof(Options), build};
