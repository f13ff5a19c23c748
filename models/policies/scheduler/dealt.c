#include <umsim/policy.h>

enum { BATCH };

static void deal_singly(UmsimContext *context, UmsimSchedule *schedule)
{
    (void)context;
    umsim_deal_ctas(schedule, schedule->ranks, 1);
}

static void deal_batches(UmsimContext *context, UmsimSchedule *schedule)
{
    umsim_deal_ctas(schedule, umsim_parameter(context, BATCH) * schedule->ranks, 1);
}

/* A grid with fewer rows or columns than GPUs is cut into contiguous shares instead. */
static void deal_rows(UmsimContext *context, UmsimSchedule *schedule)
{
    (void)context;
    uint64_t ctas = schedule->kernel->ctas, row = schedule->kernel->grid[0];
    umsim_deal_ctas(schedule, ctas, ctas / row < schedule->ranks ? 1 : row);
}

static void deal_columns(UmsimContext *context, UmsimSchedule *schedule)
{
    (void)context;
    uint64_t row = schedule->kernel->grid[0];
    umsim_deal_ctas(schedule, row < schedule->ranks ? schedule->kernel->ctas : row, 1);
}

const UmsimPolicy round_robin_policy = {
    UMSIM_POLICY_HEADER,
    .name = "round-robin",
    .summary = "CTAs go to the GPUs in turn",
    .schedule = deal_singly,
};

const UmsimPolicy batched_policy = {
    UMSIM_POLICY_HEADER,
    .name = "batched",
    .summary = "Batches of consecutive CTAs go to the GPUs in turn",
    .parameters =
        (const UmsimParameter[]){
            {"batch", UMSIM_COUNT, "64", 1, 1 << 30, "CTAs in a batch"},
            {0},
        },
    .schedule = deal_batches,
};

const UmsimPolicy row_binding_policy = {
    UMSIM_POLICY_HEADER,
    .name = "row-binding",
    .summary = "Each GPU runs a band of whole rows of the grid",
    .paper = "Khairy et al., MICRO 2020",
    .schedule = deal_rows,
};

const UmsimPolicy column_binding_policy = {
    UMSIM_POLICY_HEADER,
    .name = "column-binding",
    .summary = "Each GPU runs a band of whole columns of the grid",
    .paper = "Khairy et al., MICRO 2020",
    .schedule = deal_columns,
};
