#include <umsim/policy.h>

/* An access makes its frame's rank unknown, which is lowest; eviction works it out again. */
enum { UNKNOWN };

static void on_frame(UmsimContext *context, const UmsimFrameEvent *event)
{
    if (event->change == UMSIM_FRAME_FILLED)
        umsim_rank_frame(context, event->gpu, event->frame, 0, UNKNOWN);
}

static void on_access(UmsimContext *context, const UmsimAccess *access)
{
    umsim_rank_frame(context, access->home,
                     umsim_frame_of(context, access->block, access->home, access->page), 0,
                     UNKNOWN);
}

static uint64_t rank_of(UmsimContext *context, UmsimProcessor gpu, UmsimFrame frame)
{
    unsigned first = 0;
    const UmsimBlock *block = umsim_frame_block(context, gpu, frame, &first);
    uint64_t soonest = UMSIM_NEVER - 1;
    for (unsigned page = first; page < first + umsim_machine(context)->pages_per_frame; page++) {
        uint64_t use = umsim_next_use(context, block, page);
        /* A page that the CPU uses next is of no use here. */
        if (use < soonest && umsim_use(context, use)->processor != UMSIM_CPU)
            soonest = use;
    }
    return UMSIM_NEVER - soonest;
}

static void evict(UmsimContext *context, UmsimEviction *eviction)
{
    UmsimProcessor gpu = eviction->gpu;
    uint64_t rank = 0;
    while ((eviction->victim = umsim_lowest_frame(context, gpu, 0, &rank)) != UMSIM_NO_FRAME &&
           rank == UNKNOWN)
        umsim_rank_frame(context, gpu, eviction->victim, 0,
                         rank_of(context, gpu, eviction->victim));
}

const UmsimPolicy belady_policy = {
    UMSIM_POLICY_HEADER,
    .name = "belady",
    .summary = "Evicts the frame whose next use is farthest away",
    .paper = "Belady, IBM Systems Journal 1966",
    .needs = UMSIM_NEEDS_FUTURE | UMSIM_IS_BOUND,
    .evict = evict,
    .on_frame = on_frame,
    .on_access = on_access,
};
