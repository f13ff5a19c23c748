#include <umsim/policy.h>

enum { RECLASSIFIED };

static void start(UmsimContext *context)
{
    umsim_require_peers(context);
}

/* The second GPU's fault shows a page to be shared. Dealing out its lines costs one move. */
static void migrate(UmsimContext *context, UmsimFault *fault)
{
    UmsimPages known = {0};
    UMSIM_FOR_EACH_PAGE (page, &fault->pages) {
        bool *is_shared = umsim_page_state(context, fault->block, page);
        UmsimProcessors others = umsim_copies(fault->block, page) & ~UMSIM_ONLY(fault->requester);
        if (fault->requester == UMSIM_CPU || !(others & umsim_machine(context)->gpus)) {
            *is_shared &= umsim_copies(fault->block, page) == UMSIM_ONLY(fault->requester);
        } else if (*is_shared) {
            umsim_pages_add(&known, page);
        } else {
            *is_shared = true;
            umsim_pages_add(&fault->striped, page);
            umsim_count(context, RECLASSIFIED, 1);
        }
    }
    umsim_map_in_place(context, fault, known);
    fault->pinned = umsim_pages_or(fault->pinned, fault->striped);
    fault->sharers |= umsim_machine(context)->gpus;
}

const UmsimPolicy reactive_nuca_policy = {
    UMSIM_POLICY_HEADER,
    .name = "reactive-nuca",
    .summary = "A private page stays with its GPU; once shared, its lines are dealt over all",
    .paper = "Hardavellas et al., ISCA 2009",
    .counters = (const char *const[]){"shared_pages", NULL},
    .page_state_bytes = sizeof(bool),
    .start = start,
    .migrate = migrate,
    .needs = UMSIM_NEEDS_HARDWARE,
};
