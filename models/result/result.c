/* The result of a replay, as docs/results.md describes it. */
#include "models/replay/replay_private.h"

#include "models/driver/migration/residency.h"
#include "models/observers/compulsory.h"
#include "sim/io/json_path.h"

#include <math.h>

static void put(json_t *object, const char *key, uint64_t value)
{
    json_object_set_new(object, key, json_integer((json_int_t)value));
}

static json_t *put_object(json_t *object, const char *key)
{
    json_t *inner = json_object();
    json_object_set_new(object, key, inner);
    return inner;
}

static void put_ratio(json_t *object, const char *key, double part, double whole)
{
    json_object_set_new(object, key, json_ratio(whole > 0 ? part / whole : 0));
}

static json_t *append_object(json_t *array)
{
    json_t *object = json_object();
    json_array_append_new(array, object);
    return object;
}

static void put_accesses(json_t *object, const AccessTally *tally)
{
    json_t *accesses = put_object(object, "accesses");
    put(accesses, "total",
        tally->accesses[REACH_LOCAL] + tally->accesses[REACH_PEER] + tally->accesses[REACH_HOST]);
    put(accesses, "local", tally->accesses[REACH_LOCAL]);
    put(accesses, "remote_peer", tally->accesses[REACH_PEER]);
    put(accesses, "remote_host", tally->accesses[REACH_HOST]);
}

static void put_stalls(json_t *object, const double *stall_ps)
{
    static const char *const keys[STALL_CAUSES] = {
        "translation_ns", "local_memory_ns", "link_ns", "fault_ns", "throttle_ns", "barrier_ns"};
    json_t *stalls = put_object(object, "stalls");
    for (int cause = 0; cause < STALL_CAUSES; cause++)
        put(stalls, keys[cause], (uint64_t)MIN(round(stall_ps[cause] / PS_PER_NS), 0x1p62));
}

static const char *const direction_keys[COPY_ZERO] = {"h2d", "d2h", "p2p"};

typedef struct {
    GpuStats hardware;
    GpuDriverStats driver;
} Totals;

static Totals sum_gpus(const Replay *replay)
{
    Totals sum = {0};
    UMSIM_FOR_EACH_PROCESSOR (id, replay->machine->all_gpus) {
        const GpuStats *gpu = &replay->machine->gpus[id].stats;
        for (int reach = 0; reach < REACH_KINDS; reach++)
            sum.hardware.tally.accesses[reach] += gpu->tally.accesses[reach];
        for (int level = 0; level < TLB_LEVELS; level++)
            sum.hardware.tlb_misses[level] += gpu->tlb_misses[level];
        for (int cause = 0; cause < STALL_CAUSES; cause++)
            sum.hardware.stall_ps[cause] += gpu->stall_ps[cause];
        sum.hardware.tlb_lookups += gpu->tlb_lookups;
        sum.hardware.walks += gpu->walks;
        sum.hardware.shootdowns += gpu->shootdowns;
        sum.hardware.faults_raised += gpu->faults_raised;
        sum.hardware.faults_overflowed += gpu->faults_overflowed;
        sum.driver.faults += replay->driver->stats.gpus[id].faults;
        sum.driver.batches += replay->driver->stats.gpus[id].batches;
        sum.driver.evictions += replay->driver->stats.gpus[id].evictions;
    }
    return sum;
}

/* The counters that marks have too. */
static void put_counters(json_t *object, const Replay *replay, const Totals *totals)
{
    const DriverStats *stats = &replay->driver->stats;
    put_accesses(object, &totals->hardware.tally);
    json_t *faults = put_object(object, "faults");
    put(faults, "gpu", totals->driver.faults);
    put(faults, "gpu_batches", totals->driver.batches);
    put(faults, "cpu", stats->cpu_faults);
    put(faults, "raised", totals->hardware.faults_raised);
    put(faults, "fetched", stats->faults_fetched);
    put(faults, "duplicates", stats->faults_duplicate);
    put(faults, "flushed", stats->faults_flushed);
    put(faults, "overflowed", totals->hardware.faults_overflowed);
    put(faults, "throttled", stats->faults_throttled);
    put(faults, "blocks_in_batches", stats->blocks_in_batches);
    put(faults, "batch_time_ns", ps_to_ns(stats->batch_time_ps));
    put(faults, "replays", stats->replays);
    put(faults, "counter_notifications", stats->notifications);
    json_t *migration = put_object(object, "migration");
    for (int direction = 0; direction < COPY_ZERO; direction++) {
        json_t *copies = put_object(migration, direction_keys[direction]);
        put(copies, "bytes", stats->copies[direction].bytes);
        put(copies, "copies", stats->copies[direction].commands);
        put(copies, "time_ns", ps_to_ns(stats->copies[direction].time_ps));
    }
    json_t *evictions = put_object(object, "evictions");
    put(evictions, "count", totals->driver.evictions);
    put(evictions, "bytes", stats->evicted_bytes);
    put(evictions, "dropped_bytes", stats->dropped_bytes);
}

json_t *result_mark_json(const Replay *replay, const char *name, uint64_t time_ps)
{
    json_t *mark = json_pack("{s:s}", "name", name);
    Totals totals = sum_gpus(replay);
    put(mark, "time_ns", ps_to_ns(time_ps - replay->origin_ps));
    put(mark, "kernel_time_ns", ps_to_ns(replay->kernel_time.total_ps));
    put_counters(mark, replay, &totals);
    return mark;
}

static int compare_kernels(const void *a, const void *b)
{
    return ((const KernelRecord *)a)->launch_index < ((const KernelRecord *)b)->launch_index ? -1
                                                                                             : 1;
}

static json_t *kernels_json(Replay *replay)
{
    json_t *kernels = json_array();
    g_array_sort(replay->kernels, compare_kernels);
    for (guint i = 0; i < replay->kernels->len; i++) {
        const KernelRecord *record = &g_array_index(replay->kernels, KernelRecord, i);
        json_t *kernel = append_object(kernels);
        json_object_set_new(kernel, "name", json_string(record->name));
        put(kernel, "index", record->launch_index);
        put(kernel, "start_ns", ps_to_ns(record->start_ps - replay->origin_ps));
        put(kernel, "time_ns", ps_to_ns(record->end_ps - record->start_ps));
        put(kernel, "ctas", record->ctas);
        put_accesses(kernel, &record->tally);
        put(kernel, "gpu_faults", record->gpu_faults);
        put(kernel, "copied_bytes", record->copied_bytes);
    }
    return kernels;
}

/* What the GPU touched, in whole frames; never more than was live at once. */
static uint64_t footprint_bytes(const Replay *replay, UmsimProcessor gpu)
{
    const Driver *driver = replay->driver;
    uint64_t bytes = 0;
    for (guint i = 0; i < driver->blocks->len; i++) {
        const UmsimBlock *block = driver->blocks->pdata[i];
        bytes += bytes_of(driver, umsim_pages_round_out(residency_ever_used(&block->sides[gpu]),
                                                        driver->facts.pages_per_frame));
    }
    return replay->peak_blocks ? MIN(bytes, replay->peak_blocks * UMSIM_BLOCK_BYTES) : bytes;
}

static json_t *gpus_json(const Replay *replay, bool *oversubscribed)
{
    const GpuConfig *config = &replay->machine->config.gpu;
    json_t *gpus = json_array();
    UMSIM_FOR_EACH_PROCESSOR (id, replay->machine->all_gpus) {
        const GpuStats *hardware = &replay->machine->gpus[id].stats;
        const GpuDriverStats *driver = &replay->driver->stats.gpus[id];
        uint64_t footprint = footprint_bytes(replay, id);
        json_t *gpu = append_object(gpus);
        *oversubscribed |= footprint > config->memory_bytes;
        put(gpu, "gpu", id - UMSIM_GPU(0));
        put(gpu, "ctas", hardware->ctas);
        put_accesses(gpu, &hardware->tally);
        put(gpu, "faults", driver->faults);
        put(gpu, "fault_batches", driver->batches);
        put(gpu, "evictions", driver->evictions);
        put(gpu, "memory_bytes", config->memory_bytes);
        put(gpu, "peak_used_bytes", driver->peak_frames * config->frame_bytes);
        put(gpu, "footprint_bytes", footprint);
        put_ratio(gpu, "oversubscription", (double)footprint, (double)config->memory_bytes);
        put(gpu, "memory_traffic_bytes", hardware->memory_bytes);
        json_t *caches = put_object(gpu, "caches");
        put(caches, "l1_lookups", hardware->l1_lookups);
        put(caches, "l1_misses", hardware->l1_misses);
        put(caches, "l2_lookups", hardware->l2_lookups);
        put(caches, "l2_misses", hardware->l2_misses);
        put(caches, "remote_lookups", hardware->remote_cache_lookups);
        put(caches, "remote_misses", hardware->remote_cache_misses);
        put(caches, "remote_invalidations", hardware->remote_cache_invalidations);
        put_stalls(gpu, hardware->stall_ps);
    }
    return gpus;
}

static json_t *links_json(const Replay *replay)
{
    const Topology *topology = replay->machine->topology;
    json_t *links = json_array();
    for (guint i = 0; i < topology->links->len; i++) {
        const Link *link = topology->links->pdata[i];
        for (int side = 0; side < 2 && link->is_routed; side++) {
            json_t *channel = json_pack("{s:s, s:s, s:s, s:s}", "from",
                                        topology->node_names->pdata[link->ends[side]], "to",
                                        topology->node_names->pdata[link->ends[!side]], "kind",
                                        link->kind, "role", link_role_names[link->config.role]);
            put(channel, "bandwidth_bytes_per_s", link->config.bandwidth);
            put(channel, "bytes", link->channels[side].payload_bytes);
            put(channel, "busy_ns", ps_to_ns(link->channels[side].busy_ps));
            put_ratio(channel, "utilisation", (double)link->channels[side].busy_ps,
                      (double)(replay->end_ps - replay->origin_ps));
            json_array_append_new(links, channel);
        }
    }
    return links;
}

static void append_allocation(json_t *allocations, const Allocation *allocation)
{
    static const char *const kinds[] = {"managed", "pinned", "system", "device", "everywhere"};
    const AllocationStats *stats = &allocation->stats;
    g_autofree char *address = g_strdup_printf("0x%" PRIx64, allocation->public.address);
    json_t *entry = json_pack("{s:s, s:s, s:s}", "name",
                              allocation->public.name ? allocation->public.name : address,
                              "address", address, "kind", kinds[allocation->public.kind]);
    put(entry, "bytes", allocation->public.bytes);
    put_accesses(entry, &stats->tally);
    json_t *faults = put_object(entry, "faults"), *migration = put_object(entry, "migration");
    put(faults, "gpu", stats->gpu_faults);
    put(faults, "cpu", stats->cpu_faults);
    for (int direction = 0; direction < COPY_ZERO; direction++)
        put(put_object(migration, direction_keys[direction]), "bytes",
            stats->copied_bytes[direction]);
    put(entry, "evicted_bytes", stats->evicted_bytes);
    json_array_append_new(allocations, entry);
}

static json_t *allocations_json(const Driver *driver)
{
    json_t *allocations = json_array();
    for (guint i = 0; i < driver->allocations->len; i++)
        append_allocation(allocations, driver->allocations->pdata[i]);
    const AllocationStats *strays = &driver->unallocated.stats;
    if (strays->gpu_faults || strays->cpu_faults || strays->tally.accesses[REACH_LOCAL] ||
        strays->tally.accesses[REACH_HOST])
        append_allocation(allocations, &driver->unallocated);
    return allocations;
}

static json_t *trace_json(const Replay *replay)
{
    const Trace *trace = replay->trace;
    g_autofree char *name = g_utf8_make_valid(trace->name, -1);
    json_t *object = json_pack("{s:s, s:s}", "name", name, "format", trace->format);
    put(object, "kernels", replay->launches);
    put(object, "ctas", replay->ctas_in_trace);
    put(object, "allocations", replay->driver->allocations->len);
    json_object_set_new(object, "meta", trace_meta_json(trace));
    return object;
}

static void put_programs(json_t *result, const Replay *replay)
{
    json_t *programs = json_array();
    for (unsigned i = 0; i < replay->program_count; i++) {
        const Program *program = &replay->programs[i];
        g_autofree char *name = g_utf8_make_valid(program->span.origin->name, -1);
        json_t *entry = append_object(programs);
        json_object_set_new(entry, "name", json_string(name));
        put(entry, "job_time_ns",
            ps_to_ns(MAX(program->last_kernel_end_ps, replay->start_line_ps) -
                     replay->start_line_ps));
    }
    json_object_set_new(result, "programs", programs);
}

static void put_causes(json_t *result, const Replay *replay, const GpuStats *hardware)
{
    static const char *const work_keys[WORK_CAUSES] = {"fetch_ns", "unmap_ns",  "allocate_ns",
                                                       "zero_ns",  "copy_ns",   "evict_ns",
                                                       "map_ns",   "replay_ns", "policy_ns"};
    static const char *const miss_keys[TLB_LEVELS] = {"l1_misses", "l2_misses", "l3_misses"};
    const DriverStats *stats = &replay->driver->stats;
    put_stalls(result, hardware->stall_ps);
    json_t *work = put_object(result, "driver"), *tlb = put_object(result, "tlb"),
           *prefetch = put_object(result, "prefetch");
    for (int cause = 0; cause < WORK_CAUSES; cause++)
        put(work, work_keys[cause], ps_to_ns(stats->work_ps[cause]));
    put(tlb, "lookups", hardware->tlb_lookups);
    for (int level = 0; level < TLB_LEVELS; level++)
        put(tlb, miss_keys[level], hardware->tlb_misses[level]);
    put(tlb, "walks", hardware->walks);
    put(tlb, "shootdowns", hardware->shootdowns);
    put(prefetch, "bytes", stats->prefetched_bytes);
    put(prefetch, "used_bytes", stats->prefetched_used_bytes);
    put(prefetch, "explicit_bytes", stats->explicit_bytes);
}

static void put_moved(json_t *result, const Driver *driver)
{
    json_t *moved = put_object(result, "moved");
    uint64_t bytes = 0;
    for (int direction = 0; direction < COPY_ZERO; direction++)
        bytes += driver->stats.copies[direction].bytes;
    put(moved, "bytes", bytes);
    put(moved, "compulsory_bytes", compulsory_bytes(driver));
}

json_t *result_json(Replay *replay)
{
    driver_settle_stats(replay->driver);
    warn_about_outcome(replay);
    Totals totals = sum_gpus(replay);
    uint64_t time_ps = replay->end_ps - replay->origin_ps;
    g_autofree char *policy = g_utf8_make_valid(replay->options.policy, -1);
    g_autofree char *system = g_utf8_make_valid(replay->options.system, -1);
    json_t *result = json_pack("{s:i, s:s, s:s, s:s, s:o, s:o}", "schema", RESULT_SCHEMA, "version",
                               UMSIM_VERSION, "policy", policy, "system", system, "trace",
                               trace_json(replay), "config", config_effective_json(replay->config));
    put(result, "time_ns", ps_to_ns(time_ps));
    put(result, "job_time_ns", ps_to_ns(time_ps - replay->outer_host_time.total_ps));
    put(result, "kernel_time_ns", ps_to_ns(replay->kernel_time.total_ps));
    put_counters(result, replay, &totals);
    put_moved(result, replay->driver);
    put_causes(result, replay, &totals.hardware);
    json_object_set_new(result, "sharing", sharing_json(replay->driver));
    json_object_set_new(result, "energy", energy_json(replay));
    json_object_set_new(result, "counters", policy_host_counters_json(&replay->driver->policies));
    bool oversubscribed = false;
    json_t *gpus = gpus_json(replay, &oversubscribed), *warnings = json_array();
    json_object_set_new(result, "oversubscribed", json_boolean(oversubscribed));
    if (replay->trace->programs->len)
        put_programs(result, replay);
    json_object_set_new(result, "kernels", kernels_json(replay));
    json_object_set(result, "marks", replay->marks);
    json_object_set_new(result, "gpus", gpus);
    json_object_set_new(result, "links", links_json(replay));
    json_object_set_new(result, "allocations", allocations_json(replay->driver));
    json_object_set_new(result, "traffic", traffic_json(replay));
    json_object_set_new(result, "history", history_json(replay));
    for (guint i = 0; i < replay->warnings->len; i++) {
        g_autofree char *warning = g_utf8_make_valid(replay->warnings->pdata[i], -1);
        json_array_append_new(warnings, json_string(warning));
    }
    json_object_set_new(result, "warnings", warnings);
    return result;
}
