#include "models/hardware/memory/remote_cache.h"

#include "models/observers/line_audit.h"

enum { FILL_SLOTS = 1 << 14, LINES_PER_BLOCK = UMSIM_BLOCK_BYTES / LINE_BYTES };

struct UmsimCache {
    Machine *machine;
    UmsimStorage storage;
    UmsimCoherence coherence;
    AddressMap directory; /* by block: for each line, a bit per GPU from 0 */
    Cache tags[MOST_PROCESSORS];
    LineInFlight *fills[MOST_PROCESSORS];
};

UmsimCache *line_cache_new(Machine *machine, UmsimStorage storage, UmsimCoherence coherence,
                           uint64_t share, uint64_t bytes)
{
    UmsimCache *cache = g_new(UmsimCache, 1);
    *cache = (UmsimCache){.machine = machine, .storage = storage, .coherence = coherence};
    address_map_init(&cache->directory);
    UMSIM_FOR_EACH_PROCESSOR (gpu, machine->all_gpus) {
        cache->tags[gpu] =
            cache_new(storage == UMSIM_IN_L2 ? machine->gpus[gpu].l2.shape : cache_shape(bytes));
        cache->fills[gpu] = g_new0(LineInFlight, FILL_SLOTS);
        umsim_cache_resize(cache, gpu, share);
    }
    g_ptr_array_add(machine->line_caches, cache);
    return cache;
}

void line_cache_free(void *data)
{
    UmsimCache *cache = data;
    for (int gpu = 0; gpu < MOST_PROCESSORS; gpu++) {
        g_free(cache->tags[gpu].sets);
        g_free(cache->fills[gpu]);
    }
    address_map_clear(&cache->directory, g_free);
    g_free(cache);
}

static bool is_gpu(const UmsimCache *cache, UmsimProcessor gpu)
{
    return gpu - UMSIM_GPU(0) < cache->machine->topology->gpu_count;
}

void umsim_cache_resize(UmsimCache *cache, UmsimProcessor gpu, uint64_t share)
{
    if (cache->storage != UMSIM_IN_L2 || !is_gpu(cache, gpu))
        return;
    uint64_t nearest = (MIN(share, MILLIONTHS) * CACHE_WAYS + MILLIONTHS / 2) / MILLIONTHS;
    uint32_t ways = (uint32_t)CLAMP(nearest, 1, CACHE_WAYS - 1);
    cache_set_ways(&cache->tags[gpu], ways);
    cache_set_ways(&cache->machine->gpus[gpu].l2, CACHE_WAYS - ways);
}

bool umsim_cache_holds(const UmsimCache *cache, UmsimProcessor gpu, uint64_t address)
{
    return is_gpu(cache, gpu) && cache_peek(&cache->tags[gpu], address / LINE_BYTES);
}

static uint32_t *sharers_of(const UmsimCache *cache, uint64_t line)
{
    uint32_t *block = address_map_find(&cache->directory, line / LINES_PER_BLOCK);
    return block ? &block[line % LINES_PER_BLOCK] : NULL;
}

UmsimProcessors umsim_cache_sharers(const UmsimCache *cache, uint64_t address)
{
    const uint32_t *sharers = sharers_of(cache, address / LINE_BYTES);
    return sharers ? (UmsimProcessors)*sharers << UMSIM_GPU(0) : 0;
}

static void add_sharer(UmsimCache *cache, UmsimProcessor gpu, uint64_t line)
{
    if (cache->machine->line_audit)
        line_audit_fill(cache->machine->line_audit, gpu, line);
    if (cache->coherence == UMSIM_FLUSH)
        return;
    if (!sharers_of(cache, line))
        address_map_insert(&cache->directory, line / LINES_PER_BLOCK,
                           g_new0(uint32_t, LINES_PER_BLOCK));
    *sharers_of(cache, line) |= 1U << (gpu - UMSIM_GPU(0));
}

static uint64_t use_storage(const UmsimCache *cache, Gpu *gpu, unsigned sectors, uint64_t ready_ps)
{
    const Machine *machine = cache->machine;
    unsigned count = sector_count(sectors);
    if (cache->storage != UMSIM_IN_MEMORY)
        return resource_use(&gpu->l2_port, machine->queue->now_ps, ready_ps,
                            machine->l2_ps[0][count]);
    gpu->stats.memory_bytes += (uint64_t)count * SECTOR_BYTES;
    return resource_use(&gpu->memory, machine->queue->now_ps, ready_ps,
                        machine->memory_read_ps[count]);
}

static LineInFlight *fill_slot(const UmsimRequest *request)
{
    return &request->cache->fills[request->requester][request->address / LINE_BYTES % FILL_SLOTS];
}

static bool serve_store(const UmsimRequest *request, Gpu *gpu, uint64_t *done_ps)
{
    UmsimCache *cache = request->cache;
    uint64_t line = request->address / LINE_BYTES;
    if (cache->coherence != UMSIM_WRITE_BACK || request->kind != UMSIM_STORE)
        return false;
    unsigned displaced = 0;
    bool was_dirty = cache_peek(&cache->tags[gpu->id], line) & LINE_DIRTY;
    bool adds = cache_access(&cache->tags[gpu->id], line,
                             (request->sectors & ALL_SECTORS) | LINE_DIRTY, &displaced);
    add_sharer(cache, gpu->id, line);
    *done_ps = use_storage(cache, gpu, request->sectors, request->ready_ps);
    return was_dirty && !adds;
}

bool line_cache_serve(UmsimRequest *request, bool paced, uint64_t *done_ps)
{
    UmsimCache *cache = request->cache;
    Machine *machine = cache->machine;
    Gpu *gpu = &machine->gpus[request->requester];
    if (request->kind != UMSIM_LOAD)
        return serve_store(request, gpu, done_ps);
    uint64_t line = request->address / LINE_BYTES;
    const LineInFlight *fill = fill_slot(request);
    uint64_t filled_ps = fill->line == line ? fill->ready_ps : 0;
    unsigned displaced = 0;
    unsigned missing = cache_access(&cache->tags[gpu->id], line, request->sectors, &displaced);
    if (cache->storage == UMSIM_IN_FLIGHT && filled_ps > request->ready_ps)
        missing = 0;
    uint64_t latency_ps = memory_latency_ps(machine, cache->storage != UMSIM_IN_MEMORY);
    uint64_t looked_ps = use_storage(cache, gpu, request->sectors, request->ready_ps);
    gpu->stats.remote_cache_lookups++;
    if (!missing) {
        if (machine->line_audit)
            line_audit_hit(machine->line_audit, gpu->id, line);
        /* native_ns has paid for as much latency as local memory has. */
        *done_ps = MAX(looked_ps + (paced ? 0 : latency_ps), filled_ps);
        return true;
    }
    gpu->stats.remote_cache_misses++;
    add_sharer(cache, gpu->id, line);
    request->sectors = missing;
    /* Tags in memory show a miss only once they are read, and the fill is written there too. */
    if (cache->storage == UMSIM_IN_MEMORY)
        request->ready_ps = use_storage(cache, gpu, missing, looked_ps) + latency_ps;
    return false;
}

void line_cache_await_fill(const UmsimRequest *request, uint64_t done_ps)
{
    *fill_slot(request) = (LineInFlight){request->address / LINE_BYTES, done_ps};
}

bool line_caches_watch_writes(const Machine *machine)
{
    for (guint i = 0; i < machine->line_caches->len; i++)
        if (((const UmsimCache *)machine->line_caches->pdata[i])->coherence != UMSIM_FLUSH)
            return true;
    return false;
}

static void invalidate_line(UmsimCache *cache, const UmsimAccess *write, uint64_t line,
                            uint32_t *sharers)
{
    Machine *machine = cache->machine;
    UmsimProcessors writer = UMSIM_ONLY(write->requester);
    UmsimProcessors losers = (UmsimProcessors)*sharers << UMSIM_GPU(0), others = losers & ~writer;
    /* A store on its way home updates the writer's own copy. An owner that others have read from
     * loses that too, so that this store goes home. */
    if (write->home != write->requester && !(cache->coherence == UMSIM_WRITE_BACK && others))
        losers = others;
    *sharers &= ~(uint32_t)(losers >> UMSIM_GPU(0));
    UMSIM_FOR_EACH_PROCESSOR (gpu, losers)
        cache_drop(&cache->tags[gpu], line);
    if (others && cache->coherence == UMSIM_BROADCAST)
        others = machine->all_gpus & ~writer;
    UMSIM_FOR_EACH_PROCESSOR (gpu, others) {
        machine->gpus[gpu].stats.remote_cache_invalidations++;
        route_packet(&machine->topology->routes[write->requester][gpu], 0, sizeof(uint64_t),
                     machine->queue->now_ps);
    }
}

void line_caches_note_write(Machine *machine, const UmsimAccess *write)
{
    /* The CPU's accesses are reported once a page. */
    uint64_t span = write->requester == UMSIM_CPU ? machine->config.host.page_bytes : LINE_BYTES;
    uint64_t first = write->address / span * span / LINE_BYTES;
    uint64_t end = divide_up(write->address + write->bytes, span) * span / LINE_BYTES;
    for (uint64_t line = first; machine->line_audit && line < end; line++)
        line_audit_write(machine->line_audit, write->requester, line);
    for (guint i = 0; i < machine->line_caches->len; i++) {
        UmsimCache *cache = machine->line_caches->pdata[i];
        uint32_t *sharers = sharers_of(cache, first);
        for (uint64_t line = first; sharers && line < end; line++, sharers++)
            if (*sharers)
                invalidate_line(cache, write, line, sharers);
    }
}

void line_caches_synchronise(Gpu *gpu)
{
    const Machine *machine = gpu->machine;
    if (machine->line_audit)
        line_audit_synchronise(machine->line_audit, gpu->id);
    for (guint i = 0; i < machine->line_caches->len; i++) {
        UmsimCache *cache = machine->line_caches->pdata[i];
        if (cache->coherence == UMSIM_FLUSH)
            cache_restart(&cache->tags[gpu->id], cache->tags[gpu->id].shape);
    }
}
