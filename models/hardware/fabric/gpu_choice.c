#include "models/hardware/fabric/gpu_choice.h"

#include "models/hardware/fabric/routing.h"
#include "traces/trace.h"

typedef struct {
    double peer_bandwidth[TRACE_MOST_GPUS][TRACE_MOST_GPUS];
    Route to_host[TRACE_MOST_GPUS];
} Survey;

static void survey_routes(LinkGraph *graph, unsigned gpus, Survey *survey)
{
    g_auto(Router) router = router_new(graph);
    for (unsigned gpu = 0; gpu < gpus; gpu++) {
        router_find(&router, gpu, -1, false, &survey->to_host[gpu]);
        for (unsigned peer = 0; peer < gpu; peer++) {
            Route route = {0};
            if (router_find(&router, gpu, (int)peer, true, &route))
                survey->peer_bandwidth[gpu][peer] = (double)route.bandwidth / route.hop_count;
            g_free(route.hops);
        }
    }
    for (guint i = 0; i < graph->links->len; i++)
        link_graph_link(graph, i)->is_routed = false;
}

/* What the GPU gets of its way to the host if all those chosen use theirs. */
static double host_bandwidth(const Survey *survey, uint64_t chosen, unsigned gpu)
{
    const Route *route = &survey->to_host[gpu];
    double least = route->hop_count ? (double)route->bandwidth : 0;
    for (unsigned hop = 0; hop < route->hop_count; hop++) {
        unsigned users = 0;
        FOR_EACH_BIT (other, chosen)
            for (unsigned i = 0; i < survey->to_host[other].hop_count; i++)
                users += survey->to_host[other].hops[i].link == route->hops[hop].link;
        least = MIN(least, (double)route->hops[hop].link->config.bandwidth / MAX(users, 1));
    }
    return least;
}

static double bandwidth_of(const Survey *survey, uint64_t chosen)
{
    double sum = 0;
    FOR_EACH_BIT (gpu, chosen) {
        sum += host_bandwidth(survey, chosen, (unsigned)gpu);
        FOR_EACH_BIT (peer, chosen)
            sum += survey->peer_bandwidth[gpu][peer];
    }
    return sum;
}

static uint64_t grow_from(const Survey *survey, unsigned start, unsigned wanted, unsigned gpus)
{
    uint64_t chosen = UINT64_C(1) << start;
    while (--wanted) {
        uint64_t best = 0;
        double most = -1;
        FOR_EACH_BIT (gpu, ((UINT64_C(1) << gpus) - 1) & ~chosen) {
            double bandwidth = bandwidth_of(survey, chosen | UINT64_C(1) << gpu);
            best = bandwidth > most ? UINT64_C(1) << gpu : best;
            most = MAX(most, bandwidth);
        }
        chosen |= best;
    }
    return chosen;
}

static void swap_nodes(LinkGraph *graph, unsigned a, unsigned b)
{
    void *name = graph->node_names->pdata[a];
    graph->node_names->pdata[a] = graph->node_names->pdata[b];
    graph->node_names->pdata[b] = name;
    for (guint i = 0; i < graph->links->len; i++) {
        unsigned *ends = link_graph_link(graph, i)->ends;
        for (int side = 0; side < 2; side++)
            ends[side] = ends[side] == a ? b : ends[side] == b ? a : ends[side];
    }
}

void choose_best_connected(LinkGraph *graph, unsigned wanted_gpus, unsigned machine_gpus)
{
    g_autofree Survey *survey = g_new0(Survey, 1);
    survey_routes(graph, machine_gpus, survey);
    uint64_t best = (UINT64_C(1) << wanted_gpus) - 1;
    for (unsigned start = 0; start < machine_gpus; start++) {
        uint64_t chosen = grow_from(survey, start, wanted_gpus, machine_gpus);
        best = bandwidth_of(survey, chosen) > bandwidth_of(survey, best) ? chosen : best;
    }
    unsigned position = 0;
    FOR_EACH_BIT (gpu, best)
        swap_nodes(graph, position++, (unsigned)gpu);
    for (unsigned gpu = 0; gpu < machine_gpus; gpu++)
        g_free(survey->to_host[gpu].hops);
}
