#include <umsim/policy.h>

/* With fewer CTAs than GPUs, the first GPUs get one each. */
static void schedule(UmsimContext *context, UmsimSchedule *schedule)
{
    (void)context;
    umsim_deal_ctas(schedule, schedule->kernel->ctas, 1);
}

const UmsimPolicy contiguous_policy = {
    UMSIM_POLICY_HEADER,
    .name = "contiguous",
    .summary = "Each GPU runs one equal, contiguous share of the CTAs",
    .schedule = schedule,
};
