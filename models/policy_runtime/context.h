/* One policy within one replay: its descriptor, parameters, counters and private state. */
#pragma once

#include "models/policy_runtime/figures.h"
#include "models/policy_runtime/frame_queues.h"
#include "models/policy_runtime/world.h"

typedef struct PolicyRuntime PolicyRuntime;

/* A policy's state for one VA block. Each part is allocated when it is first asked for. */
typedef struct {
    void *whole, *pages, *counts;
} BlockStates;

struct UmsimContext {
    UmsimPolicy policy;
    const CatalogEntry *entry;
    const PolicyWorld *world;
    PolicyRuntime *runtime;
    unsigned index; /* among the runtime's policies */
    bool has_started;
    uint64_t *parameters;
    PolicyFigures figures;
    Random random;

    GPtrArray *owned; /* all that context_allocate gave */
    void *state;
    GPtrArray *allocation_states; /* by index plus one, after that of unallocated memory */
    BlockTable block_states;
    GArray *frame_states[MOST_PROCESSORS];
    FrameQueues *frame_queues[MOST_PROCESSORS]; /* null until the policy ranks a frame there */
};

UmsimContext *context_new(const CatalogEntry *entry, const PolicyWorld *world, Config *config,
                          uint64_t seed);
void context_free(UmsimContext *context);

/* Zeroed memory that is freed with the context. */
void *context_allocate(UmsimContext *context, size_t bytes);

/* Fails the replay, and blames the policy. */
void context_fail(UmsimContext *context, const char *format, ...) G_GNUC_PRINTF(2, 3);

static inline bool context_has_gpu(const UmsimContext *context, UmsimProcessor processor)
{
    return processors_has(context->world->description.gpus, processor);
}

static inline bool context_has_processor(const UmsimContext *context, UmsimProcessor processor)
{
    return processor <= context->world->description.gpu_count;
}

/* Fails the replay unless the processor is a GPU, which `function` needs. */
bool context_require_gpu(UmsimContext *context, UmsimProcessor processor, const char *function);

/* A wrong number fails the replay, and gives the first GPU, so that the hook can return. */
Gpu *context_gpu(UmsimContext *context, UmsimProcessor gpu);
