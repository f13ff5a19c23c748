/* A launch is placed only when it is ready, at times that are learned from the launches of its
 * kernel that have ended. What is learned is the logarithm of the real time over the estimate. */
#include "models/policies/launch/plan.h"

#include <math.h>
#include <string.h>

enum { MODEL, HISTORY };

enum {
    FEATURES = 2,      /* the size of the launch, and how much movement adds to it */
    FEWEST_TO_FIT = 6, /* rows; with fewer, the model is their mean */
    BUCKETS = 256,
};

/* The latest launches of a kernel on one kind of processor. */
typedef struct {
    double *features, *targets;
    uint64_t count;
} Profile;

typedef struct Kernel {
    struct Kernel *next;
    const char *name;
    Profile on_gpu, on_cpu;
} Kernel;

typedef struct {
    Plan plan;
    Kernel *kernels[BUCKETS];
} State;

typedef struct {
    PlannedLaunch slot;
    uint64_t estimate_ps; /* before the model corrected it */
} Observed;

static Profile *profile_of(UmsimContext *context, const UmsimLaunch *launch, bool on_cpu)
{
    const char *name = launch->kernel->name;
    unsigned hash = 0;
    for (const char *letter = name; *letter; letter++)
        hash = hash * 31 + (unsigned char)*letter;
    Kernel **kernel = &((State *)umsim_state(context))->kernels[hash % BUCKETS];
    while (*kernel && strcmp((*kernel)->name, name) != 0)
        kernel = &(*kernel)->next;
    if (!*kernel) {
        *kernel = umsim_allocate(context, sizeof(Kernel));
        (*kernel)->name = name;
    }
    return on_cpu ? &(*kernel)->on_cpu : &(*kernel)->on_gpu;
}

static double log_of(uint64_t time_ps)
{
    return log1p((double)time_ps);
}

static void describe(double *features, const UmsimLaunch *launch, UmsimProcessor processor,
                     uint64_t estimate_ps)
{
    features[0] = log_of(umsim_launch_time_ps(launch, processor));
    features[1] = log_of(estimate_ps) - features[0];
}

static void observe(UmsimContext *context, const UmsimLaunch *launch)
{
    UmsimProcessor processor = umsim_worker_processor(context, launch->worker);
    Profile *profile = profile_of(context, launch, processor == UMSIM_CPU);
    uint64_t history = umsim_parameter(context, HISTORY), row = profile->count++ % history;
    uint64_t estimate_ps = ((const Observed *)launch->state)->estimate_ps;
    if (!profile->targets) {
        profile->features = umsim_allocate(context, history * FEATURES * sizeof(double));
        profile->targets = umsim_allocate(context, history * sizeof(double));
    }
    describe(&profile->features[row * FEATURES], launch, processor, estimate_ps);
    profile->targets[row] = log_of(launch->end_ps - launch->start_ps) - log_of(estimate_ps);
}

/* No correction goes beyond those that have been seen. */
static double within_experience(const UmsimSamples *training, double target)
{
    double least = target, most = target;
    for (size_t row = 0; row < training->rows; row++) {
        least = row ? fmin(least, training->targets[row]) : training->targets[row];
        most = row ? fmax(most, training->targets[row]) : training->targets[row];
    }
    return fmin(fmax(target, least), most);
}

/* The processors are the CPU, or else GPUs. */
static void correct(UmsimContext *context, const UmsimLaunch *launch, UmsimProcessors processors,
                    Outlook *outlook)
{
    const Profile *profile = profile_of(context, launch, processors == UMSIM_ONLY(UMSIM_CPU));
    uint64_t history = umsim_parameter(context, HISTORY);
    size_t rows = profile->count < history ? profile->count : history;
    double features[UMSIM_NOWHERE * FEATURES], targets[UMSIM_NOWHERE];
    UmsimSamples training = {rows, rows < FEWEST_TO_FIT ? 0 : FEATURES, profile->features,
                             profile->targets};
    UmsimSamples queries = {0, training.columns, features, targets};
    UMSIM_FOR_EACH_PROCESSOR (processor, processors)
        describe(&features[queries.rows++ * FEATURES], launch, processor,
                 outlook->time_ps[processor]);
    umsim_learn(context, umsim_parameter_text(context, MODEL), &training, &queries);
    umsim_charge_steps(context, rows);
    const double *target = targets;
    UMSIM_FOR_EACH_PROCESSOR (processor, processors)
        outlook->time_ps[processor] = (uint64_t)((double)outlook->time_ps[processor] *
                                                 exp(within_experience(&training, *target++)));
}

static void dispatch(UmsimContext *context, const UmsimDispatch *dispatch)
{
    plan_update(context, dispatch);
    if (dispatch->ended)
        observe(context, dispatch->ended);
    for (size_t i = 0; i < dispatch->ready_count; i++) {
        const UmsimLaunch *launch = dispatch->ready[i];
        Outlook estimate = plan_outlook(context, launch, true), learned = estimate;
        correct(context, launch, launch->kernel->gpus, &learned);
        if (launch->cpu_time_ps != UMSIM_NEVER)
            correct(context, launch, UMSIM_ONLY(UMSIM_CPU), &learned);
        PlannedLaunch slot = plan_earliest_finish(context, launch, &learned, ALL_PROCESSORS);
        ((Observed *)launch->state)->estimate_ps =
            estimate.time_ps[umsim_worker_processor(context, slot.worker)];
        plan_place(context, launch, slot);
    }
}

/* An unknown model is refused now, as bad input. */
static void start(UmsimContext *context)
{
    umsim_learn(context, umsim_parameter_text(context, MODEL), &(UmsimSamples){0},
                &(UmsimSamples){0});
}

const UmsimPolicy profile_guided_policy = {
    UMSIM_POLICY_HEADER,
    .name = "profile-guided",
    .summary = "Gives each launch, once it is ready, to the worker that would finish it first, at "
               "times learned from earlier launches",
    .paper = "After Geng et al., IJPP 2021",
    .parameters =
        (const UmsimParameter[]){
            {"model", UMSIM_TEXT, "linear", 0, 0,
             "One of those of umsim predict: linear, support_vector or random_forest"},
            {"history", UMSIM_COUNT, "32", 1, 1024,
             "The latest launches of a kernel, on GPUs and on the CPU, that its models learn from"},
            {0},
        },
    .counters = PLAN_COUNTERS,
    .state_bytes = sizeof(State),
    .block_state_bytes = sizeof(PlannedBlock),
    .launch_state_bytes = sizeof(Observed),
    .start = start,
    .dispatch = dispatch,
};
