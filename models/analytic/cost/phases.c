#include "models/analytic/cost/phases.h"

#include "models/analytic/kernel/multiplicity.h"
#include "models/hardware/memory/cache.h"
#include "sim/engine/address_map.h"

#include <string.h>

enum {
    PAGE_BYTES = 4096,
    LINES_PER_PAGE = PAGE_BYTES / LINE_BYTES,
    LINES_PER_BLOCK = UMSIM_BLOCK_BYTES / LINE_BYTES,
    STORED_LINE_SLOTS = 1024,
};

typedef struct {
    uint64_t number;
    uint32_t id, gpus;
    unsigned home; /* a GPU, counted from 1 */
    bool is_in_phase;
    double link_ps;
    UmsimPages touched, populated, with_gpus;
} Block;

/* A route's resources work in parallel, so the busiest one sets the time. */
typedef enum { BY_REQUESTS, BY_READS, BY_OUTWARD_WIRE, BY_RETURN_WIRE, RESOURCES } RouteResource;

typedef struct {
    double ps[OP_ATOMIC + 1][SECTORS_PER_LINE + 1][RESOURCES];
    double latency_ns; /* of a load, beyond that of local memory */
} RoutePrices;

typedef double RequestCounts[OP_ATOMIC + 1][SECTORS_PER_LINE + 1];

typedef struct {
    RequestCounts all, to_peers, from_peers;
} GpuTraffic;

typedef struct {
    uint64_t line, stores;
} StoredLine;

typedef struct {
    AddressRange range;
    uint32_t index;
} LiveRange;

typedef struct {
    const AnalyticTarget *target;
    PhaseVisitor visit;
    void *user;
    const TraceItem *last_kernel;
    bool is_among_kernels;
    RoutePrices host, peer;
    AddressMap blocks;
    GTree *allocations; /* the live ones, by address */
    uint32_t allocation_count;
    GPtrArray *in_phase;
    GArray *uses;
    GpuTraffic traffic[TRACE_MOST_GPUS];
    StoredLine stored_lines[STORED_LINE_SLOTS];
    uint64_t most_stores_to_a_line;
} Phases;

static RoutePrices price_route(const Route *route, uint64_t memory_ps, uint64_t local_ps)
{
    RoutePrices prices = {
        .latency_ns = MAX(0, ns_of_ps(2 * route->latency_ps + memory_ps) - ns_of_ps(local_ps))};
    FOR_EACH_HOP (hop, route)
        for (int kind = 0; kind <= OP_ATOMIC; kind++)
            for (int sectors = 1; sectors <= SECTORS_PER_LINE; sectors++) {
                PacketCost cost = hop->outward->costs[kind][sectors];
                double *ps = prices.ps[kind][sectors];
                double read_ps = kind == OP_WRITE ? 0 : (double)hop->link->config.read_gap_ps;
                ps[BY_REQUESTS] = MAX(ps[BY_REQUESTS], cost.request_ps);
                ps[BY_READS] = MAX(ps[BY_READS], read_ps);
                ps[BY_OUTWARD_WIRE] = MAX(ps[BY_OUTWARD_WIRE], cost.outward_ps);
                ps[BY_RETURN_WIRE] = MAX(ps[BY_RETURN_WIRE], cost.back_ps);
            }
    return prices;
}

static double link_ns(const RoutePrices *prices, RequestCounts counts, double *requests)
{
    double longest_ps = 0;
    for (RouteResource resource = 0; resource < RESOURCES; resource++) {
        double ps = *requests = 0;
        for (int kind = 0; kind <= OP_ATOMIC; kind++)
            for (int sectors = 1; sectors <= SECTORS_PER_LINE; sectors++) {
                ps += counts[kind][sectors] * prices->ps[kind][sectors][resource];
                *requests += counts[kind][sectors];
            }
        longest_ps = MAX(longest_ps, ps);
    }
    return longest_ps / PS_PER_NS;
}

static Block *join_phase(Phases *phases, uint64_t number)
{
    Block *block = address_map_find(&phases->blocks, number);
    if (G_UNLIKELY(!block)) {
        block = g_new(Block, 1);
        *block = (Block){.number = number, .id = phases->blocks.count};
        address_map_insert(&phases->blocks, number, block);
    }
    if (G_UNLIKELY(!block->is_in_phase))
        g_ptr_array_add(phases->in_phase, block);
    block->is_in_phase = true;
    return block;
}

/* Host memory serves the stores to one line in turn. A busy line outlasts others in its slot. */
static void count_store(Phases *phases, uint64_t line)
{
    StoredLine *slot = &phases->stored_lines[hash_quick(line) % STORED_LINE_SLOTS];
    if (slot->line != line && slot->stores > 1) {
        slot->stores--;
        return;
    }
    *slot = (StoredLine){line, slot->line == line ? slot->stores + 1 : 1};
    phases->most_stores_to_a_line = MAX(phases->most_stores_to_a_line, slot->stores);
}

static void count_line(void *user, unsigned gpu, OpKind kind, uint64_t line, unsigned sector_mask)
{
    Phases *phases = user;
    Block *block = join_phase(phases, line / LINES_PER_BLOCK);
    unsigned sectors = sector_count(sector_mask);
    const double *ps = phases->host.ps[kind][sectors];
    umsim_pages_add(&block->touched, line % LINES_PER_BLOCK / LINES_PER_PAGE);
    block->gpus |= 1U << gpu;
    block->link_ps += MAX(ps[BY_REQUESTS], MAX(ps[BY_OUTWARD_WIRE], ps[BY_RETURN_WIRE]));
    block->home = block->home ? block->home : gpu + 1;
    phases->traffic[gpu].all[kind][sectors]++;
    if (block->home != gpu + 1) {
        phases->traffic[gpu].to_peers[kind][sectors]++;
        phases->traffic[block->home - 1].from_peers[kind][sectors]++;
    }
    if (kind != OP_READ)
        count_store(phases, line);
}

static double bytes_of_pages(UmsimPages pages)
{
    return (double)umsim_pages_count(pages) * PAGE_BYTES;
}

static int compare_ranges(const void *a, const void *b, void *user G_GNUC_UNUSED)
{
    const AddressRange *left = a, *right = b;
    return left->address + left->bytes <= right->address    ? -1
           : right->address + right->bytes <= left->address ? 1
                                                            : 0;
}

static uint32_t allocation_of(const Phases *phases, const Block *block)
{
    uint64_t offset = (uint64_t)umsim_pages_next(&block->touched, 0) * PAGE_BYTES;
    const LiveRange *found =
        g_tree_lookup(phases->allocations,
                      &(AddressRange){block->number * UMSIM_BLOCK_BYTES + offset, PAGE_BYTES});
    return found ? found->index : NO_ALLOCATION;
}

static BlockUse leave_phase(const Phases *phases, Block *block, PhaseKind kind, double all_link_ps)
{
    UmsimPages touched =
        kind == PHASE_FREE ? umsim_pages_and(block->touched, block->populated) : block->touched;
    UmsimPages with_cpu = umsim_pages_without(block->populated, block->with_gpus);
    BlockUse use = {
        .block = block->id,
        .allocation = allocation_of(phases, block),
        .gpus = block->gpus,
        .link_share = all_link_ps > 0 ? block->link_ps / all_link_ps : 0,
        .bytes = bytes_of_pages(touched),
        .new_bytes = bytes_of_pages(umsim_pages_without(touched, block->populated)),
        .crossing_bytes = bytes_of_pages(
            umsim_pages_and(touched, kind == PHASE_LAUNCH ? with_cpu : block->with_gpus)),
        .extent_bytes = bytes_of_pages(block->populated),
    };
    *block = (Block){
        .number = block->number,
        .id = block->id,
        .home = block->home,
        .populated =
            (kind == PHASE_FREE ? umsim_pages_without : umsim_pages_or)(block->populated, touched),
        .with_gpus = (kind == PHASE_LAUNCH ? umsim_pages_or : umsim_pages_without)(block->with_gpus,
                                                                                   touched),
    };
    return use;
}

static void end_phase(Phases *phases, Phase phase)
{
    double all_link_ps = 0;
    uint32_t gpus = 0;
    for (guint i = 0; i < phases->in_phase->len; i++) {
        const Block *block = phases->in_phase->pdata[i];
        all_link_ps += block->link_ps;
        gpus |= block->gpus;
    }
    phase.gpu_count = (unsigned)__builtin_popcount(gpus);
    g_array_set_size(phases->uses, phases->in_phase->len);
    BlockUse *uses = (BlockUse *)(void *)phases->uses->data;
    for (guint i = 0; i < phases->in_phase->len; i++)
        uses[i] = leave_phase(phases, phases->in_phase->pdata[i], phase.kind, all_link_ps);
    phase.blocks = uses;
    phase.block_count = phases->in_phase->len;
    phases->visit(phases->user, &phase);
    g_ptr_array_set_size(phases->in_phase, 0);
}

/* GPUs behind one switch share its link to the host, where their times add up. */
static double busiest_host_link_ns(const AnalyticTarget *target, const double *alone_ns)
{
    double busiest_ns = 0;
    for (unsigned gpu = 0; gpu < target->gpus; gpu++) {
        const Route *route = &target->topology->routes[UMSIM_GPU(gpu)][UMSIM_CPU];
        FOR_EACH_HOP (hop, route) {
            double shared_ns = 0;
            for (unsigned other = 0; other < target->gpus; other++)
                FOR_EACH_HOP (others, &target->topology->routes[UMSIM_GPU(other)][UMSIM_CPU])
                    shared_ns += others->link == hop->link ? alone_ns[other] : 0;
            busiest_ns =
                MAX(busiest_ns, shared_ns * MIN(1, (double)route->bandwidth /
                                                       (double)hop->link->config.bandwidth));
        }
    }
    return busiest_ns;
}

/* `round_trips` is how many times each GPU's warps wait for a load, one wait after another. */
static void end_launch(Phases *phases, double local_ns, const double *round_trips)
{
    const MachineConfig *hardware = phases->target->hardware;
    double peer_ns = local_ns, alone_ns[TRACE_MOST_GPUS];
    double remote_ns =
        (double)phases->most_stores_to_a_line * ns_of_ps(hardware->host.same_line_gap_ps);
    for (unsigned gpu = 0; gpu < phases->target->gpus; gpu++) {
        GpuTraffic *traffic = &phases->traffic[gpu];
        double all = 0, sent = 0, served = 0;
        double host_link_ns = alone_ns[gpu] = link_ns(&phases->host, traffic->all, &all);
        double sending_ns = link_ns(&phases->peer, traffic->to_peers, &sent);
        double serving_ns = link_ns(&phases->peer, traffic->from_peers, &served);
        double peer_trips = all > 0 ? round_trips[gpu] * sent / all : 0;
        remote_ns = MAX(remote_ns,
                        MAX(host_link_ns, local_ns + round_trips[gpu] * phases->host.latency_ns));
        peer_ns = MAX(MAX(peer_ns, MAX(sending_ns, serving_ns)),
                      local_ns + peer_trips * phases->peer.latency_ns);
        *traffic = (GpuTraffic){0};
    }
    remote_ns = MAX(remote_ns, busiest_host_link_ns(phases->target, alone_ns));
    memset(phases->stored_lines, 0, sizeof phases->stored_lines);
    phases->most_stores_to_a_line = 0;
    double start_ns = ns_of_ps(hardware->gpu.launch_gap_ps + hardware->gpu.launch_latency_ps);
    end_phase(phases, (Phase){.kind = PHASE_LAUNCH,
                              .is_in_job = true,
                              .local_ns = start_ns + local_ns,
                              .peer_ns = start_ns + peer_ns,
                              .remote_ns = start_ns + remote_ns});
}

/* The captured time, by the number of CTAs that the busiest SM runs here and there. */
static double scaled_native_ns(const AnalyticTarget *target, const TraceItem *kernel)
{
    const GpuConfig *gpu = &target->hardware->gpu;
    uint64_t ctas = MAX(1, launch_ctas(&kernel->launch));
    uint64_t gpus = kernel->gpu == NO_GPU || target->spread ? MAX(1, target->gpus) : 1;
    return MAX(0, (double)kernel->launch.native_ns - ns_of_ps(gpu->launch_latency_ps)) *
           (double)target->capturing_clock_hz / (double)gpu->clock_hz *
           (double)divide_up(ctas, gpus * gpu->sms) /
           (double)divide_up(ctas, target->capturing_sms);
}

static void add_launch(void *user, const TraceItem *kernel, const GpuCounts *counts,
                       size_t supersteps)
{
    Phases *phases = user;
    const AnalyticTarget *target = phases->target;
    double local_ns = 0, round_trips[TRACE_MOST_GPUS] = {0};
    for (size_t step = 0; step < supersteps; step++) {
        double slowest_ns = 0;
        for (unsigned gpu = 0; gpu < target->gpus; gpu++, counts++) {
            MultiplicityTime time = multiplicity_time(target->hardware, &kernel->launch, counts);
            slowest_ns = MAX(slowest_ns, multiplicity_total_ns(&time));
            round_trips[gpu] += counts->uncached_waits / MAX(1, counts->resident_warps);
        }
        local_ns += slowest_ns;
    }
    phases->is_among_kernels = kernel != phases->last_kernel;
    end_launch(phases, kernel->launch.native_ns ? scaled_native_ns(target, kernel) : local_ns,
               round_trips);
}

static void add_fill_or_copy(Phases *phases, const TraceItem *item)
{
    const AnalyticTarget *target = phases->target;
    unsigned gpu = item->gpu == NO_GPU || target->spread ? 0 : (unsigned)item->gpu;
    for (uint64_t offset = 0; offset < item->range.bytes; offset += LINE_BYTES) {
        if (item->kind == ITEM_COPY)
            count_line(phases, gpu, OP_READ, (item->copy_source + offset) / LINE_BYTES,
                       ALL_SECTORS);
        count_line(phases, gpu, OP_WRITE, (item->range.address + offset) / LINE_BYTES, ALL_SECTORS);
    }
    end_launch(phases,
               ns_of_transfer((double)item->range.bytes, target->hardware->gpu.memory_bandwidth),
               (const double[TRACE_MOST_GPUS]){0});
}

static void touch_range(Phases *phases, AddressRange range, uint64_t stride_bytes, bool only_known)
{
    uint64_t end = range.address + range.bytes;
    for (uint64_t address = range.address; address < end;) {
        uint64_t number = address / UMSIM_BLOCK_BYTES, next = (number + 1) * UMSIM_BLOCK_BYTES;
        unsigned first = address % UMSIM_BLOCK_BYTES / PAGE_BYTES;
        unsigned last = stride_bytes > PAGE_BYTES
                            ? first
                            : (MIN(end, next) - 1) % UMSIM_BLOCK_BYTES / PAGE_BYTES;
        if (!only_known || address_map_find(&phases->blocks, number)) {
            Block *block = join_phase(phases, number);
            block->touched = umsim_pages_or(block->touched, umsim_pages_range(first, last + 1));
        }
        address = stride_bytes > PAGE_BYTES ? address + MIN(stride_bytes, end - address) : next;
    }
}

static void add_cpu_access(Phases *phases, const HostAccess *access)
{
    const HostConfig *host = &phases->target->hardware->host;
    const double cpu_line_bytes = 64;
    double bytes = 0;
    for (uint32_t i = 0; i < access->range_count; i++) {
        touch_range(phases, access->ranges[i], access->stride_bytes, false);
        bytes += (double)access->ranges[i].bytes * cpu_line_bytes /
                 MAX(cpu_line_bytes, (double)access->stride_bytes);
    }
    double time_ns = ns_of_transfer(
        bytes, MIN(host->thread_bandwidth * access->threads, host->memory_bandwidth));
    end_phase(phases,
              (Phase){PHASE_CPU, phases->is_among_kernels, time_ns, time_ns, time_ns, NULL, 0, 0});
}

static void add_other_item(void *user, const TraceItem *item)
{
    Phases *phases = user;
    if (item->kind == ITEM_ALLOC) {
        LiveRange *live = g_new(LiveRange, 1);
        *live = (LiveRange){{item->range.address, MAX(1, item->range.bytes)},
                            phases->allocation_count++};
        g_tree_replace(phases->allocations, live, live);
    } else if (item->kind == ITEM_FREE) {
        AddressRange start = {item->range.address, 1};
        const LiveRange *live = g_tree_lookup(phases->allocations, &start);
        touch_range(phases, live ? live->range : (AddressRange){0}, 0, true);
        end_phase(phases, (Phase){.kind = PHASE_FREE, .is_in_job = true});
        g_tree_remove(phases->allocations, &start);
    } else if (item->kind == ITEM_HOST) {
        add_cpu_access(phases, &item->host);
    } else if (item->kind == ITEM_IDLE) {
        double time_ns = (double)item->idle_ns;
        end_phase(phases, (Phase){PHASE_CPU, true, time_ns, time_ns, time_ns, NULL, 0, 0});
    } else if (item->kind == ITEM_FILL || item->kind == ITEM_COPY) {
        add_fill_or_copy(phases, item);
    }
}

bool phases_visit(const Trace *trace, const AnalyticTarget *target, PhaseVisitor visit, void *user,
                  GError **error)
{
    const MachineConfig *hardware = target->hardware;
    uint64_t local_ps = hardware->gpu.memory_latency_ps;
    g_autofree Phases *phases = g_new0(Phases, 1);
    g_autoptr(GTree) allocations = g_tree_new_full(compare_ranges, NULL, g_free, NULL);
    g_autoptr(GPtrArray) in_phase = g_ptr_array_new();
    g_autoptr(GArray) uses = g_array_new(FALSE, FALSE, sizeof(BlockUse));
    *phases = (Phases){
        .target = target,
        .visit = visit,
        .user = user,
        .host = price_route(&target->topology->routes[UMSIM_GPU(0)][UMSIM_CPU],
                            hardware->host.memory_latency_ps, local_ps),
        .peer = price_route(target_peer_route(target, 0), local_ps, local_ps),
        .allocations = allocations,
        .in_phase = in_phase,
        .uses = uses,
    };
    for (size_t i = 0; i < trace->items->len; i++)
        if (trace_at(trace, i)->kind == ITEM_KERNEL)
            phases->last_kernel = trace_at(trace, i);
    address_map_init(&phases->blocks);
    bool readable = supersteps_visit(
        trace, target, &(SuperstepVisitor){phases, add_launch, add_other_item, count_line}, error);
    address_map_clear(&phases->blocks, g_free);
    return readable;
}
