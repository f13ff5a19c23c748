/* Schedulers that give each GPU, or each SM, a queue of consecutive CTAs, and let one that has run
 * out take from the longest. */
#include <umsim/policy.h>

enum { BY_COLUMN };
enum { STOLEN_CTAS };

typedef struct {
    uint64_t next, end;
} Queue;

/* Launches overlap, so each borrows its queues. */
typedef struct QueueSet {
    struct QueueSet *next_spare;
    Queue queues[];
} QueueSet;

typedef struct {
    QueueSet *set;
} Holder;

static Queue *queues_of(UmsimContext *context, const UmsimSchedule *schedule, uint64_t per_gpu)
{
    Holder *launch = schedule->kernel_state, *spare = umsim_state(context);
    if (launch->set)
        return launch->set->queues;
    size_t bytes = sizeof(QueueSet) + umsim_machine(context)->gpu_count * per_gpu * sizeof(Queue);
    launch->set = spare->set ? spare->set : umsim_allocate(context, bytes);
    spare->set = launch->set->next_spare;
    Queue *queues = launch->set->queues;
    uint64_t ctas = schedule->kernel->ctas, count = schedule->ranks * per_gpu;
    for (uint64_t i = 0; i < count; i++)
        queues[i] = (Queue){(ctas * i + count - 1) / count, (ctas * (i + 1) + count - 1) / count};
    return queues;
}

static void on_kernel_end(UmsimContext *context, const UmsimKernelEvent *event)
{
    Holder *launch = event->kernel_state, *spare = umsim_state(context);
    if (launch->set) {
        launch->set->next_spare = spare->set;
        spare->set = launch->set;
    }
}

/* A thief takes the far half of a queue, so that both keep consecutive CTAs. */
static void take(UmsimContext *context, UmsimSchedule *schedule, Queue *queues, unsigned count,
                 Queue *own)
{
    if (own->next == own->end) {
        Queue *longest = own;
        for (Queue *other = queues; other < queues + count; other++)
            longest = other->end - other->next > longest->end - longest->next ? other : longest;
        uint64_t end = longest->end, stolen = (end - longest->next + 1) / 2;
        longest->end -= stolen;
        *own = (Queue){end - stolen, end};
        umsim_count(context, STOLEN_CTAS, stolen);
    }
    schedule->first_cta = own->next;
    schedule->cta_count = own->next < own->end;
    own->next += schedule->cta_count;
}

/* The GPUs are asked one after another at launch, so none steals before all have started. */
static void steal_work(UmsimContext *context, UmsimSchedule *schedule)
{
    const UmsimKernel *kernel = schedule->kernel;
    Queue *queues = queues_of(context, schedule, 1), *own = &queues[schedule->rank];
    bool all_fit =
        kernel->ctas <= kernel->ctas_per_sm * umsim_machine(context)->sms_per_gpu * schedule->ranks;
    take(context, schedule, own - (all_fit ? 0 : schedule->rank), all_fit ? 1 : schedule->ranks,
         own);
}

static void cluster(UmsimContext *context, UmsimSchedule *schedule)
{
    unsigned sms = umsim_machine(context)->sms_per_gpu;
    Queue *queues = queues_of(context, schedule, sms) + (size_t)schedule->rank * sms;
    take(context, schedule, queues, sms, &queues[schedule->sm]);
    uint64_t columns = schedule->kernel->grid[0], rows = schedule->kernel->ctas / columns;
    if (umsim_parameter(context, BY_COLUMN))
        schedule->first_cta = schedule->first_cta % rows * columns + schedule->first_cta / rows;
}

const UmsimPolicy work_stealing_policy = {
    UMSIM_POLICY_HEADER,
    .name = "work-stealing",
    .summary = "Contiguous shares; a GPU that has run out takes half of the longest one left",
    .counters = (const char *const[]){"stolen_ctas", NULL},
    .state_bytes = sizeof(Holder),
    .kernel_state_bytes = sizeof(Holder),
    .schedule = steal_work,
    .on_kernel_end = on_kernel_end,
};

const UmsimPolicy clustering_policy = {
    UMSIM_POLICY_HEADER,
    .name = "clustering",
    .summary = "Each SM runs one cluster of neighbouring CTAs, which then share its L1",
    .paper = "Li et al., ASPLOS 2017",
    .parameters =
        (const UmsimParameter[]){
            {"by_column", UMSIM_SWITCH, "off", 0, 1,
             "Clusters run down the grid's columns, not along its rows"},
            {0},
        },
    .counters = (const char *const[]){"stolen_ctas", NULL},
    .state_bytes = sizeof(Holder),
    .kernel_state_bytes = sizeof(Holder),
    .schedule = cluster,
    .on_kernel_end = on_kernel_end,
};
