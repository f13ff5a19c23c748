/* `explicit` copies whatever a launch still lacks. This keeps the link busy in between, with what
 * the next launches will need. */
#include <umsim/policy.h>

enum { LOOKAHEAD };
enum { COPIED_AHEAD };

/* A launch that waits does so for every queued copy, so only a few are queued at a time. */
enum { MOST_PENDING = 4, POLL_PS = 10000000, MOST_LOOKAHEAD = 63, SLOTS = MOST_LOOKAHEAD + 1 };

typedef struct Need {
    struct Need *next;
    uint64_t launch;
    UmsimBlock *block;
    UmsimProcessor gpu;
    UmsimPages pages, written;
} Need;

/* The window runs from the latest launch to the first need that is still listed. */
typedef struct {
    UmsimContext *explicit;
    Need *first, *last, *spare;
    uint64_t launch, unlisted_launch;
    uint64_t window_blocks[UMSIM_NOWHERE];
    /* By launch and GPU, the blocks that no later launch of the window needs. */
    uint64_t last_blocks[SLOTS][UMSIM_NOWHERE];
    /* The copies that each GPU was asked for: so far, and by the end of each launch's own. */
    uint64_t copies[UMSIM_NOWHERE], copies_by_end[SLOTS][UMSIM_NOWHERE];
    bool is_polling;
} State;

static void list_touches(UmsimContext *context, const UmsimTouch *touch, UmsimProcessor gpu)
{
    State *state = umsim_state(context);
    for (; touch; touch = touch->next)
        for (UmsimBlock *block = NULL; (block = umsim_touched_block(context, touch, block));) {
            Need *need = state->spare ? state->spare : umsim_allocate(context, sizeof *need);
            state->spare = need->next;
            *need = (Need){NULL,
                           state->unlisted_launch,
                           block,
                           gpu,
                           umsim_touched_pages(context, touch, block, false),
                           umsim_touched_pages(context, touch, block, true)};
            *(state->first ? &state->last->next : &state->first) = need;
            state->last = need;
        }
}

static bool list_next_launch(UmsimContext *context, uint64_t last_launch)
{
    State *state = umsim_state(context);
    const UmsimKernel *kernel = state->unlisted_launch <= last_launch
                                    ? umsim_kernel(context, state->unlisted_launch)
                                    : NULL;
    if (!kernel)
        return false;
    uint64_t gpus = (uint64_t)__builtin_popcountll(kernel->gpus), first_cta = 0, rank = 0;
    UMSIM_FOR_EACH_PROCESSOR (gpu, kernel->gpus) {
        uint64_t ctas = kernel->ctas / gpus + (rank++ < kernel->ctas % gpus);
        list_touches(context,
                     gpus == 1 ? umsim_kernel_touches(context, kernel->index)
                               : umsim_cta_touches(context, kernel->index, first_cta, ctas),
                     gpu);
        first_cta += ctas;
    }
    state->unlisted_launch++;
    return true;
}

/* Plus one: the last launch that has entered the window with this block on this GPU. */
static uint32_t *last_use_of(UmsimContext *context, const Need *need)
{
    return &umsim_page_counts(context, need->block, 0)[need->gpu];
}

static bool has_room_for(UmsimContext *context, const Need *need)
{
    const State *state = umsim_state(context);
    const UmsimMachine *machine = umsim_machine(context);
    return *last_use_of(context, need) > state->launch ||
           (state->window_blocks[need->gpu] + 1) * machine->pages_per_block <=
               umsim_frame_capacity(context, need->gpu) * machine->pages_per_frame;
}

static void enter_first_need(UmsimContext *context)
{
    State *state = umsim_state(context);
    Need *need = state->first;
    uint32_t *last_use = last_use_of(context, need);
    if (need->launch >= state->launch) {
        if (*last_use > state->launch)
            state->last_blocks[(*last_use - 1) % SLOTS][need->gpu]--;
        else
            state->window_blocks[need->gpu]++;
        state->last_blocks[need->launch % SLOTS][need->gpu]++;
        *last_use = (uint32_t)need->launch + 1;
    }
    state->first = need->next;
    need->next = state->spare;
    state->spare = need;
}

/* What another GPU holds, or is about to use, waits for its launch. */
static void copy_ahead(UmsimContext *context, const Need *need)
{
    State *state = umsim_state(context);
    UmsimPages pages = umsim_pages_and(need->pages, umsim_paged(need->block));
    UMSIM_FOR_EACH_PROCESSOR (gpu, umsim_machine(context)->gpus) {
        if (gpu != need->gpu && umsim_page_counts(context, need->block, 0)[gpu] > state->launch)
            return;
        pages = umsim_pages_without(pages, umsim_resident(need->block, gpu));
    }
    if (!umsim_pages_any(pages))
        return;
    UmsimPages read_only =
        umsim_pages_and(umsim_pages_without(pages, need->written), umsim_populated(need->block));
    umsim_act(context, UMSIM_MOVE, need->block, umsim_pages_without(pages, read_only), need->gpu);
    umsim_act(context, UMSIM_DUPLICATE, need->block, read_only, need->gpu);
    umsim_count(context, COPIED_AHEAD, 1);
    state->copies_by_end[need->launch % SLOTS][need->gpu] = ++state->copies[need->gpu];
}

static void poll(UmsimContext *context)
{
    State *state = umsim_state(context);
    if (!state->is_polling)
        umsim_set_timer(context, POLL_PS, 0);
    state->is_polling = true;
}

static void on_timer(UmsimContext *context, uint64_t tag)
{
    State *state = umsim_state(context);
    (void)tag;
    state->is_polling = false;
    for (;; enter_first_need(context)) {
        while (!state->first)
            if (!list_next_launch(context, state->launch + umsim_parameter(context, LOOKAHEAD)))
                return;
        if (!has_room_for(context, state->first))
            return;
        if (umsim_pending_actions_of(context, state->first->gpu) >= MOST_PENDING)
            break;
        copy_ahead(context, state->first);
    }
    poll(context);
}

static void on_launch(UmsimContext *context, const UmsimKernelEvent *event)
{
    State *state = umsim_state(context);
    for (; state->launch < event->kernel->index; state->launch++) {
        UMSIM_FOR_EACH_PROCESSOR (gpu, umsim_machine(context)->gpus) {
            state->window_blocks[gpu] -= state->last_blocks[state->launch % SLOTS][gpu];
            state->last_blocks[state->launch % SLOTS][gpu] = 0;
        }
    }
    /* A thread copies in order, so the pending copies are its latest. */
    UMSIM_FOR_EACH_PROCESSOR (gpu, event->kernel->gpus) {
        uint64_t *by_end = &state->copies_by_end[state->launch % SLOTS][gpu];
        if (*by_end && state->copies[gpu] - *by_end < umsim_pending_actions_of(context, gpu))
            umsim_hold_launch(context);
        *by_end = 0;
    }
    do
        while (state->first && state->first->launch <= state->launch)
            enter_first_need(context);
    while (!state->first && list_next_launch(context, state->launch));
    poll(context);
}

static void prefetch(UmsimContext *context, UmsimFault *fault)
{
    UmsimContext *explicit = ((State *)umsim_state(context))->explicit;
    umsim_policy_of(explicit)->prefetch(explicit, fault);
}

static void start(UmsimContext *context)
{
    ((State *)umsim_state(context))->explicit = umsim_delegate(context, "explicit");
}

const UmsimPolicy pipelined_policy = {
    UMSIM_POLICY_HEADER,
    .name = "pipelined",
    .summary = "As explicit, but copies for the next kernels while one runs, as far as they fit",
    .parameters =
        (const UmsimParameter[]){
            {"lookahead", UMSIM_COUNT, "16", 0, MOST_LOOKAHEAD, "Most launches copied for ahead"},
            {0},
        },
    .counters = (const char *const[]){"blocks_copied_ahead", NULL},
    .needs = UMSIM_NEEDS_COMPILER | UMSIM_IS_BOUND,
    .state_bytes = sizeof(State),
    .start = start,
    .prefetch = prefetch,
    .on_launch = on_launch,
    .on_timer = on_timer,
};
