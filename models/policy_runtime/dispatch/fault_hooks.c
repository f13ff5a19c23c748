#include "models/policy_runtime/dispatch/fault_hooks.h"

#include "models/base/destinations.h"

typedef void (*FaultHook)(UmsimContext *context, UmsimFault *fault);

static void ask(UmsimContext *policy, FaultHook hook, UmsimFault *fault)
{
    UmsimPages wanted = fault->pages;
    hook(policy, fault);
    fault->pages = wanted;
}

static bool destinations_are_possible(UmsimContext *policy, const UmsimFault *fault)
{
    const PolicyWorld *world = policy->world;
    UmsimPages pages = umsim_pages_or(fault->pages, fault->along);
    while (umsim_pages_any(pages)) {
        UmsimProcessor to = UMSIM_NOWHERE;
        UmsimPages group = destinations_take_group(fault, &pages, &to);
        if (!context_has_processor(policy, to) ||
            !can_reach(world->space->topology, fault->requester, to)) {
            context_fail(
                policy, "sent page 0x%" PRIx64 " to processor %u, which processor %u cannot reach",
                fault->block_address + umsim_pages_next(&group, 0) * world->description.page_bytes,
                to, fault->requester);
            return false;
        }
    }
    return true;
}

/* Returns false if every page is throttled. */
static bool throttle(UmsimContext *policy, UmsimFault *fault)
{
    if (!policy)
        return true;
    ask(policy, policy->policy.throttle, fault);
    fault->throttled = umsim_pages_and(fault->throttled, fault->pages);
    fault->pages = umsim_pages_without(fault->pages, fault->throttled);
    return umsim_pages_any(fault->pages);
}

/* Only an oracle pass has no policy for this, and nothing faults there. */
static bool migrate(UmsimContext *policy, UmsimFault *fault)
{
    if (fault->requester != UMSIM_CPU)
        fault->unplaced = umsim_pages_without(fault->pages, compact_get(fault->block->placed));
    ask(policy, policy->policy.migrate, fault);
    return destinations_are_possible(policy, fault);
}

/* Pages may come along only if they are of this region, unplaced, and not wanted by anyone. */
static bool place(UmsimContext *policy, UmsimFault *fault)
{
    const UmsimBlock *block = fault->block;
    if (policy && policy->policy.place && umsim_pages_any(fault->unplaced))
        ask(policy, policy->policy.place, fault);
    UmsimPages settled =
        umsim_pages_or(compact_get(block->placed), block_held_by_others(block, UMSIM_NOWHERE));
    fault->along = umsim_pages_without(
        umsim_pages_and(fault->along, umsim_pages_range(fault->first_page, fault->end_page)),
        umsim_pages_or(umsim_pages_or(fault->pages, fault->throttled), settled));
    return !policy || destinations_are_possible(policy, fault);
}

void fault_hooks_choose_duplicates(const PolicyRuntime *runtime, UmsimFault *fault)
{
    UmsimContext *policy = runtime->roles[ROLE_REPLICATION];
    if (policy)
        ask(policy, policy->policy.replicate, fault);
    if (fault->requester == UMSIM_CPU)
        fault->mirror = (UmsimPages){0};
}

void fault_hooks_choose_destinations(const PolicyRuntime *runtime, UmsimFault *fault)
{
    if (throttle(runtime->roles[ROLE_THRASHING], fault) &&
        migrate(runtime->roles[ROLE_MIGRATION], fault) &&
        place(runtime->roles[ROLE_PLACEMENT], fault))
        fault_hooks_choose_duplicates(runtime, fault);
    else
        fault->pages = (UmsimPages){0};
}

void fault_hooks_choose_prefetch(const PolicyRuntime *runtime, UmsimFault *fault)
{
    UmsimContext *policy = runtime->roles[ROLE_PREFETCH];
    if (policy)
        ask(policy, policy->policy.prefetch, fault);
}
