/* Nearest-neighbour search in a k-d tree over points spread evenly in a cube, with a thread per
 * query. With such points every split is at the middle, so the tree need not be kept. A query
 * visits its own leaf, and then each other one within the expected distance of its k-th neighbour.
 */
#include "traces/workloads/toolkit/arithmetic.h"
#include "traces/workloads/toolkit/program.h"
#include "traces/workloads/toolkit/sampling.h"

#include <math.h>

enum {
    AXES = 3,
    POINT_BYTES = 4 * FLOAT_BYTES,
    LEAST_LEAF_POINTS = 16,
    INSTRUCTIONS_PER_POINT = 10, /* an estimate */
};

typedef struct {
    uint64_t bytes, queries, neighbours, sorted, passes, seed;
} Options;

typedef struct {
    uint64_t splits, points, queries, results;
    uint64_t query_count, first_counter, leaf_ns;
    uint32_t levels, leaf_bytes;
    double radius;
    bool is_sorted;
} Arguments;

/* The leaves that a query visits, as cells along each axis. */
typedef struct {
    uint64_t own[AXES], first[AXES], count[AXES];
} Box;

static uint32_t bits_of_axis(const Arguments *tree, uint32_t axis)
{
    return (tree->levels + AXES - 1 - axis) / AXES;
}

static Box box_of_query(const Arguments *tree, uint64_t query)
{
    uint64_t hash = hash_mix(tree->first_counter + query + 1), leaves = UINT64_C(1) << tree->levels;
    double place = tree->is_sorted
                       ? ((double)query + sample_fraction(hash)) / (double)tree->query_count
                       : sample_fraction(hash);
    uint64_t leaf = MIN((uint64_t)(place * (double)leaves), leaves - 1);
    Box box = {0};
    for (uint32_t level = 0; level < tree->levels; level++)
        box.own[level % AXES] =
            box.own[level % AXES] << 1 | (leaf >> (tree->levels - 1 - level) & 1);
    for (uint32_t axis = 0; axis < AXES; axis++) {
        double cells = ldexp(1, (int)bits_of_axis(tree, axis));
        double centre = (double)box.own[axis] + sample_fraction(hash = hash_mix(hash));
        box.first[axis] = (uint64_t)MAX(0, centre - tree->radius * cells);
        box.count[axis] =
            (uint64_t)MIN(cells - 1, centre + tree->radius * cells) + 1 - box.first[axis];
    }
    return box;
}

static uint64_t leaf_in_box(const Arguments *tree, const Box *box, uint64_t visit)
{
    uint64_t leaf = 0;
    for (uint32_t axis = 0; axis < AXES; visit /= box->count[axis++]) {
        uint64_t cell =
            box->first[axis] + (box->own[axis] - box->first[axis] + visit) % box->count[axis];
        for (uint32_t bit = bits_of_axis(tree, axis), level = axis; bit-- > 0; level += AXES)
            leaf |= (cell >> bit & 1) << (tree->levels - 1 - level);
    }
    return leaf;
}

/* A step takes each lane to its next leaf, down from the deepest node that the last one shares. */
static bool run_warp(const void *data, const WarpPosition *at, Emitter *out)
{
    const Arguments *tree = data;
    uint64_t first = 0, leaves[WARP_LANES], changes[WARP_LANES], addresses[WARP_LANES];
    uint32_t lanes = warp_elements(at, tree->query_count, &first), active = 0;
    if (lanes && !at->step)
        emit_range(out, OP_READ, 0x10, tree->queries + first * POINT_BYTES, lanes * POINT_BYTES);
    for (uint32_t lane = 0; lane < lanes; lane++) {
        Box box = box_of_query(tree, first + lane);
        if (at->step >= box.count[0] * box.count[1] * box.count[2])
            continue;
        leaves[active] = leaf_in_box(tree, &box, at->step);
        changes[active] =
            at->step ? leaves[active] ^ leaf_in_box(tree, &box, at->step - 1) : UINT64_MAX;
        active++;
    }
    if (!active) {
        emit_floats(out, OP_WRITE, 0x40, tree->results, first, lanes);
        return false;
    }
    for (uint32_t height = tree->levels; height > 0; height--) {
        uint32_t count = 0;
        for (uint32_t lane = 0; lane < active; lane++)
            if (changes[lane] >> height)
                addresses[count++] =
                    tree->splits +
                    FLOAT_BYTES * ((leaves[lane] | UINT64_C(1) << tree->levels) >> height);
        emit_lanes(out, OP_READ, 0x20, addresses, count, FLOAT_BYTES);
        if (count)
            emit_op(out, op_simple(OP_WAIT));
    }
    for (uint32_t lane = 0; lane < active; lane++)
        addresses[lane] = tree->points + leaves[lane] * tree->leaf_bytes;
    emit_lanes(out, OP_READ, 0x30, addresses, active, tree->leaf_bytes);
    emit_op(out, op_simple(OP_WAIT));
    emit_op(out, op_compute(tree->leaf_ns));
    return true;
}

static bool build(Trace *trace, const void *data, GError **error)
{
    const Options *options = data;
    uint64_t wanted = options->bytes / POINT_BYTES;
    if (wanted < LEAST_LEAF_POINTS)
        return fail_input(error, "bytes must be at least %d", LEAST_LEAF_POINTS * POINT_BYTES);
    uint32_t levels = g_bit_storage(wanted / LEAST_LEAF_POINTS) - 1;
    uint64_t leaf_points = wanted >> levels, points = leaf_points << levels;
    double passes = (double)options->passes;
    double visits = 8 + (double)options->neighbours;
    if (!program_check_size(passes * (double)options->queries * (levels + 4 * visits) / WARP_LANES,
                            passes, error))
        return false;
    Program program = program_begin(trace);
    AddressRange splits = program_allocate(&program, "splits", (uint64_t)FLOAT_BYTES << levels);
    AddressRange stored = program_allocate(&program, "points", points * POINT_BYTES);
    AddressRange queries = program_allocate(&program, "queries", options->queries * POINT_BYTES);
    AddressRange results = program_allocate(&program, "results", options->queries * FLOAT_BYTES);
    program_host_write(&program, splits);
    program_host_write(&program, stored);
    Launch shape = shape_of_threads(options->queries, 40);
    Arguments tree = {splits.address,
                      stored.address,
                      queries.address,
                      results.address,
                      options->queries,
                      0,
                      instructions_ns(&shape, (double)(INSTRUCTIONS_PER_POINT * leaf_points)),
                      levels,
                      (uint32_t)leaf_points * POINT_BYTES,
                      cbrt(3 * (double)options->neighbours / (4 * G_PI * (double)points)),
                      options->sorted};
    for (uint64_t pass = 0; pass < options->passes; pass++) {
        tree.first_counter = sample_first_counter(options->seed, pass, options->queries);
        TraceItem kernel =
            program_shaped_kernel(&program, "kd_search", shape, run_warp, &tree, sizeof tree);
        program_host_write(&program, queries);
        trace_add(trace, &kernel);
        program_host_read(&program, results);
    }
    return true;
}

static const Setting parameters[] = {
    BYTES_PARAMETER(Options, "64MiB",
                    "Size of the points, at 16 bytes each and 16 to 31 to a leaf"),
    SETTING_COUNT(Options, queries, "queries", "16384", 1, UINT64_C(1) << 36, "Threads per launch"),
    SETTING_COUNT(Options, neighbours, "neighbours", "4", 1, 1024,
                  "The k of the search; a query's result is the distance of the k-th"),
    SETTING_SWITCH(Options, sorted, "sorted", "off",
                   "Queries come in the order of the tree's leaves"),
    PASSES_PARAMETER(Options, "1", "Launches, each with new queries from the CPU"),
    SEED_PARAMETER(Options, "Seed of the queries"),
    {0},
};

const Workload kd_tree_workload = {"kd-tree",
                                   "Finds the nearest neighbours of points in a k-d tree",
                                   parameters, sizeof(Options), build};
