/* Layer offload: a second stream copies each layer that is not on its GPU into the next of a few
 * buffers, as soon as that buffer's previous layer is done. It runs on into the next pass. */
#pragma once

#include "traces/workloads/learning/llm/layout.h"

typedef struct {
    Program *program;
    const Layout *layout;
    struct {
        uint64_t uses, copies; /* so far */
        uint64_t next_layer;   /* from which to look for one to copy */
    } stages[TRACE_MOST_GPUS];
} Offloader;

/* Queues the first copies. */
Offloader offloader_start(Program *program, const Layout *layout);

/* These go around a layer's launches, and do nothing if it is read in place. */
void offloader_await_layer(const Offloader *offloader, uint64_t stage, uint64_t layer);
void offloader_release_layer(Offloader *offloader, uint64_t stage, uint64_t layer);

/* Where kernels find the weights, between those two calls. */
uint64_t offloader_weights(const Offloader *offloader, uint64_t stage, uint64_t rank,
                           uint64_t layer);
