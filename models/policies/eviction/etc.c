#include <umsim/policy.h>

enum { VICTIMS, WATERMARK, COMPRESSION, IRREGULAR_LINES, EPOCH, THROTTLING };
enum { REGULAR_KERNELS, SHARING_KERNELS, IRREGULAR_KERNELS, THROTTLED_EPOCHS };
enum { SAMPLED_CTAS = 4, MILLION = 1000000 };

typedef struct {
    bool has_filled, is_compressed;
    bool is_irregular, shares_data; /* the latest kernel */
    unsigned sms;                   /* 0 while not throttling */
    bool has_timer, faulted, evicted;
} Gpu;

typedef struct {
    UmsimContext *victims;
    Gpu gpus[UMSIM_NOWHERE];
} State;

static Gpu *gpu_state(UmsimContext *context, UmsimProcessor gpu)
{
    return &((State *)umsim_state(context))->gpus[gpu];
}

static void start(UmsimContext *context)
{
    ((State *)umsim_state(context))->victims =
        umsim_delegate_role(context, "eviction", umsim_parameter_text(context, VICTIMS));
}

static void throttle_to(UmsimContext *context, UmsimProcessor id, unsigned sms)
{
    Gpu *gpu = gpu_state(context, id);
    gpu->sms = sms;
    gpu->faulted = gpu->evicted = false;
    umsim_set_admission(context, id, sms ? sms : umsim_machine(context)->sms_per_gpu, 0);
    if (sms && !gpu->has_timer)
        umsim_set_timer(context, umsim_parameter(context, EPOCH), id);
    gpu->has_timer |= sms > 0;
}

static void on_timer(UmsimContext *context, uint64_t id)
{
    Gpu *gpu = gpu_state(context, (UmsimProcessor)id);
    gpu->has_timer = false;
    if (!gpu->sms)
        return;
    umsim_count(context, THROTTLED_EPOCHS, 1);
    bool releases = !gpu->faulted && gpu->sms < umsim_machine(context)->sms_per_gpu;
    bool tightens = gpu->faulted && gpu->evicted && gpu->sms > 1;
    throttle_to(context, (UmsimProcessor)id, gpu->sms + releases - tightens);
}

static void choose_remedies(UmsimContext *context, UmsimProcessor id)
{
    Gpu *gpu = gpu_state(context, id);
    if (!gpu->has_filled)
        return;
    if ((gpu->is_irregular || gpu->shares_data) && !gpu->is_compressed) {
        gpu->is_compressed = true;
        umsim_set_frame_capacity(context, id,
                                 umsim_frame_capacity(context, id) *
                                     umsim_parameter(context, COMPRESSION) / MILLION);
    }
    if (gpu->is_irregular && !gpu->sms && umsim_parameter(context, THROTTLING))
        throttle_to(context, id, (umsim_machine(context)->sms_per_gpu + 1) / 2);
}

/* A few CTAs stand in for the paper's coalescing counter, and for its compiler's test of sharing.
 */
static void on_launch(UmsimContext *context, const UmsimKernelEvent *event)
{
    const UmsimKernel *kernel = event->kernel;
    uint64_t lines = 0, accesses = 0, step = (kernel->ctas + SAMPLED_CTAS - 1) / SAMPLED_CTAS;
    bool shares_data = false;
    for (uint64_t cta = step / 2; cta < kernel->ctas; cta += step)
        for (const UmsimTouch *touch = umsim_cta_touches(context, kernel->index, cta, 1); touch;
             touch = touch->next) {
            uint64_t *first_user = umsim_allocation_state(context, touch->allocation);
            *first_user = *first_user ? *first_user : kernel->index + 1;
            shares_data |= *first_user != kernel->index + 1;
            lines += touch->lines;
            accesses += touch->accesses;
        }
    bool is_irregular = lines > accesses * umsim_parameter(context, IRREGULAR_LINES);
    umsim_count(context,
                is_irregular  ? IRREGULAR_KERNELS
                : shares_data ? SHARING_KERNELS
                              : REGULAR_KERNELS,
                1);
    UMSIM_FOR_EACH_PROCESSOR (id, kernel->gpus) {
        gpu_state(context, id)->is_irregular = is_irregular;
        gpu_state(context, id)->shares_data = shares_data;
        choose_remedies(context, id);
    }
}

static void on_kernel_end(UmsimContext *context, const UmsimKernelEvent *event)
{
    UMSIM_FOR_EACH_PROCESSOR (id, event->kernel->gpus) {
        gpu_state(context, id)->is_irregular = false;
        throttle_to(context, id, 0);
    }
}

static void on_frame(UmsimContext *context, const UmsimFrameEvent *event)
{
    if (event->change != UMSIM_FRAME_FILLED)
        return;
    const UmsimMachine *machine = umsim_machine(context);
    Gpu *gpu = gpu_state(context, event->gpu);
    gpu->faulted = true;
    gpu->has_filled |= !umsim_frames_free(context, event->gpu);
    choose_remedies(context, event->gpu);
    uint64_t reserve =
        umsim_parameter(context, WATERMARK) / machine->page_bytes / machine->pages_per_frame;
    if (gpu->has_filled && !gpu->is_irregular &&
        reserve <= umsim_frame_capacity(context, event->gpu) / 2)
        umsim_make_room(context, event->gpu, reserve);
}

static void evict(UmsimContext *context, UmsimEviction *eviction)
{
    UmsimContext *victims = ((State *)umsim_state(context))->victims;
    /* A large prefetch evicts before the last frame has been filled. */
    gpu_state(context, eviction->gpu)->has_filled = true;
    gpu_state(context, eviction->gpu)->evicted = true;
    umsim_policy_of(victims)->evict(victims, eviction);
}

const UmsimPolicy etc_policy = {
    UMSIM_POLICY_HEADER,
    .name = "etc",
    .summary =
        "Once memory is full: proactive eviction, compression or fewer SMs, by kind of kernel",
    .paper = "Li et al., ASPLOS 2019",
    .parameters =
        (const UmsimParameter[]){
            {"victims", UMSIM_TEXT, "lru", 0, 0, "The eviction policy that picks victims"},
            {"watermark", UMSIM_BYTES, "2MiB", 0, UINT64_C(1) << 40,
             "Kept free for regular kernels"},
            {"compression", UMSIM_RATIO, "150%", MILLION, 16 * MILLION,
             "Capacity with compression; an assumption, as traces hold no data"},
            {"irregular_lines", UMSIM_COUNT, "10", 1, 1024,
             "A kernel with more lines per access is irregular"},
            {"epoch", UMSIM_TIME, "500us", 1000000, UINT64_C(1000000000000),
             "Between changes of the number of SMs"},
            {"throttling", UMSIM_SWITCH, "on", 0, 1, "Run irregular kernels on fewer SMs"},
            {0},
        },
    .counters = (const char *const[]){"regular_kernels", "sharing_kernels", "irregular_kernels",
                                      "throttled_epochs", NULL},
    .needs = UMSIM_NEEDS_HARDWARE | UMSIM_NEEDS_COMPILER,
    .state_bytes = sizeof(State),
    .allocation_state_bytes = sizeof(uint64_t), /* the first launch to use it, plus one */
    .start = start,
    .evict = evict,
    .on_frame = on_frame,
    .on_launch = on_launch,
    .on_kernel_end = on_kernel_end,
    .on_timer = on_timer,
};
