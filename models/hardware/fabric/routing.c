#include "models/hardware/fabric/routing.h"

#define UNREACHED UINT64_MAX
#define HOP_COST (UINT64_C(1) << 48)

Router router_new(const LinkGraph *graph)
{
    return (Router){graph, g_new0(unsigned, 2 * (size_t)graph->links->len)};
}

void router_clear(Router *router)
{
    g_free(router->routes_by_channel);
}

/* What Dijkstra's algorithm knows of one node. */
typedef struct {
    uint64_t cost;
    unsigned link, side, hops; /* how it was reached */
    bool settled;
} Label;

static bool may_pass(const Router *router, const Label *labels, unsigned node, const Link *onward)
{
    return !labels[node].hops || node_kind(router->graph->node_names->pdata[node]) != NODE_GPU ||
           (onward->config.forwarded &&
            link_graph_link(router->graph, labels[node].link)->config.forwarded);
}

/* Hops count most; then wide links, and those that few routes use yet, are preferred. */
static void relax(const Router *router, Label *labels, unsigned node, bool peer_links_only)
{
    for (unsigned i = 0; i < router->graph->links->len; i++) {
        const Link *link = link_graph_link(router->graph, i);
        unsigned side = link->ends[1] == node;
        if (link->ends[side] != node || (peer_links_only && link->config.role != LINK_PEER) ||
            !may_pass(router, labels, node, link))
            continue;
        uint64_t sharers = router->routes_by_channel[2 * i + side] + 1;
        uint64_t cost =
            labels[node].cost + HOP_COST + sharers * (MOST_BANDWIDTH / link->config.bandwidth);
        Label *next = &labels[link->ends[!side]];
        if (cost < next->cost)
            *next = (Label){cost, i, side, labels[node].hops + 1, false};
    }
}

static void trace_back(Router *router, const Label *labels, unsigned node, Route *route)
{
    *route = (Route){g_new(Hop, labels[node].hops), labels[node].hops, 0, UINT64_MAX, NULL};
    while (labels[node].hops) {
        const Label *label = &labels[node];
        Link *link = link_graph_link(router->graph, label->link);
        route->hops[label->hops - 1] =
            (Hop){link, &link->channels[label->side], &link->channels[!label->side]};
        link->is_routed = true;
        route->latency_ps += link->config.latency_ps;
        route->bandwidth = MIN(route->bandwidth, link->config.bandwidth);
        router->routes_by_channel[2 * label->link + label->side]++;
        node = link->ends[label->side];
    }
}

bool router_find(Router *router, unsigned from, int to, bool peer_links_only, Route *route)
{
    const GPtrArray *names = router->graph->node_names;
    g_autofree Label *labels = g_new(Label, names->len);
    for (unsigned i = 0; i < names->len; i++)
        labels[i] = (Label){.cost = i == from ? 0 : UNREACHED};
    for (;;) {
        unsigned nearest = 0;
        uint64_t least = UNREACHED;
        for (unsigned i = 0; i < names->len; i++)
            if (!labels[i].settled && labels[i].cost < least) {
                nearest = i;
                least = labels[i].cost;
            }
        if (least == UNREACHED)
            return false;
        if (to < 0 ? node_kind(names->pdata[nearest]) == NODE_CPU : nearest == (unsigned)to) {
            trace_back(router, labels, nearest, route);
            return true;
        }
        labels[nearest].settled = true;
        relax(router, labels, nearest, peer_links_only);
    }
}
