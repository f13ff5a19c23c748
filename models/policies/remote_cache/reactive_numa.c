#include <umsim/policy.h>

enum { THRESHOLD, PAGE_SHARE, BLOCK_SHARE, RELOCATION };
enum { RELOCATED };

typedef struct {
    UmsimCache *blocks, *pages;
} State;

static void start(UmsimContext *context)
{
    State *state = umsim_state(context);
    state->blocks = umsim_cache_new(context, UMSIM_IN_L2, UMSIM_DIRECTORY,
                                    umsim_parameter(context, BLOCK_SHARE));
    state->pages = umsim_cache_new(context, UMSIM_IN_MEMORY, UMSIM_DIRECTORY,
                                   umsim_parameter(context, PAGE_SHARE));
}

/* The directory still lists a GPU that lost the line for lack of room, but not one that was
 * invalidated. So it tells refetches from coherence misses. */
static void cache(UmsimContext *context, UmsimRequest *request)
{
    const State *state = umsim_state(context);
    UmsimProcessor gpu = request->requester;
    uint32_t *refetches = &umsim_page_counts(context, request->block, request->page)[gpu];
    uint64_t threshold = umsim_parameter(context, THRESHOLD);
    if (*refetches < threshold && request->kind == UMSIM_LOAD &&
        umsim_cache_sharers(state->blocks, request->address) & UMSIM_ONLY(gpu) &&
        !umsim_cache_holds(state->blocks, gpu, request->address) && ++*refetches == threshold) {
        request->ready_ps += umsim_parameter(context, RELOCATION);
        umsim_count(context, RELOCATED, 1);
    }
    request->cache = *refetches < threshold ? state->blocks : state->pages;
}

const UmsimPolicy reactive_numa_policy = {
    UMSIM_POLICY_HEADER,
    .name = "reactive-numa",
    .summary = "Remote lines go to a small cache, until a page is refetched so often that it is "
               "cached in memory",
    .paper = "Falsafi and Wood, ISCA 1997",
    .parameters =
        (const UmsimParameter[]){
            {"threshold", UMSIM_COUNT, "64", 1, UINT32_MAX,
             "Refetches of a page's lines before it is relocated"},
            {"page_share", UMSIM_RATIO, "6.25%", 0, 1000000, "Of GPU memory, for relocated pages"},
            {"block_share", UMSIM_RATIO, "25%", 0, 1000000, "Of L2, in quarters, for the rest"},
            {"relocation", UMSIM_TIME, "5us", 0, UINT64_C(1000000000000),
             "The trap that relocates a page"},
            {0},
        },
    .counters = (const char *const[]){"relocated_pages", NULL},
    .state_bytes = sizeof(State),
    .start = start,
    .cache = cache,
};
