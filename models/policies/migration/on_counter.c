#include <umsim/policy.h>

static void start(UmsimContext *context)
{
    if (!umsim_machine(context)->has_access_counters)
        umsim_fail(context, "it moves nothing without access_counters.enabled=on");
}

static void migrate(UmsimContext *context, UmsimFault *fault)
{
    if (fault->requester == UMSIM_CPU || fault->cause == UMSIM_CAUSE_ACCESS_COUNTER)
        return;
    UmsimPages free_to_stay = umsim_pages_without(fault->pages, fault->pinned);
    UMSIM_FOR_EACH_PAGE (page, &free_to_stay) {
        UmsimProcessor home = umsim_closest_copy(context, fault->block, page, fault->requester);
        if (umsim_can_reach(context, home) & UMSIM_ONLY(fault->requester))
            fault->destination[page] = (uint8_t)home;
    }
}

const UmsimPolicy on_counter_policy = {
    UMSIM_POLICY_HEADER,
    .name = "on-counter",
    .summary = "A GPU maps a page where it is, and takes it when its access counter fires",
    .start = start,
    .migrate = migrate,
};
