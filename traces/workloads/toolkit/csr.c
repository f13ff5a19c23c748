#include "traces/workloads/toolkit/csr.h"

enum { OFFSET_BYTES = 8, COLUMN_BYTES = 4 };

static bool make_graph(Trace *trace, const GraphOptions *options, Graph *graph, GError **error)
{
    if (*options->matrix)
        return graph_file_read(trace, options->matrix, (GraphFormat)options->format, graph, error);
    if (options->format != GRAPH_AUTO)
        return fail_input(error, "format= describes a file, which matrix= must name");
    uint64_t edges = options->bytes / COLUMN_BYTES, vertices = divide_up(edges, options->degree);
    *graph = graph_rmat(vertices, edges, options->seed);
    return vertices <= MOST_GRAPH_ROWS ||
           fail_input(error,
                      "%" PRIu64
                      " vertices are more than the limit of %u; lower bytes or raise degree",
                      vertices, MOST_GRAPH_ROWS);
}

bool csr_load(Program *program, const GraphOptions *options, Csr *csr, GError **error)
{
    if (!make_graph(program->trace, options, &csr->graph, error))
        return false;
    AddressRange offsets =
        program_allocate(program, "offsets", (csr->graph.rows + 1) * OFFSET_BYTES);
    AddressRange columns = program_allocate(program, "columns", csr->graph.edges * COLUMN_BYTES);
    program_host_write(program, offsets);
    program_host_write(program, columns);
    csr->offsets = offsets.address;
    csr->columns = columns.address;
    return true;
}

bool csr_check_square(const Csr *csr, GError **error)
{
    return csr->graph.rows == csr->graph.columns ||
           fail_input(error, "a graph needs a square matrix, not %" PRIu64 " x %" PRIu64,
                      csr->graph.rows, csr->graph.columns);
}

double csr_walk_accesses(const Csr *csr)
{
    return 4 * (double)csr->graph.rows + 3 * (double)csr->graph.edges / WARP_LANES;
}

void csr_emit_step(Emitter *out, const Csr *csr, uint64_t row, uint64_t step, EdgeGroup *group)
{
    if (!step) {
        emit_range(out, OP_READ, 0x100, csr->offsets + row * OFFSET_BYTES,
                   UINT64_C(2) * OFFSET_BYTES);
        emit_op(out, op_simple(OP_WAIT));
    }
    GraphRow bounds = graph_row(&csr->graph, row);
    uint64_t done = step * WARP_LANES;
    group->first_edge = bounds.first_edge + done;
    group->lanes = clipped_size(done, WARP_LANES, bounds.edges);
    group->more_follow = done + WARP_LANES < bounds.edges;
    if (!group->lanes)
        return;
    graph_columns(&csr->graph, &bounds, group->first_edge, group->lanes, group->columns);
    emit_range(out, OP_READ, 0x110, csr->columns + group->first_edge * COLUMN_BYTES,
               (uint64_t)group->lanes * COLUMN_BYTES);
}

void csr_emit_by_column(Emitter *out, OpKind kind, const EdgeGroup *group, uint64_t array,
                        uint32_t element_bytes)
{
    if (!group->lanes)
        return;
    uint64_t addresses[WARP_LANES];
    for (uint32_t lane = 0; lane < group->lanes; lane++)
        addresses[lane] = array + group->columns[lane] * element_bytes;
    emit_op(out, op_simple(OP_WAIT));
    emit_lanes(out, kind, 0x120, addresses, group->lanes, element_bytes);
}
