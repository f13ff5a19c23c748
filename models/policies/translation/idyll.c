#include <umsim/policy.h>

enum { OFFSETS, SHOOTDOWN };
enum { FILTERED, BUFFERED };

static void invalidate(UmsimContext *context, UmsimInvalidation *invalidation)
{
    uint64_t offsets = umsim_parameter(context, OFFSETS);
    uint64_t answer_ps = 2 * umsim_latency_ps(context, UMSIM_CPU, invalidation->gpu) +
                         umsim_parameter(context, SHOOTDOWN);
    invalidation->walks =
        invalidation->is_mapped ? (invalidation->walks + offsets - 1) / offsets : 0;
    invalidation->awaits_walks = false;
    invalidation->wait_ps = invalidation->wait_ps < answer_ps ? invalidation->wait_ps : answer_ps;
    umsim_count(context, invalidation->is_mapped ? BUFFERED : FILTERED, 1);
}

const UmsimPolicy idyll_policy = {
    UMSIM_POLICY_HEADER,
    .name = "idyll",
    .summary =
        "Only GPUs that map a page hear of its move, and they update their page tables lazily",
    .paper = "Li et al., MICRO 2023",
    .parameters =
        (const UmsimParameter[]){
            {"offsets", UMSIM_COUNT, "16", 1, 512, "Pages whose invalidations share one walk"},
            {"shootdown", UMSIM_TIME, "100ns", 0, UINT64_C(1000000000000),
             "Before the GPU answers"},
            {0},
        },
    .counters = (const char *const[]){"filtered", "buffered", NULL},
    .invalidate = invalidate,
};
