#include "models/policy_runtime/dispatch/driver_hooks.h"

#include "models/policy_runtime/dispatch/fault_hooks.h"

static void choose_memory_kind(void *data, UmsimAllocation *allocation)
{
    const PolicyRuntime *runtime = data;
    UmsimContext *policy = runtime->roles[ROLE_PLACEMENT];
    if (runtime->options.is_oracle_pass)
        allocation->kind = UMSIM_MEMORY_EVERYWHERE;
    if (!policy || !policy->policy.allocate)
        return;
    policy->policy.allocate(policy, allocation);
    if (allocation->kind > UMSIM_MEMORY_EVERYWHERE ||
        !context_has_gpu(policy, allocation->device)) {
        context_fail(policy, "chose memory kind %u on processor %u, which does not exist",
                     allocation->kind, allocation->device);
        allocation->kind = UMSIM_MEMORY_MANAGED;
    }
}

static Toll decide(PolicyRuntime *runtime, void (*hooks)(const PolicyRuntime *, UmsimFault *),
                   UmsimFault *fault)
{
    Toll toll = {0};
    runtime->open_toll = &toll;
    hooks(runtime, fault);
    runtime->open_toll = NULL;
    return toll;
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
    Toll toll = {0};
    runtime->open_toll = &toll;
    policy->policy.evict(policy, eviction);
    runtime->open_toll = NULL;
    if (eviction->victim != UMSIM_NO_FRAME && !eviction_is_possible(policy, gpu, eviction))
        eviction->victim = UMSIM_NO_FRAME;
    return toll;
}

static void price_invalidation(void *data, UmsimInvalidation *invalidation)
{
    UmsimContext *policy = ((PolicyRuntime *)data)->roles[ROLE_TRANSLATION];
    if (policy && policy->policy.invalidate)
        policy->policy.invalidate(policy, invalidation);
}

static void on_frame(void *data, const UmsimFrameEvent *event)
{
    const PolicyRuntime *runtime = data;
    for (unsigned i = 0; event->change == UMSIM_FRAME_EMPTIED && i < runtime->count; i++)
        frame_queues_remove(runtime->all[i]->frame_queues[event->gpu], event->frame);
    RUNTIME_NOTIFY(runtime, on_frame, event);
}

static void on_move(void *runtime, const UmsimMove *move)
{
    RUNTIME_NOTIFY((PolicyRuntime *)runtime, on_move, move);
}

static void on_revocation(void *runtime, const UmsimRevocation *revocation)
{
    RUNTIME_NOTIFY((PolicyRuntime *)runtime, on_revocation, revocation);
}

static void on_free(void *runtime, const UmsimAllocation *allocation)
{
    RUNTIME_NOTIFY((PolicyRuntime *)runtime, on_free, allocation);
}

static void on_batch(void *runtime, const UmsimBatch *batch)
{
    RUNTIME_NOTIFY((PolicyRuntime *)runtime, on_batch, batch);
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
                       .on_frame = on_frame,
                       .on_move = on_move,
                       .on_revocation = on_revocation,
                       .on_free = on_free,
                       .on_batch = on_batch};
}
