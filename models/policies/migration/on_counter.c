#include <umsim/policy.h>

static void start(UmsimContext *context)
{
    if (!umsim_machine(context)->has_access_counters)
        umsim_fail(context, "it moves nothing without access_counters.enabled=on");
}

static void migrate(UmsimContext *context, UmsimFault *fault)
{
    if (fault->cause != UMSIM_CAUSE_ACCESS_COUNTER)
        umsim_map_in_place(context, fault, fault->pages);
}

const UmsimPolicy on_counter_policy = {
    UMSIM_POLICY_HEADER,
    .name = "on-counter",
    .summary = "A GPU maps a page where it is, and takes it when its access counter fires",
    .start = start,
    .migrate = migrate,
};
