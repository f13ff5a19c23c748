#include <umsim/policy.h>

enum { DRAWS = 32 };

/* The queue only supplies a victim when nearly every frame is in use. */
static void on_frame(UmsimContext *context, const UmsimFrameEvent *event)
{
    if (event->change == UMSIM_FRAME_FILLED)
        umsim_rank_frame(context, event->gpu, event->frame, 0, umsim_random(context));
}

static void evict(UmsimContext *context, UmsimEviction *eviction)
{
    uint64_t frames = umsim_frame_capacity(context, eviction->gpu);
    for (int draw = 0; frames && draw < DRAWS; draw++) {
        eviction->victim = (UmsimFrame)(umsim_random(context) % frames);
        if (umsim_frame_is_evictable(context, eviction->gpu, eviction->victim))
            return;
    }
    eviction->victim = umsim_lowest_frame(context, eviction->gpu, 0, NULL);
}

const UmsimPolicy random_eviction_policy = {
    UMSIM_POLICY_HEADER, .name = "random-eviction", .summary = "Evicts a frame drawn at random",
    .evict = evict,      .on_frame = on_frame,
};
