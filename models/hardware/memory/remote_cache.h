/* Caches of remote lines, one on each GPU, and the coherence that they need. A policy makes one and
 * chooses which requests use it. */
#pragma once

#include "models/hardware/fabric/fabric.h"
#include "models/hardware/ports.h"

typedef struct {
    uint64_t lookups, misses, invalidations;
} RemoteCacheStats;

/* Lets --check follow what the caches hold. */
typedef struct {
    void *user; /* null if nobody does */
    void (*on_fill)(void *user, UmsimProcessor gpu, uint64_t line);
    void (*on_hit)(void *user, UmsimProcessor gpu, uint64_t line);
    void (*on_synchronise)(void *user, UmsimProcessor gpu);
} CacheObserver;

/* All the caches that the policies of one replay have made. */
typedef struct {
    Fabric *fabric;
    GPtrArray *all; /* UmsimCache */
    CacheObserver observer;
    RemoteCacheStats stats[MOST_PROCESSORS];
} RemoteCaches;

void remote_caches_init(RemoteCaches *caches, Fabric *fabric);
void remote_caches_clear(RemoteCaches *caches);
void remote_caches_reset_stats(RemoteCaches *caches);

/* `share` is of L2, in millionths. `bytes` is the size of a cache in memory. */
UmsimCache *remote_caches_add(RemoteCaches *caches, UmsimStorage storage, UmsimCoherence coherence,
                              uint64_t share, uint64_t bytes);

/* Makes every write reach the caches, if the coherence of any needs that. */
void remote_caches_watch_writes(RemoteCaches *caches, Ports *ports);

/* A kernel starts on the GPU, or passes a grid barrier. */
void remote_caches_synchronise(RemoteCaches *caches, UmsimProcessor gpu);

/* Returns true, with the time, if the request's cache serves it. Otherwise the request is left with
 * what must still be asked of its source. */
bool remote_cache_serve(UmsimRequest *request, bool paced, uint64_t *done_ps);
void remote_cache_await_fill(const UmsimRequest *request, uint64_t done_ps);

/* The lines, as first and end, that a reported write may have changed. */
void written_lines(const UmsimAccess *write, uint64_t page_bytes, uint64_t *first, uint64_t *end);

/* These three are umsim_cache_resize, umsim_cache_holds and umsim_cache_sharers. */
void remote_cache_resize(UmsimCache *cache, UmsimProcessor gpu, uint64_t share);
bool remote_cache_holds(const UmsimCache *cache, UmsimProcessor gpu, uint64_t line);
UmsimProcessors remote_cache_sharers(const UmsimCache *cache, uint64_t line);
