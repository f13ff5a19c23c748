/* Things that serve requests one after another.
 *
 * A requester may be ahead of the clock. Its place in the queue is still taken at `now_ps`: taking
 * it at the requester's own time would leave gaps that later, earlier requests could not use. */
#pragma once

#include "sim/units.h"

typedef struct {
    uint64_t free_ps;
} Resource;

/* Returns when the queue will have served a request that is ready in time. */
static inline uint64_t resource_queue(Resource *resource, uint64_t now_ps, uint64_t service_ps)
{
    return resource->free_ps = MAX(resource->free_ps, now_ps) + service_ps;
}

/* Returns when a request that is ready at `ready_ps` has been served. */
static inline uint64_t resource_use(Resource *resource, uint64_t now_ps, uint64_t ready_ps,
                                    uint64_t service_ps)
{
    uint64_t served_ps = resource_queue(resource, now_ps, service_ps);
    return MAX(ready_ps + service_ps, served_ps);
}

/* Nothing more is served before then. */
static inline void resource_hold(Resource *resource, uint64_t until_ps)
{
    resource->free_ps = MAX(resource->free_ps, until_ps);
}

/* How long a request that joins the queue now waits for its turn. */
static inline uint64_t resource_wait_ps(Resource resource, uint64_t now_ps)
{
    return MAX(resource.free_ps, now_ps) - now_ps;
}

/* Work is booked when it joins the queue. This is how much of `booked_ps` has been served by now.
 */
static inline uint64_t resource_served_ps(Resource resource, uint64_t now_ps, uint64_t booked_ps)
{
    return booked_ps - MIN(booked_ps, resource_wait_ps(resource, now_ps));
}

/* Several alike, taken in turn. */
typedef struct {
    Resource *servers;
    uint32_t count, next;
} ResourcePool;

static inline ResourcePool resource_pool_new(uint64_t count)
{
    return (ResourcePool){g_new0(Resource, count), (uint32_t)count, 0};
}

static inline uint64_t resource_pool_use(ResourcePool *pool, uint64_t now_ps, uint64_t ready_ps,
                                         uint64_t service_ps)
{
    Resource *server = &pool->servers[pool->next];
    pool->next = pool->next + 1 == pool->count ? 0 : pool->next + 1;
    return resource_use(server, now_ps, ready_ps, service_ps);
}
