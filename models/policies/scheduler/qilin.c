#include <umsim/policy.h>

#include <string.h>

typedef struct Model {
    struct Model *next;
    const char *name;
    UmsimProcessors gpus;
    double ctas_per_ps[UMSIM_NOWHERE]; /* 0 until measured */
} Model;

typedef struct {
    Model *models;
    uint64_t fault_batches;
} State;

typedef struct {
    Model *model;
    uint64_t start_ps, fault_batches_before;
    bool is_training;
    uint64_t first[UMSIM_NOWHERE], count[UMSIM_NOWHERE], end_ps[UMSIM_NOWHERE];
} Launch;

static Model *model_of(UmsimContext *context, const UmsimKernel *kernel)
{
    State *state = umsim_state(context);
    for (Model *model = state->models; model; model = model->next)
        if (model->gpus == kernel->gpus && !strcmp(model->name, kernel->name))
            return model;
    Model *model = umsim_allocate(context, sizeof *model);
    *model = (Model){state->models, kernel->name, kernel->gpus, {0}};
    return state->models = model;
}

static void on_launch(UmsimContext *context, const UmsimKernelEvent *event)
{
    const UmsimKernel *kernel = event->kernel;
    Launch *launch = event->kernel_state;
    const double *speeds = (launch->model = model_of(context, kernel))->ctas_per_ps;
    launch->start_ps = umsim_now_ps(context);
    umsim_charge_steps(context, umsim_machine(context)->gpu_count);
    bool measured = true;
    UMSIM_FOR_EACH_PROCESSOR (gpu, kernel->gpus)
        measured &= speeds[gpu] > 0;
    launch->is_training = !measured;
    launch->fault_batches_before = ((State *)umsim_state(context))->fault_batches;
    double total = 0, so_far = 0;
    UMSIM_FOR_EACH_PROCESSOR (gpu, kernel->gpus)
        total += measured ? speeds[gpu] : 1;
    uint64_t next = 0;
    UMSIM_FOR_EACH_PROCESSOR (gpu, kernel->gpus) {
        so_far += measured ? speeds[gpu] : 1;
        launch->first[gpu] = next;
        next = (uint64_t)__builtin_round(so_far / total * (double)kernel->ctas);
        launch->count[gpu] = next - launch->first[gpu];
    }
}

static void schedule(UmsimContext *context, UmsimSchedule *schedule)
{
    (void)context;
    const Launch *launch = schedule->kernel_state;
    schedule->first_cta = launch->first[schedule->gpu];
    schedule->cta_count = schedule->turn ? 0 : launch->count[schedule->gpu];
}

static void on_cta_end(UmsimContext *context, const UmsimKernelEvent *event)
{
    ((Launch *)event->kernel_state)->end_ps[event->gpu] = umsim_now_ps(context);
}

static void on_batch(UmsimContext *context, const UmsimBatch *batch)
{
    (void)batch;
    ((State *)umsim_state(context))->fault_batches++;
}

/* A launch that faulted measured the driver, not the GPUs. */
static void on_kernel_end(UmsimContext *context, const UmsimKernelEvent *event)
{
    const Launch *launch = event->kernel_state;
    const State *state = umsim_state(context);
    if (!launch->is_training || state->fault_batches != launch->fault_batches_before)
        return;
    UMSIM_FOR_EACH_PROCESSOR (gpu, event->kernel->gpus)
        if (launch->end_ps[gpu] > launch->start_ps)
            launch->model->ctas_per_ps[gpu] =
                (double)launch->count[gpu] / (double)(launch->end_ps[gpu] - launch->start_ps);
}

const UmsimPolicy qilin_policy = {
    UMSIM_POLICY_HEADER,
    .name = "qilin",
    .summary = "Contiguous shares in proportion to each GPU's speed in a training launch",
    .paper = "Luk et al., MICRO 2009",
    .state_bytes = sizeof(State),
    .kernel_state_bytes = sizeof(Launch),
    .schedule = schedule,
    .on_launch = on_launch,
    .on_batch = on_batch,
    .on_cta_end = on_cta_end,
    .on_kernel_end = on_kernel_end,
};
