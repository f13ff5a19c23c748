#include "models/policy_runtime/context.h"

UmsimContext *context_new(const CatalogEntry *entry, const PolicyWorld *world, Config *config,
                          uint64_t seed)
{
    UmsimContext *context = g_new(UmsimContext, 1);
    *context = (UmsimContext){.policy = entry->policy,
                              .entry = entry,
                              .world = world,
                              .random = {hash_mix(seed) + g_str_hash(entry->policy.name)},
                              .owned = g_ptr_array_new_with_free_func(g_free),
                              .allocation_states = g_ptr_array_new(),
                              .block_states = block_table_new(sizeof(BlockStates))};
    context->parameters = context_allocate(context, entry->parameter_count * sizeof(uint64_t));
    context->figures = policy_figures_new(entry);
    context->state = context_allocate(context, entry->policy.state_bytes);
    config_read(config, entry->policy.name, context->parameters);
    return context;
}

void context_free(UmsimContext *context)
{
    for (int gpu = 0; gpu < MOST_PROCESSORS; gpu++) {
        frame_queues_free(context->frame_queues[gpu]);
        if (context->frame_states[gpu])
            g_array_unref(context->frame_states[gpu]);
    }
    policy_figures_clear(&context->figures);
    block_table_clear(&context->block_states);
    g_ptr_array_unref(context->allocation_states);
    g_ptr_array_unref(context->owned);
    g_free(context);
}

void *context_allocate(UmsimContext *context, size_t bytes)
{
    void *memory = g_malloc0(MAX(bytes, 1));
    g_ptr_array_add(context->owned, memory);
    return memory;
}

void context_fail(UmsimContext *context, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    event_queue_fail(context->world->machine->queue, SIM_ERROR_RUN, "policy %s: %s",
                     context->policy.name, message);
}

bool context_require_gpu(UmsimContext *context, UmsimProcessor processor, const char *function)
{
    if (!context_has_gpu(context, processor))
        context_fail(context, "%s needs a GPU, and processor %u is none", function, processor);
    return context_has_gpu(context, processor);
}

Gpu *context_gpu(UmsimContext *context, UmsimProcessor gpu)
{
    if (!context_has_gpu(context, gpu))
        context_fail(context, "processor %u is no GPU", gpu);
    return &context->world->machine->gpus[context_has_gpu(context, gpu) ? gpu : UMSIM_GPU(0)];
}
