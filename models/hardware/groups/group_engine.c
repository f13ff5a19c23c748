#include "models/hardware/groups/group_engine.h"

#include "models/hardware/groups/group_grid.h"

typedef struct {
    Engine engine;
    GroupMachine machine;
} GroupEngine;

static GroupMachine *machine_of(Engine *engine)
{
    return &((GroupEngine *)engine)->machine;
}

static GridProgress *start_grid(Engine *engine, const GridPlan *plan, uint64_t time_ps)
{
    return group_grid_start(machine_of(engine), plan, time_ps);
}

static void replay_faults(Engine *engine, UmsimProcessor gpu, uint64_t time_ps)
{
    group_faults_replay(&machine_of(engine)->gpus[gpu].faults, time_ps);
}

static void mark_throttled(Engine *engine, UmsimProcessor gpu, const FaultEntry *entry)
{
    fault_queues_mark_throttled(&machine_of(engine)->gpus[gpu].faults, entry);
}

static void describe_faults(const Engine *engine, UmsimProcessor gpu, GString *text)
{
    fault_queues_describe(&((const GroupEngine *)engine)->machine.gpus[gpu].faults, text);
}

static void admit_more(Event *event)
{
    GroupGpu *gpu = CONTAINER_OF(event, GroupGpu, event);
    gpu->event_is_scheduled = false;
    group_gpu_admit(gpu, event->time_ps);
}

static void limit_admission(Engine *engine, UmsimProcessor id, unsigned closed_sms,
                            unsigned spare_ctas)
{
    GroupMachine *machine = machine_of(engine);
    GroupGpu *gpu = &machine->gpus[id];
    AdmissionLimit before = gpu->limit;
    gpu->limit = (AdmissionLimit){closed_sms, spare_ctas};
    if (admission_limit_is_looser(gpu->limit, before) && !gpu->event_is_scheduled) {
        gpu->event_is_scheduled = true;
        event_schedule(machine->queue, &gpu->event, machine->queue->now_ps);
    }
}

static void pause_gpu(Engine *engine, UmsimProcessor gpu, uint64_t until_ps)
{
    GroupMachine *machine = machine_of(engine);
    for (uint64_t sm = 0; sm < machine->spec->config.gpu.sms; sm++)
        resource_hold(&machine->gpus[gpu].sms[sm].issue, until_ps);
}

static void free_engine(Engine *engine)
{
    GroupMachine *machine = machine_of(engine);
    UMSIM_FOR_EACH_PROCESSOR (id, machine->spec->gpus) {
        fault_queues_clear(&machine->gpus[id].faults);
        g_ptr_array_unref(machine->gpus[id].grids);
        g_free(machine->gpus[id].sms);
        g_free(machine->gpus[id].sm_order);
        g_free(machine->l2s[id]);
    }
    g_ptr_array_unref(machine->idle_groups);
    g_free(engine);
}

static void init_gpu(GroupGpu *gpu, Gpu *hardware, Random random)
{
    size_t sms = hardware->spec->config.gpu.sms;
    gpu->event.run = admit_more;
    gpu->gpu = hardware;
    gpu->grids = g_ptr_array_new();
    gpu->sms = g_new0(GroupSm, sms);
    gpu->sm_order = g_new0(uint32_t, sms);
    gpu->random = random;
    for (size_t sm = 0; sm < sms; sm++) {
        gpu->sm_order[sm] = (uint32_t)sm;
        gpu->sms[sm].tlbs = gmmu_tlbs_of(&hardware->mmu, (unsigned)sm);
    }
    fault_queues_init(&gpu->faults, hardware, (Random){random_next(&gpu->random)});
}

Engine *group_engine_new(Machine *hardware, uint64_t seed, bool bundles_warps)
{
    GroupEngine *groups = g_new(GroupEngine, 1);
    *groups =
        (GroupEngine){{start_grid, group_grid_free, replay_faults, mark_throttled, describe_faults,
                       limit_admission, free_engine, .pause = pause_gpu},
                      {.spec = &hardware->spec,
                       .queue = hardware->queue,
                       .allocation_counts = &hardware->allocation_counts,
                       .bundles_warps = bundles_warps,
                       .idle_groups = g_ptr_array_new_with_free_func((GDestroyNotify)group_free)}};
    Random seeds = {seed};
    UMSIM_FOR_EACH_PROCESSOR (id, hardware->spec.gpus) {
        init_gpu(&groups->machine.gpus[id], &hardware->gpus[id], (Random){random_next(&seeds)});
        groups->machine.l2s[id] = g_new0(L2Estimate, 1);
        l2_estimate_init(groups->machine.l2s[id], &hardware->spec.config.cache);
    }
    return &groups->engine;
}
