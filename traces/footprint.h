#pragma once

#include "traces/trace.h"

/* The most 2 MiB blocks at any time that kernels have touched and the program has not freed. It is
 * found on first use, from any thread, and remembered. */
bool trace_peak_live_blocks(const Trace *trace, uint64_t *blocks, GError **error);

/* The numbers of the blocks that a kernel touches. */
typedef struct {
    const uint64_t *numbers;
    uint64_t count;
} BlockList;

/* Knows them without reading the kernel's warps. */
typedef struct {
    bool (*list)(void *user, const TraceItem *kernel, BlockList *list, GError **error);
    void *user;
} BlockLister;

/* The same, with a lister whose function may be null. */
bool trace_peak_live_blocks_by(const Trace *trace, BlockLister lister, uint64_t *blocks,
                               GError **error);
