/* What kernels share that keep their time loop inside one launch, as in PERKS (Zhang et al., ICS
 * 2023). There is one CTA to an SM, so that all are resident and each has an SM's storage. */
#pragma once

#include "traces/workloads/toolkit/arithmetic.h"
#include "traces/workloads/toolkit/program.h"

typedef enum { EXECUTION_LOOP, EXECUTION_PERSISTENT, EXECUTION_CACHED } Execution;
extern const char *const execution_names[];

enum { PERSISTENT_THREADS = 1024, PERSISTENT_WARPS = PERSISTENT_THREADS / WARP_LANES };

/* On the reference GPU. What is cached beyond this is in registers. */
#define MOST_SHARED_BYTES_PER_CTA (227 * KIB)

typedef struct {
    uint64_t execution, ctas, cache_bytes;
} PersistenceOptions;

/* For options that hold a PersistenceOptions named `persistence`. */
#define PERSISTENCE_PARAMETERS(type)                                                               \
    SETTING_CHOICE(execution_names, type, persistence.execution, "execution", "loop",              \
                   "Launches for each step; one launch with grid barriers; or that, keeping data " \
                   "on chip between steps (PERKS)"),                                               \
        SETTING_COUNT(type, persistence.ctas, "ctas", "132", 1, 1 << 20,                           \
                      "The most CTAs of a persistent launch: the SMs of all the GPUs"),            \
        SETTING_BYTES(type, persistence.cache_bytes, "cache", "224KiB", 0, GIB,                    \
                      "Shared memory and registers in which a CTA keeps data between steps")

void emit_grid_sync(Emitter *out, const WarpPosition *at);
