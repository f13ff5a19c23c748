#include <umsim/policy.h>

static void place(UmsimContext *context, UmsimFault *fault)
{
    (void)context;
    UMSIM_FOR_EACH_PAGE (page, &fault->unplaced)
        fault->destination[page] = (uint8_t)fault->requester;
}

const UmsimPolicy first_touch_policy = {
    UMSIM_POLICY_HEADER,
    .name = "first-touch",
    .summary = "A page's home is the first GPU that touches it",
    .place = place,
};
