/* Designs that place CTAs and data together, from how addresses move with the CTA's index. A
 * compiler reads that off the index expression; here it comes from three neighbouring CTAs of the
 * trace. */
#include <umsim/policy.h>

#include <string.h>

enum { HERE, ALONG_X, ALONG_Y, SAMPLES };

typedef struct Array {
    struct Array *next; /* of those that the latest sample touched */
    uint64_t bytes;
    uint64_t first[SAMPLES], end[SAMPLES];
    bool is_one_range, is_scattered;
    /* Settled by the first kernel that touches it. Without a round, it is cut into chunks. */
    bool is_settled, is_striped, is_used_once;
    uint64_t round_bytes;
} Array;

typedef struct {
    uint64_t round_ctas, unit_ctas;
} Launch;

/* Returns the arrays that the middle CTA touches. */
static Array *sample(UmsimContext *context, const UmsimKernel *kernel)
{
    uint64_t columns = kernel->grid[0], rows = kernel->ctas / columns;
    uint64_t here = (rows - 1) / 2 * columns + (columns - 1) / 2;
    const uint64_t ctas[SAMPLES] = {here, here + (columns > 1), here + (rows > 1 ? columns : 0)};
    Array *first = NULL, **link = &first;
    for (int i = 0; i < SAMPLES; i++)
        for (const UmsimTouch *touch = umsim_cta_touches(context, kernel->index, ctas[i], 1); touch;
             touch = touch->next) {
            Array *array = umsim_allocation_state(context, touch->allocation);
            const UmsimRange *last = &touch->ranges[touch->range_count - 1];
            if (i == HERE) {
                *link = array;
                link = &array->next;
                array->next = NULL;
                array->bytes = touch->allocation->bytes;
                array->is_one_range = touch->range_count == 1;
                array->is_scattered = 2 * touch->scattered > touch->accesses;
            }
            /* A neighbour that leaves it alone counts as not moving. */
            for (int j = i; j < (i == HERE ? SAMPLES : i + 1); j++) {
                array->first[j] = touch->ranges[0].address;
                array->end[j] = last->address + last->bytes;
            }
        }
    return first;
}

/* How far the accesses move from one CTA to the next; 0 if they stay, or are not regular. */
static uint64_t step_bytes(const Array *array, int axis)
{
    uint64_t by_first = array->first[axis] - array->first[HERE],
             by_end = array->end[axis] - array->end[HERE];
    if (array->is_scattered || array->first[axis] < array->first[HERE] ||
        array->end[axis] < array->end[HERE])
        return 0;
    /* At an edge of the array, a halo is cut off at one end. */
    return by_first > by_end ? by_first : by_end;
}

static UmsimProcessor home_of(UmsimContext *context, const UmsimAllocation *allocation,
                              uint64_t address)
{
    const Array *array = umsim_allocation_state(context, allocation);
    const UmsimMachine *machine = umsim_machine(context);
    uint64_t least = machine->page_bytes * machine->pages_per_gpu_page * machine->gpu_count;
    uint64_t round_bytes = array->round_bytes ? array->round_bytes : allocation->bytes;
    if (array->is_striped)
        return UMSIM_STRIPED;
    return umsim_deal_bytes(context, address - allocation->address,
                            round_bytes < least ? least : round_bytes);
}

static void place(UmsimContext *context, UmsimFault *fault)
{
    umsim_place_block(context, fault, home_of);
}

static void schedule(UmsimContext *context, UmsimSchedule *schedule)
{
    (void)context;
    const Launch *launch = schedule->kernel_state;
    umsim_deal_ctas(schedule, launch->round_ctas, launch->unit_ctas);
}

static void require_both_roles(UmsimContext *context)
{
    const char *name = umsim_policy_of(context)->name;
    if (strcmp(umsim_setting(context, "policy.placement"), name) != 0 ||
        strcmp(umsim_setting(context, "policy.scheduler"), name) != 0)
        umsim_fail(context, "it places data where it runs CTAs, so it must be both "
                            "policy.placement and policy.scheduler");
}

static void start_coda(UmsimContext *context)
{
    require_both_roles(context);
    umsim_require_peers(context);
}

static void launch_coda(UmsimContext *context, const UmsimKernelEvent *event)
{
    const UmsimKernel *kernel = event->kernel;
    uint64_t at_once = kernel->ctas_per_sm * umsim_machine(context)->sms_per_gpu *
                       (uint64_t)__builtin_popcountll(kernel->gpus);
    Launch *launch = event->kernel_state;
    *launch = (Launch){at_once < kernel->ctas ? at_once : kernel->ctas, 1};
    for (Array *array = sample(context, kernel); array; array = array->next) {
        if (array->is_settled)
            continue;
        uint64_t step = step_bytes(array, kernel->grid[0] > 1 ? ALONG_X : ALONG_Y);
        array->is_settled = true;
        array->is_striped = !array->is_one_range || array->end[HERE] - array->first[HERE] > step;
        array->round_bytes = step * launch->round_ctas;
    }
}

typedef struct {
    UmsimCache *cache;
} Ladm;

static void start_ladm(UmsimContext *context)
{
    require_both_roles(context);
    if (!strcmp(umsim_setting(context, "policy.remote_cache"), "ladm"))
        ((Ladm *)umsim_state(context))->cache =
            umsim_cache_new(context, UMSIM_IN_L2, UMSIM_FLUSH, umsim_parameter(context, 0));
}

/* The schedule that suits the array, and how its addresses move over one round of that. */
static Launch bind_to_array(UmsimContext *context, const UmsimKernel *kernel, const Array *array,
                            uint64_t *round_bytes)
{
    const UmsimMachine *machine = umsim_machine(context);
    uint64_t columns = kernel->grid[0], rows = kernel->ctas / columns, gpus = machine->gpu_count;
    uint64_t by_x = step_bytes(array, ALONG_X), by_y = step_bytes(array, ALONG_Y);
    if (by_y) {
        *round_bytes = by_y * rows;
        return (Launch){kernel->ctas, rows < gpus ? 1 : columns};
    }
    *round_bytes = by_x * columns;
    if (by_x && rows > 1 && columns >= gpus)
        return (Launch){columns, 1};
    /* Unshared and unstrided: batches of CTAs that cover whole pages take turns. */
    uint64_t page_bytes = machine->page_bytes * machine->pages_per_gpu_page;
    uint64_t batch = by_x ? page_bytes >> __builtin_ctzll(by_x | page_bytes) : 0;
    if (!batch || rows > 1 || array->end[HERE] - array->first[HERE] > by_x ||
        batch * gpus > columns)
        return (Launch){kernel->ctas, 1};
    *round_bytes = by_x * batch * gpus;
    return (Launch){batch * gpus, 1};
}

static void launch_ladm(UmsimContext *context, const UmsimKernelEvent *event)
{
    const UmsimKernel *kernel = event->kernel;
    Launch *launch = event->kernel_state;
    uint64_t largest_bytes = 0, unused = 0;
    *launch = (Launch){kernel->ctas, 1};
    Array *arrays = sample(context, kernel);
    for (const Array *array = arrays; array; array = array->next)
        if (array->bytes > largest_bytes) {
            largest_bytes = array->bytes;
            *launch = bind_to_array(context, kernel, array, &unused);
        }
    for (Array *array = arrays; array; array = array->next) {
        if (array->is_settled)
            continue;
        array->is_settled = true;
        array->is_used_once = array->is_scattered;
        bind_to_array(context, kernel, array, &array->round_bytes);
        /* An array that no CTAs share can follow whichever schedule won. */
        bool moves_with_x = step_bytes(array, ALONG_X) != 0;
        bool is_unshared =
            moves_with_x && (kernel->ctas == kernel->grid[0] || step_bytes(array, ALONG_Y));
        if (is_unshared && launch->round_ctas <= kernel->grid[0])
            array->round_bytes = step_bytes(array, ALONG_X) * launch->round_ctas;
    }
}

static void cache(UmsimContext *context, UmsimRequest *request)
{
    const Array *array =
        umsim_allocation_state(context, umsim_allocation_at(context, request->address));
    request->cache = ((const Ladm *)umsim_state(context))->cache;
    request->skips_home_l2 = array->is_used_once;
}

const UmsimPolicy coda_policy = {
    UMSIM_POLICY_HEADER,
    .name = "coda",
    .summary =
        "An array that CTAs do not share lies beside them; any other is interleaved by lines",
    .paper = "Kim et al., TACO 2018",
    .allocation_state_bytes = sizeof(Array),
    .kernel_state_bytes = sizeof(Launch),
    .start = start_coda,
    .place = place,
    .schedule = schedule,
    .on_launch = launch_coda,
    .needs = UMSIM_NEEDS_COMPILER | UMSIM_NEEDS_HARDWARE,
};

const UmsimPolicy ladm_policy = {
    UMSIM_POLICY_HEADER,
    .name = "ladm",
    .summary = "Binds grid rows, columns or batches to GPUs, with the data that they use",
    .paper = "Khairy et al., MICRO 2020",
    .parameters =
        (const UmsimParameter[]){
            {"l2_share", UMSIM_RATIO, "50%", 0, 1000000,
             "The part of L2 for remote lines, in quarters"},
            {0},
        },
    .state_bytes = sizeof(Ladm),
    .allocation_state_bytes = sizeof(Array),
    .kernel_state_bytes = sizeof(Launch),
    .start = start_ladm,
    .place = place,
    .schedule = schedule,
    .on_launch = launch_ladm,
    .needs = UMSIM_NEEDS_COMPILER,
    .cache = cache,
};
