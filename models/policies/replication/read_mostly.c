#include <umsim/policy.h>

static void replicate(UmsimContext *context, UmsimFault *fault)
{
    (void)context;
    if (fault->advice->read_mostly)
        fault->duplicate = umsim_pages_range(fault->first_page, fault->end_page);
}

const UmsimPolicy read_mostly_policy = {
    UMSIM_POLICY_HEADER,
    .name = "read-mostly",
    .summary = "Readers of memory advised as read-mostly each get a copy",
    .paper = "NVIDIA open-gpu-kernel-modules 595.45.04, uvm_va_block.c",
    .replicate = replicate,
};
