#include "models/hardware/fabric/topology.h"

#include "models/hardware/fabric/gpu_choice.h"
#include "models/hardware/fabric/routing.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_NODES = 256, MOST_LINKS = 2048, MOST_LANES = 1024, LARGEST_OVERHEAD_BYTES = 1024 };

const char *const link_role_names[] = {"host", "peer", "socket", NULL};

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
                 "The socket whose memory holds the data, or 'nearest' to each GPU"),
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

static const Setting link_settings[] = {
    SETTING_TEXT(LinkConfig, connections, "connect", "",
                 "Pairs such as 'gpu0-cpu0, gpu0-gpu1 x2, gpu*-switch'; xN bundles N links"),
    SETTING_CHOICE(link_role_names, LinkConfig, role, "role", "host",
                   "GPUs joined by peer links alone can map each other's memory"),
    SETTING_BANDWIDTH(LinkConfig, bandwidth, "bandwidth", "63GB/s",
                      "Per direction, overheads included"),
    SETTING_TIME(LinkConfig, latency_ps, "latency", "250ns", "One way"),
    SETTING_QUANTITY(UNIT_TIME, 0, LinkConfig, request_gap_ps, "request_gap", "0ns", 0,
                     100 * PS_PER_US, "Between one-sector requests"),
    SETTING_QUANTITY(UNIT_TIME, 0, LinkConfig, request_gap_per_sector_ps, "request_gap_per_sector",
                     "0ns", 0, 100 * PS_PER_US, "Added for each further sector"),
    SETTING_QUANTITY(UNIT_TIME, 0, LinkConfig, read_gap_ps, "read_gap", "0ns", 0, 100 * PS_PER_US,
                     "Between reads: their round trip over the number that can be outstanding"),
    SETTING_BYTES(LinkConfig, request_bytes, "request_size", "24B", 0, LARGEST_OVERHEAD_BYTES,
                  "A read request on the wire"),
    SETTING_BYTES(LinkConfig, read_overhead_bytes, "read_overhead", "32B", 0,
                  LARGEST_OVERHEAD_BYTES, "Added to the data of a read's reply"),
    SETTING_BYTES(LinkConfig, write_overhead_bytes, "write_overhead", "25B", 0,
                  LARGEST_OVERHEAD_BYTES, "Added to the data of a write"),
    SETTING_RATIO(LinkConfig, copy_read_efficiency, "copy_read_efficiency", "87%", MILLIONTHS / 100,
                  MILLIONTHS, "Share of the bandwidth that a copy from the host gets"),
    SETTING_RATIO(LinkConfig, copy_write_efficiency, "copy_write_efficiency", "87%",
                  MILLIONTHS / 100, MILLIONTHS,
                  "Share of the bandwidth that a copy to the host or a peer gets"),
    SETTING_SWITCH(LinkConfig, coherent, "coherent", "off",
                   "Has native atomics, and lets a CPU map GPU memory"),
    SETTING_SWITCH(LinkConfig, forwarded, "forwarded", "off",
                   "GPUs pass traffic on between such links, as on a ring"),
    SETTING_RATIO(LinkConfig, energy, "pj_per_byte", "80", 0, 10000 * MILLIONTHS,
                  "Energy of carrying data; an estimate for a link on a board"),
    {0},
};

void topology_declare(Config *config)
{
    config_declare(config, "topology", topology_settings);
    config_declare(config, "link.*", link_settings);
}

static void link_free(void *data)
{
    g_free(((Link *)data)->kind);
    g_free(data);
}

void topology_free(Topology *topology)
{
    for (int from = 0; from < MOST_PROCESSORS; from++)
        for (int home = 0; home < MOST_PROCESSORS; home++)
            g_free(topology->routes[from][home].hops);
    g_ptr_array_unref(topology->links);
    g_ptr_array_unref(topology->node_names);
    g_free(topology);
}

static int find_node(const Topology *topology, const char *name)
{
    guint index = 0;
    return g_ptr_array_find_with_equal_func(topology->node_names, name, g_str_equal, &index)
               ? (int)index
               : -1;
}

/* The GPUs are the first nodes. */
static bool add_node(Topology *topology, const char *name, unsigned *node, GError **error)
{
    int found = find_node(topology, name);
    if (found < 0 && node_kind(name) == NODE_GPU)
        return fail_input(error, "%s is beyond topology.gpus", name);
    if (found < 0 && topology->node_names->len == MOST_NODES)
        return fail_input(error, "more nodes than the limit of %d", MOST_NODES);
    *node = found < 0 ? topology->node_names->len : (unsigned)found;
    if (found < 0)
        g_ptr_array_add(topology->node_names, g_strdup(name));
    return true;
}

static uint32_t wire_time_ps(const Channel *channel, uint64_t bytes)
{
    return (uint32_t)MIN(transfer_time_ps(bytes, channel->bandwidth), UINT32_MAX);
}

static PacketCost packet_cost(uint32_t request_ps, uint32_t outward_ps, uint32_t back_ps,
                              uint64_t read_gap_ps)
{
    return (PacketCost){request_ps, outward_ps, back_ps,
                        MAX(MAX(request_ps, outward_ps), MAX(back_ps, (uint32_t)read_gap_ps))};
}

static void price_packets(const LinkConfig *config, Channel *outward, const Channel *back)
{
    for (uint64_t sectors = 1; sectors <= SECTORS_PER_LINE; sectors++) {
        uint64_t gap_ps =
            config->request_gap_ps + (sectors - 1) * config->request_gap_per_sector_ps;
        uint32_t request_ps = (uint32_t)MIN(gap_ps, UINT32_MAX);
        uint32_t reply_ps =
            wire_time_ps(back, sectors * SECTOR_BYTES + config->read_overhead_bytes);
        uint32_t write_ps =
            wire_time_ps(outward, sectors * SECTOR_BYTES + config->write_overhead_bytes);
        outward->costs[OP_READ][sectors] =
            packet_cost(request_ps, wire_time_ps(outward, config->request_bytes), reply_ps,
                        config->read_gap_ps);
        outward->costs[OP_WRITE][sectors] = packet_cost(request_ps, write_ps, 0, 0);
        outward->costs[OP_ATOMIC][sectors] =
            packet_cost(request_ps, write_ps, reply_ps, config->read_gap_ps);
    }
}

void link_split(Link *link, uint64_t share)
{
    for (int side = 0; side < 2; side++) {
        Channel *channel = &link->channels[side];
        double part = (double)(side ? MILLIONTHS - share : share) / MILLIONTHS;
        channel->bandwidth = MAX(1, (uint64_t)(2 * part * (double)link->config.bandwidth));
        channel->peak_bandwidth = MAX(channel->peak_bandwidth, channel->bandwidth);
    }
    for (int side = 0; side < 2; side++)
        price_packets(&link->config, &link->channels[side], &link->channels[!side]);
}

typedef struct {
    Topology *topology;
    const TopologyConfig *machine;
    const char *kind;
    LinkConfig config;
} LinkBuilder;

static bool add_link(const LinkBuilder *builder, const char *from, const char *to, uint64_t lanes,
                     GError **error)
{
    Link link = {.config = builder->config};
    if (!add_node(builder->topology, from, &link.ends[0], error) ||
        !add_node(builder->topology, to, &link.ends[1], error))
        return false;
    if (link.ends[0] == link.ends[1])
        return fail_input(error, "%s is joined to itself", from);
    if (builder->topology->links->len == MOST_LINKS)
        return fail_input(error, "more links than the limit of %d", MOST_LINKS);
    const uint64_t overrides[] = {[LINK_HOST] = builder->machine->host_bandwidth,
                                  [LINK_PEER] = builder->machine->peer_bandwidth,
                                  [LINK_SOCKET] = SETTING_AUTO};
    LinkConfig *config = &link.config;
    config->bandwidth = overrides[config->role] == SETTING_AUTO ? config->bandwidth * lanes
                                                                : overrides[config->role];
    double speedup = (double)config->bandwidth / (double)builder->config.bandwidth;
    config->read_gap_ps = (uint64_t)((double)config->read_gap_ps / speedup);
    config->request_gap_ps = (uint64_t)((double)config->request_gap_ps / speedup);
    config->request_gap_per_sector_ps =
        (uint64_t)((double)config->request_gap_per_sector_ps / speedup);
    link.kind = g_strdup(builder->kind);
    link_split(&link, MILLIONTHS / 2);
    g_ptr_array_add(builder->topology->links, g_memdup2(&link, sizeof link));
    return true;
}

static bool add_connection(const LinkBuilder *builder, const GRegex *syntax, const char *text,
                           GError **error)
{
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(syntax, text, 0, &match))
        return fail_input(error, "'%.80s' is not a pair such as gpu0-cpu0 or gpu0-gpu1 x2", text);
    g_auto(GStrv) parts = g_match_info_fetch_all(match);
    uint64_t lanes = parts[3] ? g_ascii_strtoull(parts[3], NULL, 10) : 1;
    if (lanes < 1 || lanes > MOST_LANES)
        return fail_input(error, "'%.80s' must bundle between 1 and %d links", text, MOST_LANES);
    if (strcmp(parts[1], "gpu*") != 0)
        return add_link(builder, parts[1], parts[2], lanes, error);
    for (unsigned gpu = 0; gpu < builder->machine->gpus; gpu++)
        if (!add_link(builder, builder->topology->node_names->pdata[gpu], parts[2], lanes, error))
            return false;
    return true;
}

static bool add_links(Topology *topology, Config *config, const TopologyConfig *machine,
                      GError **error)
{
    g_autoptr(GRegex) syntax =
        g_regex_new("^(gpu\\*|\\w+)\\s*-\\s*(\\w+)(?:\\s+x(\\d+))?$", 0, 0, NULL);
    g_auto(GStrv) sections = config_members(config, "link.*");
    for (char **section = sections; *section; section++) {
        LinkBuilder builder = {topology, machine, *section + strlen("link."), {0}};
        config_read(config, *section, &builder.config);
        g_autofree char *key = g_strconcat(*section, ".connect", NULL);
        if (!config_assignment_order(config, key)) {
            fail_input(error, "this system has no such link; a new one needs this key");
            return config_blame(config, key, error);
        }
        g_auto(GStrv) connections = g_strsplit(builder.config.connections, ",", -1);
        for (char **text = connections; *text; text++)
            if (*g_strstrip(*text) && !add_connection(&builder, syntax, *text, error))
                return config_blame(config, key, error);
    }
    return true;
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

static bool route_to_host(Router *router, unsigned gpu, int host_node, GError **error)
{
    Topology *topology = router->topology;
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
static bool route_to_peer(Router *router, unsigned gpu, unsigned peer, bool peer_access,
                          GError **error)
{
    Route *route = &router->topology->routes[UMSIM_GPU(gpu)][UMSIM_GPU(peer)];
    bool linked = router_find(router, gpu, (int)peer, true, route);
    if (!linked && !router_find(router, gpu, (int)peer, false, route))
        return fail_input(error, "no links lead from gpu%u to gpu%u", gpu, peer);
    if (linked || peer_access)
        allow(router->topology, UMSIM_GPU(gpu), UMSIM_GPU(peer));
    return true;
}

static bool add_routes(Topology *topology, const Config *config, const TopologyConfig *machine,
                       GError **error)
{
    g_autoptr(GArray) routes_by_link = g_array_new(FALSE, TRUE, sizeof(unsigned));
    Router router = {topology, g_array_set_size(routes_by_link, 2 * topology->links->len)};
    bool nearest = !strcmp(machine->host_memory, "nearest");
    int host_node = nearest ? -1 : find_node(topology, machine->host_memory);
    if (!nearest && (host_node < 0 || node_kind(machine->host_memory) != NODE_CPU)) {
        fail_input(error, "'%s' is neither 'nearest' nor a cpuN that some [link.NAME] connects",
                   machine->host_memory);
        return config_blame(config, "topology.host_memory", error);
    }
    allow(topology, UMSIM_CPU, UMSIM_CPU);
    for (unsigned gpu = 0; gpu < topology->gpu_count; gpu++) {
        bool routed = route_to_host(&router, gpu, host_node, error);
        for (unsigned peer = 0; routed && peer < topology->gpu_count; peer++)
            routed = route_to_peer(&router, gpu, peer, machine->peer_access, error);
        if (!routed)
            return config_blame(config, "topology.gpus", error);
    }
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
    topology->node_names = g_ptr_array_new_with_free_func(g_free);
    topology->links = g_ptr_array_new_with_free_func(link_free);
    for (unsigned gpu = 0; gpu < machine.gpus; gpu++)
        g_ptr_array_add(topology->node_names, g_strdup_printf("gpu%u", gpu));
    if (!add_links(topology, config, &machine, error))
        return NULL;
    if (machine.choice == CHOOSE_BEST_CONNECTED)
        choose_best_connected(topology, (unsigned)machine.gpus);
    if (!add_routes(topology, config, &machine, error))
        return NULL;
    for (unsigned from = 0; from <= gpu_count; from++)
        for (unsigned home = 0; home <= gpu_count; home++)
            topology->routes[from][home].traffic = &topology->traffic[from][home];
    return g_steal_pointer(&topology);
}
