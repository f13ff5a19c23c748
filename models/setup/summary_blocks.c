#include "models/setup/summary_blocks.h"

#include "models/hardware/summary/shape.h"
#include "models/hardware/summary/store.h"
#include "traces/footprint.h"

typedef struct {
    const RunPlan *plan;
    MachineConfig machine;
} Lister;

/* This foresees the shape that most launches get. A wrong guess only costs a second summary. */
static bool list_blocks(void *user, const TraceItem *kernel, BlockList *list, GError **error)
{
    const Lister *lister = user;
    const RunPlan *plan = lister->plan;
    ShapeRequest request = {
        .machine = &lister->machine,
        .gpus = kernel->gpu == NO_GPU || plan->run.spread ? (unsigned)plan->run.gpus : 1,
        .is_paced = plan->trace_config.pacing && kernel->launch.native_ns,
        .bundles_warps = plan->run.bundles_warps};
    SummaryShape shape = summary_shape(&kernel->launch, &request);
    const Summary *summary = summary_of(kernel->launch.body, &shape, error);
    if (summary)
        *list = (BlockList){summary->blocks, summary->totals.block_count};
    return summary != NULL;
}

bool plan_peak_live_blocks(const RunPlan *plan, Config *config, uint64_t *blocks, GError **error)
{
    Lister lister = {.plan = plan};
    bool lists =
        plan->run.fidelity == FIDELITY_FAST && machine_config_read(config, &lister.machine, NULL);
    return trace_peak_live_blocks_by(
        plan->trace, (BlockLister){lists ? list_blocks : NULL, &lister}, blocks, error);
}
