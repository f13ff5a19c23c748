#include <umsim/policy.h>

enum { MULTIPLE };

/* With fewer CTAs than GPUs, the first GPUs get one each. */
static void schedule(UmsimContext *context, UmsimSchedule *schedule)
{
    uint64_t ctas = schedule->kernel->ctas, multiple = umsim_parameter(context, MULTIPLE);
    uint64_t step = multiple * schedule->ranks;
    umsim_deal_ctas(schedule, multiple > 1 ? (ctas + step - 1) / step * step : ctas, 1);
}

const UmsimPolicy contiguous_policy = {
    UMSIM_POLICY_HEADER,
    .name = "contiguous",
    .summary = "Each GPU runs one equal, contiguous share of the CTAs",
    .parameters =
        (const UmsimParameter[]){
            {"multiple", UMSIM_COUNT, "1", 1, 1 << 20,
             "Shares are rounded up to this many CTAs, so the last GPUs may get fewer"},
            {0},
        },
    .schedule = schedule,
};
