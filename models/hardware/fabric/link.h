/* Links, the routes that run over them, and the time that requests and data take on a route. */
#pragma once

#include "models/base/geometry.h"
#include "sim/engine/resource.h"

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

/* Sets the bandwidth of each direction, and the costs of packets that follow from it. */
void link_set_bandwidths(Link *link, uint64_t first_bandwidth, uint64_t second_bandwidth);

ALWAYS_INLINE uint64_t hop_carry(const Hop *hop, OpKind kind, const PacketCost *cost,
                                 uint64_t payload_bytes, uint64_t now_ps, uint64_t ready_ps)
{
    Channel *outward = hop->outward, *back = hop->back;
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

ALWAYS_INLINE uint64_t hop_request(const Hop *hop, OpKind kind, unsigned sectors, uint64_t now_ps,
                                   uint64_t ready_ps)
{
    return hop_carry(hop, kind, &hop->outward->costs[kind][sectors],
                     (uint64_t)sectors * SECTOR_BYTES, now_ps, ready_ps);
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

/* As route_request, where the sectors take `wire_bytes`. */
uint64_t route_resized_request(const Route *route, OpKind kind, unsigned sectors,
                               uint64_t wire_bytes, uint64_t now_ps, uint64_t ready_ps);

/* As route_request, for bulk data that the route's owner writes outward or reads back. */
uint64_t route_stream(const Route *route, bool writes, uint64_t bytes, uint64_t now_ps,
                      uint64_t ready_ps);

/* As route_request, for one packet of stores with `overhead_bytes` beside the link's own header. */
uint64_t route_packet(const Route *route, uint64_t payload_bytes, uint64_t overhead_bytes,
                      uint64_t now_ps);
