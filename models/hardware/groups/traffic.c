#include "models/hardware/groups/traffic.h"

#include "models/hardware/pacing.h"

/* Stores to no more lines than this are taken to contend for them with other groups. */
enum { FEW_PLACES = 4 };

/* Requests of `size` sectors, and of one more, that come to the right total. */
typedef struct {
    uint32_t size, small, large, sectors;
} Requests;

ALWAYS_INLINE Requests requests_of(const TouchUse *use, Lines lines, uint32_t divisor)
{
    uint32_t count = touch_use_count(use, lines.requests) / divisor;
    uint32_t sectors = touch_use_count(use, lines.sectors) / divisor;
    if (sectors >= count * (uint64_t)SECTORS_PER_LINE)
        return (Requests){SECTORS_PER_LINE - 1, 0, count, count * SECTORS_PER_LINE};
    sectors = MAX(sectors, count);
    uint32_t large = sectors % count;
    return (Requests){sectors / count, count - large, large, sectors};
}

/* `prices` is indexed by the number of sectors. */
ALWAYS_INLINE uint64_t price(Requests requests, const uint32_t *prices)
{
    return (uint64_t)requests.small * prices[requests.size] +
           (uint64_t)requests.large * prices[requests.size + 1];
}

ALWAYS_INLINE uint64_t part_of(uint64_t value, uint32_t part, uint32_t whole)
{
    return part == whole ? value : !part ? 0 : value * part / whole;
}

/* Returns the time that DRAM needs, and gives the latency of L2 or of DRAM. */
ALWAYS_INLINE uint64_t use_memory(const TouchUse *use, UmsimProcessor home, GpuMemory *memory,
                                  Requests requests, uint64_t *latency_ps)
{
    DramSectors dram = l2_estimate_use(use->l2s[home], use->touch, use->pages, requests.sectors);
    memory->stats.dram_bytes += ((uint64_t)dram.read + dram.written) * SECTOR_BYTES;
    /* A warp waits for the slowest of its lines, so a few misses cost as much as many. */
    uint32_t slow = (uint32_t)MIN(2 * (uint64_t)dram.read, requests.sectors);
    *latency_ps = part_of(memory->dram_latency_ps, slow, requests.sectors) +
                  part_of(memory->l2_latency_ps, requests.sectors - slow, MAX(requests.sectors, 1));
    return part_of(price(requests, memory->dram_read_ps), dram.read, requests.sectors) +
           part_of(price(requests, memory->dram_write_ps), dram.written, requests.sectors);
}

ALWAYS_INLINE void note_latency(Traffic *traffic, const TouchUse *use, uint64_t latency_ps)
{
    if (use->touch->kind == OP_READ)
        traffic->load_latency_ps = MAX(traffic->load_latency_ps, latency_ps);
    else if (use->touch->kind == OP_ATOMIC)
        traffic->atomic_latency_ps = MAX(traffic->atomic_latency_ps, latency_ps);
}

static void take_atomic_turns(Traffic *traffic, const TouchUse *use, AtomicUnits *units)
{
    const Touch *touch = use->touch;
    uint64_t turns =
        divide_up(touch_use_count(use, touch->atomic_turns), MIN(touch->places, units->count));
    uint64_t address = touch->places <= FEW_PLACES ? touch->address : span_of(touch->address);
    if (turns) {
        uint64_t turn_ps = atomic_units_serve(units, address, turns, use->gpu->memory.queue->now_ps,
                                              use->ready_ps);
        traffic->served_ps = MAX(traffic->served_ps, turn_ps);
    }
}

ALWAYS_INLINE void add_local(Traffic *traffic, const TouchUse *use, uint32_t divisor)
{
    GpuMemory *memory = &use->gpu->memory;
    Requests requests = requests_of(use, use->touch->lines, divisor);
    uint64_t latency_ps = 0;
    if (requests.sectors)
        traffic->dram_ps += use_memory(use, use->gpu->id, memory, requests, &latency_ps);
    if (G_UNLIKELY(use->touch->kind == OP_ATOMIC))
        take_atomic_turns(traffic, use, &memory->atomics);
    if (use->is_paced)
        return;
    traffic->port_ps += price(requests, memory->l2_ps[use->touch->kind != OP_READ]);
    note_latency(traffic, use, latency_ps);
}

static uint64_t carry(const Hop *hop, OpKind kind, Requests requests, uint64_t now_ps,
                      uint64_t ready_ps)
{
    Channel *outward = hop->outward, *back = hop->back;
    const PacketCost *small = &outward->costs[kind][requests.size], *large = small + 1;
    uint64_t few = requests.small, many = requests.large,
             payload_bytes = (uint64_t)requests.sectors * SECTOR_BYTES;
    uint64_t outward_ps = few * small->outward_ps + many * large->outward_ps;
    uint64_t back_ps = few * small->back_ps + many * large->back_ps;
    uint64_t asked_ps = resource_use(&outward->requests, now_ps, ready_ps,
                                     few * small->request_ps + many * large->request_ps);
    uint64_t sent_ps = resource_use(&outward->wire, now_ps, ready_ps, outward_ps);
    outward->busy_ps += outward_ps;
    outward->payload_bytes += kind == OP_READ ? 0 : payload_bytes;
    if (kind == OP_WRITE)
        return MAX(asked_ps, sent_ps);
    uint64_t tagged_ps = resource_use(&outward->reads, now_ps, ready_ps,
                                      (few + many) * hop->link->config.read_gap_ps);
    uint64_t returned_ps = resource_use(&back->wire, now_ps, ready_ps, back_ps);
    back->busy_ps += back_ps;
    back->payload_bytes += payload_bytes;
    return MAX(MAX(asked_ps, sent_ps), MAX(tagged_ps, returned_ps));
}

/* Looks up each of the IOMMU's pages once. */
static uint64_t translate_pages(Iommu *iommu, const TouchUse *use, uint64_t ready_ps)
{
    uint64_t latest_ps = ready_ps, last_page = UINT64_MAX;
    FOR_EACH_BIT (page, iommu->iotlb.ways ? use->pages : 0) {
        uint64_t address = span_of(use->touch->address) + (page << SMALL_PAGE_SHIFT);
        if (address >> iommu->page_shift == last_page)
            continue;
        last_page = address >> iommu->page_shift;
        uint64_t known_ps =
            iommu_translate(iommu, address, use->gpu->memory.queue->now_ps, ready_ps);
        latest_ps = MAX(latest_ps, known_ps);
    }
    return latest_ps;
}

static uint64_t await_host_lines(HostMemory *memory, const TouchUse *use, uint64_t requests,
                                 uint64_t now_ps)
{
    const Touch *touch = use->touch;
    HostPort *port = &use->gpu->fabric.host;
    if (touch->places > FEW_PLACES || touch->lines.requests <= touch->places)
        return resource_use(&port->new_lines, now_ps, use->ready_ps,
                            requests * memory->config.new_line_gap_ps);
    ContendedLine *line =
        &memory->lines[hash_reduce(hash_quick(touch->address / LINE_BYTES), CONTENDED_LINES)];
    return resource_use(&line->turns, now_ps, use->ready_ps,
                        requests / touch->places * memory->config.same_line_gap_ps);
}

static uint64_t use_host_memory(const TouchUse *use, Requests requests, uint64_t now_ps)
{
    HostMemory *memory = use->gpu->fabric.fabric->host_memory;
    HostPort *port = &use->gpu->fabric.host;
    OpKind kind = (OpKind)use->touch->kind;
    uint64_t served_ps = resource_use(
        &memory->dram[port->home], now_ps, translate_pages(&port->iommu, use, use->ready_ps),
        (kind == OP_ATOMIC ? 2 : 1) * price(requests, memory->dram_ps));
    if (kind != OP_READ) {
        uint64_t turn_ps = await_host_lines(memory, use, requests.small + requests.large, now_ps);
        served_ps = MAX(served_ps, turn_ps);
    }
    if (kind == OP_WRITE)
        port->writes_done_ps = now_ps + memory->config.write_latency_ps;
    return kind == OP_WRITE ? served_ps : MAX(served_ps, port->writes_done_ps);
}

/* Each 64 KiB of the span gets its pages' share of the requests. */
static void count_requests(const TouchUse *use, uint32_t requests)
{
    const unsigned pages_per_part = 1 << (BIG_PAGE_SHIFT - SMALL_PAGE_SHIFT);
    uint32_t total = umsim_count_bits(use->pages), seen = 0, counted = 0;
    for (uint64_t left = use->pages; left;) {
        unsigned first = (unsigned)__builtin_ctzll(left);
        uint64_t part = left & ((UINT64_C(1) << pages_per_part) - 1)
                                   << (first & ~(pages_per_part - 1));
        left -= part;
        seen += umsim_count_bits(part);
        uint32_t due = (uint32_t)part_of(requests, seen, total);
        access_counter_count(&use->gpu->access_counters, use->leaf,
                             span_of(use->touch->address) + ((uint64_t)first << SMALL_PAGE_SHIFT),
                             due - counted, use->ready_ps, use->launch);
        counted = due;
    }
}

static void add_remote(Traffic *traffic, const TouchUse *use, UmsimProcessor home, uint32_t divisor)
{
    const Fabric *fabric = use->gpu->fabric.fabric;
    const Route *route = &use->gpu->fabric.routes[home];
    OpKind kind = (OpKind)use->touch->kind;
    bool pairs = kind == OP_READ && home == UMSIM_CPU && fabric->spec->config.host.fetches_pairs;
    Requests requests = requests_of(use, pairs ? use->touch->paired : use->touch->lines, divisor);
    uint64_t now_ps = fabric->queue->now_ps, served_ps = 0,
             latency_ps = fabric->host_memory->config.memory_latency_ps;
    traffic->pairs_sectors |= pairs;
    if (!requests.sectors)
        return;
    if (use->gpu->access_counters.config->enabled)
        count_requests(use, requests.small + requests.large);
    GpuMemory *memory = fabric->gpu_memories[home];
    if (home == UMSIM_CPU)
        served_ps = use_host_memory(use, requests, now_ps);
    else
        served_ps = queue_for_dram(
            memory, &(MemoryWork){.dram_ps = use_memory(use, home, memory, requests, &latency_ps)},
            use->ready_ps);
    if (kind == OP_ATOMIC)
        take_atomic_turns(traffic, use,
                          home == UMSIM_CPU ? &fabric->host_memory->atomics : &memory->atomics);
    route->traffic->sectors[kind] += requests.sectors;
    FOR_EACH_HOP (hop, route) {
        uint64_t carried_ps = carry(hop, kind, requests, now_ps, use->ready_ps);
        served_ps = MAX(served_ps, carried_ps);
    }
    latency_ps += 2 * route->latency_ps;
    note_latency(traffic, use, latency_ps);
    traffic->is_remote = true;
    traffic->served_ps = MAX(traffic->served_ps, served_ps);
    traffic->landed_ps = MAX(traffic->landed_ps, kind == OP_WRITE ? served_ps + latency_ps : 0);
    traffic->remote_store_sectors += kind == OP_READ ? 0 : requests.sectors;
}

/* Every GPU has an equal share of a striped page's lines. */
static void add_striped(Traffic *traffic, const TouchUse *use)
{
    const MachineSpec *spec = use->gpu->spec;
    add_local(traffic, use, spec->gpu_count);
    UMSIM_FOR_EACH_PROCESSOR (home, spec->gpus & ~UMSIM_ONLY(use->gpu->id))
        add_remote(traffic, use, home, spec->gpu_count);
}

void traffic_add(Traffic *traffic, const TouchUse *use, UmsimProcessor home)
{
    if (G_UNLIKELY(use->leaf->uses_ats)) {
        uint64_t known_ps = translate_pages(&use->gpu->mmu.ats, use, use->ready_ps);
        traffic->served_ps = MAX(traffic->served_ps, known_ps);
    }
    if (home == use->gpu->id)
        add_local(traffic, use, 1);
    else if (home == UMSIM_STRIPED)
        add_striped(traffic, use);
    else
        add_remote(traffic, use, home, 1);
}

uint64_t traffic_finish(const Traffic *traffic, GpuMemory *memory, bool is_paced, uint64_t ready_ps)
{
    uint64_t served_ps =
        queue_for_dram(memory, &(MemoryWork){.dram_ps = traffic->dram_ps}, ready_ps);
    if (is_paced)
        return MAX(traffic->served_ps, paced_done_ps(ready_ps, served_ps, memory->dram_latency_ps));
    uint64_t port_ps = traffic->port_ps ? resource_use(&memory->l2_port, memory->queue->now_ps,
                                                       ready_ps, traffic->port_ps)
                                        : ready_ps;
    return MAX(traffic->served_ps, MAX(served_ps, port_ps));
}
