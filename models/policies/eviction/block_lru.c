#include <umsim/policy.h>

static uint64_t stamp(UmsimContext *context, UmsimBlock *block)
{
    return *(uint64_t *)umsim_block_state(context, block) = ++*(uint64_t *)umsim_state(context);
}

static void on_frame(UmsimContext *context, const UmsimFrameEvent *event)
{
    if (event->change != UMSIM_FRAME_EMPTIED)
        umsim_rank_frame(context, event->gpu, event->frame, 0, stamp(context, event->block));
}

static void on_access(UmsimContext *context, const UmsimAccess *access)
{
    if (access->home != UMSIM_CPU)
        stamp(context, access->block);
}

/* A frame catches up with its block's stamp when it comes to the front. */
static void evict(UmsimContext *context, UmsimEviction *eviction)
{
    UmsimProcessor gpu = eviction->gpu;
    uint64_t rank = 0;
    while ((eviction->victim = umsim_lowest_frame(context, gpu, 0, &rank)) != UMSIM_NO_FRAME) {
        const uint64_t *latest =
            umsim_block_state(context, umsim_frame_block(context, gpu, eviction->victim, NULL));
        if (rank == *latest)
            break;
        umsim_rank_frame(context, gpu, eviction->victim, 0, *latest);
    }
    eviction->also = umsim_pages_range(0, UMSIM_MOST_PAGES);
}

const UmsimPolicy block_lru_policy = {
    UMSIM_POLICY_HEADER,
    .name = "block-lru",
    .summary = "Evicts all frames of the 2 MiB block that was least recently accessed",
    .paper = "Ganguly, Zhang, Yang and Melhem, ISCA 2019 (its 2 MiB baseline)",
    .state_bytes = sizeof(uint64_t),
    .block_state_bytes = sizeof(uint64_t),
    .evict = evict,
    .on_frame = on_frame,
    .on_access = on_access,
};
