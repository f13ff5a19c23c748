#include "models/result/lists.h"

#include "models/result/fields.h"
#include "models/result/misses.h"
#include "models/result/totals.h"

json_t *programs_json(const ResultSources *sources)
{
    const RunLog *log = &sources->observers->log;
    json_t *programs = json_array();
    for (unsigned i = 0; i < sources->plan->program_count; i++) {
        json_t *entry = append_object(programs);
        put_name(entry, "name", sources->plan->programs[i].span.origin->name);
        put(entry, "job_time_ns",
            ps_to_ns(MAX(log->last_kernel_end_ps[i], log->common_start_ps) - log->common_start_ps));
    }
    return programs;
}

static int compare_kernels(const void *a, const void *b)
{
    return ((const KernelRecord *)a)->launch_index < ((const KernelRecord *)b)->launch_index ? -1
                                                                                             : 1;
}

json_t *kernels_json(const ResultSources *sources)
{
    RunLog *log = &sources->observers->log;
    json_t *kernels = json_array();
    g_array_sort(log->kernels, compare_kernels);
    for (guint i = 0; i < log->kernels->len; i++) {
        const KernelRecord *record = &g_array_index(log->kernels, KernelRecord, i);
        json_t *kernel = append_object(kernels);
        json_object_set_new(kernel, "name", json_string(record->name));
        put(kernel, "index", record->launch_index);
        put(kernel, "start_ns", ps_to_ns(record->start_ps - log->origin_ps));
        put(kernel, "time_ns", ps_to_ns(record->end_ps - record->start_ps));
        put(kernel, "ctas", record->ctas);
        put_accesses(kernel, &record->accesses);
        put(kernel, "gpu_faults", record->gpu_faults);
        put(kernel, "copied_bytes", record->copied_bytes);
        LaunchStats own = launch_ledger_get(sources->launches, record->launch_index);
        put(kernel, "own_faults", own.faults);
        put(kernel, "own_copied_bytes", own.copied_bytes);
        json_object_set_new(kernel, "gpu",
                            processors_count(record->gpus) != 1
                                ? json_null()
                                : json_integer(gpu_number(umsim_processors_next(record->gpus, 0))));
        if (!record->gpus)
            json_object_set_new(kernel, "on_cpu", json_true());
        put(kernel, "stream", record->stream);
    }
    return kernels;
}

/* It is never more than was live at once. */
static uint64_t footprint_bytes(const ResultSources *sources, UmsimProcessor gpu)
{
    uint64_t bytes = page_use_footprint_bytes(sources->observers->page_use, gpu);
    uint64_t peak_blocks = sources->plan->peak_blocks;
    return peak_blocks ? MIN(bytes, peak_blocks * UMSIM_BLOCK_BYTES) : bytes;
}

static void put_caches(json_t *entry, const Machine *machine, const Gpu *gpu)
{
    const RemoteCacheStats *remote = &machine->remote_caches.stats[gpu->id];
    json_t *caches = put_object(entry, "caches");
    put(caches, "l1_lookups", gpu->sm_stats.l1.lookups);
    put(caches, "l1_misses", gpu->sm_stats.l1.misses);
    put(caches, "l2_lookups", gpu->memory.stats.l2.lookups);
    put(caches, "l2_misses", gpu->memory.stats.l2.misses);
    put(caches, "remote_lookups", remote->lookups);
    put(caches, "remote_misses", remote->misses);
    put(caches, "remote_invalidations", remote->invalidations);
}

json_t *gpus_json(const ResultSources *sources, bool *oversubscribed)
{
    const Machine *machine = sources->machine;
    const GpuConfig *config = &machine->spec.config.gpu;
    json_t *gpus = json_array();
    UMSIM_FOR_EACH_PROCESSOR (id, machine->spec.gpus) {
        const Gpu *gpu = &machine->gpus[id];
        const GpuDriverStats *driver = &sources->driver->gpus[id];
        uint64_t footprint = footprint_bytes(sources, id);
        uint64_t memory_bytes = config->memory_bytes_of[gpu_number(id)];
        json_t *entry = append_object(gpus);
        *oversubscribed |= footprint > memory_bytes;
        put(entry, "gpu", gpu_number(id));
        put(entry, "ctas", gpu->sm_stats.ctas);
        put_accesses(entry, &gpu->sm_stats.accesses);
        put(entry, "faults", driver->faults);
        put(entry, "fault_batches", driver->batches);
        put(entry, "evictions", driver->evictions);
        put(entry, "memory_bytes", memory_bytes);
        put(entry, "peak_used_bytes", driver->peak_frames * config->frame_bytes);
        put(entry, "footprint_bytes", footprint);
        put_ratio(entry, "oversubscription", (double)footprint, (double)memory_bytes);
        put(entry, "memory_traffic_bytes", gpu->memory.stats.dram_bytes);
        put_caches(entry, machine, gpu);
        put_stalls(entry, gpu->sm_stats.stall_ps);
        put_tlb(entry, &gpu->mmu.stats);
        put_misses(entry, sources, UMSIM_ONLY(id));
        json_object_set_new(entry, "counters",
                            runtime_figures_json(sources->policies, FIGURES_OF_GPU, id));
    }
    return gpus;
}

json_t *links_json(const ResultSources *sources)
{
    const LinkGraph *graph = &sources->machine->fabric.topology->graph;
    const RunLog *log = &sources->observers->log;
    json_t *links = json_array();
    for (guint i = 0; i < graph->links->len; i++) {
        const Link *link = link_graph_link(graph, i);
        for (int side = 0; side < 2 && link->is_routed; side++) {
            json_t *channel = json_pack("{s:s, s:s, s:s, s:s}", "from",
                                        graph->node_names->pdata[link->ends[side]], "to",
                                        graph->node_names->pdata[link->ends[!side]], "kind",
                                        link->kind, "role", link_role_names[link->config.role]);
            put(channel, "bandwidth_bytes_per_s", link->config.bandwidth);
            put(channel, "bytes", link->channels[side].payload_bytes);
            put(channel, "busy_ns", ps_to_ns(link->channels[side].busy_ps));
            put_ratio(channel, "utilisation", (double)link->channels[side].busy_ps,
                      (double)(log->end_ps - log->origin_ps));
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
    put_accesses(entry, &stats->accesses);
    json_t *faults = put_object(entry, "faults"), *migration = put_object(entry, "migration");
    put(faults, "gpu", stats->gpu_faults);
    put(faults, "cpu", stats->cpu_faults);
    for (int direction = 0; direction < COPY_ZERO; direction++)
        put(put_object(migration, copy_direction_keys[direction]), "bytes",
            stats->copied_bytes[direction]);
    put(entry, "evicted_bytes", stats->evicted_bytes);
    put(entry, "dropped_bytes", stats->dropped_bytes);
    json_array_append_new(allocations, entry);
}

json_t *allocations_json(const VaSpace *space)
{
    json_t *allocations = json_array();
    for (guint i = 0; i < space->allocations->len; i++)
        append_allocation(allocations, space->allocations->pdata[i]);
    const AllocationStats *outside = &space->unallocated.stats;
    if (outside->gpu_faults || outside->cpu_faults ||
        outside->accesses.by_locality[LOCALITY_LOCAL] ||
        outside->accesses.by_locality[LOCALITY_HOST])
        append_allocation(allocations, &space->unallocated);
    return allocations;
}

static json_t *processor_json(UmsimProcessor processor)
{
    return processor == UMSIM_CPU ? json_string("cpu")
                                  : json_sprintf("gpu%u", gpu_number(processor));
}

json_t *traffic_json(const Machine *machine)
{
    const Topology *topology = machine->fabric.topology;
    json_t *list = json_array();
    UMSIM_FOR_EACH_PROCESSOR (from, machine->spec.processors) {
        UMSIM_FOR_EACH_PROCESSOR (to, machine->spec.processors & ~UMSIM_ONLY(from)) {
            RouteTraffic pushed = topology->traffic[from][to], pulled = topology->traffic[to][from];
            uint64_t remote = SECTOR_BYTES * (pushed.sectors[OP_WRITE] + pushed.sectors[OP_ATOMIC] +
                                              pulled.sectors[OP_READ] + pulled.sectors[OP_ATOMIC]);
            uint64_t copied = 0;
            remote += pushed.packed_bytes;
            /* Copy engines are the GPUs'; what the CPU streams are its own accesses. */
            *(from == UMSIM_CPU ? &remote : &copied) += pushed.streamed_out_bytes;
            *(to == UMSIM_CPU ? &remote : &copied) += pulled.streamed_back_bytes;
            if (remote || copied)
                json_array_append_new(
                    list, json_pack("{s:o, s:o, s:I, s:I}", "from", processor_json(from), "to",
                                    processor_json(to), "remote_bytes", (json_int_t)remote,
                                    "copied_bytes", (json_int_t)copied));
        }
    }
    return list;
}
