/* The plan follows scheduling_prefetch in the authors' simulator, github.com/platformxlab/G10, with
 * host memory as the only tier. Time is counted in launches, weighted by an estimate of each. */
#include <umsim/policy.h>

#include <stdlib.h>

enum { RESERVE };
enum { PLANNED_EVICTIONS, PLANNED_PREFETCHES };
enum { MILLION = 1000000, LEAST_KERNEL_PS = 4000000 };

/* Adjoining blocks that one GPU leaves unused between two launches: a tensor's inactive period. */
typedef struct Period {
    struct Period *next, *next_eviction, *next_prefetch;
    uint64_t address, blocks;
    uint64_t first_idle,
        next_use; /* launches; 0 before the first use, and `launches` after the last */
    uint64_t idle_ps;
} Period;

typedef struct {
    uint64_t start_ps;
    uint64_t blocks;                                /* planned to be on the GPU while it runs */
    Period *evictions, *prefetches, *last_prefetch; /* to queue as it starts */
    uint64_t actions_by_arrival; /* the plan's count once its own prefetches were queued, or 0 */
} Slot;

typedef struct {
    UmsimProcessor gpu;
    uint64_t launches, period_count, actions;
    Slot *slots; /* one for each launch, and one after the last */
    Period *periods;
} Plan;

typedef struct {
    UmsimContext *tree;
    Plan plans[UMSIM_NOWHERE];
} State;

static void add_period(UmsimContext *context, Plan *plan, const UmsimBlock *block,
                       uint64_t first_idle, uint64_t next_use)
{
    Period *latest = plan->periods;
    uint64_t address = umsim_block_address(block);
    if (first_idle > next_use || (first_idle == next_use && first_idle))
        return;
    if (latest && latest->first_idle == first_idle && latest->next_use == next_use &&
        latest->address + latest->blocks * UMSIM_BLOCK_BYTES == address) {
        latest->blocks++;
        return;
    }
    plan->periods = umsim_allocate(context, sizeof *latest);
    *plan->periods = (Period){latest, .address = address, .blocks = 1, .first_idle = first_idle,
                              .next_use = next_use};
    plan->period_count++;
}

/* The launch after the GPU's latest use of the block so far, or 0. */
static uint32_t *idle_from(UmsimContext *context, const Plan *plan, UmsimBlock *block)
{
    return &umsim_page_counts(context, block, 0)[plan->gpu];
}

/* Returns the blocks that the GPU ever uses. */
static uint64_t find_periods(UmsimContext *context, Plan *plan)
{
    double ps_per_byte = 1e12 / (double)umsim_bandwidth(context, plan->gpu, plan->gpu);
    for (uint64_t launch = 0; launch < plan->launches; launch++) {
        bool is_own = umsim_kernel(context, launch)->gpus == UMSIM_ONLY(plan->gpu);
        uint64_t bytes = 0;
        for (const UmsimTouch *touch = is_own ? umsim_kernel_touches(context, launch) : NULL; touch;
             touch = touch->next) {
            bytes += touch->read_bytes + touch->written_bytes;
            if (touch->allocation->kind == UMSIM_MEMORY_PINNED ||
                touch->allocation->kind == UMSIM_MEMORY_DEVICE)
                continue;
            for (UmsimBlock *block = NULL; (block = umsim_touched_block(context, touch, block));) {
                add_period(context, plan, block, *idle_from(context, plan, block), launch);
                *idle_from(context, plan, block) = (uint32_t)launch + 1;
            }
        }
        plan->slots[launch + 1].start_ps = plan->slots[launch].start_ps +
                                           (is_own ? LEAST_KERNEL_PS : 0) +
                                           (uint64_t)((double)bytes * ps_per_byte);
    }
    size_t count = 0;
    uint64_t used = 0;
    UmsimBlock *const *blocks = umsim_blocks(context, &count);
    for (size_t i = 0; i < count; i++) {
        uint64_t first_idle = *idle_from(context, plan, blocks[i]);
        used += first_idle > 0;
        if (first_idle)
            add_period(context, plan, blocks[i], first_idle, plan->launches);
    }
    return used;
}

static int compare_numbers(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

static int compare_by_use(const void *a, const void *b)
{
    const Period *left = *(Period *const *)a, *right = *(Period *const *)b;
    int order = compare_numbers(left->next_use, right->next_use);
    return order ? order : compare_numbers(left->address, right->address);
}

/* A block costs the same to move whatever its tensor, so the longest periods pay best. One before a
 * first use costs nothing, and one after a last use only half. */
static int compare_by_benefit(const void *a, const void *b)
{
    int order = compare_numbers((*(Period *const *)b)->idle_ps, (*(Period *const *)a)->idle_ps);
    return order ? order : compare_by_use(a, b);
}

static void choose_evictions(Plan *plan, Period *const *periods, uint64_t most_blocks)
{
    for (uint64_t i = 0; i < plan->period_count; i++) {
        Period *period = periods[i];
        uint64_t peak = 0;
        for (uint64_t launch = period->first_idle; launch < period->next_use; launch++)
            peak = plan->slots[launch].blocks > peak ? plan->slots[launch].blocks : peak;
        if (period->first_idle) {
            uint64_t excess = peak > most_blocks ? peak - most_blocks : 0;
            period->blocks = excess < period->blocks ? excess : period->blocks;
        }
        for (uint64_t launch = period->first_idle; period->blocks && launch < period->next_use;
             launch++)
            plan->slots[launch].blocks -= period->blocks;
    }
}

/* In the order of their uses, each comes back as early as there is room from then on. */
static void place_moves(Plan *plan, Period *const *periods, uint64_t capacity)
{
    for (uint64_t i = 0; i < plan->period_count; i++) {
        Period *period = periods[i];
        uint64_t launch = period->next_use;
        if (!period->blocks)
            continue;
        /* A kernel that does not fit by itself would evict what came for it, so it is left to
         * fault. */
        if (period->next_use < plan->launches && plan->slots[launch].blocks <= capacity) {
            while (launch > period->first_idle + (period->first_idle > 0) &&
                   plan->slots[launch - 1].blocks + period->blocks <= capacity)
                plan->slots[--launch].blocks += period->blocks;
            Slot *slot = &plan->slots[launch];
            *(slot->prefetches ? &slot->last_prefetch->next_prefetch : &slot->prefetches) = period;
            slot->last_prefetch = period;
        }
        if (period->first_idle) {
            period->next_eviction = plan->slots[period->first_idle].evictions;
            plan->slots[period->first_idle].evictions = period;
        }
    }
}

static void make_plan(UmsimContext *context, Plan *plan)
{
    const UmsimMachine *machine = umsim_machine(context);
    while (umsim_kernel(context, plan->launches))
        plan->launches++;
    plan->slots = umsim_allocate(context, (plan->launches + 1) * sizeof *plan->slots);
    uint64_t used = find_periods(context, plan);
    for (uint64_t launch = 0; launch < plan->launches; launch++)
        plan->slots[launch].blocks = used;
    Period **periods = umsim_allocate(context, (plan->period_count + 1) * sizeof(Period *));
    Period **end = periods;
    for (Period *period = plan->periods; period; period = period->next) {
        uint64_t idle_ps =
            plan->slots[period->next_use].start_ps - plan->slots[period->first_idle].start_ps;
        period->idle_ps =
            period->first_idle ? idle_ps << (period->next_use == plan->launches) : UINT64_MAX;
        *end++ = period;
    }
    uint64_t capacity = umsim_frame_capacity(context, plan->gpu) * machine->pages_per_frame /
                        machine->pages_per_block;
    qsort(periods, plan->period_count, sizeof(Period *), compare_by_benefit);
    choose_evictions(plan, periods,
                     used <= capacity
                         ? capacity
                         : capacity - capacity * umsim_parameter(context, RESERVE) / MILLION);
    qsort(periods, plan->period_count, sizeof(Period *), compare_by_use);
    place_moves(plan, periods, capacity);
}

static void queue(UmsimContext *context, Plan *plan, const Period *period, UmsimAction action)
{
    for (uint64_t i = 0; i < period->blocks; i++) {
        UmsimBlock *block = umsim_block_at(context, period->address + i * UMSIM_BLOCK_BYTES);
        umsim_act(context, action, block, umsim_paged(block), plan->gpu);
    }
    plan->actions += period->blocks;
    if (action == UMSIM_MOVE)
        plan->slots[period->next_use].actions_by_arrival = plan->actions;
    umsim_count(context, action == UMSIM_EVICT ? PLANNED_EVICTIONS : PLANNED_PREFETCHES,
                period->blocks);
}

static void on_launch(UmsimContext *context, const UmsimKernelEvent *event)
{
    State *state = umsim_state(context);
    UMSIM_FOR_EACH_PROCESSOR (gpu, umsim_machine(context)->gpus) {
        Plan *plan = &state->plans[gpu];
        if (!plan->slots) {
            plan->gpu = gpu;
            make_plan(context, plan);
        }
        const Slot *slot = &plan->slots[event->kernel->index];
        for (const Period *period = slot->evictions; period; period = period->next_eviction)
            queue(context, plan, period, UMSIM_EVICT);
        for (const Period *period = slot->prefetches; period; period = period->next_prefetch)
            queue(context, plan, period, UMSIM_MOVE);
        /* A kernel that faulted on pages which are on their way would only make more work. */
        if (slot->actions_by_arrival &&
            plan->actions - slot->actions_by_arrival < umsim_pending_actions_of(context, gpu))
            umsim_hold_launch(context);
    }
}

static void prefetch(UmsimContext *context, UmsimFault *fault)
{
    UmsimContext *tree = ((State *)umsim_state(context))->tree;
    umsim_policy_of(tree)->prefetch(tree, fault);
}

static void start(UmsimContext *context)
{
    ((State *)umsim_state(context))->tree = umsim_delegate(context, "nvidia-tree");
}

const UmsimPolicy g10_policy = {
    UMSIM_POLICY_HEADER,
    .name = "g10",
    .summary = "Evicts tensors for their longest inactive periods, and fetches them back early",
    .paper = "Zhang, Zhou, Xue, Liu and Huang, MICRO 2023",
    .parameters =
        (const UmsimParameter[]){
            {"reserve", UMSIM_RATIO, "10%", 0, MILLION,
             "Of a GPU's memory, what the plan keeps for tensors that are on their way"},
            {0},
        },
    .counters = (const char *const[]){"planned_evictions", "planned_prefetches", NULL},
    .needs = UMSIM_NEEDS_COMPILER,
    .state_bytes = sizeof(State),
    .start = start,
    .prefetch = prefetch,
    .on_launch = on_launch,
};
