#include <umsim/policy/caches.h>

#include "models/policy_runtime/runtime.h"

/* Returns false if that leaves no frame for pages. */
static bool reserve_memory(const PolicyWorld *world, uint64_t bytes)
{
    UMSIM_FOR_EACH_PROCESSOR (gpu, world->description.gpus)
        frame_pool_reserve(&world->pools[gpu], bytes);
    return frame_pool_capacity(&world->pools[UMSIM_GPU(0)]) > 0;
}

/* A larger cache would behave no differently, and its tags would only take our own memory. */
static uint64_t ample_cache_bytes(const Trace *trace)
{
    uint64_t bytes = 64 * MIB;
    for (size_t i = 0; i < trace->items->len && bytes < TIB; i++)
        if (trace_at(trace, i)->kind == ITEM_ALLOC)
            bytes += 4 * trace_at(trace, i)->range.bytes;
    return MIN(bytes, TIB);
}

UmsimCache *umsim_cache_new(UmsimContext *context, UmsimStorage storage, UmsimCoherence coherence,
                            uint64_t share)
{
    const PolicyWorld *world = context->world;
    Machine *machine = world->machine;
    double part = (double)MIN(share, MILLIONTHS) / MILLIONTHS;
    uint64_t bytes = storage == UMSIM_IN_MEMORY
                         ? (uint64_t)(part * (double)machine->spec.config.gpu.memory_bytes)
                         : 0;
    if (!context->runtime->is_starting || storage > UMSIM_IN_FLIGHT || coherence > UMSIM_WRITE_BACK)
        context_fail(context, "umsim_cache_new needs the start hook, and a known kind of cache");
    else if (storage == UMSIM_IN_L2 && machine->gpus[UMSIM_GPU(0)].memory.l2.ways != CACHE_WAYS)
        context_fail(context,
                     "it needs a part of L2, but there is none, or another policy has one");
    else if (!reserve_memory(world, bytes))
        context_fail(context,
                     "its cache would leave no frame for pages; raise gpu.memory, or lower "
                     "its share or gpu.frame_size");
    else
        return remote_caches_add(&machine->remote_caches, storage, coherence, share,
                                 MIN(bytes, ample_cache_bytes(world->trace)));
    return NULL;
}

void umsim_cache_resize(UmsimCache *cache, UmsimProcessor gpu, uint64_t share)
{
    remote_cache_resize(cache, gpu, share);
}

bool umsim_cache_holds(const UmsimCache *cache, UmsimProcessor gpu, uint64_t address)
{
    return remote_cache_holds(cache, gpu, address / LINE_BYTES);
}

UmsimProcessors umsim_cache_sharers(const UmsimCache *cache, uint64_t address)
{
    return remote_cache_sharers(cache, address / LINE_BYTES);
}

uint64_t umsim_memory_busy_ps(const UmsimContext *context, UmsimProcessor gpu)
{
    if (!context_has_gpu(context, gpu))
        return 0;
    const GpuMemory *memory = &context->world->machine->gpus[gpu].memory;
    return resource_served_ps(memory->dram, memory->queue->now_ps,
                              transfer_time_ps(memory->stats.dram_bytes, memory->dram_bandwidth));
}
