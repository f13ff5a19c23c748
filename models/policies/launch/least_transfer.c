#include "models/policies/launch/plan.h"

enum { THRESHOLD };
enum { MILLION = 1000000 };

typedef struct {
    Plan plan;
    UmsimProcessor last_dealt;
} State;

static UmsimProcessor choose_gpu(UmsimContext *context, UmsimProcessors gpus,
                                 const Outlook *outlook)
{
    State *state = umsim_state(context);
    UmsimProcessor richest = umsim_processors_next(gpus, 0);
    UMSIM_FOR_EACH_PROCESSOR (gpu, gpus)
        if (outlook->present_pages[gpu] > outlook->present_pages[richest])
            richest = gpu;
    if (outlook->present_pages[richest] * MILLION >
        outlook->pages * umsim_parameter(context, THRESHOLD))
        return richest;
    UmsimProcessor next = umsim_processors_next(gpus, state->last_dealt + 1);
    return state->last_dealt = next != UMSIM_NOWHERE ? next : umsim_processors_next(gpus, 0);
}

static void dispatch(UmsimContext *context, const UmsimDispatch *dispatch)
{
    plan_update(context, dispatch);
    for (size_t i = 0; i < dispatch->submitted_count; i++) {
        const UmsimLaunch *launch = dispatch->submitted[i];
        Outlook outlook = plan_outlook(context, launch, true);
        UmsimProcessor gpu = choose_gpu(context, launch->kernel->gpus, &outlook);
        plan_place(context, launch,
                   plan_earliest_finish(context, launch, &outlook, UMSIM_ONLY(gpu)));
    }
}

const UmsimPolicy least_transfer_policy = {
    UMSIM_POLICY_HEADER,
    .name = "least-transfer",
    .summary = "Gives each launch to the GPU that will hold most of its data, however busy that is",
    .paper = "GrCUDA (necst/grcuda), MinimizeTransferSizeDeviceSelectionPolicy",
    .parameters =
        (const UmsimParameter[]){
            {"threshold", UMSIM_RATIO, "10%", 0, MILLION,
             "Unless a GPU holds more than this of a launch's data, the GPUs take turns"},
            {0},
        },
    .counters = PLAN_COUNTERS,
    .state_bytes = sizeof(State),
    .block_state_bytes = sizeof(PlannedBlock),
    .launch_state_bytes = sizeof(PlannedLaunch),
    .dispatch = dispatch,
};
