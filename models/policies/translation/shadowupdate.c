#include <umsim/policy.h>

enum { UPDATES };

/* A filter of 256 fingerprints, and a table of 256 pages that are on their way. */
enum { TRACKER_BITS = 256 * 11 + 256 * (36 + 40 + 1) };

static void start(UmsimContext *context)
{
    umsim_declare_storage(context, (uint64_t)TRACKER_BITS * umsim_machine(context)->gpu_count);
}

static void invalidate(UmsimContext *context, UmsimInvalidation *invalidation)
{
    invalidation->carries_mapping = true;
    umsim_count_on(context, invalidation->gpu, UPDATES, umsim_pages_count(invalidation->pages));
}

const UmsimPolicy shadowupdate_policy = {
    UMSIM_POLICY_HEADER,
    .name = "shadowupdate",
    .summary = "The invalidation of a moving page carries its new mapping, so no GPU faults on it "
               "again",
    .paper = "Kim et al., ISCA 2026",
    .gpu_counters = (const char *const[]){"updates", NULL},
    .start = start,
    .invalidate = invalidate,
};
