/* What a configuration comes to for one trace: its GPUs, their memory, and its programs. Making the
 * plan refuses whatever does not fit, before anything is simulated. */
#pragma once

#include "models/base/warnings.h"
#include "models/driver/driver_config.h"
#include "models/hardware/fabric/topology.h"
#include "models/hardware/pacing.h"
#include "models/setup/launch_config.h"
#include "models/setup/run_config.h"

#define NO_ITEM SIZE_MAX

/* A trace has one program, and a mix several. */
typedef struct {
    TraceProgram span;
    CapturingGpu capturing;
    uint64_t first_launch, first_allocation; /* their indices */
    size_t first_counted_launch_item, last_launch_item;
    /* Before this item the programs of a mix wait for each other, and a warm-up ends. */
    size_t rendezvous_item;
} ProgramPlan;

/* Whether the item comes before the program's first counted kernel, or after its last. */
static inline bool program_item_is_outside_job(const ProgramPlan *program, size_t index)
{
    return index < program->first_counted_launch_item || index > program->last_launch_item;
}

typedef struct RunPlan {
    const Trace *trace;
    RunConfig run;
    TraceConfig trace_config;
    LaunchConfig launch_config;
    MachineSpec spec;
    DriverConfig driver;
    Topology *topology;
    ProgramPlan *programs;
    unsigned program_count;
    uint64_t launches, allocations, ctas; /* in the whole trace */
    uint64_t peak_blocks;                 /* 0 unless the memory was sized from it */
} RunPlan;

/* Writes what "auto" came to back into the configuration. The plan must be cleared in any case. */
bool run_plan_make(RunPlan *plan, const Trace *trace, Config *config, Warnings *warnings,
                   GError **error);
void run_plan_clear(RunPlan *plan);
