/* The route between each pair of a run's processors, and who may map whose memory. */
#pragma once

#include "models/base/processors.h"
#include "models/hardware/fabric/link_graph.h"

typedef struct {
    unsigned gpu_count; /* in use */
    LinkGraph graph;
    Route routes[MOST_PROCESSORS][MOST_PROCESSORS]; /* by requester, then by home */
    RouteTraffic traffic[MOST_PROCESSORS][MOST_PROCESSORS];
    UmsimProcessors can_reach[MOST_PROCESSORS]; /* by home: those who can map its memory */
    UmsimProcessors fast_to[MOST_PROCESSORS];   /* of those, the ones with native atomics */
    /* A GPU's home is the socket that holds what it keeps in host memory. The homes in use are
     * numbered from 0. */
    unsigned homes[MOST_PROCESSORS];
    unsigned home_count, socket_count;
} Topology;

void topology_declare(Config *config);
Topology *topology_new(Config *config, unsigned gpu_count, GError **error);
void topology_free(Topology *topology);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Topology, topology_free)

void topology_reset_stats(Topology *topology);

static inline bool can_reach(const Topology *topology, UmsimProcessor processor,
                             UmsimProcessor home)
{
    return topology->can_reach[home] & UMSIM_ONLY(processor);
}

static inline bool has_native_atomics(const Topology *topology, UmsimProcessor processor,
                                      UmsimProcessor home)
{
    return topology->fast_to[home] & UMSIM_ONLY(processor);
}
