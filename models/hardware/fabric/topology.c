#include "models/hardware/fabric/topology.h"

#include "models/hardware/fabric/gpu_choice.h"
#include "models/hardware/fabric/routing.h"

#include <string.h>

typedef struct {
    uint64_t gpus, peer_access, choice, host_bandwidth, peer_bandwidth;
    const char *host_memory;
} TopologyConfig;

#define OVERRIDE_SETTING(field, description)                                                       \
    SETTING_QUANTITY(UNIT_BANDWIDTH, SETTING_MAY_BE_AUTO, TopologyConfig, field, #field, "auto",   \
                     LEAST_BANDWIDTH, MOST_BANDWIDTH, description)

enum { CHOOSE_FIRST, CHOOSE_BEST_CONNECTED };
static const char *const choice_names[] = {"first", "best-connected", NULL};

static const Setting topology_settings[] = {
    SETTING_COUNT(TopologyConfig, gpus, "gpus", "1", 1, TRACE_MOST_GPUS,
                  "GPUs that the machine has"),
    SETTING_TEXT(TopologyConfig, host_memory, "host_memory", "cpu0",
                 "The socket whose memory holds the data; one for each GPU in turn, separated by "
                 "blanks; or 'nearest' to each GPU"),
    SETTING_SWITCH(TopologyConfig, peer_access, "peer_access", "off",
                   "GPUs with no peer link between them may map and copy over host links"),
    SETTING_CHOICE(choice_names, TopologyConfig, choice, "choose_gpus", "first",
                   "Which GPUs a run gets when it does not need them all"),
    OVERRIDE_SETTING(
        host_bandwidth,
        "Replaces the bandwidth of every host link, and scales its request rate alike"),
    OVERRIDE_SETTING(
        peer_bandwidth,
        "Replaces the bandwidth of every peer link, and scales its request rate alike"),
    {0},
};

void topology_declare(Config *config)
{
    config_declare(config, "topology", topology_settings);
    link_graph_declare(config);
}

void topology_free(Topology *topology)
{
    for (int from = 0; from < MOST_PROCESSORS; from++)
        for (int home = 0; home < MOST_PROCESSORS; home++)
            g_free(topology->routes[from][home].hops);
    link_graph_clear(&topology->graph);
    g_free(topology);
}

void topology_reset_stats(Topology *topology)
{
    memset(topology->traffic, 0, sizeof topology->traffic);
    for (guint i = 0; i < topology->graph.links->len; i++) {
        Link *link = link_graph_link(&topology->graph, i);
        for (int side = 0; side < 2; side++)
            link->channels[side].payload_bytes = link->channels[side].busy_ps = 0;
    }
}

static bool route_is_coherent(const Route *route)
{
    for (unsigned i = 0; i < route->hop_count; i++)
        if (!route->hops[i].link->config.coherent)
            return false;
    return true;
}

static void allow(Topology *topology, UmsimProcessor from, UmsimProcessor home)
{
    topology->can_reach[home] |= UMSIM_ONLY(from);
    if (route_is_coherent(&topology->routes[from][home]))
        topology->fast_to[home] |= UMSIM_ONLY(from);
}

static Route reverse_route(const Route *route)
{
    Route reversed = *route;
    reversed.hops = g_new(Hop, route->hop_count);
    for (unsigned i = 0; i < route->hop_count; i++) {
        Hop hop = route->hops[route->hop_count - 1 - i];
        reversed.hops[i] = (Hop){hop.link, hop.back, hop.outward};
    }
    return reversed;
}

static bool route_to_host(Topology *topology, Router *router, unsigned gpu, int host_node,
                          GError **error)
{
    Route *route = &topology->routes[UMSIM_GPU(gpu)][UMSIM_CPU];
    if (!router_find(router, gpu, host_node, false, route))
        return fail_input(error, "no links lead from gpu%u to host memory", gpu);
    topology->routes[UMSIM_CPU][UMSIM_GPU(gpu)] = reverse_route(route);
    allow(topology, UMSIM_GPU(gpu), UMSIM_CPU);
    if (route_is_coherent(route))
        allow(topology, UMSIM_CPU, UMSIM_GPU(gpu));
    return true;
}

/* Even GPUs that may not map each other get a route: device memory has no other way. */
static bool route_to_peer(Topology *topology, Router *router, unsigned gpu, unsigned peer,
                          bool peer_access, GError **error)
{
    Route *route = &topology->routes[UMSIM_GPU(gpu)][UMSIM_GPU(peer)];
    bool linked = router_find(router, gpu, (int)peer, true, route);
    if (!linked && !router_find(router, gpu, (int)peer, false, route))
        return fail_input(error, "no links lead from gpu%u to gpu%u", gpu, peer);
    if (linked || peer_access)
        allow(topology, UMSIM_GPU(gpu), UMSIM_GPU(peer));
    return true;
}

/* Sets the node of each GPU's home, or -1 for the nearest. */
static bool read_homes(const Topology *topology, const char *text, int *nodes, GError **error)
{
    g_auto(GStrv) names = g_regex_split_simple("\\s+", *text ? text : "nothing", 0, 0);
    guint count = g_strv_length(names);
    if (count > 1 && count < topology->gpu_count)
        return fail_input(error, "it names %u sockets for %u GPUs", count, topology->gpu_count);
    for (guint i = 0; i < MAX(count, topology->gpu_count); i++) {
        const char *name = names[count > 1 ? i : 0];
        bool is_nearest = !strcmp(name, "nearest");
        int node = is_nearest ? -1 : link_graph_find_node(&topology->graph, name);
        if (!is_nearest && (node < 0 || node_kind(name) != NODE_CPU))
            return fail_input(
                error, "'%s' is neither 'nearest' nor a cpuN that some [link.NAME] connects", name);
        if (i < topology->gpu_count)
            nodes[i] = node;
    }
    return true;
}

static unsigned home_node(const Topology *topology, unsigned gpu)
{
    const Route *route = &topology->routes[UMSIM_GPU(gpu)][UMSIM_CPU];
    const Hop *last = &route->hops[route->hop_count - 1];
    return last->link->ends[last->back - last->link->channels];
}

static void number_homes(Topology *topology)
{
    for (unsigned gpu = 0; gpu < topology->gpu_count; gpu++) {
        unsigned first = 0;
        while (home_node(topology, first) != home_node(topology, gpu))
            first++;
        topology->homes[UMSIM_GPU(gpu)] =
            first < gpu ? topology->homes[UMSIM_GPU(first)] : topology->home_count++;
    }
    for (guint i = 0; i < topology->graph.node_names->len; i++)
        topology->socket_count += node_kind(topology->graph.node_names->pdata[i]) == NODE_CPU;
}

static bool add_routes(Topology *topology, const Config *config, const TopologyConfig *machine,
                       GError **error)
{
    g_auto(Router) router = router_new(&topology->graph);
    int host_nodes[TRACE_MOST_GPUS] = {0};
    if (!read_homes(topology, machine->host_memory, host_nodes, error))
        return config_blame(config, "topology.host_memory", error);
    allow(topology, UMSIM_CPU, UMSIM_CPU);
    for (unsigned gpu = 0; gpu < topology->gpu_count; gpu++) {
        bool routed = route_to_host(topology, &router, gpu, host_nodes[gpu], error);
        for (unsigned peer = 0; routed && peer < topology->gpu_count; peer++)
            routed = route_to_peer(topology, &router, gpu, peer, machine->peer_access, error);
        if (!routed)
            return config_blame(config, "topology.gpus", error);
    }
    number_homes(topology);
    return true;
}

Topology *topology_new(Config *config, unsigned gpu_count, GError **error)
{
    TopologyConfig machine;
    config_read(config, "topology", &machine);
    if (gpu_count > machine.gpus) {
        fail_input(error, "the system has %" PRIu64 " GPU%s, and this run needs %u", machine.gpus,
                   machine.gpus > 1 ? "s" : "", gpu_count);
        config_blame(config, "topology.gpus", error);
        return NULL;
    }
    g_autoptr(Topology) topology = g_new0(Topology, 1);
    topology->gpu_count = gpu_count;
    const uint64_t bandwidths[] = {[LINK_HOST] = machine.host_bandwidth,
                                   [LINK_PEER] = machine.peer_bandwidth,
                                   [LINK_SOCKET] = SETTING_AUTO};
    if (!link_graph_read(&topology->graph, config, (unsigned)machine.gpus, bandwidths, error))
        return NULL;
    if (machine.choice == CHOOSE_BEST_CONNECTED)
        choose_best_connected(&topology->graph, gpu_count, (unsigned)machine.gpus);
    if (!add_routes(topology, config, &machine, error))
        return NULL;
    for (unsigned from = 0; from <= gpu_count; from++)
        for (unsigned home = 0; home <= gpu_count; home++)
            topology->routes[from][home].traffic = &topology->traffic[from][home];
    return g_steal_pointer(&topology);
}
