#include <umsim/policy/eviction.h>

#include "models/policy_runtime/context.h"

/* Null if the processor is no GPU. */
static FramePool *pool_of(const UmsimContext *context, UmsimProcessor gpu)
{
    return context_has_gpu(context, gpu) ? &context->world->pools[gpu] : NULL;
}

/* It grows to all the GPU's frames at once, so that pointers stay good for the length of a hook. */
void *umsim_frame_state(UmsimContext *context, UmsimProcessor gpu, UmsimFrame frame)
{
    size_t bytes = MAX(1, context->policy.frame_state_bytes);
    guint frames = pool_of(context, gpu) ? pool_of(context, gpu)->frames->len : 0;
    if (G_UNLIKELY(frame >= frames)) {
        context_fail(context, "gpu%u has no frame %u", gpu_number(gpu), frame);
        return context_allocate(context, bytes);
    }
    GArray **states = &context->frame_states[gpu];
    if (G_UNLIKELY(!*states))
        *states = g_array_new(FALSE, TRUE, (guint)bytes);
    if ((*states)->len < frames)
        g_array_set_size(*states, frames);
    return (*states)->data + frame * bytes;
}

uint64_t umsim_frame_capacity(const UmsimContext *context, UmsimProcessor gpu)
{
    const FramePool *pool = pool_of(context, gpu);
    return pool ? frame_pool_capacity(pool) : 0;
}

uint64_t umsim_frames_free(const UmsimContext *context, UmsimProcessor gpu)
{
    const FramePool *pool = pool_of(context, gpu);
    return pool ? frame_pool_room(pool) : 0;
}

UmsimFrame umsim_frame_of(const UmsimContext *context, const UmsimBlock *block, UmsimProcessor gpu,
                          unsigned page)
{
    const FramePool *pool = pool_of(context, gpu);
    return pool && page < pool->geometry->pages_per_block ? frame_holding(pool, block, page)
                                                          : UMSIM_NO_FRAME;
}

UmsimBlock *umsim_frame_block(const UmsimContext *context, UmsimProcessor gpu, UmsimFrame frame,
                              unsigned *first_page)
{
    const FramePool *pool = pool_of(context, gpu);
    if (!pool || !frame_is_filled(pool, frame))
        return NULL;
    if (first_page)
        *first_page = frame_at(pool, frame)->first_page;
    return frame_at(pool, frame)->block;
}

bool umsim_frame_is_evictable(const UmsimContext *context, UmsimProcessor gpu, UmsimFrame frame)
{
    const FramePool *pool = pool_of(context, gpu);
    return pool && frame_is_evictable(pool, frame);
}

void umsim_make_room(UmsimContext *context, UmsimProcessor gpu, uint64_t frames)
{
    if (context_require_gpu(context, gpu, __func__) && frames > umsim_frames_free(context, gpu))
        actions_queue_room(context->world->actions, gpu, MIN(frames, UMSIM_NO_FRAME));
}

void umsim_set_frame_capacity(UmsimContext *context, UmsimProcessor gpu, uint64_t frames)
{
    if (context_require_gpu(context, gpu, __func__))
        frame_pool_set_capacity(&context->world->pools[gpu], frames);
}

void umsim_rank_frame(UmsimContext *context, UmsimProcessor gpu, UmsimFrame frame, uint32_t queue,
                      uint64_t rank)
{
    if (frame == UMSIM_NO_FRAME)
        return;
    const FramePool *pool = pool_of(context, gpu);
    if (!pool || !frame_is_filled(pool, frame) || queue >= MOST_FRAME_QUEUES) {
        context_fail(
            context,
            "cannot rank frame %u of processor %u in queue %u: the frame must hold a page, "
            "and the queue be below %d",
            frame, gpu, queue, MOST_FRAME_QUEUES);
        return;
    }
    if (!context->frame_queues[gpu])
        context->frame_queues[gpu] = frame_queues_new(pool, context->world->holds);
    frame_queues_rank(context->frame_queues[gpu], frame, queue, rank);
}

UmsimFrame umsim_lowest_frame(UmsimContext *context, UmsimProcessor gpu, uint32_t queue,
                              uint64_t *rank)
{
    FrameQueues *queues = context_has_gpu(context, gpu) ? context->frame_queues[gpu] : NULL;
    return queues ? frame_queues_lowest(queues, queue, rank) : UMSIM_NO_FRAME;
}
