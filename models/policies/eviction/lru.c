#include <umsim/policy.h>

/* Ranks count up for LRU, and down for MRU. */
typedef struct {
    uint64_t time, step;
} Clock;

static void start_lru(UmsimContext *context)
{
    *(Clock *)umsim_state(context) = (Clock){0, 1};
}

static void start_mru(UmsimContext *context)
{
    *(Clock *)umsim_state(context) = (Clock){UINT64_MAX, (uint64_t)-1};
}

static void use(UmsimContext *context, UmsimProcessor gpu, UmsimFrame frame)
{
    Clock *clock = umsim_state(context);
    umsim_rank_frame(context, gpu, frame, 0, clock->time += clock->step);
}

static void on_frame(UmsimContext *context, const UmsimFrameEvent *event)
{
    if (event->change != UMSIM_FRAME_EMPTIED)
        use(context, event->gpu, event->frame);
}

static void on_access(UmsimContext *context, const UmsimAccess *access)
{
    use(context, access->home, umsim_frame_of(context, access->block, access->home, access->page));
}

static void evict(UmsimContext *context, UmsimEviction *eviction)
{
    eviction->victim = umsim_lowest_frame(context, eviction->gpu, 0, NULL);
}

const UmsimPolicy lru_policy = {
    UMSIM_POLICY_HEADER,
    .name = "lru",
    .summary = "Evicts the frame that was least recently accessed",
    .state_bytes = sizeof(Clock),
    .start = start_lru,
    .evict = evict,
    .on_frame = on_frame,
    .on_access = on_access,
};

const UmsimPolicy mru_policy = {
    UMSIM_POLICY_HEADER,
    .name = "mru",
    .summary = "Evicts the frame that was most recently accessed",
    .state_bytes = sizeof(Clock),
    .start = start_mru,
    .evict = evict,
    .on_frame = on_frame,
    .on_access = on_access,
};
