#include <umsim/policy/launches.h>

#include "models/analytic/learn/learner.h"
#include "models/policy_runtime/runtime.h"

#include <string.h>

UmsimProcessor umsim_worker_processor(const UmsimContext *context, uint32_t worker)
{
    const PolicyWorld *world = context->world;
    return worker < world->gpu_workers ? UMSIM_GPU(worker % world->description.gpu_count)
                                       : UMSIM_CPU;
}

/* Null if nothing speaks against it. */
static const char *obstacle_to(const UmsimContext *context, const UmsimLaunch *launch,
                               uint32_t worker)
{
    const PlacingRound *round = context->runtime->placing;
    if (!round)
        return "that is possible only from `dispatch`";
    if (!g_hash_table_contains(round->unplaced, launch))
        return "it has been placed already";
    if (worker >= round->workers)
        return "there is no such worker";
    if (umsim_launch_time_ps(launch, umsim_worker_processor(context, worker)) == UMSIM_NEVER)
        return "it may not run there (see umsim_launch_time_ps)";
    for (size_t i = 0; i < launch->predecessor_count; i++)
        if (launch->predecessors[i]->worker == UMSIM_NO_WORKER)
            return "one of its predecessors has not been placed";
    return NULL;
}

void umsim_place_launch(UmsimContext *context, const UmsimLaunch *launch, uint32_t worker)
{
    PolicyRuntime *runtime = context->runtime;
    const char *obstacle = obstacle_to(context, launch, worker);
    if (obstacle) {
        context_fail(context, "cannot give launch %" PRIu64 " (%.80s) to worker %u: %s",
                     launch->kernel->index, launch->kernel->name, worker, obstacle);
        return;
    }
    Placement placement = {g_hash_table_lookup(runtime->placing->unplaced, launch),
                           runtime->toll.time_ps};
    g_hash_table_remove(runtime->placing->unplaced, launch);
    placement.launch->worker = worker;
    g_array_append_val(runtime->placing->placements, placement);
}

/* NVIDIA's tree prefetcher doubles what is present with each fault, from 64 KiB. */
static uint64_t faults_to_bring(uint64_t bytes)
{
    return g_bit_storage((bytes - 1) / (64 * KIB)) + (bytes > 64 * KIB);
}

uint64_t umsim_paging_time_ps(UmsimContext *context, UmsimProcessor from, UmsimProcessor to,
                              unsigned pages)
{
    const DriverCosts *costs = context->world->costs;
    uint64_t bytes = pages * context->world->description.page_bytes;
    if (!pages || from == to)
        return 0;
    bool is_copied = from != UMSIM_NOWHERE, is_from_gpu = is_copied && from != UMSIM_CPU;
    uint64_t service_ps = costs->block_ps + is_from_gpu * costs->gpu_unmap_ps;
    uint64_t page_ps = (from == UMSIM_CPU) * costs->cpu_unmap_page_ps +
                       (is_copied && (from == UMSIM_CPU || to == UMSIM_CPU)) * costs->copy_page_ps;
    uint64_t faults = faults_to_bring(bytes);
    if (to == UMSIM_CPU) {
        service_ps += costs->cpu_fault_ps + is_from_gpu * costs->gpu_flush_ps;
        page_ps += costs->cpu_map_page_ps;
    } else {
        service_ps += costs->batch_ps + costs->gpu_map_ps + costs->fault_replay_ps +
                      costs->fault_replay_wait_ps;
        page_ps += costs->fault_page_ps;
    }
    uint64_t bandwidth = is_copied ? umsim_bandwidth(context, to, from) : 0;
    if (is_copied && !bandwidth)
        bandwidth = umsim_bandwidth(context, to == UMSIM_CPU ? from : to, UMSIM_CPU) / 2;
    return faults * service_ps + pages * page_ps +
           (bandwidth ? transfer_time_ps(bytes, bandwidth) : 0);
}

void umsim_learn(UmsimContext *context, const char *model, const UmsimSamples *training,
                 const UmsimSamples *queries)
{
    enum { FOLDS = 2 };
    Learner learner = 0;
    while (learner < LEARNERS && strcmp(model, learner_names[learner]) != 0)
        learner++;
    for (size_t row = 0; row < queries->rows; row++)
        queries->targets[row] = 0;
    if (learner == LEARNERS)
        context_fail(context, "'%.80s' is no model; use linear, support_vector or random_forest",
                     model);
    else if (training->rows && queries->columns != training->columns)
        context_fail(context, "the queries have other columns than the training rows");
    else if (training->rows) {
        /* The learners choose their parameters by leaving out one source of rows at a time. */
        g_autofree const void **sources = g_new(const void *, training->rows);
        for (size_t row = 0; row < training->rows; row++)
            sources[row] = &training->targets[row % FOLDS];
        Samples known = {training->rows, training->columns, training->features, training->targets,
                         sources};
        Samples asked = {queries->rows, queries->columns, queries->features, queries->targets,
                         NULL};
        learner_predict(learner, &known, &asked);
    }
}
