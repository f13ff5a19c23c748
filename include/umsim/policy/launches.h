/* Placing whole launches: which processor runs each kernel, and in what order.
 *
 * A worker runs one launch at a time, in the order in which it was given them, and each only when
 * all that it depends on has ended. Each GPU has launches.gpu_workers of them, which are numbered
 * across the GPUs first. The CPU's launches.cpu_workers come last. */
#ifndef UMSIM_POLICY_LAUNCHES_H
#define UMSIM_POLICY_LAUNCHES_H

#include "oracle.h"

UMSIM_BEGIN_DECLARATIONS

#define UMSIM_NO_WORKER UINT32_MAX

/* A launch that the program has submitted. It lasts as long as the replay. */
typedef struct UmsimLaunch UmsimLaunch;
struct UmsimLaunch {
    const UmsimKernel *kernel;
    const UmsimTouch *touches;
    /* With its data in place, on one GPU and on one of the CPU's workers. The latter
     * is UMSIM_NEVER if it cannot run there. */
    uint64_t gpu_time_ps, cpu_time_ps;
    /* The launches that it waits for, directly or through other items, and that had not ended when
     * it was submitted. All are earlier in the program. */
    const UmsimLaunch *const *predecessors;
    size_t predecessor_count;
    void *state; /* the launch policy's: launch_state_bytes, zeroed at first */

    uint32_t worker;           /* UMSIM_NO_WORKER until it is placed */
    uint64_t start_ps, end_ps; /* UMSIM_NEVER until then */
};

/* The program has submitted launches and now waits or is busy; or a launch has ended. */
typedef struct {
    uint32_t workers;
    const UmsimLaunch *const *submitted; /* since the last call, in program order */
    size_t submitted_count;
    const UmsimLaunch *ended; /* or null */
    /* Unplaced launches with no predecessor left, in program order. Each is listed once. */
    const UmsimLaunch *const *ready;
    size_t ready_count;
} UmsimDispatch;

/* From `dispatch` only: adds the launch to the worker's queue, for good. Its predecessors must have
 * been placed. It cannot start before the time that the hook has charged so far has passed. */
void umsim_place_launch(UmsimContext *context, const UmsimLaunch *launch, uint32_t worker);

UmsimProcessor umsim_worker_processor(const UmsimContext *context, uint32_t worker);

/* The launch's time there with its data in place, or UMSIM_NEVER if it may not run there. */
static inline uint64_t umsim_launch_time_ps(const UmsimLaunch *launch, UmsimProcessor processor)
{
    if (processor == UMSIM_CPU)
        return launch->cpu_time_ps;
    return launch->kernel->gpus & UMSIM_ONLY(processor) ? launch->gpu_time_ps : UMSIM_NEVER;
}

/* An estimate, from the driver's costs and the links, of how long it takes to fault so many pages
 * of one block over. `from` is UMSIM_NOWHERE for pages that have no copy yet. */
uint64_t umsim_paging_time_ps(UmsimContext *context, UmsimProcessor from, UmsimProcessor to,
                              unsigned pages);

/* Rows of `columns` features each, one after the other, and a target for each row. */
typedef struct {
    size_t rows, columns;
    double *features, *targets;
} UmsimSamples;

/* Trains one of the models of `umsim predict` ("linear", "support_vector" or "random_forest"), and
 * fills in the queries' targets; with no training rows they are 0. Another name fails the replay.
 */
void umsim_learn(UmsimContext *context, const char *model, const UmsimSamples *training,
                 const UmsimSamples *queries);

UMSIM_END_DECLARATIONS

#endif
