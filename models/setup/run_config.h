/* The [run] and [trace] sections. run_config.c describes each key. */
#pragma once

#include "sim/config/config.h"

typedef enum { FIDELITY_DETAILED, FIDELITY_FAST } Fidelity;
extern const char *const fidelity_names[];

typedef struct {
    uint64_t gpus, spread, oversubscription, pressure, warmup_launches, seed, seeds, time_step_ps,
        bundles_warps, skips_repeats, fidelity;
} RunConfig;

typedef struct {
    uint64_t pacing, keeps_device_memory, follows_hints, atomics_are_system_wide;
} TraceConfig;

void run_config_declare(Config *config);
void run_config_read(Config *config, RunConfig *run, TraceConfig *trace);
