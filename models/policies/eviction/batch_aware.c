#include <umsim/policy.h>

enum { VICTIMS, SPARE_CTAS, LIFETIME_DROP };
enum { WITHDRAWALS };
enum { EVICTIONS_PER_WINDOW = 64, MILLION = 1000000 };

typedef struct {
    bool is_withdrawn;
    unsigned evictions;
    double lifetimes_ps, earlier_lifetimes_ps; /* summed over this window, and over the last */
} Gpu;

typedef struct {
    UmsimContext *victims;
    Gpu gpus[UMSIM_NOWHERE];
} State;

static void start(UmsimContext *context)
{
    ((State *)umsim_state(context))->victims =
        umsim_delegate_role(context, "eviction", umsim_parameter_text(context, VICTIMS));
}

static void admit_spares(UmsimContext *context, UmsimProcessor gpu, uint64_t spares)
{
    umsim_set_admission(context, gpu, umsim_machine(context)->sms_per_gpu, (unsigned)spares);
}

/* Spare CTAs are for kernels that fault. */
static void on_launch(UmsimContext *context, const UmsimKernelEvent *event)
{
    UMSIM_FOR_EACH_PROCESSOR (gpu, event->kernel->gpus) {
        ((State *)umsim_state(context))->gpus[gpu].is_withdrawn = false;
        admit_spares(context, gpu, 0);
    }
}

static void on_batch(UmsimContext *context, const UmsimBatch *batch)
{
    if (!((State *)umsim_state(context))->gpus[batch->gpu].is_withdrawn)
        admit_spares(context, batch->gpu, umsim_parameter(context, SPARE_CTAS));
    umsim_make_room(context, batch->gpu, 1);
}

static void on_frame(UmsimContext *context, const UmsimFrameEvent *event)
{
    if (event->change == UMSIM_FRAME_FILLED)
        *(uint64_t *)umsim_frame_state(context, event->gpu, event->frame) = umsim_now_ps(context);
}

static void evict(UmsimContext *context, UmsimEviction *eviction)
{
    State *state = umsim_state(context);
    Gpu *gpu = &state->gpus[eviction->gpu];
    umsim_policy_of(state->victims)->evict(state->victims, eviction);
    if (eviction->victim == UMSIM_NO_FRAME)
        return;
    const uint64_t *filled_ps = umsim_frame_state(context, eviction->gpu, eviction->victim);
    gpu->lifetimes_ps += (double)(umsim_now_ps(context) - *filled_ps);
    if (++gpu->evictions % EVICTIONS_PER_WINDOW)
        return;
    double kept = 1 - (double)umsim_parameter(context, LIFETIME_DROP) / MILLION;
    if (!gpu->is_withdrawn && gpu->lifetimes_ps < kept * gpu->earlier_lifetimes_ps) {
        gpu->is_withdrawn = true;
        admit_spares(context, eviction->gpu, 0);
        umsim_count(context, WITHDRAWALS, 1);
    }
    gpu->earlier_lifetimes_ps = gpu->lifetimes_ps;
    gpu->lifetimes_ps = 0;
}

const UmsimPolicy batch_aware_policy = {
    UMSIM_POLICY_HEADER,
    .name = "batch-aware",
    .summary = "Spare CTAs make fault batches larger, and each batch begins with an eviction",
    .paper = "Kim et al., ASPLOS 2020",
    .parameters =
        (const UmsimParameter[]){
            {"victims", UMSIM_TEXT, "fault-lru", 0, 0, "The eviction policy that picks victims"},
            {"spare_ctas", UMSIM_COUNT, "1", 0, 64, "That each SM takes beyond those that fit"},
            {"lifetime_drop", UMSIM_RATIO, "20%", 0, MILLION,
             "A kernel loses its spare CTAs when victims' lifetimes fall by this much"},
            {0},
        },
    .counters = (const char *const[]){"withdrawals", NULL},
    .needs = UMSIM_NEEDS_HARDWARE,
    .state_bytes = sizeof(State),
    .frame_state_bytes = sizeof(uint64_t), /* when it was filled */
    .start = start,
    .evict = evict,
    .on_frame = on_frame,
    .on_launch = on_launch,
    .on_batch = on_batch,
};
