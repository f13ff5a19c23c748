#include <umsim/policy.h>

#include <stdlib.h>

enum { SPARSE, WORKING_SET };
typedef enum { ON_DEMAND, PINNED, ON_HOST, BY_COUNTERS } Treatment;
enum { UNPINNED_FRAMES, PINNED_FRAMES };
enum { MOST_PLANNED = 64, MILLION = 1000000 };

/* For an allocation, by the latest launch that touched it. */
typedef struct {
    uint64_t launch; /* plus one */
    Treatment treatment;
    uint64_t pinned_end; /* from this address on, a pinned one stays on the host */
    uint64_t quota_blocks;
} Plan;

typedef struct {
    const UmsimTouch *touch;
    double density;
    uint64_t blocks, concurrent_blocks;
} Candidate;

typedef struct {
    uint64_t launch, time;
} State;

static uint64_t count_blocks(UmsimContext *context, const UmsimTouch *touch)
{
    uint64_t count = 0;
    for (const UmsimBlock *block = NULL; (block = umsim_touched_block(context, touch, block));)
        count++;
    return count;
}

static bool is_below(UmsimContext *context, double part, double whole, unsigned parameter)
{
    return part * MILLION < whole * (double)umsim_parameter(context, parameter);
}

static int densest_first(const void *a, const void *b)
{
    const Candidate *left = a, *right = b;
    if (left->density != right->density)
        return left->density > right->density ? -1 : 1;
    return left->touch->allocation->index < right->touch->allocation->index ? -1 : 1;
}

/* The CTAs that start together show each allocation's concurrent working set. */
static size_t list_candidates(UmsimContext *context, const UmsimKernel *kernel,
                              Candidate *candidates)
{
    size_t count = 0;
    for (const UmsimTouch *touch = umsim_kernel_touches(context, kernel->index);
         touch && touch->allocation->bytes && count < MOST_PLANNED; touch = touch->next)
        candidates[count++] = (Candidate){
            touch, (double)(touch->read_bytes + touch->written_bytes) / (double)touch->page_bytes,
            count_blocks(context, touch), 0};
    for (const UmsimTouch *wave = umsim_cta_touches(
             context, kernel->index, 0, kernel->ctas_per_sm * umsim_machine(context)->sms_per_gpu);
         wave; wave = wave->next)
        for (size_t i = 0; i < count; i++)
            if (candidates[i].touch->allocation->index == wave->allocation->index)
                candidates[i].concurrent_blocks = count_blocks(context, wave);
    qsort(candidates, count, sizeof *candidates, densest_first);
    return count;
}

/* Prefetches the first blocks of a pinned allocation, and maps what is to stay where it is. */
static void carry_out(UmsimContext *context, const UmsimTouch *touch, UmsimProcessor gpu,
                      Treatment treatment, uint64_t blocks)
{
    Plan *plan = umsim_allocation_state(context, touch->allocation);
    *plan = (Plan){((State *)umsim_state(context))->launch, treatment, 0, blocks};
    umsim_count(context, treatment, 1);
    for (UmsimBlock *block = NULL;
         treatment != ON_DEMAND && (block = umsim_touched_block(context, touch, block));) {
        UmsimPages pages = umsim_pages_within(context, block, touch->allocation->address,
                                              touch->allocation->bytes);
        if (treatment == PINNED && blocks) {
            blocks--;
            plan->pinned_end = umsim_block_address(block) + UMSIM_BLOCK_BYTES;
            umsim_act(context, UMSIM_MOVE, block,
                      umsim_pages_without(pages, umsim_resident(block, gpu)), gpu);
        } else {
            umsim_act(context, UMSIM_MAP, block,
                      umsim_pages_without(pages, umsim_mapped(block, gpu)), gpu);
        }
    }
}

static bool is_unanalysable(const UmsimTouch *touch)
{
    return 2 * touch->scattered > touch->accesses;
}

/* The design is for one GPU, so a launch that is spread over several is paged on demand. */
static void on_launch(UmsimContext *context, const UmsimKernelEvent *event)
{
    const UmsimKernel *kernel = event->kernel;
    const UmsimMachine *machine = umsim_machine(context);
    UmsimProcessor gpu = umsim_processors_next(kernel->gpus, 0);
    ((State *)umsim_state(context))->launch = kernel->index + 1;
    Candidate candidates[MOST_PLANNED];
    size_t count =
        kernel->gpus == UMSIM_ONLY(gpu) ? list_candidates(context, kernel, candidates) : 0;
    uint64_t capacity =
        umsim_frame_capacity(context, gpu) * machine->pages_per_frame / machine->pages_per_block;
    uint64_t needed = 0, left = capacity;
    for (size_t i = 0; i < count; i++)
        needed += candidates[i].blocks;
    umsim_charge_steps(context, count);
    bool fits = needed <= capacity;
    for (const Candidate *c = candidates; !fits && c < candidates + count; c++)
        if (is_unanalysable(c->touch)) {
            carry_out(context, c->touch, gpu, BY_COUNTERS, capacity * c->blocks / needed);
            left -= capacity * c->blocks / needed;
        }
    for (const Candidate *c = candidates; c < candidates + count; c++) {
        if (!fits && is_unanalysable(c->touch))
            continue;
        bool is_sparse = is_below(context, c->density, 1, SPARSE) &&
                         c->blocks > umsim_frames_free(context, gpu) * machine->pages_per_frame /
                                         machine->pages_per_block;
        bool streams =
            !fits && c->concurrent_blocks <= left &&
            is_below(context, (double)c->concurrent_blocks, (double)c->blocks, WORKING_SET);
        uint64_t blocks = is_sparse          ? 0
                          : streams          ? c->concurrent_blocks
                          : c->blocks < left ? c->blocks
                                             : left;
        carry_out(context, c->touch, gpu,
                  !is_sparse && streams ? ON_DEMAND
                  : blocks              ? PINNED
                                        : ON_HOST,
                  blocks);
        left -= blocks;
    }
}

static Plan *plan_of(UmsimContext *context, const UmsimAllocation *allocation)
{
    Plan *plan = umsim_allocation_state(context, allocation);
    return plan->launch && plan->launch == ((State *)umsim_state(context))->launch ? plan : NULL;
}

static bool may_move(UmsimContext *context, const UmsimFault *fault)
{
    Plan *plan = plan_of(context, fault->allocation);
    if (!plan || plan->treatment == ON_DEMAND || fault->block_address < plan->pinned_end)
        return true;
    if (plan->treatment != BY_COUNTERS || fault->cause != UMSIM_CAUSE_ACCESS_COUNTER)
        return false;
    if (umsim_pages_any(umsim_resident(fault->block, fault->requester)))
        return true;
    return plan->quota_blocks && plan->quota_blocks--;
}

static void migrate(UmsimContext *context, UmsimFault *fault)
{
    if (fault->requester == UMSIM_CPU || may_move(context, fault))
        return;
    UmsimPages local = umsim_resident(fault->block, fault->requester);
    UmsimPages remote = umsim_pages_without(fault->pages, local);
    UMSIM_FOR_EACH_PAGE (page, &remote)
        fault->destination[page] = UMSIM_CPU;
    fault->contended = umsim_pages_or(fault->contended, local);
}

static void on_frame(UmsimContext *context, const UmsimFrameEvent *event)
{
    if (event->change != UMSIM_FRAME_EMPTIED)
        umsim_rank_frame(context, event->gpu, event->frame, UNPINNED_FRAMES,
                         ++((State *)umsim_state(context))->time);
}

static bool is_pinned(UmsimContext *context, UmsimProcessor gpu, UmsimFrame frame)
{
    unsigned page = 0;
    uint64_t address = umsim_block_address(umsim_frame_block(context, gpu, frame, &page));
    address += page * umsim_machine(context)->page_bytes;
    const UmsimAllocation *allocation = umsim_allocation_from(context, address);
    const Plan *plan = allocation ? plan_of(context, allocation) : NULL;
    return plan && address < plan->pinned_end;
}

/* A frame found to be pinned is put aside, ranked by launch, until a later launch has begun. */
static void evict(UmsimContext *context, UmsimEviction *eviction)
{
    UmsimProcessor gpu = eviction->gpu;
    uint64_t launch = ((State *)umsim_state(context))->launch, pinned_in = 0;
    for (;;) {
        UmsimFrame aside = umsim_lowest_frame(context, gpu, PINNED_FRAMES, &pinned_in);
        UmsimFrame frame = aside != UMSIM_NO_FRAME && pinned_in != launch
                               ? aside
                               : umsim_lowest_frame(context, gpu, UNPINNED_FRAMES, NULL);
        eviction->victim = frame == UMSIM_NO_FRAME ? aside : frame;
        if (frame == UMSIM_NO_FRAME || !is_pinned(context, gpu, frame))
            return;
        umsim_rank_frame(context, gpu, frame, PINNED_FRAMES, launch);
    }
}

const UmsimPolicy suv_policy = {
    UMSIM_POLICY_HEADER,
    .name = "suv",
    .summary = "Before each launch, pins, pages or leaves on the host each allocation, by its "
               "density of access",
    .paper = "Pratheek, Cox, Vesely and Basu, MICRO 2024",
    .parameters =
        (const UmsimParameter[]){
            {"sparse", UMSIM_RATIO, "25%", 0, 1000 * MILLION,
             "Bytes accessed per byte of the pages touched, below which it stays on the host"},
            {"working_set", UMSIM_RATIO, "50%", 0, MILLION,
             "It is paged on demand if less of it is in use at once"},
            {0},
        },
    .counters = (const char *const[]){"on_demand", "pinned", "on_host", "by_counters", NULL},
    .needs = UMSIM_NEEDS_COMPILER,
    .state_bytes = sizeof(State),
    .allocation_state_bytes = sizeof(Plan),
    .migrate = migrate,
    .evict = evict,
    .on_frame = on_frame,
    .on_launch = on_launch,
};
