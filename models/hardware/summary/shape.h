/* Chooses how a launch is cut into groups, and with that the summary that it needs. */
#pragma once

#include "models/hardware/machine_config.h"
#include "models/hardware/summary/step.h"

typedef struct {
    const MachineConfig *machine;
    unsigned gpus; /* that run the launch */
    bool is_paced, bundles_warps;
    uint64_t ctas_dealt_together; /* no group straddles a multiple of this; 0 if any may */
} ShapeRequest;

/* The larger the grid, the larger its groups: from one CTA to as many as fill a few SMs. */
SummaryShape summary_shape(const Launch *launch, const ShapeRequest *request);
