/* PageRank by pushing: a warp per vertex adds its rank to its neighbours' sums, and a second kernel
 * turns the sums into ranks and clears them. */
#include "traces/workloads/toolkit/csr.h"
#include "traces/workloads/toolkit/elementwise.h"

typedef struct {
    GraphOptions graph;
    uint64_t passes;
} Options;

typedef struct {
    Csr csr;
    uint64_t ranks, sums;
} Arguments;

static bool run_warp(const void *data, const WarpPosition *at, Emitter *out)
{
    const Arguments *arguments = data;
    uint64_t vertex = warp_index(at);
    if (vertex >= arguments->csr.graph.rows)
        return false;
    if (!at->step)
        emit_floats(out, OP_READ, 0x10, arguments->ranks, vertex, 1);
    EdgeGroup group;
    csr_emit_step(out, &arguments->csr, vertex, at->step, &group);
    csr_emit_by_column(out, OP_ATOMIC, &group, arguments->sums, FLOAT_BYTES);
    return group.more_follow;
}

static bool build(Trace *trace, const void *data, GError **error)
{
    const Options *options = data;
    Program program = program_begin(trace);
    Csr csr;
    double passes = (double)options->passes;
    if (!csr_load(&program, &options->graph, &csr, error) || !csr_check_square(&csr, error) ||
        !program_check_size(passes * csr_walk_accesses(&csr), 2 * passes, error))
        return false;
    AddressRange ranks = program_allocate(&program, "ranks", csr.graph.rows * FLOAT_BYTES);
    AddressRange sums = program_allocate(&program, "sums", ranks.bytes);
    program_host_write(&program, ranks);
    program_host_write(&program, sums);
    Arguments arguments = {csr, ranks.address, sums.address};
    TraceItem push = program_shaped_kernel(&program, "push", shape_of_warps(csr.graph.rows, 32),
                                           run_warp, &arguments, sizeof arguments);
    TraceItem update = elementwise_kernel(&program, "update",
                                          (Elementwise){.bytes = ranks.bytes,
                                                        .reads = {sums.address},
                                                        .writes = {ranks.address, sums.address}});
    for (uint64_t pass = 0; pass < options->passes; pass++) {
        trace_add(trace, &push);
        trace_add(trace, &update);
    }
    program_host_read(&program, ranks);
    return true;
}

static const Setting parameters[] = {
    GRAPH_PARAMETERS(Options),
    PASSES_PARAMETER(Options, "2", "Iterations"),
    {0},
};

const Workload pagerank_workload = {
    "pagerank", "Pushes ranks along the edges of a graph, R-MAT or from a file, with atomics",
    parameters, sizeof(Options), build};
