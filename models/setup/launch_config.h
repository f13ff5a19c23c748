/* The [launches] section, which applies when a policy places whole launches. */
#pragma once

#include "models/base/warnings.h"
#include "sim/config/config.h"
#include "traces/trace.h"

typedef enum { ORDER_BY_STREAMS_AND_DATA, ORDER_BY_DATA } LaunchOrdering;

typedef struct {
    uint64_t ordering, gpu_workers, cpu_workers, cpu_threads;
    const char *cpu_slowdown;
    bool is_used;
    GArray *slowdowns; /* what cpu_slowdown says; null unless the section is used */
} LaunchConfig;

void launch_config_declare(Config *config);

/* The configuration must be cleared in any case. */
bool launch_config_read(LaunchConfig *launches, Config *config, const Trace *trace,
                        Warnings *warnings, GError **error);
void launch_config_clear(LaunchConfig *launches);

/* In millionths, or 0 if the kernel does not run on the CPU. */
uint64_t launch_config_cpu_slowdown(const LaunchConfig *launches, const char *kernel);
