/* Two rules choose between the CPU's m workers and the GPUs' k, and the launch then goes to the
 * worker of that kind on which it starts first. Moving data costs nothing in their model. */
#include "models/policies/launch/plan.h"

static bool belongs_on_cpu(const UmsimContext *context, const Plan *plan, const UmsimLaunch *launch,
                           PlannedLaunch on_gpu)
{
    /* The CPU alone would take longer than all that is before the launch, and the launch too. */
    if (launch->cpu_time_ps >= on_gpu.end_ps - plan->origin_ps)
        return false;
    /* This is cpu / sqrt(m) <= gpu / sqrt(k), squared. */
    double cpus = 0;
    for (uint32_t worker = 0; worker < plan->worker_count; worker++)
        cpus += umsim_worker_processor(context, worker) == UMSIM_CPU;
    double gpus = plan->worker_count - cpus;
    double cpu_ps = (double)launch->cpu_time_ps, gpu_ps = (double)launch->gpu_time_ps;
    return cpu_ps * cpu_ps * gpus <= gpu_ps * gpu_ps * cpus;
}

static void dispatch(UmsimContext *context, const UmsimDispatch *dispatch)
{
    const Plan *plan = plan_update(context, dispatch);
    for (size_t i = 0; i < dispatch->submitted_count; i++) {
        const UmsimLaunch *launch = dispatch->submitted[i];
        Outlook outlook = plan_outlook(context, launch, false);
        PlannedLaunch slot =
            plan_earliest_finish(context, launch, &outlook, umsim_machine(context)->gpus);
        if (belongs_on_cpu(context, plan, launch, slot))
            slot = plan_earliest_finish(context, launch, &outlook, UMSIM_ONLY(UMSIM_CPU));
        plan_place(context, launch, slot);
    }
}

const UmsimPolicy er_ls_policy = {
    UMSIM_POLICY_HEADER,
    .name = "er-ls",
    .summary =
        "Chooses CPU or GPU for each launch by its speed-up and the numbers of workers, then "
        "the worker that is free first",
    .paper = "Amaris, Lucarelli, Mommessin and Trystram, CCPE 2019",
    .counters = PLAN_COUNTERS,
    .state_bytes = sizeof(Plan),
    .block_state_bytes = sizeof(PlannedBlock),
    .launch_state_bytes = sizeof(PlannedLaunch),
    .dispatch = dispatch,
};
