#include <umsim/policy.h>

static void replicate(UmsimContext *context, UmsimFault *fault)
{
    (void)context;
    /* Otherwise every page prefetched for a writer would fault again when written. */
    fault->duplicate = umsim_pages_any(fault->writes)
                           ? fault->pages
                           : umsim_pages_range(fault->first_page, fault->end_page);
}

const UmsimPolicy on_read_policy = {
    UMSIM_POLICY_HEADER,
    .name = "on-read",
    .summary = "Every reader gets a copy, and a write collapses the copies",
    .replicate = replicate,
};
