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
static void choose_oldest_block(UmsimContext *context, UmsimEviction *eviction)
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
}

static void evict(UmsimContext *context, UmsimEviction *eviction)
{
    choose_oldest_block(context, eviction);
    eviction->also = umsim_pages_range(0, UMSIM_MOST_PAGES);
}

static uint64_t *stamp_of(UmsimContext *context, UmsimProcessor gpu, UmsimFrame frame)
{
    return umsim_frame_state(context, gpu, frame);
}

static void on_nested_frame(UmsimContext *context, const UmsimFrameEvent *event)
{
    on_frame(context, event);
    *stamp_of(context, event->gpu, event->frame) = *(uint64_t *)umsim_state(context);
}

static void on_nested_access(UmsimContext *context, const UmsimAccess *access)
{
    UmsimFrame frame = umsim_frame_of(context, access->block, access->home, access->page);
    if (frame != UMSIM_NO_FRAME)
        *stamp_of(context, access->home, frame) = stamp(context, access->block);
}

static void evict_nested(UmsimContext *context, UmsimEviction *eviction)
{
    const UmsimMachine *machine = umsim_machine(context);
    UmsimProcessor gpu = eviction->gpu;
    choose_oldest_block(context, eviction);
    const UmsimBlock *block = umsim_frame_block(context, gpu, eviction->victim, NULL);
    for (unsigned page = 0; block && page < machine->pages_per_block;
         page += machine->pages_per_frame) {
        UmsimFrame frame = umsim_frame_of(context, block, gpu, page);
        if (frame != UMSIM_NO_FRAME && umsim_frame_is_evictable(context, gpu, frame) &&
            *stamp_of(context, gpu, frame) < *stamp_of(context, gpu, eviction->victim))
            eviction->victim = frame;
    }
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

const UmsimPolicy nested_lru_policy = {
    UMSIM_POLICY_HEADER,
    .name = "nested-lru",
    .summary = "Evicts the least recently accessed frame of the least recently accessed block",
    .paper = "Ganguly, Zhang, Yang and Melhem, ISCA 2019",
    .state_bytes = sizeof(uint64_t),
    .block_state_bytes = sizeof(uint64_t),
    .frame_state_bytes = sizeof(uint64_t),
    .evict = evict_nested,
    .on_frame = on_nested_frame,
    .on_access = on_nested_access,
};
