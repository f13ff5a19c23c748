#include "models/policy_runtime/dispatch/driver_hooks.h"

#include "models/policy_runtime/dispatch/fault_hooks.h"

static Toll choose_memory_kind(void *data, UmsimAllocation *allocation)
{
    PolicyRuntime *runtime = data;
    UmsimContext *policy = runtime->roles[ROLE_PLACEMENT];
    if (runtime->options.is_oracle_pass)
        allocation->kind = UMSIM_MEMORY_EVERYWHERE;
    if (!policy || !policy->policy.allocate)
        return (Toll){0};
    runtime_open_toll(runtime, THREAD_WAITS);
    policy->policy.allocate(policy, allocation);
    if (allocation->kind > UMSIM_MEMORY_EVERYWHERE ||
        !context_has_gpu(policy, allocation->device)) {
        context_fail(policy, "chose memory kind %u on processor %u, which does not exist",
                     allocation->kind, allocation->device);
        allocation->kind = UMSIM_MEMORY_MANAGED;
    }
    return runtime_close_toll(runtime);
}

static Toll decide(PolicyRuntime *runtime, void (*hooks)(const PolicyRuntime *, UmsimFault *),
                   UmsimFault *fault)
{
    runtime_open_toll(runtime, FAULT_WAITS);
    hooks(runtime, fault);
    return runtime_close_toll(runtime);
}

static Toll choose_destinations(void *runtime, UmsimFault *fault)
{
    return decide(runtime, fault_hooks_choose_destinations, fault);
}

static Toll choose_duplicates(void *runtime, UmsimFault *fault)
{
    return decide(runtime, fault_hooks_choose_duplicates, fault);
}

static Toll choose_prefetch(void *runtime, UmsimFault *fault)
{
    return decide(runtime, fault_hooks_choose_prefetch, fault);
}

static bool eviction_is_possible(UmsimContext *policy, UmsimProcessor gpu,
                                 const UmsimEviction *eviction)
{
    const FramePool *pool = &policy->world->pools[gpu];
    if (!frame_is_evictable(pool, eviction->victim))
        context_fail(
            policy, "cannot evict frame %u of gpu%u: it %s", eviction->victim, gpu_number(gpu),
            frame_is_filled(pool, eviction->victim) ? "is in use (see umsim_frame_is_evictable)"
                                                    : "holds no page");
    else if (eviction->destination == gpu || !context_has_processor(policy, eviction->destination))
        context_fail(policy, "cannot evict from gpu%u to processor %u", gpu_number(gpu),
                     eviction->destination);
    return !policy->world->machine->queue->stopped;
}

static Toll choose_victim(void *data, UmsimEviction *eviction)
{
    PolicyRuntime *runtime = data;
    UmsimContext *policy = runtime->roles[ROLE_EVICTION];
    UmsimProcessor gpu = eviction->gpu;
    runtime_open_toll(runtime, FAULT_WAITS);
    policy->policy.evict(policy, eviction);
    if (eviction->victim != UMSIM_NO_FRAME && !eviction_is_possible(policy, gpu, eviction))
        eviction->victim = UMSIM_NO_FRAME;
    return runtime_close_toll(runtime);
}

static Toll price_invalidation(void *data, UmsimInvalidation *invalidation)
{
    PolicyRuntime *runtime = data;
    UmsimContext *policy = runtime->invalidator;
    runtime_open_toll(runtime, THREAD_WAITS);
    if (policy)
        policy->policy.invalidate(policy, invalidation);
    return runtime_close_toll(runtime);
}

static Toll size_copy(void *data, UmsimCopy *copy)
{
    PolicyRuntime *runtime = data;
    UmsimContext *policy = runtime->roles[ROLE_LINK];
    uint64_t bytes = copy->bytes;
    if (!policy || !policy->policy.size_copy)
        return (Toll){0};
    runtime_open_toll(runtime, THREAD_WAITS);
    policy->policy.size_copy(policy, copy);
    if (copy->wire_bytes > 2 * bytes)
        context_fail(policy, "%" PRIu64 " bytes cannot take %" PRIu64 " on the wire", bytes,
                     copy->wire_bytes);
    return runtime_close_toll(runtime);
}

static Toll on_frame(void *data, const UmsimFrameEvent *event)
{
    PolicyRuntime *runtime = data;
    for (unsigned i = 0; event->change == UMSIM_FRAME_EMPTIED && i < runtime->count; i++)
        frame_queues_remove(runtime->all[i]->frame_queues[event->gpu], event->frame);
    runtime_open_toll(runtime, THREAD_WAITS);
    RUNTIME_NOTIFY(runtime, on_frame, event);
    return runtime_close_toll(runtime);
}

static Toll on_move(void *runtime, const UmsimMove *move)
{
    runtime_open_toll(runtime, THREAD_WAITS);
    RUNTIME_NOTIFY((PolicyRuntime *)runtime, on_move, move);
    return runtime_close_toll(runtime);
}

static Toll on_revocation(void *runtime, const UmsimRevocation *revocation)
{
    runtime_open_toll(runtime, THREAD_WAITS);
    RUNTIME_NOTIFY((PolicyRuntime *)runtime, on_revocation, revocation);
    return runtime_close_toll(runtime);
}

static Toll on_free(void *runtime, const UmsimAllocation *allocation)
{
    runtime_open_toll(runtime, THREAD_WAITS);
    RUNTIME_NOTIFY((PolicyRuntime *)runtime, on_free, allocation);
    return runtime_close_toll(runtime);
}

static Toll on_batch(void *runtime, const UmsimBatch *batch)
{
    runtime_open_toll(runtime, THREAD_WAITS);
    RUNTIME_NOTIFY((PolicyRuntime *)runtime, on_batch, batch);
    return runtime_close_toll(runtime);
}

Decisions driver_hooks(PolicyRuntime *runtime)
{
    return (Decisions){.policies = runtime,
                       .can_evict = runtime->roles[ROLE_EVICTION] != NULL,
                       .choose_memory_kind = choose_memory_kind,
                       .choose_destinations = choose_destinations,
                       .choose_duplicates = choose_duplicates,
                       .choose_prefetch = choose_prefetch,
                       .choose_victim = choose_victim,
                       .price_invalidation = price_invalidation,
                       .size_copy = size_copy,
                       .on_frame = on_frame,
                       .on_move = on_move,
                       .on_revocation = on_revocation,
                       .on_free = on_free,
                       .on_batch = on_batch};
}
