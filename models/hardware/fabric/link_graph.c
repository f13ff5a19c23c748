#include "models/hardware/fabric/link_graph.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_NODES = 256, MOST_LINKS = 2048, MOST_LANES = 1024, LARGEST_OVERHEAD_BYTES = 1024 };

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

void link_graph_declare(Config *config)
{
    config_declare(config, "link.*", link_settings);
}

NodeKind node_kind(const char *name)
{
    if (strlen(name) < 4 || strspn(name + 3, "0123456789") != strlen(name + 3))
        return NODE_SWITCH;
    if (g_str_has_prefix(name, "gpu"))
        return NODE_GPU;
    return g_str_has_prefix(name, "cpu") ? NODE_CPU : NODE_SWITCH;
}

int link_graph_find_node(const LinkGraph *graph, const char *name)
{
    guint index = 0;
    return g_ptr_array_find_with_equal_func(graph->node_names, name, g_str_equal, &index)
               ? (int)index
               : -1;
}

static bool add_node(LinkGraph *graph, const char *name, unsigned *node, GError **error)
{
    int found = link_graph_find_node(graph, name);
    if (found < 0 && node_kind(name) == NODE_GPU)
        return fail_input(error, "%s is beyond topology.gpus", name);
    if (found < 0 && graph->node_names->len == MOST_NODES)
        return fail_input(error, "more nodes than the limit of %d", MOST_NODES);
    *node = found < 0 ? graph->node_names->len : (unsigned)found;
    if (found < 0)
        g_ptr_array_add(graph->node_names, g_strdup(name));
    return true;
}

/* One [link.NAME] section that is being read. */
typedef struct {
    LinkGraph *graph;
    unsigned gpus;
    const uint64_t *bandwidths;
    const char *kind;
    LinkConfig config;
} LinkBuilder;

static bool add_link(const LinkBuilder *builder, const char *from, const char *to, uint64_t lanes,
                     GError **error)
{
    Link link = {.config = builder->config};
    if (!add_node(builder->graph, from, &link.ends[0], error) ||
        !add_node(builder->graph, to, &link.ends[1], error))
        return false;
    if (link.ends[0] == link.ends[1])
        return fail_input(error, "%s is joined to itself", from);
    if (builder->graph->links->len == MOST_LINKS)
        return fail_input(error, "more links than the limit of %d", MOST_LINKS);
    LinkConfig *config = &link.config;
    uint64_t replacement = builder->bandwidths[config->role];
    config->bandwidth = replacement == SETTING_AUTO ? config->bandwidth * lanes : replacement;
    double speedup = (double)config->bandwidth / (double)builder->config.bandwidth;
    config->read_gap_ps = (uint64_t)((double)config->read_gap_ps / speedup);
    config->request_gap_ps = (uint64_t)((double)config->request_gap_ps / speedup);
    config->request_gap_per_sector_ps =
        (uint64_t)((double)config->request_gap_per_sector_ps / speedup);
    link.kind = g_strdup(builder->kind);
    link_set_bandwidths(&link, config->bandwidth, config->bandwidth);
    g_ptr_array_add(builder->graph->links, g_memdup2(&link, sizeof link));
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
    for (unsigned gpu = 0; gpu < builder->gpus; gpu++)
        if (!add_link(builder, builder->graph->node_names->pdata[gpu], parts[2], lanes, error))
            return false;
    return true;
}

static void link_free(void *data)
{
    g_free(((Link *)data)->kind);
    g_free(data);
}

bool link_graph_read(LinkGraph *graph, Config *config, unsigned gpus, const uint64_t *bandwidths,
                     GError **error)
{
    *graph = (LinkGraph){g_ptr_array_new_with_free_func(g_free),
                         g_ptr_array_new_with_free_func(link_free)};
    for (unsigned gpu = 0; gpu < gpus; gpu++)
        g_ptr_array_add(graph->node_names, g_strdup_printf("gpu%u", gpu));
    g_autoptr(GRegex) syntax =
        g_regex_new("^(gpu\\*|\\w+)\\s*-\\s*(\\w+)(?:\\s+x(\\d+))?$", 0, 0, NULL);
    g_auto(GStrv) sections = config_members(config, "link.*");
    for (char **section = sections; *section; section++) {
        LinkBuilder builder = {graph, gpus, bandwidths, *section + strlen("link."), {0}};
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

void link_graph_clear(LinkGraph *graph)
{
    g_ptr_array_unref(graph->links);
    g_ptr_array_unref(graph->node_names);
}
