#include <umsim/policy.h>

static void allocate(UmsimContext *context, UmsimAllocation *allocation)
{
    (void)context;
    if (allocation->kind != UMSIM_MEMORY_DEVICE)
        allocation->kind = UMSIM_MEMORY_PINNED;
}

const UmsimPolicy pinned_host_policy = {
    UMSIM_POLICY_HEADER,
    .name = "pinned-host",
    .summary = "Everything is pinned in host memory, and mapped in advance",
    .allocate = allocate,
};
