/* Finding routes; private to the topology. */
#pragma once

#include "models/hardware/fabric/topology.h"

typedef enum { NODE_GPU, NODE_CPU, NODE_SWITCH } NodeKind;

/* gpuN and cpuN; any other name is a switch. */
NodeKind node_kind(const char *name);

typedef struct {
    Topology *topology;
    GArray *routes_by_link; /* so that equally short routes take turns */
} Router;

/* The route with the fewest hops from one node to another, or to the nearest CPU if `to` is
 * negative. It passes through a GPU only between links that are `forwarded`. */
bool router_find(Router *router, unsigned from, int to, bool peer_links_only, Route *route);
