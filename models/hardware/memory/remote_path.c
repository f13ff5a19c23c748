#include "models/hardware/memory/remote_path.h"

#include "models/hardware/memory/remote_cache.h"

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
    uint32_t touched = leaf->counters->touched_parts & counter_parts(machine, address, &first);
    leaf->counters->touched_parts &= ~touched;
    leaf->counters->counts[first] = 0;
    return touched;
}

static void count_remote_access(Gpu *gpu, PageLeaf *leaf, uint64_t address, uint64_t time_ps)
{
    const Machine *machine = gpu->machine;
    unsigned first = 0;
    counter_parts(machine, address, &first);
    leaf->counters->touched_parts |= 1U << (address >> BIG_PAGE_SHIFT) % BIG_PAGES_PER_BLOCK;
    if (leaf->counters->counts[first] == machine->config.counters.threshold ||
        ++leaf->counters->counts[first] < machine->config.counters.threshold)
        return;
    CounterNotification notification = {address};
    g_queue_push_tail(&gpu->notifications, g_memdup2(&notification, sizeof notification));
    machine->hooks.interrupt(machine->hooks.driver, gpu->id, time_ps);
}

ALWAYS_INLINE uint64_t pass_iommu(Gpu *gpu, uint64_t line, uint64_t ready_ps)
{
    const Machine *machine = gpu->machine;
    const HostConfig *host = &machine->config.host;
    if (!host->iommu_entries || tlb_access(&gpu->iommu, line * LINE_BYTES,
                                           (unsigned)__builtin_ctzll(host->iommu_page_bytes)))
        return ready_ps;
    return resource_pool_use(&gpu->iommu_walkers, machine->queue->now_ps, ready_ps,
                             host->iommu_miss_latency_ps);
}

ALWAYS_INLINE uint64_t await_line(Machine *machine, uint64_t line, uint64_t ready_ps)
{
    uint64_t gap_ps = machine->config.host.same_line_gap_ps;
    if (!gap_ps)
        return ready_ps;
    HostLine *slot = &machine->host_lines[hash_reduce(hash_quick(line), HOST_LINE_SLOTS)];
    if (slot->line != line)
        *slot = (HostLine){line, {0}};
    return resource_use(&slot->port, machine->queue->now_ps, ready_ps, gap_ps) - gap_ps;
}

ALWAYS_INLINE uint64_t use_host_memory(Gpu *gpu, OpKind kind, uint64_t line, unsigned sectors,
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

ALWAYS_INLINE LineTiming request_over_links(Gpu *gpu, UmsimProcessor home, OpKind kind,
                                            uint64_t line, unsigned sectors, uint64_t ready_ps,
                                            bool skips_l2)
{
    Machine *machine = gpu->machine;
    const Route *route = &gpu->routes[home];
    uint64_t carried_ps =
        route_request(route, kind, sector_count(sectors), machine->queue->now_ps, ready_ps);
    uint64_t served_ps = 0, latency_ps = 2 * route->latency_ps;
    if (home == UMSIM_CPU) {
        served_ps = use_host_memory(gpu, kind, line, sectors, ready_ps);
        latency_ps += machine->config.host.memory_latency_ps;
    } else {
        MemoryWork work = {0};
        if (G_UNLIKELY(skips_l2 && kind == OP_READ) && !cache_peek(&machine->gpus[home].l2, line)) {
            machine->gpus[home].stats.memory_bytes +=
                (uint64_t)sector_count(sectors) * SECTOR_BYTES;
            work = (MemoryWork){.memory_ps = machine->memory_read_ps[sector_count(sectors)],
                                .read_memory = true};
        } else {
            use_l2(&machine->gpus[home], kind, line, sectors, &work);
        }
        served_ps = queue_for_memory(&machine->gpus[home], &work, ready_ps);
        latency_ps += memory_latency_ps(machine, !work.read_memory);
    }
    served_ps = MAX(served_ps, carried_ps);
    /* A kernel ends only when a round trip has confirmed its stores. */
    return kind == OP_WRITE ? (LineTiming){served_ps, served_ps + latency_ps}
                            : (LineTiming){served_ps + latency_ps, 0};
}

ALWAYS_INLINE LineInFlight *flight_slot(Sm *sm, uint64_t line)
{
    if (G_UNLIKELY(!sm->lines_in_flight)) {
        CacheShape whole = cache_shape(sm->gpu->machine->config.cache.l1_bytes);
        sm->lines_in_flight = g_new0(LineInFlight, MAX(1, whole.sets));
    }
    return &sm->lines_in_flight[cache_set_index(&sm->l1, line)];
}

LineTiming remote_send(Machine *machine, UmsimRequest *request)
{
    if (machine->hooks.send)
        machine->hooks.send(machine->hooks.driver, request);
    if (request->absorbed && request->kind == UMSIM_STORE)
        return (LineTiming){request->ready_ps, 0};
    return request_over_links(&machine->gpus[request->requester], request->source,
                              (OpKind)request->kind, request->address / LINE_BYTES,
                              request->sectors, request->ready_ps, request->skips_home_l2);
}

static LineTiming request_by_policy(const RemoteAccess *access, UmsimProcessor home, uint64_t line,
                                    unsigned sectors)
{
    Gpu *gpu = access->sm->gpu;
    Machine *machine = gpu->machine;
    uint64_t start = line * LINE_BYTES;
    UmsimRequest request = {
        .block = access->leaf->block,
        .address = start,
        .page = page_in_block(&machine->geometry, start),
        .offset = (unsigned)(MAX(access->address, start) - start),
        .bytes = (unsigned)(MIN(access->address + access->bytes, start + LINE_BYTES) -
                            MAX(access->address, start)),
        .kind = (UmsimRequestKind)access->kind,
        .requester = gpu->id,
        .home = home,
        .ready_ps = access->ready_ps,
        .sectors = sectors & ALL_SECTORS,
        .source = home,
    };
    if (machine->hooks.choose_cache)
        machine->hooks.choose_cache(machine->hooks.driver, &request);
    request.sectors = access->kind == OP_READ ? (request.sectors | sectors) & ALL_SECTORS : sectors;
    if (request.skips_l1)
        cache_drop(&access->sm->l1, line);
    LineTiming timing = {0};
    if (request.cache && line_cache_serve(&request, access->paced, &timing.done_ps))
        return timing;
    if (machine->config.counters.enabled)
        count_remote_access(gpu, access->leaf, start, request.ready_ps);
    timing = remote_send(machine, &request);
    if (request.cache && access->kind == OP_READ)
        line_cache_await_fill(&request, timing.done_ps);
    return timing;
}

ALWAYS_INLINE LineTiming access_remote_line(const RemoteAccess *access, UmsimProcessor home,
                                            uint64_t line, unsigned sectors, bool is_steered)
{
    Sm *sm = access->sm;
    const Machine *machine = sm->gpu->machine;
    LineInFlight *flight = access->kind == OP_READ ? flight_slot(sm, line) : NULL;
    if (access->kind == OP_READ && !(sectors = use_l1(sm, line, sectors))) {
        uint64_t hit_ps = access->ready_ps + machine->config.cache.l1_latency_ps;
        return (LineTiming){flight->line == line ? MAX(hit_ps, flight->ready_ps) : hit_ps, 0};
    }
    LineTiming timing;
    if (is_steered && (machine->hooks.choose_cache || machine->hooks.send)) {
        timing = request_by_policy(access, home, line, sectors);
    } else {
        if (is_steered && machine->config.counters.enabled)
            count_remote_access(sm->gpu, access->leaf, line * LINE_BYTES, access->ready_ps);
        timing =
            request_over_links(sm->gpu, home, access->kind, line, sectors, access->ready_ps, false);
    }
    if (access->kind == OP_READ)
        *flight = (LineInFlight){line, timing.done_ps};
    return timing;
}

static UmsimProcessor stripe_home(const Machine *machine, uint64_t line)
{
    return UMSIM_GPU(line % machine->topology->gpu_count);
}

bool stripes_are_local(const Sm *sm, uint64_t address, uint64_t bytes)
{
    return address % LINE_BYTES + bytes <= LINE_BYTES &&
           stripe_home(sm->gpu->machine, address / LINE_BYTES) == sm->gpu->id;
}

static LineTiming access_own_stripe(const RemoteAccess *access, uint64_t line, unsigned sectors)
{
    Gpu *gpu = access->sm->gpu;
    MemoryWork work = {0};
    if (access->paced) {
        use_l2(gpu, access->kind, line, sectors, &work);
        return time_paced_work(gpu, &work, access->ready_ps);
    }
    use_local_line(access->sm, access->kind, line, sectors, &work);
    return time_local_work(gpu, access->kind, &work, access->ready_ps);
}

ALWAYS_INLINE LineTiming later_of(LineTiming a, LineTiming b)
{
    return (LineTiming){MAX(a.done_ps, b.done_ps), MAX(a.landed_ps, b.landed_ps)};
}

LineTiming access_remote(const RemoteAccess *access)
{
    const Gpu *gpu = access->sm->gpu;
    LineTiming latest = {0};
    FOR_EACH_LINE (at, access->kind, access->address, access->bytes) {
        UmsimProcessor home =
            access->home == UMSIM_STRIPED ? stripe_home(gpu->machine, at.line) : access->home;
        latest = later_of(
            latest, home == gpu->id ? access_own_stripe(access, at.line, at.sectors)
                                    : access_remote_line(access, home, at.line, at.sectors, true));
    }
    return latest;
}

ALWAYS_INLINE LineTiming access_unsteered(Sm *sm, UmsimProcessor home, OpKind kind,
                                          uint64_t address, uint64_t bytes, uint64_t ready_ps)
{
    RemoteAccess access = {sm, NULL, home, kind, false, address, bytes, ready_ps};
    LineTiming latest = {0};
    LineCursor at = first_line(address, bytes, small_store_of(kind, bytes));
    do
        latest = later_of(latest, access_remote_line(&access, home, at.line, at.sectors, false));
    while ((at = next_line(at)).sectors_left);
    return latest;
}

LineTiming load_remote(Sm *sm, UmsimProcessor home, uint64_t address, uint64_t bytes,
                       uint64_t ready_ps)
{
    return home == UMSIM_CPU ? access_unsteered(sm, UMSIM_CPU, OP_READ, address, bytes, ready_ps)
                             : access_unsteered(sm, home, OP_READ, address, bytes, ready_ps);
}

LineTiming store_remote(Sm *sm, UmsimProcessor home, uint64_t address, uint64_t bytes,
                        uint64_t ready_ps)
{
    return home == UMSIM_CPU ? access_unsteered(sm, UMSIM_CPU, OP_WRITE, address, bytes, ready_ps)
                             : access_unsteered(sm, home, OP_WRITE, address, bytes, ready_ps);
}
