/* Floyd-Warshall, with a launch for each pivot. A path is stored only where it is shorter, so the
 * algorithm is run once here, and the kernels replay its stores. */
#include "traces/workloads/mgpusim/benchmark.h"
#include "traces/workloads/toolkit/sampling.h"

enum { TILE = 8, WARP_ROWS = WARP_LANES / TILE, LONGEST_EDGE = 9 };

#define MOST_RELAXATIONS 0x1p33

typedef struct {
    uint64_t bytes, passes, seed;
} Options;

typedef struct {
    Geometry geometry;
    uint64_t paths, distances, pivot;
    const uint8_t *shorter; /* a bit for each pair of nodes, in the order of the matrix */
} Arguments;

static bool run_warp(const void *data, const WarpPosition *at, Emitter *out)
{
    const Arguments *arguments = data;
    uint64_t nodes = arguments->geometry.items, across = arguments->geometry.groups_across;
    uint64_t x = at->cta % across * TILE,
             y = at->cta / across * TILE + (uint64_t)at->warp * WARP_ROWS;
    uint64_t corner = y * nodes + x;
    emit_rows(out, OP_READ, 0x10, arguments->distances, corner, TILE, WARP_ROWS, nodes);
    emit_strided(out, OP_READ, 0x20,
                 arguments->distances + (y * nodes + arguments->pivot) * FLOAT_BYTES, WARP_ROWS,
                 nodes * FLOAT_BYTES);
    emit_floats(out, OP_READ, 0x30, arguments->distances, arguments->pivot * nodes + x, TILE);
    emit_arithmetic(out, &arguments->geometry, 29);
    for (uint64_t i = 0; i < 2; i++)
        EMIT_WORDS(
            out, OP_WRITE, 0x40 + 0x10 * i, i ? arguments->paths : arguments->distances, WARP_ROWS,
            arguments->shorter[(corner + lane * nodes) / TILE] ? corner + lane * nodes : NO_WORD);
    return false;
}

static uint8_t *random_distances(uint64_t nodes, uint64_t seed)
{
    uint8_t *distances = g_malloc0(nodes * nodes);
    uint64_t counter = hash_mix(seed);
    for (uint64_t y = 0; y < nodes; y++)
        for (uint64_t x = 0; x < y; x++)
            distances[y * nodes + x] = distances[x * nodes + y] =
                (uint8_t)sample_uniform(counter++, LONGEST_EDGE + 1);
    return distances;
}

static uint8_t *relax(uint8_t *distances, uint64_t nodes, uint64_t pivot)
{
    uint8_t *shorter = g_malloc0(nodes * nodes / TILE);
    for (uint64_t y = 0; y < nodes; y++)
        for (uint64_t x = 0, pair = y * nodes; x < nodes; x++, pair++) {
            int through = distances[y * nodes + pivot] + distances[pivot * nodes + x];
            if (through < distances[pair]) {
                distances[pair] = (uint8_t)through;
                shorter[pair / TILE] |= (uint8_t)(1U << pair % TILE);
            }
        }
    return shorter;
}

static bool build(Trace *trace, const void *data, GError **error)
{
    const Options *options = data;
    uint64_t nodes = MAX(largest_side(options->bytes / 2 / FLOAT_BYTES, 2) / TILE, 1) * TILE;
    uint64_t pivots = MIN(options->passes, nodes);
    if ((double)(nodes * nodes) * (double)MAX(pivots, TILE) > MOST_RELAXATIONS)
        return fail_input(error,
                          "%" PRIu64 " pivots among %" PRIu64
                          " nodes are more than the limit of 2^33 relaxations",
                          pivots, nodes);
    g_auto(Benchmark) benchmark = benchmark_begin(trace);
    Arguments arguments = {.paths = benchmark_input(&benchmark, "paths", nodes * nodes)};
    arguments.distances = benchmark_input(&benchmark, "distances", nodes * nodes);
    g_autofree uint8_t *distances = random_distances(nodes, options->seed);
    for (; arguments.pivot < pivots; arguments.pivot++) {
        arguments.shorter = trace_own(trace, relax(distances, nodes, arguments.pivot), g_free);
        benchmark_queue(&benchmark, (NdRange){"relax", {nodes, nodes}, {TILE, TILE}, 0, 4, 29},
                        run_warp, &arguments.geometry, sizeof arguments);
    }
    return benchmark_launch(&benchmark, options->passes, error);
}

static const Setting parameters[] = {
    FOOTPRINT_PARAMETER(Options, "512KiB"),
    PASSES_PARAMETER(Options, "32", "Pivots; after the last node, the launches repeat"),
    SEED_PARAMETER(Options, "Seed of the distances"),
    {0},
};

const Workload floyd_warshall_workload = {"floyd-warshall",
                                          "MGPUSim's FW: shortest paths between all pairs",
                                          parameters, sizeof(Options), build};
