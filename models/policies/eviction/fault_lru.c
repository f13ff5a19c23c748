#include <umsim/policy.h>

/* Links hold a frame's number plus one, so that zeroed state is an empty list. */
typedef struct {
    uint32_t older, newer;
} Links;

typedef struct {
    Links ends[UMSIM_NOWHERE]; /* by GPU: `newer` is the oldest frame, `older` the newest */
} State;

static Links *links_of(UmsimContext *context, UmsimProcessor gpu, uint32_t link)
{
    return link ? umsim_frame_state(context, gpu, link - 1)
                : &((State *)umsim_state(context))->ends[gpu];
}

static void on_frame(UmsimContext *context, const UmsimFrameEvent *event)
{
    Links *links = links_of(context, event->gpu, event->frame + 1);
    if (event->change != UMSIM_FRAME_FILLED) {
        links_of(context, event->gpu, links->older)->newer = links->newer;
        links_of(context, event->gpu, links->newer)->older = links->older;
    }
    if (event->change != UMSIM_FRAME_EMPTIED) {
        Links *ends = links_of(context, event->gpu, 0);
        *links = (Links){.older = ends->older};
        links_of(context, event->gpu, ends->older)->newer = event->frame + 1;
        ends->older = event->frame + 1;
    }
}

static void evict(UmsimContext *context, UmsimEviction *eviction)
{
    uint32_t link = links_of(context, eviction->gpu, 0)->newer;
    while (link && !umsim_frame_is_evictable(context, eviction->gpu, link - 1))
        link = links_of(context, eviction->gpu, link)->newer;
    eviction->victim = link ? link - 1 : UMSIM_NO_FRAME;
}

const UmsimPolicy fault_lru_policy = {
    UMSIM_POLICY_HEADER,
    .name = "fault-lru",
    .summary = "Evicts the frame that the driver least recently brought pages to; hits go unseen",
    .paper = "NVIDIA open-gpu-kernel-modules 595.45.04, uvm_pmm_gpu.c",
    .state_bytes = sizeof(State),
    .frame_state_bytes = sizeof(Links),
    .evict = evict,
    .on_frame = on_frame,
};
