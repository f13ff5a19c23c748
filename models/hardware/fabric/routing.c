#include "models/hardware/fabric/routing.h"

#include <string.h>

#define UNREACHED UINT64_MAX
#define HOP_COST (UINT64_C(1) << 48)

NodeKind node_kind(const char *name)
{
    if (strlen(name) < 4 || strspn(name + 3, "0123456789") != strlen(name + 3))
        return NODE_SWITCH;
    if (g_str_has_prefix(name, "gpu"))
        return NODE_GPU;
    return g_str_has_prefix(name, "cpu") ? NODE_CPU : NODE_SWITCH;
}

typedef struct {
    uint64_t cost;
    unsigned link, side, hops; /* how it was reached */
    bool settled;
} Visit;

static Link *link_at(const Router *router, unsigned index)
{
    return router->topology->links->pdata[index];
}

static bool may_pass(const Router *router, const Visit *visits, unsigned node, const Link *onward)
{
    return !visits[node].hops || node_kind(router->topology->node_names->pdata[node]) != NODE_GPU ||
           (onward->config.forwarded && link_at(router, visits[node].link)->config.forwarded);
}

/* Hops count most; then wide links, and those that few routes use yet, are preferred. */
static void relax(const Router *router, Visit *visits, unsigned node, bool peer_links_only)
{
    for (unsigned i = 0; i < router->topology->links->len; i++) {
        const Link *link = link_at(router, i);
        unsigned side = link->ends[1] == node;
        if (link->ends[side] != node || (peer_links_only && link->config.role != LINK_PEER) ||
            !may_pass(router, visits, node, link))
            continue;
        uint64_t sharers = g_array_index(router->routes_by_link, unsigned, 2 * i + side) + 1;
        uint64_t cost =
            visits[node].cost + HOP_COST + sharers * (MOST_BANDWIDTH / link->config.bandwidth);
        Visit *next = &visits[link->ends[!side]];
        if (cost < next->cost)
            *next = (Visit){cost, i, side, visits[node].hops + 1, false};
    }
}

static void trace_back(Router *router, const Visit *visits, unsigned node, Route *route)
{
    *route = (Route){g_new(Hop, visits[node].hops), visits[node].hops, 0, UINT64_MAX, NULL};
    while (visits[node].hops) {
        const Visit *visit = &visits[node];
        Link *link = link_at(router, visit->link);
        route->hops[visit->hops - 1] =
            (Hop){link, &link->channels[visit->side], &link->channels[!visit->side]};
        link->is_routed = true;
        route->latency_ps += link->config.latency_ps;
        route->bandwidth = MIN(route->bandwidth, link->config.bandwidth);
        g_array_index(router->routes_by_link, unsigned, 2 * visit->link + visit->side)++;
        node = link->ends[visit->side];
    }
}

bool router_find(Router *router, unsigned from, int to, bool peer_links_only, Route *route)
{
    const GPtrArray *names = router->topology->node_names;
    g_autofree Visit *visits = g_new(Visit, names->len);
    for (unsigned i = 0; i < names->len; i++)
        visits[i] = (Visit){.cost = i == from ? 0 : UNREACHED};
    for (;;) {
        unsigned nearest = 0;
        uint64_t least = UNREACHED;
        for (unsigned i = 0; i < names->len; i++)
            if (!visits[i].settled && visits[i].cost < least) {
                nearest = i;
                least = visits[i].cost;
            }
        if (least == UNREACHED)
            return false;
        if (to < 0 ? node_kind(names->pdata[nearest]) == NODE_CPU : nearest == (unsigned)to) {
            trace_back(router, visits, nearest, route);
            return true;
        }
        visits[nearest].settled = true;
        relax(router, visits, nearest, peer_links_only);
    }
}

uint64_t route_stream(const Route *route, bool writes, uint64_t bytes, uint64_t now_ps,
                      uint64_t ready_ps)
{
    uint64_t done_ps = ready_ps;
    *(writes ? &route->traffic->streamed_out_bytes : &route->traffic->streamed_back_bytes) += bytes;
    FOR_EACH_HOP (hop, route) {
        const LinkConfig *config = &hop->link->config;
        Channel *channel = writes ? hop->outward : hop->back;
        uint64_t efficiency = writes ? config->copy_write_efficiency : config->copy_read_efficiency;
        uint64_t service_ps =
            transfer_time_ps(divide_up(bytes * MILLIONTHS, efficiency), channel->bandwidth);
        uint64_t carried_ps = resource_use(&channel->wire, now_ps, ready_ps, service_ps);
        done_ps = MAX(done_ps, carried_ps);
        channel->busy_ps += service_ps;
        channel->payload_bytes += bytes;
        if (writes)
            continue;
        /* Its requests take from whatever travels the other way. */
        uint64_t asking_ps = bytes / LINE_BYTES * hop->outward->costs[OP_READ][1].outward_ps;
        resource_use(&hop->outward->wire, now_ps, ready_ps, asking_ps);
        hop->outward->busy_ps += asking_ps;
    }
    return done_ps;
}

uint64_t route_packet(const Route *route, uint64_t payload_bytes, uint64_t overhead_bytes,
                      uint64_t now_ps)
{
    uint64_t done_ps = now_ps;
    route->traffic->packed_bytes += payload_bytes;
    FOR_EACH_HOP (hop, route) {
        Channel *channel = hop->outward;
        uint64_t service_ps = transfer_time_ps(payload_bytes + overhead_bytes +
                                                   hop->link->config.write_overhead_bytes,
                                               channel->bandwidth);
        uint64_t asked_ps = resource_use(&channel->requests, now_ps, now_ps,
                                         channel->costs[OP_WRITE][1].request_ps);
        uint64_t carried_ps = resource_use(&channel->wire, now_ps, now_ps, service_ps);
        done_ps = MAX(done_ps, MAX(asked_ps, carried_ps));
        channel->busy_ps += service_ps;
        channel->payload_bytes += payload_bytes;
    }
    return done_ps;
}
