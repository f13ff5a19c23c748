/* Kernel launches, and the choice of a GPU for each CTA. */
#ifndef UMSIM_POLICY_SCHEDULING_H
#define UMSIM_POLICY_SCHEDULING_H

#include "context.h"

UMSIM_BEGIN_DECLARATIONS

typedef struct {
    uint64_t index; /* of the launch, in program order */
    const char *name;
    uint32_t grid[3];
    uint32_t block[3];
    uint64_t ctas;
    UmsimProcessors gpus; /* where it may run */
    uint64_t ctas_per_sm; /* that fit at once */
} UmsimKernel;

/* An SM has room for a CTA, and its GPU has started all that it was given. */
typedef struct {
    const UmsimKernel *kernel;
    void *kernel_state; /* kernel_state_bytes, zeroed at launch */
    UmsimProcessor gpu;
    unsigned sm;
    /* Decided by `schedule`: consecutive CTAs for this GPU, the first for this SM; none by default.
     * Over a launch, every CTA must be handed out exactly once. */
    uint64_t first_cta;
    uint64_t cta_count;

    uint64_t turn;        /* how often this GPU has been given CTAs in this launch */
    unsigned rank, ranks; /* its place among the kernel's GPUs, and their number */
} UmsimSchedule;

/* Decides a common kind of schedule: the grid is cut into rounds of `round_ctas`, and each round
 * into one contiguous share per GPU, made of whole units of `unit_ctas`. */
static inline void umsim_deal_ctas(UmsimSchedule *schedule, uint64_t round_ctas, uint64_t unit_ctas)
{
    uint64_t ctas = schedule->kernel->ctas, units = (round_ctas + unit_ctas - 1) / unit_ctas;
    uint64_t share = units / schedule->ranks, extra = units % schedule->ranks,
             rank = schedule->rank;
    uint64_t first = (rank * share + (rank < extra ? rank : extra)) * unit_ctas;
    uint64_t end = first + (share + (rank < extra)) * unit_ctas;
    end = schedule->turn * round_ctas + (end < round_ctas ? end : round_ctas);
    end = end < ctas ? end : ctas;
    schedule->first_cta = schedule->turn * round_ctas + first;
    schedule->cta_count = end > schedule->first_cta ? end - schedule->first_cta : 0;
}

typedef struct {
    const UmsimKernel *kernel;
    void *kernel_state;
    UmsimProcessor gpu; /* in `on_cta_end` only */
    uint64_t cta;       /* in `on_cta_end` only */
} UmsimKernelEvent;

/* From `on_launch` only: the kernel starts when the actions queued so far are complete. */
void umsim_hold_launch(UmsimContext *context);

/* Only the GPU's first `sms` SMs (one at least) start CTAs from now on, and each takes `spare_ctas`
 * more than fit. Running CTAs go on. */
void umsim_set_admission(UmsimContext *context, UmsimProcessor gpu, unsigned sms,
                         unsigned spare_ctas);

UMSIM_END_DECLARATIONS

#endif
