#include "models/policies/launch/plan.h"

enum { COUNTS_MOVEMENT };

static void dispatch(UmsimContext *context, const UmsimDispatch *dispatch)
{
    plan_update(context, dispatch);
    for (size_t i = 0; i < dispatch->submitted_count; i++) {
        const UmsimLaunch *launch = dispatch->submitted[i];
        Outlook outlook = plan_outlook(context, launch, umsim_parameter(context, COUNTS_MOVEMENT));
        plan_place(context, launch,
                   plan_earliest_finish(context, launch, &outlook, ALL_PROCESSORS));
    }
}

const UmsimPolicy eft_policy = {
    UMSIM_POLICY_HEADER,
    .name = "eft",
    .summary = "Gives each launch, as it is submitted, to the worker that would finish it first",
    .parameters = (const UmsimParameter[]){COUNTS_MOVEMENT_PARAMETER, {0}},
    .counters = PLAN_COUNTERS,
    .state_bytes = sizeof(Plan),
    .block_state_bytes = sizeof(PlannedBlock),
    .launch_state_bytes = sizeof(PlannedLaunch),
    .dispatch = dispatch,
};
