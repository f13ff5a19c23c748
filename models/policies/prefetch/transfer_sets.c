#include <umsim/policy.h>

/* Zheng's prefetchers. At each interval, what demand left of the host link's time is filled with a
 * set of pages; they differ in which. */
enum { INTERVAL, WINDOW };
enum { SET_BLOCKS = 32, MOST_STEPS = 64, MOST_USES = 4096, DRAWS_PER_PAGE = 4, MOST_PENDING = 2 };

typedef struct {
    bool has_timer, has_faulted;
    uint64_t demanded_pages;
    uint64_t lowest_address, window_address, window_end, next_use;
} Gpu;

typedef struct {
    UmsimContext *context;
    UmsimProcessor id;
    Gpu *gpu;
    uint64_t room_pages;
    unsigned count;
    UmsimBlock *blocks[SET_BLOCKS];
    UmsimPages pages[SET_BLOCKS];
} Set;

typedef struct {
    bool (*fill)(Set *set); /* false when there is nothing left to find */
    uint64_t running_kernels;
    Gpu gpus[UMSIM_NOWHERE];
} State;

static void send(Set *set)
{
    for (unsigned i = 0; i < set->count; i++)
        umsim_act(set->context, UMSIM_MOVE, set->blocks[i], set->pages[i], set->id);
    set->count = 0;
}

static UmsimPages on_no_gpu(const Set *set, const UmsimBlock *block)
{
    UmsimPages pages = umsim_paged(block);
    UMSIM_FOR_EACH_PROCESSOR (gpu, umsim_machine(set->context)->gpus)
        pages = umsim_pages_without(pages, umsim_resident(block, gpu));
    return pages;
}

static void add(Set *set, UmsimBlock *block, unsigned page)
{
    unsigned i = 0;
    while (i < set->count && set->blocks[i] != block)
        i++;
    if (i == SET_BLOCKS) {
        send(set);
        i = 0;
    }
    if (i == set->count) {
        set->blocks[set->count] = block;
        set->pages[set->count++] = (UmsimPages){{0}};
    }
    set->room_pages -= !umsim_pages_has(&set->pages[i], page);
    umsim_pages_add(&set->pages[i], page);
}

static void add_if_absent(Set *set, UmsimBlock *block, unsigned page)
{
    UmsimPages absent = on_no_gpu(set, block);
    if (umsim_pages_has(&absent, page))
        add(set, block, page);
}

/* Advances *address past what it adds. */
static bool add_ascending(Set *set, uint64_t *address, uint64_t end)
{
    uint64_t page_bytes = umsim_machine(set->context)->page_bytes;
    for (int step = 0; set->room_pages && step < MOST_STEPS; step++) {
        const UmsimAllocation *allocation = umsim_allocation_from(set->context, *address);
        if (allocation && allocation->address > *address)
            *address = allocation->address;
        if (!allocation || *address >= end)
            return false;
        UmsimBlock *block = umsim_block_at(set->context, *address);
        UmsimPages wanted =
            umsim_pages_and(on_no_gpu(set, block),
                            umsim_pages_within(set->context, block, *address, end - *address));
        unsigned page = umsim_pages_next(&wanted, 0);
        for (; page < UMSIM_MOST_PAGES && set->room_pages;
             page = umsim_pages_next(&wanted, page + 1))
            add(set, block, page);
        *address = umsim_block_address(block) +
                   (page < UMSIM_MOST_PAGES ? page * page_bytes : UMSIM_BLOCK_BYTES);
    }
    return true;
}

static bool fill_sequential(Set *set)
{
    return add_ascending(set, &set->gpu->lowest_address, INT64_MAX);
}

static bool fill_locality(Set *set)
{
    return add_ascending(set, &set->gpu->window_address, set->gpu->window_end) ||
           fill_sequential(set);
}

static bool fill_random(Set *set)
{
    size_t count = 0;
    UmsimBlock *const *blocks = umsim_blocks(set->context, &count);
    unsigned pages = umsim_machine(set->context)->pages_per_block;
    for (uint64_t draws = DRAWS_PER_PAGE * set->room_pages; draws && set->room_pages; draws--) {
        uint64_t drawn = umsim_random(set->context) % (count * pages);
        add_if_absent(set, blocks[drawn / pages], (unsigned)(drawn % pages));
    }
    return set->count || !set->room_pages;
}

static bool fill_oracle(Set *set)
{
    for (int step = 0; set->room_pages && step < MOST_USES; step++) {
        const UmsimUse *use = umsim_use(set->context, set->gpu->next_use);
        /* What the CPU has yet to use must stay with it. */
        if (!use || (use->processor == UMSIM_CPU && !use->is_over))
            return false;
        if (use->processor == set->id && !use->is_over)
            add_if_absent(set, use->block, use->page);
        set->gpu->next_use++;
    }
    return true;
}

static void arm(UmsimContext *context, Gpu *gpu, UmsimProcessor id, uint64_t delay_ps)
{
    if (!gpu->has_timer)
        umsim_set_timer(context, delay_ps, id);
    gpu->has_timer = true;
}

/* A full GPU gets a set only after a fault, or prefetches would evict each other for ever. */
static void on_timer(UmsimContext *context, uint64_t id)
{
    State *state = umsim_state(context);
    Set set = {.context = context, .id = (UmsimProcessor)id, .gpu = &state->gpus[id]};
    Gpu *gpu = set.gpu;
    gpu->has_timer = false;
    if (!state->running_kernels || (!umsim_frames_free(context, set.id) && !gpu->has_faulted))
        return;
    uint64_t interval_ps = umsim_parameter(context, INTERVAL);
    double link_bytes =
        (double)umsim_bandwidth(context, set.id, UMSIM_CPU) * (double)interval_ps / 1e12;
    uint64_t link_pages = 1 + (uint64_t)link_bytes / umsim_machine(context)->page_bytes;
    uint64_t demanded = gpu->demanded_pages < link_pages ? gpu->demanded_pages : link_pages;
    gpu->demanded_pages -= demanded;
    set.room_pages = link_pages - demanded;
    if (set.room_pages &&
        umsim_pending_actions(context) <= MOST_PENDING * umsim_machine(context)->gpu_count) {
        gpu->has_faulted = false;
        bool has_more = state->fill(&set);
        send(&set);
        if (!has_more)
            return;
    }
    arm(context, gpu, set.id, interval_ps);
}

/* The CPU has no transfer sets, and takes only what it faults on. */
static void prefetch(UmsimContext *context, UmsimFault *fault)
{
    if (fault->requester == UMSIM_CPU)
        return;
    Gpu *gpu = &((State *)umsim_state(context))->gpus[fault->requester];
    uint64_t page_bytes = umsim_machine(context)->page_bytes;
    UMSIM_FOR_EACH_PAGE (page, &fault->pages)
        gpu->window_address = fault->block_address + (page + 1) * page_bytes;
    gpu->window_end = gpu->window_address + umsim_parameter(context, WINDOW) * page_bytes;
    gpu->demanded_pages += umsim_pages_count(fault->pages);
    gpu->has_faulted = true;
    arm(context, gpu, fault->requester, 0);
}

/* A fault shows where the program is: ahead of the oracle, or behind it after an eviction. */
static void prefetch_as_oracle(UmsimContext *context, UmsimFault *fault)
{
    Gpu *gpu = &((State *)umsim_state(context))->gpus[fault->requester];
    uint64_t use = umsim_next_use(context, fault->block, umsim_pages_next(&fault->pages, 0));
    if (use != UMSIM_NEVER && (!gpu->has_timer || use < gpu->next_use))
        gpu->next_use = use;
    prefetch(context, fault);
}

static void on_launch(UmsimContext *context, const UmsimKernelEvent *event)
{
    State *state = umsim_state(context);
    state->running_kernels++;
    UMSIM_FOR_EACH_PROCESSOR (gpu, event->kernel->gpus)
        state->gpus[gpu].lowest_address = 0;
}

static void on_kernel_end(UmsimContext *context, const UmsimKernelEvent *event)
{
    (void)event;
    ((State *)umsim_state(context))->running_kernels--;
}

#define INTERVAL_PARAMETER                                                                         \
    {                                                                                              \
        "interval", UMSIM_TIME, "20us", 1000000, UINT64_C(1000000000), "Between transfer sets"     \
    }

#define COMMON                                                                                     \
    UMSIM_POLICY_HEADER, .paper = "Zheng et al., HPCA 2016", .state_bytes = sizeof(State),         \
                         .on_launch = on_launch, .on_kernel_end = on_kernel_end,                   \
                         .on_timer = on_timer

static const UmsimParameter interval_only[] = {INTERVAL_PARAMETER, {0}};

static void start_sequential(UmsimContext *context)
{
    ((State *)umsim_state(context))->fill = fill_sequential;
}

const UmsimPolicy sequential_policy = {
    COMMON,
    .name = "sequential",
    .summary = "Fills idle link time with the lowest pages that are on no GPU",
    .parameters = interval_only,
    .start = start_sequential,
    .prefetch = prefetch,
};

static void start_random(UmsimContext *context)
{
    ((State *)umsim_state(context))->fill = fill_random;
}

const UmsimPolicy random_prefetch_policy = {
    COMMON,
    .name = "random-prefetch",
    .summary = "Fills idle link time with pages drawn at random",
    .parameters = interval_only,
    .start = start_random,
    .prefetch = prefetch,
};

static void start_locality(UmsimContext *context)
{
    ((State *)umsim_state(context))->fill = fill_locality;
}

const UmsimPolicy locality_policy = {
    COMMON,
    .name = "locality",
    .summary = "Fills idle link time with the pages after the latest fault, then the lowest",
    .parameters =
        (const UmsimParameter[]){
            INTERVAL_PARAMETER,
            {"window", UMSIM_COUNT, "128", 1, 1 << 20, "Host pages after a fault that come first"},
            {0},
        },
    .start = start_locality,
    .prefetch = prefetch,
};

static void start_oracle(UmsimContext *context)
{
    ((State *)umsim_state(context))->fill = fill_oracle;
}

const UmsimPolicy oracle_prefetch_policy = {
    COMMON,
    .name = "oracle-prefetch",
    .summary = "Fills idle link time with pages in the order of their use",
    .parameters = interval_only,
    .start = start_oracle,
    .prefetch = prefetch_as_oracle,
    .needs = UMSIM_NEEDS_FUTURE | UMSIM_IS_BOUND,
};
