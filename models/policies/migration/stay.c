#include <umsim/policy.h>

static void migrate(UmsimContext *context, UmsimFault *fault)
{
    UMSIM_FOR_EACH_PAGE (page, &fault->pages) {
        UmsimProcessor home = umsim_closest_copy(context, fault->block, page, fault->requester);
        if (home == UMSIM_NOWHERE)
            home = fault->requester;
        else if (fault->requester == UMSIM_CPU ||
                 !(umsim_can_reach(context, home) & UMSIM_ONLY(fault->requester)))
            home = UMSIM_CPU;
        fault->destination[page] = (uint8_t)home;
    }
}

const UmsimPolicy stay_policy = {
    UMSIM_POLICY_HEADER,
    .name = "stay",
    .summary = "GPUs map a page where it is; it goes to the host if one cannot reach it, or the "
               "CPU wants it",
    .migrate = migrate,
};
