/* Before each launch, puts every page where the GPU whose CTAs need it can use it. */
#include <umsim/policy.h>

#include <string.h>

enum { COPIES };
enum { HALOS, SHARED_ARRAYS, CONSTANT_ARRAYS };

typedef struct {
    int copies;
    bool knows_writers;
} State;

typedef struct {
    uint64_t launch, share_bytes; /* the launch plus one; the bytes summed over its GPUs */
    bool is_ever_written;
} Array;

typedef struct {
    UmsimPages touched, written;
} Use;

typedef struct {
    uint64_t launch; /* plus one */
    Use *by;         /* each processor */
} Block;

static void start(UmsimContext *context)
{
    static const char *const names[] = {"halos", "shared-arrays", "constant-arrays"};
    State *state = umsim_state(context);
    while (state->copies <= CONSTANT_ARRAYS &&
           strcmp(names[state->copies], umsim_parameter_text(context, COPIES)) != 0)
        state->copies++;
    if (state->copies > CONSTANT_ARRAYS)
        umsim_fail(context, "partition.copies must be halos, shared-arrays or constant-arrays");
}

static Use *uses_of(UmsimContext *context, UmsimBlock *block, uint64_t launch)
{
    Block *state = umsim_block_state(context, block);
    size_t bytes = (umsim_machine(context)->gpu_count + 1) * sizeof(Use);
    if (!state->by)
        state->by = umsim_allocate(context, bytes);
    if (state->launch != launch + 1)
        memset(state->by, 0, bytes);
    state->launch = launch + 1;
    return state->by;
}

static void note_share(UmsimContext *context, const UmsimSchedule *share, UmsimProcessor gpu)
{
    uint64_t launch = share->kernel->index;
    for (const UmsimTouch *touch =
             umsim_cta_touches(context, launch, share->first_cta, share->cta_count);
         touch; touch = touch->next) {
        Array *array = umsim_allocation_state(context, touch->allocation);
        array->share_bytes =
            touch->page_bytes + (array->launch == launch + 1 ? array->share_bytes : 0);
        array->launch = launch + 1;
        for (UmsimBlock *block = NULL; (block = umsim_touched_block(context, touch, block));) {
            Use *use = &uses_of(context, block, launch)[gpu];
            use->touched =
                umsim_pages_or(use->touched, umsim_touched_pages(context, touch, block, false));
            use->written =
                umsim_pages_or(use->written, umsim_touched_pages(context, touch, block, true));
        }
    }
}

static bool may_copy(UmsimContext *context, const UmsimTouch *touch)
{
    State *state = umsim_state(context);
    for (uint64_t launch = 0;
         state->copies == CONSTANT_ARRAYS && !state->knows_writers && umsim_kernel(context, launch);
         launch++)
        for (const UmsimTouch *other = umsim_kernel_touches(context, launch); other;
             other = other->next)
            ((Array *)umsim_allocation_state(context, other->allocation))->is_ever_written |=
                other->written_bytes != 0;
    state->knows_writers = true;
    const Array *array = umsim_allocation_state(context, touch->allocation);
    if (state->copies == SHARED_ARRAYS)
        return !touch->written_bytes && 2 * array->share_bytes > 3 * touch->page_bytes;
    return state->copies == HALOS || !array->is_ever_written;
}

static void arrange(UmsimContext *context, const UmsimKernel *kernel, UmsimBlock *block,
                    UmsimPages pages, bool copies)
{
    const Use *uses = uses_of(context, block, kernel->index);
    UmsimPages written = {0}, well_placed = {0}, seen = {0}, copied = {0};
    UMSIM_FOR_EACH_PROCESSOR (holder, umsim_machine(context)->gpus | UMSIM_ONLY(UMSIM_CPU)) {
        UmsimPages resident = umsim_resident(block, holder);
        written = umsim_pages_or(written, uses[holder].written);
        copied = umsim_pages_or(copied, umsim_pages_and(seen, resident));
        seen = umsim_pages_or(seen, resident);
    }
    UMSIM_FOR_EACH_PROCESSOR (gpu, kernel->gpus) {
        UmsimPages owned = umsim_pages_or(umsim_pages_without(uses[gpu].written, copied),
                                          umsim_pages_without(uses[gpu].touched, written));
        well_placed =
            umsim_pages_or(well_placed, umsim_pages_and(owned, umsim_resident(block, gpu)));
    }
    UmsimPages to_move =
        umsim_pages_without(copies ? umsim_pages_and(pages, written) : pages, well_placed);
    UmsimPages changed = to_move;
    UMSIM_FOR_EACH_PROCESSOR (gpu, kernel->gpus) {
        UmsimPages read = umsim_pages_and(pages, umsim_pages_without(uses[gpu].touched, written));
        UmsimPages own = umsim_pages_and(to_move, umsim_pages_or(uses[gpu].written, read));
        UmsimPages lacking =
            copies ? umsim_pages_without(read, umsim_resident(block, gpu)) : (UmsimPages){0};
        to_move = umsim_pages_without(to_move, own);
        changed = umsim_pages_or(changed, lacking);
        umsim_act(context, UMSIM_MOVE, block, own, gpu);
        umsim_act(context, UMSIM_DUPLICATE, block, lacking, gpu);
    }
    UMSIM_FOR_EACH_PROCESSOR (gpu, kernel->gpus) {
        UmsimPages mapped = umsim_pages_without(umsim_mapped(block, gpu), changed);
        umsim_act(context, UMSIM_MAP, block,
                  umsim_pages_without(umsim_pages_and(pages, uses[gpu].touched), mapped), gpu);
    }
}

static void on_launch(UmsimContext *context, const UmsimKernelEvent *event)
{
    const UmsimKernel *kernel = event->kernel;
    UmsimSchedule share = {.kernel = kernel, .ranks = (unsigned)__builtin_popcountll(kernel->gpus)};
    UMSIM_FOR_EACH_PROCESSOR (gpu, kernel->gpus) {
        umsim_deal_ctas(&share, kernel->ctas, 1);
        note_share(context, &share, gpu);
        share.rank++;
    }
    for (const UmsimTouch *touch = umsim_kernel_touches(context, kernel->index); touch;
         touch = touch->next)
        for (UmsimBlock *block = NULL; (block = umsim_touched_block(context, touch, block));) {
            umsim_charge_steps(context, 1);
            arrange(context, kernel, block,
                    umsim_pages_and(umsim_touched_pages(context, touch, block, false),
                                    umsim_paged(block)),
                    may_copy(context, touch));
        }
    umsim_hold_launch(context);
}

static void schedule(UmsimContext *context, UmsimSchedule *schedule)
{
    (void)context;
    umsim_deal_ctas(schedule, schedule->kernel->ctas, 1);
}

const UmsimPolicy partition_policy = {
    UMSIM_POLICY_HEADER,
    .name = "partition",
    .summary =
        "Contiguous shares of CTAs, each with its data moved or copied to it before the launch",
    .paper = "Ben-Nun et al., SC 2015; Cabezas et al., ICS 2015; Kaestle et al., ATC 2015",
    .parameters =
        (const UmsimParameter[]){
            {"copies", UMSIM_TEXT, "halos", 0, 0,
             "What readers get copies of: halos (any page that the kernel only reads), "
             "shared-arrays (that it only reads, and GPUs mostly share) or constant-arrays (that "
             "no kernel writes)"},
            {0},
        },
    .state_bytes = sizeof(State),
    .allocation_state_bytes = sizeof(Array),
    .block_state_bytes = sizeof(Block),
    .start = start,
    .schedule = schedule,
    .on_launch = on_launch,
    .needs = UMSIM_NEEDS_COMPILER,
};
