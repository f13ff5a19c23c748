/* A served transformer: the prefill of a batch of prompts, and then a pass for each token. */
#include "traces/tensors/kernels/access_batch.h"
#include "traces/workloads/learning/llm/config_file.h"
#include "traces/workloads/learning/llm/passes.h"

#include <math.h>

enum { MOST_SEQUENCES = 65536, MOST_POSITIONS = 1 << 24 };

/* The kinds of memory, and then that of the parameter `memory`. */
static const char *const kinds_or_same[] = {"managed", "pinned", "system", "device", "same", NULL};
enum { SAME_MEMORY = MEMORY_DEVICE + 1 };

typedef struct {
    const char *config;
    uint64_t batch, prompt, tokens, prefill, chunk, layers;
    uint64_t gpus, stages, microbatches;
    uint64_t weight_bits, cache_bits; /* in millionths */
    uint64_t memory, cache_memory, activation_memory, device_layers;
    uint64_t tflops, seed;
} Options;

static double bits_or(uint64_t millionths, double otherwise)
{
    return millionths == SETTING_AUTO ? otherwise : (double)millionths / MILLIONTHS;
}

static MemoryKind kind_or_same(const Options *options, uint64_t kind)
{
    return (MemoryKind)(kind == SAME_MEMORY ? options->memory : kind);
}

static bool check_at_most(const char *name, uint64_t value, const char *what, uint64_t most,
                          GError **error)
{
    return value <= most ||
           fail_input(error, "%s is %" PRIu64 ", but there are only %" PRIu64 " %s", name, value,
                      most, what);
}

static uint64_t chunk_positions(const Options *options)
{
    return options->prefill ? MIN(options->chunk, options->prompt) : 1;
}

static bool deploy(const Options *options, const Transformer *model, Deployment *deployment,
                   GError **error)
{
    uint64_t layers = options->layers == SETTING_AUTO ? model->layers : options->layers;
    if (!check_at_most("layers", layers, "in the model", model->layers, error) ||
        !check_at_most("device_layers", options->device_layers, "layers", layers, error) ||
        !check_at_most("stages", options->stages, "layers", layers, error) ||
        !check_at_most("microbatches", options->microbatches, "in the batch", options->batch,
                       error))
        return false;
    if (options->gpus % options->stages)
        return fail_input(error, "gpus, which is %" PRIu64 ", must be a multiple of stages",
                          options->gpus);
    double cache_bits = bits_or(options->cache_bits, 8 * (double)model->element_bytes);
    *deployment = (Deployment){
        .stages = options->stages,
        .ranks = options->gpus / options->stages,
        .sequences = options->batch,
        .positions = options->prompt + options->tokens,
        .most_pass_tokens =
            divide_up(options->batch, options->microbatches) * chunk_positions(options),
        .cached_vector_bytes = (uint64_t)ceil((double)model->head_width * cache_bits / 8),
        .weight_memory = (MemoryKind)options->memory,
        .cache_memory = kind_or_same(options, options->cache_memory),
        .activation_memory = kind_or_same(options, options->activation_memory),
        .device_layers = options->device_layers};
    if (!transformer_shard(model, deployment->ranks, &deployment->shard, error))
        return false;
    deployment->shard.layers = layers;
    return deployment_check_size(deployment, error);
}

static bool check_launches(const Options *options, const Deployment *deployment, GError **error)
{
    uint64_t chunks = options->prefill ? divide_up(options->prompt, chunk_positions(options)) : 0;
    uint64_t sequences = divide_up(options->batch, options->microbatches);
    double launches =
        (double)chunks * (double)launches_in_pass(deployment, deployment->most_pass_tokens) +
        (double)options->tokens * (double)launches_in_pass(deployment, sequences);
    return program_check_size(0, launches * (double)options->microbatches, error);
}

static void add_microbatches(const Server *server, const Options *options, Pass pass)
{
    for (uint64_t i = 0; i < options->microbatches; i++) {
        pass.first_sequence = share_start(options->batch, i, options->microbatches);
        pass.sequences =
            share_start(options->batch, i + 1, options->microbatches) - pass.first_sequence;
        server_add_pass(server, &pass);
    }
}

static void add_generation(const Server *server, const Options *options)
{
    if (!options->prefill)
        server_fill_cache(server, options->prompt);
    program_mark(server->program, "loaded");
    if (options->prefill) {
        for (uint64_t first = 0; first < options->prompt; first += chunk_positions(options)) {
            uint64_t positions = MIN(chunk_positions(options), options->prompt - first);
            add_microbatches(server, options,
                             (Pass){.first_position = first,
                                    .positions = positions,
                                    .samples = first + positions == options->prompt});
        }
        program_mark(server->program, "prefill");
    }
    for (uint64_t token = 0; token < options->tokens; token++) {
        add_microbatches(
            server, options,
            (Pass){.first_position = options->prompt + token, .positions = 1, .samples = true});
        program_mark(server->program, "token");
    }
    program_host_read(server->program, server->layout->token_ids);
}

static void describe(Trace *trace, const Options *options, const Transformer *model,
                     const Layout *layout)
{
    const Deployment *deployment = &layout->deployment;
    const struct {
        const char *key;
        uint64_t value;
    } facts[] = {
        {"parameters", transformer_parameters(model, false)},
        {"active_parameters", transformer_parameters(model, true)},
        {"model_layers", model->layers},
        {"layers", deployment->shard.layers},
        {"batch", options->batch},
        {"prompt", options->prompt},
        {"tokens", options->tokens},
        {"gpus", options->gpus},
        {"stages", options->stages},
        {"weight_bytes", layout->weight_bytes},
        {"layer_weight_bytes", layout->layer.bytes * deployment->ranks},
        {"cache_bytes", layout->cache_bytes},
        {"activation_bytes", layout->activation_bytes},
    };
    trace_set_meta(trace, "model", options->config);
    for (size_t i = 0; i < G_N_ELEMENTS(facts); i++) {
        g_autofree char *value = g_strdup_printf("%" PRIu64, facts[i].value);
        trace_set_meta(trace, facts[i].key, value);
    }
}

static bool build(Trace *trace, const void *data, GError **error)
{
    const Options *options = data;
    ConfigRequest request = {options->config, options->prompt + options->tokens,
                             bits_or(options->weight_bits, 0)};
    Transformer model;
    Deployment deployment;
    if (!options->prefill && !options->tokens)
        return fail_input(error, "with prefill=off, tokens must be at least 1");
    if (!transformer_read(&request, trace, &model, error) ||
        !deploy(options, &model, &deployment, error) ||
        !check_launches(options, &deployment, error))
        return false;
    Program program = program_begin(trace);
    g_auto(Layout) layout = layout_allocate(&program, &deployment);
    g_auto(KernelSet) kernels = kernel_set_new(trace);
    Server server = {&program, &kernels, &layout,
                     multiply_rate((double)options->tflops, model.element_bytes, false),
                     options->seed};
    add_generation(&server, options);
    describe(trace, options, &model, &layout);
    return program_check_size(kernels.accessed_bytes / VECTOR_ACCESS_BYTES, 0, error);
}

#define COUNT_OR_AUTO(...) SETTING_QUANTITY(UNIT_COUNT, SETTING_MAY_BE_AUTO, Options, __VA_ARGS__)
#define BITS_OR_AUTO(field, description)                                                           \
    SETTING_QUANTITY(UNIT_RATIO, SETTING_MAY_BE_AUTO, Options, field, #field, "auto", MILLIONTHS,  \
                     32 * MILLIONTHS, description)

static const Setting parameters[] = {
    SETTING_TEXT(Options, config, "config", "opt-125m",
                 "A Hugging Face config.json, or a name such as llama3-70b or mixtral-8x7b"),
    SETTING_COUNT(Options, batch, "batch", "1", 1, MOST_SEQUENCES, "Sequences served together"),
    SETTING_COUNT(Options, prompt, "prompt", "128", 1, MOST_POSITIONS, "Tokens in each prompt"),
    SETTING_COUNT(Options, tokens, "tokens", "8", 0, 1000000,
                  "Tokens decoded for each sequence, after the one that the prefill yields"),
    SETTING_SWITCH(Options, prefill, "prefill", "on",
                   "Compute the prompts; off only writes their part of the KV cache"),
    COUNT_OR_AUTO(chunk, "chunk", "auto", 1, MOST_POSITIONS,
                  "Tokens of each prompt in one pass of the prefill; auto is all"),
    COUNT_OR_AUTO(layers, "layers", "auto", 1, 1024, "Keep only this many layers; auto is all"),
    GPUS_PARAMETER(Options, "1", "GPUs; those of a stage share each layer (tensor parallelism)"),
    SETTING_COUNT(Options, stages, "stages", "1", 1, TRACE_MOST_GPUS,
                  "Groups of GPUs with layers of their own (pipeline parallelism)"),
    SETTING_COUNT(Options, microbatches, "microbatches", "1", 1, MOST_SEQUENCES,
                  "Parts of the batch that follow each other through the stages"),
    BITS_OR_AUTO(weight_bits, "Bits for each weight, scales included; auto follows the config"),
    BITS_OR_AUTO(cache_bits, "Bits for each cached number; auto is the config's dtype"),
    MEMORY_PARAMETER(Options),
    SETTING_CHOICE(kinds_or_same, Options, cache_memory, "cache_memory", "same",
                   "Another kind for the KV cache"),
    SETTING_CHOICE(kinds_or_same, Options, activation_memory, "activation_memory", "same",
                   "Another kind for the activations"),
    SETTING_COUNT(Options, device_layers, "device_layers", "0", 0, 1024,
                  "Keep the weights of this many layers in device memory"),
    SETTING_COUNT(Options, tflops, "tflops", G_STRINGIFY(HALF_PRECISION_TFLOPS), 1, 100000,
                  "Sustained rate of 16-bit products on 132 SMs; the default suits an H100"),
    SEED_PARAMETER(Options, "Draws the tokens and their experts"),
    {0},
};

const Workload llm_workload = {
    "llm", "Prefills and decodes with a real transformer, from its Hugging Face config.json",
    parameters, sizeof(Options), build};
