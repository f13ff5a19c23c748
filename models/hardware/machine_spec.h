/* What never changes about a machine during a replay. Any part of the model may read it. */
#pragma once

#include "models/base/geometry.h"
#include "models/base/processors.h"
#include "models/hardware/machine_config.h"

typedef struct {
    MachineConfig config;
    PageGeometry geometry;
    unsigned gpu_count;
    UmsimProcessors gpus;
    UmsimProcessors processors; /* the GPUs and the CPU */
    bool atomics_are_system_wide;
} MachineSpec;

MachineSpec machine_spec(const MachineConfig *config, unsigned gpu_count,
                         bool atomics_are_system_wide);
