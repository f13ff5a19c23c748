#include "models/setup/import/rewire.h"

#include "models/hardware/fabric/routing.h"

#include <string.h>

typedef struct {
    Config *config;
    Wiring *wiring;
    const char *model, *origin;
    GString *assumed;
    /* How the model's own machine joins its first GPU to the host and to its peers. */
    const Link *host, *peer, *socket;
    uint64_t host_latency_ps;
    unsigned nvlinks;
    bool has_nvswitch;
} Rewiring;

static char *key_of(const char *kind, const char *name)
{
    return g_strconcat("link.", kind, ".", name, NULL);
}

static void set_text(const Rewiring *job, const char *kind, const char *name, const char *text)
{
    g_autofree char *key = key_of(kind, name);
    config_set(job->config, key, text, job->origin, 0, NULL);
}

static void set_quantity(const Rewiring *job, const char *kind, const char *name, uint64_t value,
                         Unit unit)
{
    g_autofree char *text = quantity_format(value, unit);
    set_text(job, kind, name, text);
}

static uint64_t get_quantity(const Rewiring *job, const char *kind, const char *name)
{
    g_autofree char *key = key_of(kind, name);
    uint64_t value = 0;
    setting_parse(config_find_setting(job->config, key, NULL), config_text(job->config, key),
                  &value, NULL);
    return value;
}

G_GNUC_PRINTF(3, 4)
static void add_connection(const Rewiring *job, const char *kind, const char *format, ...)
{
    g_autofree char *key = key_of(kind, "connect");
    g_autoptr(GString) list = g_string_new(config_text(job->config, key));
    g_string_append(list, list->len ? ", " : "");
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(list, format, arguments);
    va_end(arguments);
    set_text(job, kind, "connect", list->str);
}

/* A link of the graph is a bundle, and its section describes one lane of it. */
static unsigned lanes_of(const Rewiring *job, const Link *link)
{
    return (unsigned)(link->config.bandwidth / get_quantity(job, link->kind, "bandwidth"));
}

static bool study_model(Rewiring *job, const LinkGraph *graph, GError **error)
{
    g_auto(Router) router = router_new(graph);
    Route route;
    if (!router_find(&router, 0, -1, false, &route))
        return fail_input(error, "%s has no link from gpu0 to a CPU", job->model);
    job->host = route.hops[0].link;
    job->host_latency_ps = route.latency_ps;
    g_free(route.hops);
    for (unsigned i = 0; i < graph->links->len; i++) {
        const Link *link = link_graph_link(graph, i);
        job->socket = link->config.role == LINK_SOCKET ? link : job->socket;
        if (link->config.role != LINK_PEER || (link->ends[0] && link->ends[1]))
            continue;
        job->peer = link;
        job->nvlinks += lanes_of(job, link);
        job->has_nvswitch =
            node_kind(graph->node_names->pdata[MAX(link->ends[0], link->ends[1])]) == NODE_SWITCH;
    }
    return true;
}

/* The section for PCIe links of that speed: the model's own, or a copy whose request rate is scaled
 * alike. */
static char *pcie_kind(const Rewiring *job, uint64_t bandwidth)
{
    static const char *const gaps[] = {"request_gap", "request_gap_per_sector", "read_gap", NULL};
    const char *usual = job->host->kind;
    uint64_t usual_bandwidth = get_quantity(job, usual, "bandwidth");
    if (!bandwidth || bandwidth == usual_bandwidth)
        return g_strdup(usual);
    char *kind = g_strdup_printf("%s-%" PRIu64 "MBps", usual, bandwidth / 1000000);
    g_autofree char *prefix = key_of(usual, "");
    g_auto(GStrv) keys = config_assigned_keys(job->config);
    for (char **key = keys; *key; key++)
        if (g_str_has_prefix(*key, prefix) && !g_str_has_suffix(*key, ".connect"))
            set_text(job, kind, *key + strlen(prefix), config_text(job->config, *key));
    set_quantity(job, kind, "bandwidth", bandwidth, UNIT_BANDWIDTH);
    for (const char *const *gap = gaps; *gap; gap++)
        set_quantity(job, kind, *gap,
                     (uint64_t)((double)get_quantity(job, usual, *gap) * (double)usual_bandwidth /
                                (double)bandwidth),
                     UNIT_TIME);
    return kind;
}

static void add_pcie_link(const Rewiring *job, const char *name, unsigned number,
                          const PcieNode *node)
{
    g_autofree char *kind = pcie_kind(job, node->bandwidth);
    if (node->parent == NO_SWITCH)
        add_connection(job, kind, "%s%u-cpu%u", name, number, node->socket);
    else
        add_connection(job, kind, "%s%u-plx%d", name, number, node->parent);
}

static void add_pcie_links(const Rewiring *job)
{
    const Wiring *wiring = job->wiring;
    bool lacks_speeds = false;
    set_quantity(job, job->host->kind, "latency", job->host_latency_ps / wiring_depth(wiring),
                 UNIT_TIME);
    for (unsigned gpu = 0; gpu < wiring->gpu_count; gpu++) {
        add_pcie_link(job, "gpu", gpu, &wiring->gpus[gpu]);
        lacks_speeds |= !wiring->gpus[gpu].bandwidth;
    }
    for (guint i = 0; i < wiring->switches->len; i++) {
        add_pcie_link(job, "plx", i, wiring_switch(wiring, (int)i));
        lacks_speeds |= !wiring_switch(wiring, (int)i)->bandwidth;
    }
    g_autofree char *speed = quantity_format(job->host->config.bandwidth, UNIT_BANDWIDTH);
    if (wiring->has_virtual_pcie_links)
        g_string_append(job->assumed,
                        "; that speeds under 8 GT/s are a virtual machine's, and mean nothing");
    if (lacks_speeds)
        g_string_append_printf(job->assumed, "; PCIe at %s (topology.host_bandwidth)", speed);
    if (wiring->hides_pcie_switches)
        g_string_append(job->assumed, "; that GPUs joined by NVLink share no PCIe switch");
}

static bool add_host_links(const Rewiring *job, GError **error)
{
    const Wiring *wiring = job->wiring;
    bool is_pcie = !strcmp(job->host->kind, "pcie");
    if (is_pcie && wiring->has_link_to_cpu)
        return fail_input(error,
                          "its GPUs reach the CPU over NVLink or C2C, and %s over PCIe; "
                          "--gpu-model gh200 and ac922 have such links",
                          job->model);
    if (is_pcie) {
        add_pcie_links(job);
        return true;
    }
    for (unsigned gpu = 0; gpu < wiring->gpu_count; gpu++)
        add_connection(job, job->host->kind, "gpu%u-cpu%u x%u", gpu, wiring->gpus[gpu].socket,
                       lanes_of(job, job->host));
    g_autofree char *speed = quantity_format(job->host->config.bandwidth, UNIT_BANDWIDTH);
    g_string_append_printf(job->assumed, "; that each GPU has its own link of %s to its CPU",
                           speed);
    return true;
}

static void add_socket_links(const Rewiring *job, unsigned sockets)
{
    const char *kind = job->socket ? job->socket->kind : "socket";
    if (sockets < 2)
        return;
    /* The estimates of the DGX-2's preset. */
    if (!job->socket) {
        set_text(job, kind, "role", "socket");
        set_text(job, kind, "bandwidth", "41GB/s");
        set_text(job, kind, "latency", "60ns");
    }
    for (unsigned socket = 0; socket < sockets; socket++)
        for (unsigned other = socket + 1; other < sockets; other++)
            add_connection(job, kind, "cpu%u-cpu%u", socket, other);
    g_autofree char *speed = quantity_format(get_quantity(job, kind, "bandwidth"), UNIT_BANDWIDTH);
    g_string_append_printf(job->assumed, "; %s between its %u NUMA nodes, with the data in gpu0's",
                           speed, sockets);
}

/* Behind an NVSwitch every pair shows all of a GPU's links, which adds up to more than it has. */
static void find_hidden_nvswitch(const Rewiring *job)
{
    Wiring *wiring = job->wiring;
    unsigned links = wiring->nvlinks[0][1];
    bool is_uniform = wiring->gpu_count > 2 && links * (wiring->gpu_count - 1) > job->nvlinks;
    for (unsigned gpu = 0; gpu < wiring->gpu_count; gpu++)
        for (unsigned peer = 0; peer < gpu; peer++)
            is_uniform &= wiring->nvlinks[gpu][peer] == links;
    if (!is_uniform)
        return;
    memset(wiring->nvlinks, 0, sizeof wiring->nvlinks);
    for (unsigned gpu = 0; gpu < wiring->gpu_count; gpu++)
        wiring->nvlinks_to_switch[gpu] = links;
    g_string_append_printf(job->assumed, "; an NVSwitch, since every pair shows NV%u", links);
}

static void supply_omitted_nvlinks(const Rewiring *job)
{
    for (unsigned gpu = 0; job->has_nvswitch && gpu < job->wiring->gpu_count; gpu++)
        job->wiring->nvlinks_to_switch[gpu] = job->nvlinks;
    if (job->has_nvswitch)
        g_string_append_printf(job->assumed,
                               "; %u NVLinks from each GPU to an NVSwitch, since it leaves NVLinks "
                               "for NCCL to find (--set link.%s.connect= removes them)",
                               job->nvlinks, job->peer->kind);
    else
        g_string_append(job->assumed, "; no NVLinks, though it leaves them for NCCL to find");
}

static bool add_peer_links(const Rewiring *job, GError **error)
{
    Wiring *wiring = job->wiring;
    unsigned most = 0, hops = 1;
    if (wiring->may_hide_nvswitch)
        find_hidden_nvswitch(job);
    if (wiring->omits_nvlinks && wiring->gpu_count > 1)
        supply_omitted_nvlinks(job);
    for (unsigned gpu = 0; gpu < wiring->gpu_count; gpu++) {
        unsigned links = wiring->nvlinks_to_switch[gpu];
        for (unsigned peer = 0; peer < wiring->gpu_count; peer++)
            links += wiring->nvlinks[gpu][peer];
        most = MAX(most, links);
    }
    if (!most && wiring->gpu_count > 1)
        g_string_append(job->assumed,
                        "; that GPUs do not map each other over PCIe (topology.peer_access)");
    if (!most || !job->peer)
        return !most ||
               fail_input(error, "it has NVLinks, and %s has none; --gpu-model names another GPU",
                          job->model);
    for (unsigned gpu = 0; gpu < wiring->gpu_count; gpu++) {
        if (wiring->nvlinks_to_switch[gpu]) {
            add_connection(job, job->peer->kind, "gpu%u-nvswitch x%u", gpu,
                           wiring->nvlinks_to_switch[gpu]);
            hops = 2;
        }
        for (unsigned peer = gpu + 1; peer < wiring->gpu_count; peer++)
            if (wiring->nvlinks[gpu][peer])
                add_connection(job, job->peer->kind, "gpu%u-gpu%u x%u", gpu, peer,
                               wiring->nvlinks[gpu][peer]);
    }
    set_quantity(job, job->peer->kind, "latency",
                 job->peer->config.latency_ps * (job->has_nvswitch ? 2 : 1) / hops, UNIT_TIME);
    g_autofree char *speed =
        quantity_format(get_quantity(job, job->peer->kind, "bandwidth"), UNIT_BANDWIDTH);
    g_string_append_printf(job->assumed, "; %s for each NVLink", speed);
    if (most > job->nvlinks || (hops == 2 && most != job->nvlinks))
        g_string_append_printf(job->assumed, " (but a GPU has %u here, and %u in %s)", most,
                               job->nvlinks, job->model);
    return true;
}

static bool replace_links(Rewiring *job, const LinkGraph *graph, GError **error)
{
    if (!study_model(job, graph, error))
        return false;
    for (unsigned i = 0; i < graph->links->len; i++)
        set_text(job, link_graph_link(graph, i)->kind, "connect", "");
    unsigned sockets = wiring_simplify(job->wiring);
    g_autofree char *gpus = g_strdup_printf("%u", job->wiring->gpu_count);
    if (!config_set(job->config, "topology.gpus", gpus, job->origin, 0, error) ||
        !add_host_links(job, error) || !add_peer_links(job, error))
        return false;
    add_socket_links(job, sockets);
    return true;
}

bool rewire(Config *config, Wiring *wiring, const char *model, const char *origin, GString *assumed,
            GError **error)
{
    static const uint64_t as_configured[] = {SETTING_AUTO, SETTING_AUTO, SETTING_AUTO};
    Rewiring job = {
        .config = config, .wiring = wiring, .model = model, .origin = origin, .assumed = assumed};
    /* A copy, since reading a section makes it part of the result. */
    g_autoptr(Config) before = config_copy(config);
    LinkGraph graph;
    unsigned gpus = (unsigned)g_ascii_strtoull(config_text(config, "topology.gpus"), NULL, 10);
    bool done = link_graph_read(&graph, before, gpus, as_configured, error) &&
                replace_links(&job, &graph, error);
    link_graph_clear(&graph);
    return done;
}
