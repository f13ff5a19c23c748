/* The graph of links between GPUs, CPU sockets and switches, and the route between each pair. */
#pragma once

#include "sim/config/config.h"
#include "sim/engine/resource.h"
#include "traces/trace.h"
#include <umsim/policy.h>

enum {
    LINE_BYTES = 128,
    SECTORS_PER_LINE = LINE_BYTES / SECTOR_BYTES,
    MOST_PROCESSORS = TRACE_MOST_GPUS + 1,
};

typedef enum { LINK_HOST, LINK_PEER, LINK_SOCKET } LinkRole;
extern const char *const link_role_names[];

typedef struct {
    const char *connections;
    uint64_t role, bandwidth, latency_ps;
    uint64_t request_gap_ps, request_gap_per_sector_ps, read_gap_ps;
    uint64_t request_bytes, read_overhead_bytes, write_overhead_bytes;
    uint64_t copy_read_efficiency, copy_write_efficiency;
    uint64_t coherent, forwarded, energy;
} LinkConfig;

/* Service times of one request. */
typedef struct {
    uint32_t request_ps, outward_ps, back_ps;
    uint32_t longest_ps; /* of those, and of the gap between reads if it is one */
} PacketCost;

/* One direction of a link. */
typedef struct {
    Resource wire;
    Resource requests, reads; /* those that travel this way */
    uint64_t payload_bytes;
    uint64_t busy_ps;
    uint64_t bandwidth, peak_bandwidth; /* the link's, unless lanes have been turned round */
    PacketCost costs[OP_ATOMIC + 1][SECTORS_PER_LINE + 1]; /* of requests that set out this way */
} Channel;

typedef struct {
    char *kind;
    LinkConfig config; /* with bandwidth and request gaps for all its lanes together */
    unsigned ends[2];
    bool is_routed;      /* some processor in use needs it */
    Channel channels[2]; /* [i] leaves ends[i] */
} Link;

typedef struct {
    Link *link;
    Channel *outward, *back;
} Hop;

typedef struct {
    uint64_t sectors[OP_ATOMIC + 1]; /* of requests, by kind */
    uint64_t packed_bytes;           /* stores that a policy sent in packets */
    uint64_t streamed_out_bytes, streamed_back_bytes;
} RouteTraffic;

/* From a processor to another's memory. */
typedef struct {
    Hop *hops;
    unsigned hop_count;
    uint64_t latency_ps; /* one way */
    uint64_t bandwidth;
    RouteTraffic *traffic;
} Route;

/* A route to a processor's own memory has no hops, and its pointer may be null. */
#define FOR_EACH_HOP(hop, route)                                                                   \
    for (const Hop *(hop) = (route)->hops; (hop) && (hop) < (route)->hops + (route)->hop_count;    \
         (hop)++)

typedef struct {
    unsigned gpu_count; /* in use */
    GPtrArray *node_names;
    GPtrArray *links;
    Route routes[MOST_PROCESSORS][MOST_PROCESSORS];
    RouteTraffic traffic[MOST_PROCESSORS][MOST_PROCESSORS];
    UmsimProcessors can_reach[MOST_PROCESSORS]; /* by home */
    UmsimProcessors fast_to[MOST_PROCESSORS];
} Topology;

void topology_declare(Config *config);
Topology *topology_new(Config *config, unsigned gpu_count, GError **error);
void topology_free(Topology *topology);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Topology, topology_free)

/* Gives the first direction `share` millionths of the two directions' bandwidth. */
void link_split(Link *link, uint64_t share);

ALWAYS_INLINE uint64_t hop_request(const Hop *hop, OpKind kind, unsigned sectors, uint64_t now_ps,
                                   uint64_t ready_ps)
{
    Channel *outward = hop->outward, *back = hop->back;
    const PacketCost *cost = &outward->costs[kind][sectors];
    uint64_t payload_bytes = (uint64_t)sectors * SECTOR_BYTES;
    uint64_t request_ps = resource_queue(&outward->requests, now_ps, cost->request_ps);
    uint64_t outward_ps = resource_queue(&outward->wire, now_ps, cost->outward_ps);
    uint64_t done_ps = MAX(ready_ps + cost->longest_ps, MAX(request_ps, outward_ps));
    outward->busy_ps += cost->outward_ps;
    if (kind != OP_READ)
        outward->payload_bytes += payload_bytes;
    if (kind == OP_WRITE)
        return done_ps;
    uint64_t tag_ps = resource_queue(&outward->reads, now_ps, hop->link->config.read_gap_ps);
    uint64_t back_ps = resource_queue(&back->wire, now_ps, cost->back_ps);
    back->busy_ps += cost->back_ps;
    back->payload_bytes += payload_bytes;
    return MAX(done_ps, MAX(tag_ps, back_ps));
}

/* Sends a request for `sectors` of one line over every link at once, and returns when the slowest
 * has carried it. Latency is the caller's to add. */
ALWAYS_INLINE uint64_t route_request(const Route *route, OpKind kind, unsigned sectors,
                                     uint64_t now_ps, uint64_t ready_ps)
{
    route->traffic->sectors[kind] += sectors;
    if (G_LIKELY(route->hop_count == 1))
        return hop_request(route->hops, kind, sectors, now_ps, ready_ps);
    uint64_t done_ps = ready_ps;
    FOR_EACH_HOP (hop, route) {
        uint64_t carried_ps = hop_request(hop, kind, sectors, now_ps, ready_ps);
        done_ps = MAX(done_ps, carried_ps);
    }
    return done_ps;
}

/* Likewise for bulk data, which the route's owner writes outward or reads back. */
uint64_t route_stream(const Route *route, bool writes, uint64_t bytes, uint64_t now_ps,
                      uint64_t ready_ps);

/* And for one packet of stores, with `overhead_bytes` beside the link's own header. */
uint64_t route_packet(const Route *route, uint64_t payload_bytes, uint64_t overhead_bytes,
                      uint64_t now_ps);
