#include "models/replay/fidelity.h"

#include "models/hardware/groups/group_engine.h"
#include "models/hardware/sm/warp_engine.h"

static const char *what_policy_needs(const UmsimPolicy *policy)
{
    return policy->on_access               ? "sees every access"
           : policy->cache || policy->send ? "steers every remote request"
           : policy->translate             ? "steers every translation"
                                           : NULL;
}

/* Null if nothing stands in the fast engine's way. */
static char *find_obstacle(const Simulation *simulation)
{
    const PolicyRuntime *policies = simulation->policies;
    for (unsigned i = 0; i < policies->count; i++) {
        const UmsimPolicy *policy = &policies->all[i]->policy;
        if (what_policy_needs(policy))
            return g_strdup_printf("the policy %s %s", policy->name, what_policy_needs(policy));
    }
    if (policies->future || simulation->recorded_future)
        return g_strdup("the policy foresees every access");
    if (simulation->plan->spec.config.tlb.host_walks != HOST_WALKS_NEVER)
        return g_strdup("this machine's host takes part in translation (tlb.host_walks)");
    return NULL;
}

void install_engine(Simulation *simulation)
{
    const RunConfig *run = &simulation->plan->run;
    g_autofree char *obstacle = run->fidelity == FIDELITY_FAST ? find_obstacle(simulation) : NULL;
    if (obstacle)
        warn(simulation->warnings, "this was replayed in detail and not fast, since %s", obstacle);
    simulation->fidelity = obstacle ? FIDELITY_DETAILED : (Fidelity)run->fidelity;
    Machine *machine = simulation->machine;
    machine_install_engine(
        machine, (simulation->fidelity == FIDELITY_FAST ? group_engine_new : warp_engine_new)(
                     machine, run->seed, run->bundles_warps));
}
