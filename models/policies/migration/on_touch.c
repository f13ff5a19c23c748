#include <umsim/policy.h>

static void migrate(UmsimContext *context, UmsimFault *fault)
{
    (void)context;
    UmsimPages free_to_move = umsim_pages_without(fault->pages, fault->pinned);
    UMSIM_FOR_EACH_PAGE (page, &free_to_move)
        fault->destination[page] = (uint8_t)fault->requester;
}

const UmsimPolicy on_touch_policy = {
    UMSIM_POLICY_HEADER,
    .name = "on-touch",
    .summary = "A page moves to whoever faults on it, whatever its preferred location",
    .migrate = migrate,
};
