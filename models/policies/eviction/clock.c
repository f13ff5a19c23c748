#include <umsim/policy.h>

/* The circle is a queue, whose front is under the hand. */
static void put_behind_hand(UmsimContext *context, UmsimProcessor gpu, UmsimFrame frame)
{
    *(bool *)umsim_frame_state(context, gpu, frame) = false;
    umsim_rank_frame(context, gpu, frame, 0, ++*(uint64_t *)umsim_state(context));
}

static void on_frame(UmsimContext *context, const UmsimFrameEvent *event)
{
    if (event->change == UMSIM_FRAME_FILLED)
        put_behind_hand(context, event->gpu, event->frame);
}

static void on_access(UmsimContext *context, const UmsimAccess *access)
{
    UmsimFrame frame = umsim_frame_of(context, access->block, access->home, access->page);
    if (frame != UMSIM_NO_FRAME)
        *(bool *)umsim_frame_state(context, access->home, frame) = true;
}

static void evict(UmsimContext *context, UmsimEviction *eviction)
{
    while ((eviction->victim = umsim_lowest_frame(context, eviction->gpu, 0, NULL)) !=
               UMSIM_NO_FRAME &&
           *(bool *)umsim_frame_state(context, eviction->gpu, eviction->victim))
        put_behind_hand(context, eviction->gpu, eviction->victim);
}

const UmsimPolicy clock_policy = {
    UMSIM_POLICY_HEADER,
    .name = "clock",
    .summary = "FIFO, but a frame accessed since the hand last passed gets a second chance",
    .state_bytes = sizeof(uint64_t),
    .frame_state_bytes = sizeof(bool), /* referenced */
    .evict = evict,
    .on_frame = on_frame,
    .on_access = on_access,
};
