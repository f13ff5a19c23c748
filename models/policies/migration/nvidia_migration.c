#include <umsim/policy.h>

enum { MAP_REMOTE_ON_ATOMICS };

static bool reaches(UmsimContext *context, UmsimProcessor processor, UmsimProcessor home)
{
    return umsim_can_reach(context, home) & UMSIM_ONLY(processor);
}

/* The driver's rules in its own order: the first that applies wins. */
static UmsimProcessor destination_of(UmsimContext *context, const UmsimFault *fault, unsigned page)
{
    const UmsimAdvice *advice = fault->advice;
    UmsimProcessor requester = fault->requester;
    if (advice->read_mostly || advice->preferred == requester)
        return requester;
    if (umsim_pages_has(&fault->pinned, page))
        return fault->destination[page];
    UmsimProcessor closest = umsim_closest_copy(context, fault->block, page, requester);
    if (advice->accessed_by & UMSIM_ONLY(requester) && fault->cause != UMSIM_CAUSE_ACCESS_COUNTER &&
        reaches(context, requester, closest))
        return closest;
    if (umsim_parameter(context, MAP_REMOTE_ON_ATOMICS) && umsim_pages_has(&fault->atomics, page) &&
        closest != UMSIM_CPU && umsim_fast_to(context, closest) & UMSIM_ONLY(requester))
        return closest;
    if (closest != requester && reaches(context, requester, advice->preferred))
        return advice->preferred;
    return requester;
}

static void migrate(UmsimContext *context, UmsimFault *fault)
{
    /* Without advice, pins or atomics, all pages go to the requester, as they do by default. */
    if (fault->advice->preferred == UMSIM_NOWHERE && !fault->advice->accessed_by &&
        !umsim_pages_any(umsim_pages_or(fault->pinned, fault->atomics)))
        return;
    UMSIM_FOR_EACH_PAGE (page, &fault->pages)
        fault->destination[page] = (uint8_t)destination_of(context, fault, page);
}

const UmsimPolicy nvidia_migration_policy = {
    UMSIM_POLICY_HEADER,
    .name = "nvidia-migration",
    .summary = "Pages move to whoever faults, even between NVLink peers, unless advice or a pin "
               "keeps them",
    .paper = "NVIDIA open-gpu-kernel-modules 595.45.04, uvm_va_block.c",
    .parameters =
        (const UmsimParameter[]){
            {"map_remote_on_atomics", UMSIM_SWITCH, "off", 0, 1,
             "A system-wide atomic maps a fast peer's page instead of moving it"},
            {0},
        },
    .migrate = migrate,
};
