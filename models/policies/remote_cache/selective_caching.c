#include <umsim/policy.h>

enum { SHARE, PROTECTION_FAULT };
enum { PROTECTION_FAULTS };
enum { UNUSED, PROTECTED, WRITABLE };

typedef struct {
    UmsimCache *protected_lines, *in_flight;
} State;

static void start(UmsimContext *context)
{
    State *state = umsim_state(context);
    state->protected_lines =
        umsim_cache_new(context, UMSIM_IN_L2, UMSIM_DIRECTORY, umsim_parameter(context, SHARE));
    state->in_flight = umsim_cache_new(context, UMSIM_IN_FLIGHT, UMSIM_FLUSH, 0);
}

static void cache(UmsimContext *context, UmsimRequest *request)
{
    if (request->home != UMSIM_CPU)
        return;
    const State *state = umsim_state(context);
    uint8_t *page = umsim_page_state(context, request->block, request->page);
    if (request->kind != UMSIM_LOAD && *page == PROTECTED) {
        request->ready_ps += umsim_parameter(context, PROTECTION_FAULT);
        umsim_count(context, PROTECTION_FAULTS, 1);
    }
    *page = request->kind != UMSIM_LOAD || *page == WRITABLE ? WRITABLE : PROTECTED;
    request->skips_l1 = *page == WRITABLE;
    request->cache = *page == WRITABLE ? state->in_flight : state->protected_lines;
}

const UmsimPolicy selective_caching_policy = {
    UMSIM_POLICY_HEADER,
    .name = "selective-caching",
    .summary =
        "Host pages are cached only while no GPU has written them; other loads merge in flight",
    .paper = "Agarwal et al., HPCA 2016",
    .parameters =
        (const UmsimParameter[]){
            {"share", UMSIM_RATIO, "50%", 0, 1000000, "Of L2, in quarters, for protected pages"},
            {"protection_fault", UMSIM_TIME, "10us", 0, UINT64_C(1000000000000),
             "The first write to a page that was cached"},
            {0},
        },
    .counters = (const char *const[]){"protection_faults", NULL},
    .state_bytes = sizeof(State),
    .page_state_bytes = sizeof(uint8_t),
    .start = start,
    .cache = cache,
};
