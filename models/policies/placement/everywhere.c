#include <umsim/policy.h>

static void allocate(UmsimContext *context, UmsimAllocation *allocation)
{
    (void)context;
    allocation->kind = UMSIM_MEMORY_EVERYWHERE;
}

const UmsimPolicy everywhere_policy = {
    UMSIM_POLICY_HEADER,
    .name = "everywhere",
    .summary = "Everything is local to everyone and takes no room",
    .needs = UMSIM_IS_BOUND,
    .allocate = allocate,
};
