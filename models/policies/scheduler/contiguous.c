#include <umsim/policy.h>

enum { MULTIPLE };

/* With fewer CTAs than GPUs, the first GPUs get one each. */
static void schedule(UmsimContext *context, UmsimSchedule *schedule)
{
    (void)context;
    umsim_deal_ctas(schedule, schedule->kernel->ctas, 1);
}

static void schedule_rounded(UmsimContext *context, UmsimSchedule *schedule)
{
    uint64_t step = umsim_parameter(context, MULTIPLE) * schedule->ranks;
    umsim_deal_ctas(schedule, (schedule->kernel->ctas + step - 1) / step * step, 1);
}

const UmsimPolicy contiguous_policy = {
    UMSIM_POLICY_HEADER,
    .name = "contiguous",
    .summary = "Each GPU runs one equal, contiguous share of the CTAs",
    .schedule = schedule,
};

const UmsimPolicy rounded_shares_policy = {
    UMSIM_POLICY_HEADER,
    .name = "rounded-shares",
    .summary =
        "Contiguous shares that are rounded up, as in MGPUSim, so the last GPUs may get fewer",
    .parameters =
        (const UmsimParameter[]){
            {"multiple", UMSIM_COUNT, "64", 1, 1 << 20,
             "The CTAs of a share are a multiple of this"},
            {0},
        },
    .schedule = schedule_rounded,
};
