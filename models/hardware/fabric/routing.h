/* Finding routes through the graph of links, when a machine is set up. */
#pragma once

#include "models/hardware/fabric/link_graph.h"

typedef struct {
    const LinkGraph *graph;
    unsigned *routes_by_channel; /* so that equally short routes take turns */
} Router;

Router router_new(const LinkGraph *graph);
void router_clear(Router *router);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Router, router_clear)

/* Finds the route with the fewest hops from one node to another, or to the nearest CPU if `to` is
 * negative. It passes through a GPU only between links that are `forwarded`. */
bool router_find(Router *router, unsigned from, int to, bool peer_links_only, Route *route);
