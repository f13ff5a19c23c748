#include "traces/workloads/learning/llm/options.h"

#include "traces/tensors/kernels/kernel_set.h"
#include "traces/workloads/learning/llm/config_file.h"

#include <math.h>

enum { MOST_SEQUENCES = 65536, MOST_POSITIONS = 1 << 24, MOST_BUFFERS = 8 };

static const char *const kinds_or_auto[] = {"managed", "pinned", "system", "device", "auto", NULL};
enum { AUTO_MEMORY = MEMORY_DEVICE + 1 };

#define COUNT_OR_AUTO(...)                                                                         \
    SETTING_QUANTITY(UNIT_COUNT, SETTING_MAY_BE_AUTO, LlmOptions, __VA_ARGS__)
#define BITS_OR_AUTO(field, description)                                                           \
    SETTING_QUANTITY(UNIT_RATIO, SETTING_MAY_BE_AUTO, LlmOptions, field, #field, "auto",           \
                     MILLIONTHS, 32 * MILLIONTHS, description)
#define MEMORY_OR_AUTO(field, description)                                                         \
    SETTING_CHOICE(kinds_or_auto, LlmOptions, field, #field, "auto", description)

const Setting llm_parameters[] = {
    SETTING_TEXT(LlmOptions, config, "config", "opt-125m",
                 "A Hugging Face config.json, or a name such as llama3-70b or mixtral-8x7b"),
    SETTING_COUNT(LlmOptions, batch, "batch", "1", 1, MOST_SEQUENCES, "Sequences served together"),
    SETTING_COUNT(LlmOptions, prompt, "prompt", "128", 1, MOST_POSITIONS, "Tokens in each prompt"),
    SETTING_COUNT(LlmOptions, tokens, "tokens", "8", 0, 1000000,
                  "Tokens decoded for each sequence, after the one that the prefill yields"),
    SETTING_SWITCH(LlmOptions, prefill, "prefill", "on",
                   "Compute the prompts; off only writes their part of the KV cache"),
    COUNT_OR_AUTO(chunk, "chunk", "auto", 1, MOST_POSITIONS,
                  "Tokens of each prompt in one pass of the prefill; auto is all"),
    SETTING_COUNT(LlmOptions, warmup, "warmup", "0", 0, 1000,
                  "Passes of one token before the prompt, as a server's earlier work"),
    COUNT_OR_AUTO(layers, "layers", "auto", 1, 1024, "Keep only this many layers; auto is all"),
    COUNT_OR_AUTO(vocabulary, "vocabulary", "auto", 1, 1 << 24,
                  "Keep only this many rows of the embedding and the head; auto is all"),
    SETTING_COUNT(LlmOptions, slices, "slices", "1", 1, 4096,
                  "Keep only one of this many equal slices of the heads and of the MLP"),
    GPUS_PARAMETER(LlmOptions, "1", "GPUs; those of a stage share each layer (tensor parallelism)"),
    SETTING_COUNT(LlmOptions, stages, "stages", "1", 1, TRACE_MOST_GPUS,
                  "Groups of GPUs with layers of their own (pipeline parallelism)"),
    SETTING_COUNT(LlmOptions, microbatches, "microbatches", "1", 1, MOST_SEQUENCES,
                  "Parts of the batch that follow each other through the stages"),
    BITS_OR_AUTO(weight_bits, "Bits for each weight, scales included; auto follows the config"),
    BITS_OR_AUTO(cache_bits, "Bits for each cached number; auto is the config's dtype"),
    MEMORY_OR_AUTO(memory,
                   "The kind for the layers' weights; auto is managed, or pinned with buffers"),
    SETTING_COUNT(LlmOptions, device_layers, "device_layers", "0", 0, 1024,
                  "Keep the weights of this many layers, evenly spaced, in device memory"),
    SETTING_COUNT(
        LlmOptions, buffers, "buffers", "0", 0, MOST_BUFFERS,
        "Copy the other layers into this many device buffers in turn; 0 reads them in place"),
    MEMORY_OR_AUTO(table_memory,
                   "The kind for the embedding and the head; auto is as for the cache"),
    MEMORY_OR_AUTO(cache_memory, "The kind for the KV cache; auto is device with device_layers or "
                                 "buffers, or else as memory"),
    MEMORY_OR_AUTO(activation_memory, "The kind for the activations; auto is as for the cache"),
    SETTING_SWITCH(
        LlmOptions, advised, "advised", "off",
        "Replace pinned and device memory by managed memory that is advised to stay there"),
    SETTING_COUNT(LlmOptions, tflops, "tflops", G_STRINGIFY(HALF_PRECISION_TFLOPS), 1, 100000,
                  "Sustained rate of 16-bit products on an H100, which gpu.tensor_speed scales"),
    SETTING_COUNT(LlmOptions, cta_rows, "cta_rows", "64", 1, 256,
                  "The most rows of weights that a CTA takes in decoding; llama.cpp takes 1"),
    SEED_PARAMETER(LlmOptions, "Draws the tokens and their experts"),
    {0},
};

static double bits_or(uint64_t millionths, double otherwise)
{
    return millionths == SETTING_AUTO ? otherwise : (double)millionths / MILLIONTHS;
}

static MemoryKind kind_or(uint64_t kind, MemoryKind otherwise)
{
    return kind == AUTO_MEMORY ? otherwise : (MemoryKind)kind;
}

bool llm_options_choose_memory(const LlmOptions *options)
{
    return options->memory != AUTO_MEMORY || options->table_memory != AUTO_MEMORY ||
           options->cache_memory != AUTO_MEMORY || options->activation_memory != AUTO_MEMORY ||
           options->device_layers || options->buffers || options->advised;
}

static bool choose_memory(const LlmOptions *options, MemoryPlan *plan, GError **error)
{
    MemoryKind layers = kind_or(options->memory, options->buffers ? MEMORY_PINNED : MEMORY_MANAGED);
    MemoryKind others = options->device_layers || options->buffers ? MEMORY_DEVICE : layers;
    *plan = (MemoryPlan){layers,
                         kind_or(options->table_memory, others),
                         kind_or(options->cache_memory, others),
                         kind_or(options->activation_memory, others),
                         options->device_layers,
                         options->buffers,
                         options->advised};
    if (options->buffers && (layers != MEMORY_PINNED || options->advised))
        return fail_input(error, "buffers are filled from pinned memory, so leave out %s",
                          options->advised ? "advised" : "memory");
    return !options->advised || options->device_layers || layers == MEMORY_PINNED ||
           layers == MEMORY_DEVICE ||
           fail_input(error, "advised needs device_layers, or memory=pinned or device");
}

static bool check_at_most(const char *name, uint64_t value, const char *what, uint64_t most,
                          GError **error)
{
    return value <= most ||
           fail_input(error, "%s is %" PRIu64 ", but there are only %" PRIu64 " %s", name, value,
                      most, what);
}

static bool check_counts(const LlmOptions *options, const Transformer *model,
                         const Transformer *kept, GError **error)
{
    return check_at_most("layers", kept->layers, "in the model", model->layers, error) &&
           check_at_most("vocabulary", kept->vocabulary, "in the model", model->vocabulary,
                         error) &&
           check_at_most("device_layers", options->device_layers, "layers", kept->layers, error) &&
           check_at_most("stages", options->stages, "layers", kept->layers, error) &&
           check_at_most("microbatches", options->microbatches, "in the batch", options->batch,
                         error) &&
           (options->gpus % options->stages == 0 ||
            fail_input(error, "gpus, which is %" PRIu64 ", must be a multiple of stages",
                       options->gpus)) &&
           (options->prefill || options->tokens ||
            fail_input(error, "with prefill=off, tokens must be at least 1"));
}

bool llm_deploy(const LlmOptions *options, Trace *trace, Transformer *model, Deployment *deployment,
                GError **error)
{
    ConfigRequest request = {options->config, options->prompt + options->tokens,
                             bits_or(options->weight_bits, 0)};
    if (!transformer_read(&request, trace, model, error))
        return false;
    Transformer kept = *model;
    kept.layers = options->layers == SETTING_AUTO ? model->layers : options->layers;
    kept.vocabulary = options->vocabulary == SETTING_AUTO ? model->vocabulary : options->vocabulary;
    double cache_bits = bits_or(options->cache_bits, 8 * (double)model->element_bytes);
    *deployment = (Deployment){
        .stages = options->stages,
        .ranks = options->gpus / options->stages,
        .slices = options->slices,
        .sequences = options->batch,
        .positions = request.positions,
        .most_pass_tokens =
            divide_up(options->batch, options->microbatches) * chunk_positions(options),
        .cached_vector_bytes = (uint64_t)ceil((double)model->head_width * cache_bits / 8)};
    if (!check_counts(options, model, &kept, error) ||
        !choose_memory(options, &deployment->memory, error))
        return false;
    uint64_t parts = deployment->ranks * options->slices;
    if (!transformer_splits_into(model, parts))
        return fail_input(error,
                          "%" PRIu64 " %s cannot share %" PRIu64 " attention heads and %" PRIu64
                          " key heads evenly; change gpus, or split the layers with stages",
                          parts, options->slices > 1 ? "slices of GPUs" : "GPUs", model->heads,
                          model->key_heads);
    deployment->shard = transformer_shard(&kept, parts);
    return deployment_check_size(deployment, error);
}
