#include <umsim/policy.h>

typedef struct {
    UmsimProcessors served;
} Launch;

/* With fewer CTAs than GPUs, the first GPUs get one each. */
static void schedule(UmsimContext *context, UmsimSchedule *schedule)
{
    (void)context;
    Launch *launch = schedule->kernel_state;
    if (launch->served & UMSIM_ONLY(schedule->gpu))
        return;
    launch->served |= UMSIM_ONLY(schedule->gpu);
    UmsimProcessors gpus = schedule->kernel->gpus;
    uint64_t count = (uint64_t)__builtin_popcountll(gpus);
    uint64_t rank = (uint64_t)__builtin_popcountll(gpus & (UMSIM_ONLY(schedule->gpu) - 1));
    uint64_t share = schedule->kernel->ctas / count, extra = schedule->kernel->ctas % count;
    schedule->first_cta = rank * share + (rank < extra ? rank : extra);
    schedule->cta_count = share + (rank < extra);
}

const UmsimPolicy contiguous_policy = {
    UMSIM_POLICY_HEADER,
    .name = "contiguous",
    .summary = "Each GPU runs one equal, contiguous share of the CTAs",
    .kernel_state_bytes = sizeof(Launch),
    .schedule = schedule,
};
