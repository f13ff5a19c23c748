#include "models/hardware/sm/warp_engine.h"

#include "models/hardware/sm/grid.h"
#include "models/hardware/sm/utlb.h"

typedef struct {
    Engine engine;
    GridEnvironment env;
    CtaDispatcher dispatchers[MOST_PROCESSORS];
    UtlbGroup utlbs[MOST_PROCESSORS];
} WarpEngine;

static GridProgress *start_grid(Engine *engine, const GridPlan *plan, uint64_t time_ps)
{
    return grid_start(&((WarpEngine *)engine)->env, plan, time_ps);
}

static void replay_faults(Engine *engine, UmsimProcessor gpu, uint64_t time_ps)
{
    utlbs_replay_faults(&((WarpEngine *)engine)->utlbs[gpu], time_ps);
}

static void mark_throttled(Engine *engine, UmsimProcessor gpu, const FaultEntry *entry)
{
    utlbs_mark_throttled(&((WarpEngine *)engine)->utlbs[gpu], entry);
}

static void describe_faults(const Engine *engine, UmsimProcessor gpu, GString *text)
{
    utlbs_describe_faults(&((const WarpEngine *)engine)->utlbs[gpu], text);
}

static void limit_admission(Engine *engine, UmsimProcessor gpu, unsigned closed_sms,
                            unsigned spare_ctas)
{
    cta_dispatcher_set_limit(&((WarpEngine *)engine)->dispatchers[gpu],
                             (AdmissionLimit){closed_sms, spare_ctas});
}

static void answer_fault(Engine *engine, UmsimProcessor gpu, AddressRange served, uint64_t time_ps)
{
    utlbs_answer_fault(&((WarpEngine *)engine)->utlbs[gpu], served, time_ps);
}

static void find_fault(Engine *engine, UmsimProcessor gpu, const FaultEntry *entry,
                       FaultSource *source)
{
    utlbs_find_fault(&((WarpEngine *)engine)->utlbs[gpu], entry, source);
}

static void pause_gpu(Engine *engine, UmsimProcessor gpu, uint64_t until_ps)
{
    sms_pause(((WarpEngine *)engine)->dispatchers[gpu].sms, until_ps);
}

static void free_engine(Engine *engine)
{
    WarpEngine *warps = (WarpEngine *)engine;
    UMSIM_FOR_EACH_PROCESSOR (gpu, warps->env.spec->gpus) {
        utlbs_clear(&warps->utlbs[gpu]);
        sms_free(warps->dispatchers[gpu].sms);
        cta_dispatcher_clear(&warps->dispatchers[gpu]);
    }
    g_free(warps);
}

Engine *warp_engine_new(Machine *machine, uint64_t seed, bool bundles_warps)
{
    WarpEngine *warps = g_new0(WarpEngine, 1);
    warps->engine =
        (Engine){start_grid,      grid_free,   replay_faults, mark_throttled, describe_faults,
                 limit_admission, free_engine, answer_fault,  find_fault,     pause_gpu};
    warps->env = (GridEnvironment){.spec = &machine->spec,
                                   .queue = machine->queue,
                                   .ports = &machine->ports,
                                   .remote_caches = &machine->remote_caches,
                                   .allocation_counts = &machine->allocation_counts,
                                   .bundles_warps = bundles_warps,
                                   .dispatchers = warps->dispatchers};
    Random seeds = {seed};
    UMSIM_FOR_EACH_PROCESSOR (gpu, machine->spec.gpus) {
        gpu_memory_add_l2_tags(&machine->gpus[gpu].memory);
        Sm *sms = sms_new(&machine->gpus[gpu]);
        utlbs_init(&warps->utlbs[gpu], sms, (Random){random_next(&seeds)});
        cta_dispatcher_init(&warps->dispatchers[gpu], machine->queue, sms,
                            (Random){random_next(&seeds)});
    }
    return &warps->engine;
}
