/* Breadth-first search with a queue: a launch per level, and a warp per vertex of the frontier. The
 * CPU reads the queue's length after each level. Which edge finds a vertex has no formula, so the
 * search is run once here, and the kernels replay it. */
#include "traces/workloads/toolkit/csr.h"

#define MOST_VERTICES (UINT64_C(1) << 28)
#define MOST_EDGES UINT32_MAX

enum { WORD_BYTES = 4 };

typedef struct {
    GraphOptions graph;
    uint64_t source, passes;
} Options;

typedef struct {
    uint32_t place; /* in the queue, from 1; 0 if never reached */
    uint32_t finding_edge;
} Visit;

typedef struct {
    Csr csr;
    uint64_t levels, queue, queue_length;
    const uint32_t *order; /* the queue's content */
    const Visit *visits;
    uint64_t frontier_start, frontier_end;
} Arguments;

/* Lanes whose neighbour was unvisited when the level began try to claim it; winners enqueue it. */
static void emit_claims(Emitter *out, const Arguments *arguments, const EdgeGroup *group)
{
    uint64_t claims[WARP_LANES], slots[WARP_LANES];
    uint32_t claim_count = 0, slot_count = 0;
    for (uint32_t lane = 0; lane < group->lanes; lane++) {
        Visit visit = arguments->visits[group->columns[lane]];
        if (visit.place <= arguments->frontier_end)
            continue;
        claims[claim_count++] = arguments->levels + group->columns[lane] * WORD_BYTES;
        if (visit.finding_edge == group->first_edge + lane)
            slots[slot_count++] = arguments->queue + (uint64_t)(visit.place - 1) * WORD_BYTES;
    }
    if (claim_count) {
        emit_op(out, op_simple(OP_WAIT));
        emit_lanes(out, OP_ATOMIC, 0x20, claims, claim_count, WORD_BYTES);
    }
    if (slot_count) {
        emit_op(out, op_simple(OP_WAIT));
        emit_range(out, OP_ATOMIC, 0x30, arguments->queue_length, WORD_BYTES);
        emit_op(out, op_simple(OP_WAIT));
        emit_lanes(out, OP_WRITE, 0x40, slots, slot_count, WORD_BYTES);
    }
}

static bool run_warp(const void *data, const WarpPosition *at, Emitter *out)
{
    const Arguments *arguments = data;
    uint64_t slot = arguments->frontier_start + warp_index(at);
    if (slot >= arguments->frontier_end)
        return false;
    if (!at->step) {
        emit_range(out, OP_READ, 0x10, arguments->queue + slot * WORD_BYTES, WORD_BYTES);
        emit_op(out, op_simple(OP_WAIT));
    }
    EdgeGroup group;
    csr_emit_step(out, &arguments->csr, arguments->order[slot], at->step, &group);
    csr_emit_by_column(out, OP_READ, &group, arguments->levels, WORD_BYTES);
    emit_claims(out, arguments, &group);
    return group.more_follow;
}

/* Appends to `level_ends` the queue's length at the start of each level. */
static void search(const Graph *graph, uint32_t source, uint32_t *order, Visit *visits,
                   GArray *level_ends)
{
    uint32_t length = 1, level_end = 0;
    order[0] = source;
    visits[source].place = 1;
    for (uint32_t slot = 0; slot < length; slot++) {
        if (slot == level_end) {
            level_end = length;
            g_array_append_val(level_ends, level_end);
        }
        GraphRow row = graph_row(graph, order[slot]);
        uint64_t neighbours[WARP_LANES] = {0};
        for (uint64_t i = 0; i < row.edges; i++) {
            uint64_t edge = row.first_edge + i;
            if (i % WARP_LANES == 0)
                graph_columns(graph, &row, edge, clipped_size(i, WARP_LANES, row.edges),
                              neighbours);
            uint64_t neighbour = neighbours[i % WARP_LANES];
            if (!visits[neighbour].place) {
                order[length++] = (uint32_t)neighbour;
                visits[neighbour] = (Visit){length, (uint32_t)edge};
            }
        }
    }
}

static bool check_graph(const Csr *csr, const Options *options, GError **error)
{
    const Graph *graph = &csr->graph;
    if (graph->rows > MOST_VERTICES || graph->edges > MOST_EDGES)
        return fail_input(
            error,
            "%" PRIu64 " vertices and %" PRIu64
            " edges are more than a search's limit of 2^28 vertices and 2^32 - 1 edges",
            graph->rows, graph->edges);
    if (options->source >= graph->rows)
        return fail_input(error, "source must be a vertex, from 0 to %" PRIu64, graph->rows - 1);
    return csr_check_square(csr, error) &&
           program_check_size((double)options->passes * csr_walk_accesses(csr), 0, error);
}

static void add_searches(Program *program, const Options *options, Arguments arguments,
                         const GArray *level_ends)
{
    AddressRange levels =
        program_allocate(program, "levels", arguments.csr.graph.rows * WORD_BYTES);
    AddressRange queue = program_allocate(program, "queue", levels.bytes);
    AddressRange queue_length = program_allocate(program, "queue_length", WORD_BYTES);
    arguments.levels = levels.address;
    arguments.queue = queue.address;
    arguments.queue_length = queue_length.address;
    for (uint64_t pass = 0; pass < options->passes; pass++) {
        program_host_write(program, levels);
        program_host_write(program, (AddressRange){queue.address, WORD_BYTES});
        program_host_write(program, queue_length);
        arguments.frontier_end = 0;
        for (guint level = 0; level < level_ends->len; level++) {
            arguments.frontier_start = arguments.frontier_end;
            arguments.frontier_end = g_array_index(level_ends, uint32_t, level);
            Launch shape = shape_of_warps(arguments.frontier_end - arguments.frontier_start, 32);
            program_enqueue(program, ALL_GPUS,
                            program_shaped_kernel(program, "expand", shape, run_warp, &arguments,
                                                  sizeof arguments));
            program_host_read(program, queue_length);
        }
        program_host_read(program, levels);
    }
}

static bool build(Trace *trace, const void *data, GError **error)
{
    const Options *options = data;
    Program program = program_begin(trace);
    Csr csr;
    if (!csr_load(&program, &options->graph, &csr, error) || !check_graph(&csr, options, error))
        return false;
    if (!graph_row(&csr.graph, options->source).edges)
        trace_warn(trace,
                   "no edge leaves vertex %" PRIu64
                   ", so the search ends there; source= names another",
                   options->source);
    uint32_t *order = trace_own(trace, g_try_new(uint32_t, csr.graph.rows), g_free);
    Visit *visits = trace_own(trace, g_try_new0(Visit, csr.graph.rows), g_free);
    if (!order || !visits)
        return fail_run(error, "not enough memory to search %" PRIu64 " vertices", csr.graph.rows);
    g_autoptr(GArray) level_ends = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    search(&csr.graph, (uint32_t)options->source, order, visits, level_ends);
    if (!program_check_size(0, (double)options->passes * level_ends->len, error))
        return false;
    add_searches(&program, options, (Arguments){.csr = csr, .order = order, .visits = visits},
                 level_ends);
    return true;
}

static const Setting parameters[] = {
    GRAPH_PARAMETERS(Options),
    SETTING_COUNT(Options, source, "source", "0", 0, MOST_VERTICES - 1,
                  "The vertex to start from, counted from 0"),
    PASSES_PARAMETER(Options, "1", "Searches"),
    {0},
};

const Workload bfs_workload = {
    "bfs", "Searches a graph, R-MAT or from a file, breadth first with a launch per level",
    parameters, sizeof(Options), build};
