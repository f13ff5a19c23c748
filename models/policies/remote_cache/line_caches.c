/* Designs that put every remote line in one cache, and differ in its place and coherence. */
#include <umsim/policy.h>

enum { SHARE, HARDWARE_COHERENCE };

static void make(UmsimContext *context, UmsimStorage storage, UmsimCoherence coherence)
{
    *(UmsimCache **)umsim_state(context) =
        umsim_cache_new(context, storage, coherence, umsim_parameter(context, SHARE));
}

static void use_cache(UmsimContext *context, UmsimRequest *request)
{
    request->cache = *(UmsimCache **)umsim_state(context);
}

static void start_l15(UmsimContext *context)
{
    make(context, UMSIM_IN_L2, UMSIM_FLUSH);
}

static void start_carve(UmsimContext *context)
{
    make(context, UMSIM_IN_MEMORY,
         umsim_parameter(context, HARDWARE_COHERENCE) ? UMSIM_BROADCAST : UMSIM_FLUSH);
}

static void cache_whole_lines(UmsimContext *context, UmsimRequest *request)
{
    use_cache(context, request);
    request->sectors = UMSIM_WHOLE_LINE;
}

static void start_umh(UmsimContext *context)
{
    make(context, UMSIM_IN_MEMORY, UMSIM_WRITE_BACK);
}

/* The host's directory passes a miss on to a GPU that holds the line, if that is quicker to reach.
 */
static void ask_directory(UmsimContext *context, UmsimRequest *request)
{
    cache_whole_lines(context, request);
    UmsimProcessor requester = request->requester;
    if (request->kind != UMSIM_LOAD ||
        umsim_cache_holds(request->cache, requester, request->address))
        return;
    UMSIM_FOR_EACH_PROCESSOR (gpu, umsim_cache_sharers(request->cache, request->address))
        if (umsim_cache_holds(request->cache, gpu, request->address) &&
            umsim_bandwidth(context, requester, gpu) >
                umsim_bandwidth(context, requester, request->home)) {
            request->source = gpu;
            request->ready_ps += 2 * umsim_latency_ps(context, requester, request->home);
            umsim_count(context, 0, 1);
            return;
        }
}

const UmsimPolicy remote_l15_policy = {
    UMSIM_POLICY_HEADER,
    .name = "remote-l15",
    .summary = "A part of L2 holds only remote lines, and is flushed between kernels",
    .paper = "Arunkumar et al., ISCA 2017",
    .parameters =
        (const UmsimParameter[]){
            {"share", UMSIM_RATIO, "50%", 0, 1000000, "Of L2, in quarters"},
            {0},
        },
    .state_bytes = sizeof(UmsimCache *),
    .start = start_l15,
    .cache = use_cache,
};

const UmsimPolicy carve_policy = {
    UMSIM_POLICY_HEADER,
    .name = "carve",
    .summary = "A part of GPU memory caches remote lines",
    .paper = "Young et al., MICRO 2018",
    .parameters =
        (const UmsimParameter[]){
            {"share", UMSIM_RATIO, "6.25%", 0, 1000000, "Of GPU memory"},
            {"hardware_coherence", UMSIM_SWITCH, "on", 0, 1,
             "Writes to shared lines broadcast invalidations; otherwise each kernel flushes the "
             "cache"},
            {0},
        },
    .state_bytes = sizeof(UmsimCache *),
    .start = start_carve,
    .cache = cache_whole_lines,
};

const UmsimPolicy umh_policy = {
    UMSIM_POLICY_HEADER,
    .name = "umh",
    .summary = "GPU memory is a write-back cache of host memory, kept coherent by a directory",
    .paper = "Ziabari et al., TACO 2016",
    .parameters =
        (const UmsimParameter[]){
            {"share", UMSIM_RATIO, "95%", 0, 1000000, "Of GPU memory"},
            {0},
        },
    .counters = (const char *const[]){"forwarded", NULL},
    .state_bytes = sizeof(UmsimCache *),
    .start = start_umh,
    .cache = ask_directory,
};
