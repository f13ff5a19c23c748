/* A served transformer: the prefill of a batch of prompts, and then a pass for each token. */
#include "traces/workloads/learning/llm/llm.h"

#include "traces/tensors/kernels/access_batch.h"

static uint64_t launches_in_prefill(const LlmOptions *options, const Deployment *deployment)
{
    uint64_t chunks = options->prefill ? divide_up(options->prompt, chunk_positions(options)) : 0;
    return chunks * launches_in_pass(deployment, deployment->most_pass_tokens);
}

static uint64_t launches_in_token(const LlmOptions *options, const Deployment *deployment)
{
    return launches_in_pass(deployment, divide_up(options->batch, options->microbatches));
}

static bool check_launches(const LlmOptions *options, const Deployment *deployment, GError **error)
{
    double launches = (double)launches_in_prefill(options, deployment) +
                      (double)(options->tokens + options->warmup) *
                          (double)launches_in_token(options, deployment);
    return program_check_size(0, launches * (double)options->microbatches, error);
}

static void add_microbatches(const Server *server, const LlmOptions *options, Pass pass)
{
    for (uint64_t i = 0; i < options->microbatches; i++) {
        pass.first_sequence = share_start(options->batch, i, options->microbatches);
        pass.sequences =
            share_start(options->batch, i + 1, options->microbatches) - pass.first_sequence;
        server_add_pass(server, &pass);
    }
}

/* A mark waits for every stream, so it would stall the copies that run on into the next pass. */
static void mark_pass(const Server *server, const char *name)
{
    if (!server->layout->deployment.memory.buffers)
        program_mark(server->program, name);
}

static void add_generation(const Server *server, const LlmOptions *options)
{
    if (!options->prefill)
        server_fill_cache(server, options->prompt);
    for (uint64_t i = 0; i < options->warmup; i++)
        add_microbatches(
            server, options,
            (Pass){.first_position = MIN(i, options->prompt - 1), .positions = 1, .samples = true});
    program_mark(server->program, "loaded");
    if (options->prefill) {
        for (uint64_t first = 0; first < options->prompt; first += chunk_positions(options)) {
            uint64_t positions = MIN(chunk_positions(options), options->prompt - first);
            add_microbatches(server, options,
                             (Pass){.first_position = first,
                                    .positions = positions,
                                    .samples = first + positions == options->prompt});
        }
        mark_pass(server, "prefill");
    }
    for (uint64_t token = 0; token < options->tokens; token++) {
        add_microbatches(
            server, options,
            (Pass){.first_position = options->prompt + token, .positions = 1, .samples = true});
        mark_pass(server, "token");
    }
    program_host_read(server->program, server->layout->token_ids);
}

static void describe(Trace *trace, const LlmOptions *options, const Transformer *model,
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
    trace_set_meta(trace, "device_memory", "keep");
    for (size_t i = 0; i < G_N_ELEMENTS(facts); i++) {
        g_autofree char *value = g_strdup_printf("%" PRIu64, facts[i].value);
        trace_set_meta(trace, facts[i].key, value);
    }
}

static bool build(Trace *trace, const void *data, GError **error)
{
    const LlmOptions *options = data;
    Transformer model;
    Deployment deployment;
    if (!llm_deploy(options, trace, &model, &deployment, error) ||
        !check_launches(options, &deployment, error))
        return false;
    Program program = program_begin(trace);
    g_auto(Layout) layout = layout_allocate(&program, &deployment);
    g_auto(KernelSet) kernels = kernel_set_new(trace);
    Offloader offloader = offloader_start(&program, &layout);
    Server server = {&program,
                     &kernels,
                     &layout,
                     &offloader,
                     multiply_rate((double)options->tflops, model.element_bytes, false),
                     options->cta_rows,
                     options->seed};
    add_generation(&server, options);
    describe(trace, options, &model, &layout);
    return program_check_size(kernels.accessed_bytes / VECTOR_ACCESS_BYTES, 0, error);
}

const Workload llm_workload = {
    "llm", "Prefills and decodes with a real transformer, from its Hugging Face config.json",
    llm_parameters, sizeof(LlmOptions), build};

bool is_llm_specification(const char *source)
{
    return g_regex_match_simple("^" WORKLOAD_PREFIX "\\s*llm\\s*(,|$)", source, G_REGEX_RAW, 0);
}

bool llm_outline(const char *specification, Trace *trace, LlmOutline *outline, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(specification, ",", -1);
    LlmOptions *options = &outline->options;
    Deployment *deployment = &outline->deployment;
    if (!workload_read_options(&llm_workload, parts + 1, options, error) ||
        !llm_deploy(options, trace, &outline->model, deployment, error))
        return fail_at(error, specification, 0);
    options->config = NULL;
    outline->needs = deployment_needs(deployment);
    return true;
}
