#include <umsim/policy.h>

/* Of equal ranks, the first to join the queue is the lowest. */
static void on_frame(UmsimContext *context, const UmsimFrameEvent *event)
{
    if (event->change == UMSIM_FRAME_FILLED)
        umsim_rank_frame(context, event->gpu, event->frame, 0, 0);
}

static void evict(UmsimContext *context, UmsimEviction *eviction)
{
    eviction->victim = umsim_lowest_frame(context, eviction->gpu, 0, NULL);
}

const UmsimPolicy fifo_policy = {
    UMSIM_POLICY_HEADER, .name = "fifo",       .summary = "Evicts the frame that was filled first",
    .evict = evict,      .on_frame = on_frame,
};
