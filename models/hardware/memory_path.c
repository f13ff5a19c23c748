#include "models/hardware/memory_path.h"

static bool stream_through_l2(Gpu *gpu, OpKind kind, uint64_t line, unsigned lines,
                              MemoryWork *work)
{
    const Machine *machine = gpu->machine;
    uint64_t dirty = 0, sectors = kind == OP_WRITE ? 0 : lines * SECTORS_PER_LINE;
    if (!cache_add_absent(&gpu->l2, line, lines, ALL_SECTORS | (kind == OP_READ ? 0 : LINE_DIRTY),
                          &dirty))
        return false;
    work->reached_l2 = true;
    work->read_memory |= sectors != 0;
    work->memory_ps += sectors ? (uint64_t)lines * machine->memory_read_ps[SECTORS_PER_LINE] : 0;
    for (unsigned each = 1; dirty && each <= SECTORS_PER_LINE; each++) {
        uint64_t written_lines = dirty >> 8 * each & UINT8_MAX;
        sectors += written_lines * each;
        work->memory_ps += written_lines * machine->memory_write_ps[each];
    }
    gpu->stats.l2_lookups += lines;
    gpu->stats.l2_misses += lines;
    gpu->stats.memory_bytes += sectors * SECTOR_BYTES;
    return true;
}

void use_local_lines(Sm *sm, OpKind kind, uint64_t line, unsigned lines, bool paced,
                     MemoryWork *work)
{
    Gpu *gpu = sm->gpu;
    if (kind == OP_READ && !paced) {
        if (!cache_add_absent(&sm->l1, line, lines, ALL_SECTORS, NULL)) {
            for (unsigned i = 0; i < lines; i++)
                use_local_line(sm, kind, line + i, ALL_SECTORS, work);
            return;
        }
        gpu->stats.l1_lookups += lines;
        gpu->stats.l1_misses += lines;
    }
    work->port_ps += (uint64_t)lines * gpu->machine->l2_ps[kind != OP_READ][SECTORS_PER_LINE];
    if (!stream_through_l2(gpu, kind, line, lines, work))
        for (unsigned i = 0; i < lines; i++)
            use_l2(gpu, kind, line + i, ALL_SECTORS, work);
}

/* The 64 KiB parts that share a counter with the address; the first of them holds the count. */
static uint32_t counter_parts(const Machine *machine, uint64_t address, unsigned *first)
{
    unsigned count = (unsigned)(machine->config.counters.region_bytes >> BIG_PAGE_SHIFT);
    *first = (address >> BIG_PAGE_SHIFT) % BIG_PAGES_PER_BLOCK & ~(count - 1);
    return UINT32_MAX >> (BIG_PAGES_PER_BLOCK - count) << *first;
}

uint32_t access_counter_clear(const Machine *machine, PageLeaf *leaf, uint64_t address)
{
    unsigned first = 0;
    uint32_t touched = leaf->counted_parts & counter_parts(machine, address, &first);
    leaf->counted_parts &= ~touched;
    leaf->counters[first] = 0;
    return touched;
}

static void count_remote_access(Gpu *gpu, PageLeaf *leaf, uint64_t address, uint64_t time_ps)
{
    const Machine *machine = gpu->machine;
    unsigned first = 0;
    counter_parts(machine, address, &first);
    leaf->counted_parts |= 1U << (address >> BIG_PAGE_SHIFT) % BIG_PAGES_PER_BLOCK;
    if (leaf->counters[first] == machine->config.counters.threshold ||
        ++leaf->counters[first] < machine->config.counters.threshold)
        return;
    CounterNotification notification = {address};
    g_queue_push_tail(&gpu->notifications, g_memdup2(&notification, sizeof notification));
    machine->hooks.interrupt(machine->hooks.driver, gpu->id, time_ps);
}

static uint64_t pass_iommu(Gpu *gpu, uint64_t line, uint64_t ready_ps)
{
    const Machine *machine = gpu->machine;
    const HostConfig *host = &machine->config.host;
    if (!host->iommu_entries || tlb_access(&gpu->iommu, line * LINE_BYTES,
                                           (unsigned)__builtin_ctzll(host->iommu_page_bytes)))
        return ready_ps;
    return resource_pool_use(&gpu->iommu_walkers, machine->queue->now_ps, ready_ps,
                             host->iommu_miss_latency_ps);
}

static uint64_t await_line(Machine *machine, uint64_t line, uint64_t ready_ps)
{
    uint64_t gap_ps = machine->config.host.same_line_gap_ps;
    if (!gap_ps)
        return ready_ps;
    HostLine *slot = &machine->host_lines[hash_reduce(hash_quick(line), HOST_LINE_SLOTS)];
    if (slot->line != line)
        *slot = (HostLine){line, {0}};
    return resource_use(&slot->port, machine->queue->now_ps, ready_ps, gap_ps) - gap_ps;
}

static uint64_t use_host_memory(Gpu *gpu, OpKind kind, uint64_t line, unsigned sectors,
                                uint64_t ready_ps)
{
    Machine *machine = gpu->machine;
    uint64_t now_ps = machine->queue->now_ps;
    ready_ps = pass_iommu(gpu, line, ready_ps);
    uint64_t served_ps = resource_use(&machine->host_memory, now_ps, ready_ps,
                                      machine->host_memory_ps[sector_count(sectors)]);
    if (kind != OP_READ) {
        uint64_t turn_ps = await_line(machine, line, ready_ps);
        served_ps = MAX(served_ps, turn_ps);
    }
    if (kind == OP_WRITE)
        gpu->host_writes_done_ps = now_ps + machine->config.host.write_latency_ps;
    return kind == OP_WRITE ? served_ps : MAX(served_ps, gpu->host_writes_done_ps);
}

static LineTiming request_over_links(Gpu *gpu, UmsimProcessor home, OpKind kind, uint64_t line,
                                     unsigned sectors, uint64_t ready_ps)
{
    Machine *machine = gpu->machine;
    const Route *route = &machine->topology->routes[gpu->id][home];
    uint64_t carried_ps =
        route_request(route, kind, sector_count(sectors), machine->queue->now_ps, ready_ps);
    uint64_t served_ps = 0, latency_ps = 2 * route->latency_ps;
    if (home == UMSIM_CPU) {
        served_ps = use_host_memory(gpu, kind, line, sectors, ready_ps);
        latency_ps += machine->config.host.memory_latency_ps;
    } else {
        MemoryWork work = {0};
        use_l2(&machine->gpus[home], kind, line, sectors, &work);
        served_ps = queue_for_memory(&machine->gpus[home], &work, ready_ps);
        latency_ps += memory_latency_ps(machine, !work.read_memory);
    }
    served_ps = MAX(served_ps, carried_ps);
    /* A kernel ends only when a round trip has confirmed its stores. */
    return kind == OP_WRITE ? (LineTiming){served_ps, served_ps + latency_ps}
                            : (LineTiming){served_ps + latency_ps, 0};
}

static LineInFlight *flight_slot(Sm *sm, uint64_t line)
{
    if (G_UNLIKELY(!sm->lines_in_flight)) {
        CacheShape whole = cache_shape(sm->gpu->machine->config.cache.l1_bytes);
        sm->lines_in_flight = g_new0(LineInFlight, MAX(1, whole.sets));
    }
    return &sm->lines_in_flight[cache_set_index(&sm->l1, line)];
}

static LineTiming access_remote_line(Sm *sm, PageLeaf *leaf, UmsimProcessor home, OpKind kind,
                                     uint64_t line, unsigned sectors, uint64_t ready_ps)
{
    const Machine *machine = sm->gpu->machine;
    LineInFlight *flight = kind == OP_READ ? flight_slot(sm, line) : NULL;
    if (flight && !(sectors = use_l1(sm, line, sectors))) {
        uint64_t hit_ps = ready_ps + machine->config.cache.l1_latency_ps;
        return (LineTiming){flight->line == line ? MAX(hit_ps, flight->ready_ps) : hit_ps, 0};
    }
    if (machine->config.counters.enabled)
        count_remote_access(sm->gpu, leaf, line * LINE_BYTES, ready_ps);
    LineTiming timing = request_over_links(sm->gpu, home, kind, line, sectors, ready_ps);
    if (flight)
        *flight = (LineInFlight){line, timing.done_ps};
    return timing;
}

LineTiming access_remote(Sm *sm, PageLeaf *leaf, UmsimProcessor home, OpKind kind, uint64_t address,
                         uint64_t bytes, uint64_t ready_ps)
{
    LineTiming latest = {0};
    FOR_EACH_LINE (at, kind, address, bytes) {
        LineTiming timing = access_remote_line(sm, leaf, home, kind, at.line, at.sectors, ready_ps);
        latest = (LineTiming){MAX(latest.done_ps, timing.done_ps),
                              MAX(latest.landed_ps, timing.landed_ps)};
    }
    return latest;
}
