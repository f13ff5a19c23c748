#include "models/hardware/memory/remote_cache.h"

#include "models/hardware/memory/mshr.h"
#include "sim/engine/address_map.h"

#include <string.h>

enum { MSHRS = 1 << 14, LINES_PER_BLOCK = UMSIM_BLOCK_BYTES / LINE_BYTES };

/* The directory keeps a bit for each GPU, from gpu0. */
typedef uint32_t Sharers;
G_STATIC_ASSERT(TRACE_MOST_GPUS <= 8 * sizeof(Sharers));

struct UmsimCache {
    RemoteCaches *owner;
    UmsimStorage storage;
    UmsimCoherence coherence;
    AddressMap directory; /* by block number, to the Sharers of each of its lines */
    Cache tags[MOST_PROCESSORS];
    Mshr *mshrs[MOST_PROCESSORS];
    uint16_t flushes[MOST_PROCESSORS];
};

static void remote_cache_free(void *data)
{
    UmsimCache *cache = data;
    for (int gpu = 0; gpu < MOST_PROCESSORS; gpu++) {
        g_free(cache->tags[gpu].sets);
        g_free(cache->mshrs[gpu]);
    }
    address_map_clear(&cache->directory, g_free);
    g_free(cache);
}

void remote_caches_init(RemoteCaches *caches, Fabric *fabric)
{
    *caches =
        (RemoteCaches){.fabric = fabric, .all = g_ptr_array_new_with_free_func(remote_cache_free)};
}

void remote_caches_clear(RemoteCaches *caches)
{
    g_ptr_array_unref(caches->all);
}

void remote_caches_reset_stats(RemoteCaches *caches)
{
    memset(caches->stats, 0, sizeof caches->stats);
}

static GpuMemory *memory_of(const UmsimCache *cache, UmsimProcessor gpu)
{
    return cache->owner->fabric->gpu_memories[gpu];
}

static UmsimProcessors gpus_of(const UmsimCache *cache)
{
    return cache->owner->fabric->spec->gpus;
}

UmsimCache *remote_caches_add(RemoteCaches *caches, UmsimStorage storage, UmsimCoherence coherence,
                              uint64_t share, uint64_t bytes)
{
    UmsimCache *cache = g_new(UmsimCache, 1);
    *cache = (UmsimCache){.owner = caches, .storage = storage, .coherence = coherence};
    address_map_init(&cache->directory);
    UMSIM_FOR_EACH_PROCESSOR (gpu, gpus_of(cache)) {
        cache->tags[gpu] = cache_new(storage == UMSIM_IN_L2 ? memory_of(cache, gpu)->l2.shape
                                                            : cache_shape(bytes));
        cache->mshrs[gpu] = g_new0(Mshr, MSHRS);
        remote_cache_resize(cache, gpu, share);
    }
    g_ptr_array_add(caches->all, cache);
    return cache;
}

void remote_cache_resize(UmsimCache *cache, UmsimProcessor gpu, uint64_t share)
{
    if (cache->storage != UMSIM_IN_L2 || !processors_has(gpus_of(cache), gpu))
        return;
    uint64_t nearest = (MIN(share, MILLIONTHS) * CACHE_WAYS + MILLIONTHS / 2) / MILLIONTHS;
    uint32_t ways = (uint32_t)CLAMP(nearest, 1, CACHE_WAYS - 1);
    cache_set_ways(&cache->tags[gpu], ways);
    cache_set_ways(&memory_of(cache, gpu)->l2, CACHE_WAYS - ways);
}

bool remote_cache_holds(const UmsimCache *cache, UmsimProcessor gpu, uint64_t line)
{
    return processors_has(gpus_of(cache), gpu) && cache_peek(&cache->tags[gpu], line);
}

static Sharers *sharers_of(const UmsimCache *cache, uint64_t line)
{
    Sharers *block = address_map_find(&cache->directory, line / LINES_PER_BLOCK);
    return block ? &block[line % LINES_PER_BLOCK] : NULL;
}

UmsimProcessors remote_cache_sharers(const UmsimCache *cache, uint64_t line)
{
    const Sharers *sharers = sharers_of(cache, line);
    return sharers ? (UmsimProcessors)*sharers << UMSIM_GPU(0) : 0;
}

static void add_sharer(UmsimCache *cache, UmsimProcessor gpu, uint64_t line)
{
    const CacheObserver *observer = &cache->owner->observer;
    if (observer->user)
        observer->on_fill(observer->user, gpu, line);
    if (cache->coherence == UMSIM_FLUSH)
        return;
    if (!sharers_of(cache, line))
        address_map_insert(&cache->directory, line / LINES_PER_BLOCK,
                           g_new0(Sharers, LINES_PER_BLOCK));
    *sharers_of(cache, line) |= 1U << gpu_number(gpu);
}

/* Returns when the L2 or DRAM that holds the cache has served the sectors. */
static uint64_t use_storage(const UmsimCache *cache, UmsimProcessor gpu, unsigned sectors,
                            uint64_t ready_ps)
{
    GpuMemory *memory = memory_of(cache, gpu);
    uint64_t now_ps = memory->queue->now_ps;
    unsigned count = sector_count(sectors);
    if (cache->storage != UMSIM_IN_MEMORY)
        return resource_use(&memory->l2_port, now_ps, ready_ps, memory->l2_ps[0][count]);
    memory->stats.dram_bytes += (uint64_t)count * SECTOR_BYTES;
    return resource_use(&memory->dram, now_ps, ready_ps, memory->dram_read_ps[count]);
}

static Mshr *mshr_of(const UmsimRequest *request)
{
    return &request->cache->mshrs[request->requester][request->address / LINE_BYTES % MSHRS];
}

/* A load after a synchronisation must not join a fill from before it, whose data may be stale. */
static uint64_t mshr_tag(const UmsimRequest *request)
{
    return request->address / LINE_BYTES +
           request->cache->flushes[request->requester] * (ADDRESS_LIMIT / LINE_BYTES);
}

/* A write-back cache serves a store only if it owns those sectors already. */
static bool serve_store(const UmsimRequest *request, uint64_t *done_ps)
{
    UmsimCache *cache = request->cache;
    UmsimProcessor gpu = request->requester;
    uint64_t line = request->address / LINE_BYTES;
    if (cache->coherence != UMSIM_WRITE_BACK || request->kind != UMSIM_STORE)
        return false;
    unsigned displaced = 0;
    bool was_dirty = cache_peek(&cache->tags[gpu], line) & LINE_DIRTY;
    bool adds = cache_access(&cache->tags[gpu], line, (request->sectors & ALL_SECTORS) | LINE_DIRTY,
                             &displaced);
    add_sharer(cache, gpu, line);
    *done_ps = use_storage(cache, gpu, request->sectors, request->ready_ps);
    return was_dirty && !adds;
}

bool remote_cache_serve(UmsimRequest *request, bool paced, uint64_t *done_ps)
{
    if (request->kind != UMSIM_LOAD)
        return serve_store(request, done_ps);
    UmsimCache *cache = request->cache;
    RemoteCaches *caches = cache->owner;
    UmsimProcessor gpu = request->requester;
    uint64_t line = request->address / LINE_BYTES;
    uint64_t filled_ps = mshr_ready_ps(mshr_of(request), mshr_tag(request));
    unsigned displaced = 0;
    unsigned missing = cache_access(&cache->tags[gpu], line, request->sectors, &displaced);
    if (cache->storage == UMSIM_IN_FLIGHT && filled_ps > request->ready_ps)
        missing = 0;
    uint64_t latency_ps =
        memory_latency_ps(memory_of(cache, gpu), cache->storage != UMSIM_IN_MEMORY);
    uint64_t looked_ps = use_storage(cache, gpu, request->sectors, request->ready_ps);
    caches->stats[gpu].lookups++;
    if (!missing) {
        if (caches->observer.user)
            caches->observer.on_hit(caches->observer.user, gpu, line);
        /* A paced kernel's native time has paid for as much latency as local memory has. */
        *done_ps = MAX(looked_ps + (paced ? 0 : latency_ps), filled_ps);
        return true;
    }
    caches->stats[gpu].misses++;
    add_sharer(cache, gpu, line);
    request->sectors = missing;
    /* Tags in memory show a miss only once they are read, and the fill is written there too. */
    if (cache->storage == UMSIM_IN_MEMORY)
        request->ready_ps = use_storage(cache, gpu, missing, looked_ps) + latency_ps;
    return false;
}

void remote_cache_await_fill(const UmsimRequest *request, uint64_t done_ps)
{
    *mshr_of(request) = (Mshr){mshr_tag(request), done_ps};
}

static void invalidate_line(UmsimCache *cache, const UmsimAccess *write, uint64_t line,
                            Sharers *sharers)
{
    RemoteCaches *caches = cache->owner;
    const Fabric *fabric = caches->fabric;
    UmsimProcessors writer = UMSIM_ONLY(write->requester);
    UmsimProcessors losers = (UmsimProcessors)*sharers << UMSIM_GPU(0), others = losers & ~writer;
    /* A store on its way home updates the writer's own copy. An owner that others have read from
     * loses that too, so that this store goes home. */
    if (write->home != write->requester && !(cache->coherence == UMSIM_WRITE_BACK && others))
        losers = others;
    *sharers &= ~(Sharers)(losers >> UMSIM_GPU(0));
    UMSIM_FOR_EACH_PROCESSOR (gpu, losers)
        cache_drop(&cache->tags[gpu], line);
    if (others && cache->coherence == UMSIM_BROADCAST)
        others = gpus_of(cache) & ~writer;
    UMSIM_FOR_EACH_PROCESSOR (gpu, others) {
        caches->stats[gpu].invalidations++;
        route_packet(&fabric->topology->routes[write->requester][gpu], 0, sizeof(uint64_t),
                     fabric->queue->now_ps);
    }
}

void written_lines(const UmsimAccess *write, uint64_t page_bytes, uint64_t *first, uint64_t *end)
{
    /* The CPU's accesses are reported once a page. */
    uint64_t span = write->requester == UMSIM_CPU ? page_bytes : LINE_BYTES;
    *first = write->address / span * span / LINE_BYTES;
    *end = divide_up(write->address + write->bytes, span) * span / LINE_BYTES;
}

static void note_access(void *user, const UmsimAccess *access)
{
    const RemoteCaches *caches = user;
    if (!access->writes)
        return;
    uint64_t first = 0, end = 0;
    written_lines(access, caches->fabric->spec->geometry.page_bytes, &first, &end);
    for (guint i = 0; i < caches->all->len; i++) {
        UmsimCache *cache = caches->all->pdata[i];
        Sharers *sharers = sharers_of(cache, first);
        for (uint64_t line = first; sharers && line < end; line++, sharers++)
            if (*sharers)
                invalidate_line(cache, access, line, sharers);
    }
}

void remote_caches_watch_writes(RemoteCaches *caches, Ports *ports)
{
    bool any_is_coherent = false;
    for (guint i = 0; i < caches->all->len; i++)
        any_is_coherent |= ((const UmsimCache *)caches->all->pdata[i])->coherence != UMSIM_FLUSH;
    if (any_is_coherent)
        ports_add_observer(ports, (AccessObserver){caches, note_access});
}

void remote_caches_synchronise(RemoteCaches *caches, UmsimProcessor gpu)
{
    if (caches->observer.user)
        caches->observer.on_synchronise(caches->observer.user, gpu);
    for (guint i = 0; i < caches->all->len; i++) {
        UmsimCache *cache = caches->all->pdata[i];
        if (cache->coherence != UMSIM_FLUSH)
            continue;
        cache_restart(&cache->tags[gpu], cache->tags[gpu].shape);
        cache->flushes[gpu]++;
    }
}
