#include <umsim/policy.h>

#include <string.h>

/* Pages that one launch touches; of those, the ones planned for some GPU, and for several. */
typedef struct {
    uint64_t launch; /* plus one */
    UmsimPages needed, written, planned, shared;
} Block;

static void start(UmsimContext *context)
{
    if (umsim_machine(context)->gpu_count > 1 &&
        strcmp(umsim_setting(context, "policy.scheduler"), "contiguous") != 0)
        umsim_fail(context, "its copies are planned for policy.scheduler=contiguous");
    *(UmsimContext **)umsim_state(context) = umsim_delegate(context, "nvidia-tree");
}

static Block *block_in(UmsimContext *context, UmsimBlock *block, uint64_t launch)
{
    Block *state = umsim_block_state(context, block);
    if (state->launch != launch + 1)
        *state = (Block){.launch = launch + 1};
    return state;
}

static bool fits(UmsimContext *context, const UmsimTouch *touch, UmsimProcessor gpu)
{
    unsigned frame_pages = umsim_machine(context)->pages_per_frame;
    uint64_t pages = 0;
    const UmsimBlock *previous = NULL;
    for (UmsimPages counted = {{0}}; touch; touch = touch->next)
        for (const UmsimBlock *block = NULL; (block = umsim_touched_block(context, touch, block));
             previous = block) {
            UmsimPages frames = umsim_pages_round_out(
                umsim_touched_pages(context, touch, block, false), frame_pages);
            pages += umsim_pages_count(block == previous ? umsim_pages_without(frames, counted)
                                                         : frames);
            counted = frames;
        }
    return pages <= umsim_frame_capacity(context, gpu) * frame_pages;
}

/* Copies for as many of the share's first CTAs as there is room for. The rest must fault. */
static void copy_share(UmsimContext *context, const UmsimKernel *kernel, UmsimProcessor gpu,
                       uint64_t first_cta, uint64_t ctas)
{
    const UmsimTouch *touch = ctas == kernel->ctas
                                  ? umsim_kernel_touches(context, kernel->index)
                                  : umsim_cta_touches(context, kernel->index, first_cta, ctas);
    while (!fits(context, touch, gpu))
        touch = umsim_cta_touches(context, kernel->index, first_cta, ctas /= 2);
    for (; touch; touch = touch->next)
        for (UmsimBlock *block = NULL; (block = umsim_touched_block(context, touch, block));) {
            Block *state = block_in(context, block, kernel->index);
            UmsimPages pages = umsim_touched_pages(context, touch, block, false);
            UmsimPages own = umsim_touched_pages(context, touch, block, true);
            state->shared = umsim_pages_or(state->shared, umsim_pages_and(state->planned, pages));
            state->planned = umsim_pages_or(state->planned, pages);
            /* A copy that is there will do, unless it must become the only one. */
            UmsimPages settled = umsim_resident(block, gpu);
            UMSIM_FOR_EACH_PROCESSOR (
                other, (umsim_machine(context)->gpus | UMSIM_ONLY(UMSIM_CPU)) & ~UMSIM_ONLY(gpu))
                settled = umsim_pages_without(settled,
                                              umsim_pages_and(own, umsim_resident(block, other)));
            pages = umsim_pages_without(pages, settled);
            UmsimPages fresh = umsim_pages_without(pages, umsim_populated(block));
            own = umsim_pages_or(umsim_pages_and(own, pages),
                                 umsim_pages_without(fresh, state->written));
            umsim_act(context, UMSIM_MOVE, block, own, gpu);
            umsim_act(context, UMSIM_DUPLICATE, block,
                      umsim_pages_without(pages, umsim_pages_or(own, state->written)), gpu);
        }
}

static void on_launch(UmsimContext *context, const UmsimKernelEvent *event)
{
    const UmsimKernel *kernel = event->kernel;
    uint64_t pending_before = umsim_pending_actions(context);
    const UmsimTouch *all = umsim_kernel_touches(context, kernel->index);
    for (const UmsimTouch *touch = all; touch; touch = touch->next)
        for (UmsimBlock *block = NULL; (block = umsim_touched_block(context, touch, block));) {
            Block *state = block_in(context, block, kernel->index);
            state->needed =
                umsim_pages_or(state->needed, umsim_touched_pages(context, touch, block, false));
            state->written =
                umsim_pages_or(state->written, umsim_touched_pages(context, touch, block, true));
        }
    uint64_t gpus = (uint64_t)__builtin_popcountll(kernel->gpus), first_cta = 0, rank = 0;
    UMSIM_FOR_EACH_PROCESSOR (gpu, kernel->gpus) {
        uint64_t ctas = kernel->ctas / gpus + (rank++ < kernel->ctas % gpus);
        copy_share(context, kernel, gpu, first_cta, ctas);
        first_cta += ctas;
    }
    /* What one GPU writes and another touches can have no copies, so the other maps it. */
    for (const UmsimTouch *touch = all; touch && gpus > 1; touch = touch->next)
        for (UmsimBlock *block = NULL; (block = umsim_touched_block(context, touch, block));) {
            const Block *state = block_in(context, block, kernel->index);
            UMSIM_FOR_EACH_PROCESSOR (gpu, kernel->gpus)
                umsim_act(context, UMSIM_MAP, block, umsim_pages_and(state->shared, state->written),
                          gpu);
        }
    /* The earlier actions are those of `pipelined`, for later launches. */
    if (umsim_pending_actions(context) > pending_before)
        umsim_hold_launch(context);
}

static void migrate(UmsimContext *context, UmsimFault *fault)
{
    UMSIM_FOR_EACH_PAGE (page, &fault->pages) {
        UmsimProcessor home = umsim_closest_copy(context, fault->block, page, fault->requester);
        if (fault->requester != UMSIM_CPU && home != UMSIM_CPU &&
            umsim_can_reach(context, home) & UMSIM_ONLY(fault->requester))
            fault->destination[page] = (uint8_t)home;
    }
}

/* A GPU faults only on what did not fit, and on fills and copies; it takes a block at a time. */
static void prefetch(UmsimContext *context, UmsimFault *fault)
{
    UmsimContext *tree = *(UmsimContext **)umsim_state(context);
    if (fault->requester == UMSIM_CPU)
        umsim_policy_of(tree)->prefetch(tree, fault);
    if (fault->requester == UMSIM_CPU || fault->common_destination != fault->requester)
        return;
    const Block *state = umsim_block_state(context, fault->block);
    bool is_foreseen = !umsim_pages_any(umsim_pages_without(fault->pages, state->needed));
    UmsimPages on_gpus =
        umsim_pages_without(umsim_populated(fault->block), umsim_resident(fault->block, UMSIM_CPU));
    fault->prefetch =
        umsim_pages_without(is_foreseen ? state->needed : umsim_paged(fault->block), on_gpus);
}

const UmsimPolicy explicit_policy = {
    UMSIM_POLICY_HEADER,
    .name = "explicit",
    .summary =
        "Copies what a kernel will touch to its GPUs before it starts, as a programmer would",
    .needs = UMSIM_NEEDS_COMPILER | UMSIM_IS_BOUND,
    .state_bytes = sizeof(UmsimContext *),
    .block_state_bytes = sizeof(Block),
    .start = start,
    .migrate = migrate,
    .prefetch = prefetch,
    .on_launch = on_launch,
};
