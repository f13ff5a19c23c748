#include <umsim/policy.h>

enum { PERIOD, SATURATION };
enum { REMOTE_GAINS, LOCAL_GAINS };
enum { QUARTER = 250000 };

typedef struct {
    uint64_t since_ps, link_busy_ps, memory_busy_ps, share;
    UmsimProcessor watched_home; /* whose data comes over the link that is being watched */
} Gpu;

typedef struct {
    UmsimCache *cache;
    Gpu gpus[UMSIM_NOWHERE];
} State;

static void start(UmsimContext *context)
{
    State *state = umsim_state(context);
    state->cache = umsim_cache_new(context, UMSIM_IN_L2, UMSIM_FLUSH, 2 * (uint64_t)QUARTER);
    UMSIM_FOR_EACH_PROCESSOR (gpu, umsim_machine(context)->gpus)
        state->gpus[gpu].share = 2 * (uint64_t)QUARTER;
}

static uint64_t inbound_busy_ps(UmsimContext *context, UmsimProcessor gpu, UmsimProcessor home)
{
    unsigned direction = 0, link = umsim_inbound_link(context, gpu, home, &direction);
    return umsim_link_busy_ps(context, link, direction);
}

static void cache(UmsimContext *context, UmsimRequest *request)
{
    State *state = umsim_state(context);
    Gpu *gpu = &state->gpus[request->requester];
    request->cache = state->cache;
    uint64_t now_ps = umsim_now_ps(context), elapsed_ps = now_ps - gpu->since_ps;
    if (elapsed_ps < umsim_parameter(context, PERIOD))
        return;
    uint64_t full_ps = elapsed_ps / 1000000 * umsim_parameter(context, SATURATION),
             share = gpu->share;
    uint64_t memory_busy_ps = umsim_memory_busy_ps(context, request->requester);
    bool link_is_full = inbound_busy_ps(context, request->requester, gpu->watched_home) >=
                        gpu->link_busy_ps + full_ps;
    bool memory_is_full = memory_busy_ps >= gpu->memory_busy_ps + full_ps;
    if (link_is_full && share < (memory_is_full ? 2 : 3) * (uint64_t)QUARTER)
        share += QUARTER;
    else if (memory_is_full && share > (link_is_full ? 2 : 1) * (uint64_t)QUARTER)
        share -= QUARTER;
    if (share != gpu->share) {
        umsim_count(context, share > gpu->share ? REMOTE_GAINS : LOCAL_GAINS, 1);
        umsim_cache_resize(state->cache, request->requester, share);
    }
    *gpu = (Gpu){now_ps, inbound_busy_ps(context, request->requester, request->home),
                 memory_busy_ps, share, request->home};
}

const UmsimPolicy l2_partition_policy = {
    UMSIM_POLICY_HEADER,
    .name = "l2-partition",
    .summary =
        "L2 shifts ways to remote lines while the link is saturated, and back while memory is",
    .paper = "Milic et al., MICRO 2017",
    .parameters =
        (const UmsimParameter[]){
            {"period", UMSIM_TIME, "5us", 1000000, UINT64_C(1000000000000), "Between decisions"},
            {"saturation", UMSIM_RATIO, "90%", 0, 1000000,
             "The share of a period for which a saturated link or memory is busy"},
            {0},
        },
    .counters = (const char *const[]){"remote_gains", "local_gains", NULL},
    .state_bytes = sizeof(State),
    .start = start,
    .cache = cache,
};
