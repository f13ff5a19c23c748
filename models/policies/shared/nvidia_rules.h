/* NVIDIA's policies, for a policy that fills their roles but leaves some memory to them. */
#pragma once

#include <umsim/policy.h>

typedef struct {
    UmsimContext *migration, *tree, *thrashing, *replication, *lru;
} NvidiaRules;

#define ASK(delegate, hook, event) umsim_policy_of(delegate)->hook(delegate, event)

static inline NvidiaRules nvidia_rules_start(UmsimContext *context)
{
    NvidiaRules rules;
    rules.migration = umsim_delegate(context, "nvidia-migration");
    rules.tree = umsim_delegate(context, "nvidia-tree");
    rules.thrashing = umsim_delegate(context, "nvidia-thrashing");
    rules.replication = umsim_delegate(context, "read-mostly");
    rules.lru = umsim_delegate(context, "fault-lru");
    return rules;
}

/* The program's advice comes first. And without counters, a mapping would be a decision that
 * nothing could correct. */
static inline bool nvidia_rules_apply(UmsimContext *context, const UmsimFault *fault)
{
    return !umsim_machine(context)->has_access_counters || fault->advice->read_mostly ||
           fault->advice->preferred != UMSIM_NOWHERE;
}
