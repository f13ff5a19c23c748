#include <umsim/policy.h>

static void on_frame(UmsimContext *context, const UmsimFrameEvent *event)
{
    if (event->change != UMSIM_FRAME_FILLED)
        return;
    *(uint64_t *)umsim_frame_state(context, event->gpu, event->frame) = 0;
    umsim_rank_frame(context, event->gpu, event->frame, 0, 0);
}

static void on_access(UmsimContext *context, const UmsimAccess *access)
{
    UmsimFrame frame = umsim_frame_of(context, access->block, access->home, access->page);
    if (frame != UMSIM_NO_FRAME)
        umsim_rank_frame(context, access->home, frame, 0,
                         *(uint64_t *)umsim_frame_state(context, access->home, frame) +=
                         access->count);
}

static void evict(UmsimContext *context, UmsimEviction *eviction)
{
    eviction->victim = umsim_lowest_frame(context, eviction->gpu, 0, NULL);
}

const UmsimPolicy lfu_policy = {
    UMSIM_POLICY_HEADER,
    .name = "lfu",
    .summary =
        "Evicts the frame with the fewest accesses since it was filled; the oldest of equals",
    .frame_state_bytes = sizeof(uint64_t), /* accesses */
    .evict = evict,
    .on_frame = on_frame,
    .on_access = on_access,
};
