#include "models/result/totals.h"

#include "models/result/fields.h"

#include <math.h>

const char *const copy_direction_keys[COPY_ZERO] = {"h2d", "d2h", "p2p"};

typedef struct {
    SmStats sms;
    MmuStats mmu;
    FaultBufferStats fault_buffer;
    GpuDriverStats driver;
} Totals;

static Totals sum_gpus(const ResultSources *sources)
{
    Totals sum = {0};
    UMSIM_FOR_EACH_PROCESSOR (id, sources->machine->spec.gpus) {
        const Gpu *gpu = &sources->machine->gpus[id];
        for (int locality = 0; locality < LOCALITIES; locality++)
            sum.sms.accesses.by_locality[locality] += gpu->sm_stats.accesses.by_locality[locality];
        for (int cause = 0; cause < STALL_CAUSES; cause++)
            sum.sms.stall_ps[cause] += gpu->sm_stats.stall_ps[cause];
        for (int level = 0; level < TLB_LEVELS; level++)
            sum.mmu.misses[level] += gpu->mmu.stats.misses[level];
        sum.mmu.lookups += gpu->mmu.stats.lookups;
        sum.mmu.walks += gpu->mmu.stats.walks;
        sum.mmu.shootdowns += gpu->mmu.stats.shootdowns;
        sum.fault_buffer.raised += gpu->fault_buffer.stats.raised;
        sum.fault_buffer.overflowed += gpu->fault_buffer.stats.overflowed;
        sum.driver.faults += sources->driver->gpus[id].faults;
        sum.driver.batches += sources->driver->gpus[id].batches;
        sum.driver.evictions += sources->driver->gpus[id].evictions;
    }
    return sum;
}

void put_paging_totals(json_t *object, const ResultSources *sources)
{
    const DriverStats *stats = sources->driver;
    Totals totals = sum_gpus(sources);
    put_accesses(object, &totals.sms.accesses);
    json_t *faults = put_object(object, "faults");
    put(faults, "gpu", totals.driver.faults);
    put(faults, "gpu_batches", totals.driver.batches);
    put(faults, "cpu", stats->cpu_faults);
    put(faults, "raised", totals.fault_buffer.raised);
    put(faults, "fetched", stats->faults_fetched);
    put(faults, "duplicates", stats->faults_duplicate);
    put(faults, "flushed", stats->faults_flushed);
    put(faults, "overflowed", totals.fault_buffer.overflowed);
    put(faults, "throttled", stats->faults_throttled);
    put(faults, "cpu_throttled", stats->cpu_faults_throttled);
    put(faults, "blocks_in_batches", stats->blocks_in_batches);
    put(faults, "batch_time_ns", ps_to_ns(stats->batch_time_ps));
    put(faults, "replays", stats->fault_replays);
    put(faults, "counter_notifications", stats->notifications);
    json_t *migration = put_object(object, "migration");
    for (int direction = 0; direction < COPY_ZERO; direction++) {
        json_t *copies = put_object(migration, copy_direction_keys[direction]);
        put(copies, "bytes", stats->copies[direction].bytes);
        put(copies, "copies", stats->copies[direction].commands);
        put(copies, "time_ns", ps_to_ns(stats->copies[direction].time_ps));
    }
    json_t *evictions = put_object(object, "evictions");
    put(evictions, "count", totals.driver.evictions);
    put(evictions, "bytes", stats->evicted_bytes);
    put(evictions, "dropped_bytes", stats->dropped_bytes);
}

void put_stalls(json_t *object, const double *stall_ps)
{
    static const char *const keys[STALL_CAUSES] = {
        "translation_ns", "local_memory_ns", "link_ns", "fault_ns", "throttle_ns", "barrier_ns"};
    json_t *stalls = put_object(object, "stalls");
    for (int cause = 0; cause < STALL_CAUSES; cause++)
        put(stalls, keys[cause], (uint64_t)MIN(round(stall_ps[cause] / PS_PER_NS), 0x1p62));
}

void put_tlb(json_t *object, const MmuStats *stats)
{
    static const char *const miss_keys[TLB_LEVELS] = {"l1_misses", "l2_misses", "l3_misses"};
    json_t *tlb = put_object(object, "tlb");
    put(tlb, "lookups", stats->lookups);
    for (int level = 0; level < TLB_LEVELS; level++)
        put(tlb, miss_keys[level], stats->misses[level]);
    put(tlb, "walks", stats->walks);
    put(tlb, "shootdowns", stats->shootdowns);
}

void put_fault_latency(json_t *object, const FaultLatency *latency)
{
    static const char *const keys[FAULT_STAGES] = {"gpu_walk_ns", "host_walk_ns", "queue_ns",
                                                   "service_ns",  "copy_ns",      "replay_ns"};
    json_t *figures = histogram_json(&latency->total_ns, "_ns");
    json_t *stages = put_object(figures, "stages");
    double count = (double)MAX(latency->total_ns.count, 1);
    for (int stage = 0; stage < FAULT_STAGES; stage++)
        put(stages, keys[stage], (uint64_t)round(latency->stage_ps[stage] / PS_PER_NS / count));
    json_object_set_new(object, "fault_latency", figures);
}

void put_time_totals(json_t *object, const ResultSources *sources)
{
    static const char *const work_keys[WORK_CAUSES] = {"fetch_ns", "unmap_ns",  "allocate_ns",
                                                       "zero_ns",  "copy_ns",   "evict_ns",
                                                       "map_ns",   "replay_ns", "policy_ns"};
    Totals totals = sum_gpus(sources);
    put_stalls(object, totals.sms.stall_ps);
    json_t *work = put_object(object, "driver");
    for (int cause = 0; cause < WORK_CAUSES; cause++)
        put(work, work_keys[cause], ps_to_ns(sources->driver->work_ps[cause]));
    put_tlb(object, &totals.mmu);
}
