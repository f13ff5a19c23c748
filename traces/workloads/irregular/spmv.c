/* y = A * x for a sparse A in CSR form, with a warp per row. */
#include "traces/workloads/toolkit/csr.h"

typedef struct {
    GraphOptions graph;
    uint64_t passes;
} Options;

typedef struct {
    Csr csr;
    uint64_t values, x, y;
    uint32_t value_bytes;
} Arguments;

static bool run_warp(const void *data, const WarpPosition *at, Emitter *out)
{
    const Arguments *arguments = data;
    uint64_t row = warp_index(at), value_bytes = arguments->value_bytes;
    if (row >= arguments->csr.graph.rows)
        return false;
    EdgeGroup group;
    csr_emit_step(out, &arguments->csr, row, at->step, &group);
    if (group.lanes)
        emit_range(out, OP_READ, 0x10, arguments->values + group.first_edge * value_bytes,
                   group.lanes * value_bytes);
    csr_emit_by_column(out, OP_READ, &group, arguments->x, arguments->value_bytes);
    if (!group.more_follow)
        emit_range(out, OP_WRITE, 0x20, arguments->y + row * value_bytes, value_bytes);
    return group.more_follow;
}

static bool build(Trace *trace, const void *data, GError **error)
{
    const Options *options = data;
    Program program = program_begin(trace);
    Csr csr;
    double passes = (double)options->passes;
    if (!csr_load(&program, &options->graph, &csr, error) ||
        !program_check_size(passes * csr_walk_accesses(&csr), passes, error))
        return false;
    uint32_t value_bytes = csr.graph.is_complex ? 2 * FLOAT_BYTES : FLOAT_BYTES;
    AddressRange values = program_allocate(&program, "values", csr.graph.edges * value_bytes);
    AddressRange x = program_allocate(&program, "x", csr.graph.columns * value_bytes);
    AddressRange y = program_allocate(&program, "y", csr.graph.rows * value_bytes);
    program_host_write(&program, values);
    program_host_write(&program, x);
    Arguments arguments = {csr, values.address, x.address, y.address, value_bytes};
    TraceItem kernel = program_shaped_kernel(&program, "spmv", shape_of_warps(csr.graph.rows, 32),
                                             run_warp, &arguments, sizeof arguments);
    program_repeat(&program, &kernel, options->passes);
    program_host_read(&program, y);
    return true;
}

static const Setting parameters[] = {
    GRAPH_PARAMETERS(Options),
    PASSES_PARAMETER(Options, "1", "Launches"),
    {0},
};

const Workload spmv_workload = {"spmv",
                                "Multiplies a sparse matrix, R-MAT or from a file, by a vector",
                                parameters, sizeof(Options), build};
