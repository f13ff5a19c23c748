/* Breadth-first search with no queue: each launch scans every vertex's level. Which edge finds a
 * vertex has no formula, so the search is run once here, and the kernels replay it. */
#include "traces/workloads/mgpusim/benchmark.h"
#include "traces/workloads/toolkit/sampling.h"

#define MOST_EDGES (UINT64_C(1) << 30)

enum { GRAPH_RANDOM, GRAPH_TREE };

typedef struct {
    uint64_t bytes, passes, degree, graph, seed;
} Options;

typedef struct {
    uint32_t launch; /* that expands the vertex, from 1; 0 if it is never reached */
    uint32_t finding_edge;
} Visit;

typedef struct {
    Geometry geometry;
    uint64_t levels, offsets, edges, flag;
    uint64_t vertices, degree, key, launch;
    bool is_tree;
    const Visit *visits;
} Arguments;

static uint64_t end_of_edges(const Arguments *graph, uint64_t vertex)
{
    return MIN((vertex + 1) * graph->degree, graph->is_tree ? graph->vertices - 1 : UINT64_MAX);
}

static uint64_t target_of(const Arguments *graph, uint64_t edge)
{
    return graph->is_tree ? edge + 1 : sample_uniform(graph->key + edge, graph->vertices);
}

static void emit_edges(Emitter *out, const Arguments *graph, uint64_t first, uint32_t lanes)
{
    uint64_t found[WARP_LANES];
    uint32_t count = 0;
    for (uint64_t edge = first; edge < first + lanes; edge++) {
        Visit visit = graph->visits[target_of(graph, edge)];
        if (visit.launch > 1 && visit.finding_edge == edge)
            found[count++] = target_of(graph, edge);
    }
    emit_floats(out, OP_READ, 0x30, graph->edges, first, lanes);
    emit_op(out, op_simple(OP_WAIT));
    EMIT_WORDS(out, OP_READ, 0x40, graph->levels, lanes, target_of(graph, first + lane));
    emit_arithmetic(out, &graph->geometry, 27);
    emit_words(out, OP_WRITE, 0x50, graph->levels, found, count);
    emit_floats(out, OP_WRITE, 0x60, graph->flag, 0, count > 0);
}

/* A warp takes 32 vertices in turn, and its lanes share each one's edges. */
static bool run_warp(const void *data, const WarpPosition *at, Emitter *out)
{
    const Arguments *graph = data;
    uint64_t vertex = 0;
    uint32_t count = warp_items(&graph->geometry, at, &vertex);
    if (!count)
        return false;
    vertex += at->step;
    emit_floats(out, OP_READ, 0x10, graph->levels, vertex, 1);
    emit_arithmetic(out, &graph->geometry, 9);
    if (graph->visits[vertex].launch == graph->launch) {
        emit_floats(out, OP_READ, 0x20, graph->offsets, vertex, 2);
        emit_op(out, op_simple(OP_WAIT));
        uint64_t end = end_of_edges(graph, vertex);
        for (uint64_t edge = vertex * graph->degree; edge < end; edge += WARP_LANES)
            emit_edges(out, graph, edge, clipped_size(edge, WARP_LANES, end));
    }
    return at->step + 1 < count;
}

/* Returns the number of launches. */
static uint64_t search(const Arguments *graph, Visit *visits)
{
    g_autofree uint32_t *queue = g_new(uint32_t, graph->vertices);
    uint64_t length = 1;
    queue[0] = 0;
    visits[0].launch = 1;
    for (uint64_t slot = 0; slot < length; slot++) {
        uint32_t vertex = queue[slot];
        for (uint64_t edge = vertex * graph->degree; edge < end_of_edges(graph, vertex); edge++) {
            uint64_t target = target_of(graph, edge);
            if (visits[target].launch)
                continue;
            visits[target] = (Visit){visits[vertex].launch + 1, (uint32_t)edge};
            queue[length++] = (uint32_t)target;
        }
    }
    return visits[queue[length - 1]].launch;
}

static bool build(Trace *trace, const void *data, GError **error)
{
    const Options *options = data;
    uint64_t degree = options->degree,
             vertices = MAX(options->bytes / FLOAT_BYTES / (degree + 2), 2);
    if (vertices * degree > MOST_EDGES)
        return fail_input(error, "%" PRIu64 " edges are more than the limit of 2^30",
                          vertices * degree);
    g_auto(Benchmark) benchmark = benchmark_begin(trace);
    Visit *visits = trace_own(trace, g_new0(Visit, vertices), g_free);
    Arguments graph = {.vertices = vertices,
                       .degree = degree,
                       .key = hash_mix(options->seed),
                       .is_tree = options->graph == GRAPH_TREE,
                       .visits = visits};
    graph.levels = benchmark_input(&benchmark, "levels", vertices);
    graph.offsets = benchmark_input(&benchmark, "offsets", vertices + 1);
    graph.edges = benchmark_input(&benchmark, "edges", vertices * degree);
    graph.flag = benchmark_input(&benchmark, "flag", 1);
    uint64_t launches = search(&graph, visits);
    double accesses = WARP_LANES * (1 + 4 / (double)launches);
    for (graph.launch = 1; graph.launch <= launches; graph.launch++)
        benchmark_queue(&benchmark, (NdRange){"bfs", {vertices}, {1024}, 0, accesses, 9 * accesses},
                        run_warp, &graph.geometry, sizeof graph);
    return benchmark_repeat(&benchmark, options->passes, error);
}

static const char *const graph_names[] = {"random", "tree", NULL};

static const Setting parameters[] = {
    FOOTPRINT_PARAMETER(Options, "512KiB"),
    PASSES_PARAMETER(Options, "1", "Searches"),
    SETTING_COUNT(Options, degree, "degree", "8", 2, 1024, "Edges from each vertex"),
    SETTING_CHOICE(graph_names, Options, graph, "graph", "random",
                   "Edges lead anywhere, or to a vertex's children"),
    SEED_PARAMETER(Options, "Seed of the random graph"),
    {0},
};

const Workload bfs_scan_workload = {"bfs-scan",
                                    "MGPUSim's BFS: each launch scans all vertices for its level",
                                    parameters, sizeof(Options), build};
