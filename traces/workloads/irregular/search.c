/* Batched searches of sorted 4-byte keys, with a thread per query: by bisection, or down an
 * implicit B+ tree whose leaves are the keys themselves (Karsin et al., HiPC 2015). */
#include "traces/workloads/toolkit/program.h"
#include "traces/workloads/toolkit/sampling.h"

enum { LAYOUT_BINARY, LAYOUT_BTREE, MOST_LEVELS = 16 };
static const char *const layout_names[] = {"binary", "btree", NULL};

typedef struct {
    uint64_t bytes, layout, node_bytes, queries, passes, seed;
} Options;

typedef struct {
    uint64_t queries, results, query_count, keys, first_counter;
    uint64_t level_addresses[MOST_LEVELS]; /* from the keys up to the root */
    uint64_t levels;                       /* or probes */
    uint32_t node_shift;                   /* of the keys in a node; 0 for bisection */
} Arguments;

static uint64_t bisection_probe(uint64_t keys, uint64_t target, uint64_t probes_before)
{
    uint64_t low = 0, high = keys;
    for (uint64_t i = 0; i < probes_before; i++) {
        uint64_t middle = low + (high - low) / 2;
        *(target < middle ? &high : &low) = middle;
    }
    return low + (high - low) / 2;
}

static bool run_warp(const void *data, const WarpPosition *at, Emitter *out)
{
    const Arguments *search = data;
    uint64_t first = 0, addresses[WARP_LANES], level = search->levels - 1 - at->step;
    uint32_t lanes = warp_elements(at, search->query_count, &first), shift = search->node_shift;
    if (!lanes)
        return false;
    if (!at->step)
        emit_floats(out, OP_READ, 0x10, search->queries, first, lanes);
    for (uint32_t lane = 0; lane < lanes; lane++) {
        uint64_t target = sample_uniform(search->first_counter + first + lane, search->keys);
        uint64_t index = shift ? target >> shift * (level + 1) << shift
                               : bisection_probe(search->keys, target, at->step);
        addresses[lane] = search->level_addresses[shift ? level : 0] + index * FLOAT_BYTES;
    }
    emit_lanes(out, OP_READ, 0x20, addresses, lanes, (uint32_t)FLOAT_BYTES << shift);
    emit_op(out, op_simple(OP_WAIT));
    if (!level)
        emit_floats(out, OP_WRITE, 0x30, search->results, first, lanes);
    return level;
}

/* Inner levels lie in one array, the root first. */
static void add_inner_levels(Program *program, Arguments *search, uint64_t node_bytes)
{
    uint64_t nodes[MOST_LEVELS], fan_out = node_bytes / FLOAT_BYTES, inner_nodes = 0;
    nodes[0] = divide_up(search->keys, fan_out);
    for (search->levels = 1; nodes[search->levels - 1] > 1; search->levels++)
        inner_nodes += nodes[search->levels] = divide_up(nodes[search->levels - 1], fan_out);
    search->node_shift = g_bit_storage(fan_out) - 1;
    if (!inner_nodes)
        return;
    AddressRange index = program_allocate(program, "index", inner_nodes * node_bytes);
    program_host_write(program, index);
    for (uint64_t level = 1; level < search->levels; level++) {
        inner_nodes -= nodes[level];
        search->level_addresses[level] = index.address + inner_nodes * node_bytes;
    }
}

static bool build(Trace *trace, const void *data, GError **error)
{
    const Options *options = data;
    bool is_tree = options->layout == LAYOUT_BTREE;
    Arguments search = {.query_count = options->queries, .keys = options->bytes / FLOAT_BYTES};
    search.levels = g_bit_storage(search.keys - 1);
    double passes = (double)options->passes;
    if (!program_check_size(passes * (double)(options->queries * (search.levels + 2)) / WARP_LANES,
                            passes, error))
        return false;
    Program program = program_begin(trace);
    uint64_t unit = is_tree ? options->node_bytes : FLOAT_BYTES;
    AddressRange keys =
        program_allocate(&program, "keys", divide_up(search.keys * FLOAT_BYTES, unit) * unit);
    program_host_write(&program, keys);
    search.level_addresses[0] = keys.address;
    if (is_tree)
        add_inner_levels(&program, &search, options->node_bytes);
    AddressRange queries = program_allocate(&program, "queries", options->queries * FLOAT_BYTES);
    AddressRange results = program_allocate(&program, "results", queries.bytes);
    search.queries = queries.address;
    search.results = results.address;
    for (uint64_t pass = 0; pass < options->passes; pass++) {
        search.first_counter = sample_first_counter(options->seed, pass, options->queries);
        TraceItem kernel =
            program_shaped_kernel(&program, is_tree ? "btree_search" : "binary_search",
                                  shape_of_threads(options->queries, is_tree ? 32 : 16), run_warp,
                                  &search, sizeof search);
        program_host_write(&program, queries);
        trace_add(trace, &kernel);
        program_host_read(&program, results);
    }
    return true;
}

static const Setting parameters[] = {
    BYTES_PARAMETER(Options, "64MiB", "Size of the sorted keys"),
    SETTING_CHOICE(layout_names, Options, layout, "layout", "binary", "Bisection, or a B+ tree"),
    SETTING_QUANTITY(UNIT_BYTES, SETTING_POWER_OF_TWO, Options, node_bytes, "node_bytes", "64", 32,
                     4 * KIB, "Size of a node of the tree, which a query reads whole"),
    SETTING_COUNT(Options, queries, "queries", "65536", 1, UINT64_C(1) << 38, "Threads per launch"),
    PASSES_PARAMETER(Options, "1", "Launches, each with new queries from the CPU"),
    SEED_PARAMETER(Options, "Seed of the queries"),
    {0},
};

const Workload search_workload = {"search", "Looks up random keys by binary or B-tree search",
                                  parameters, sizeof(Options), build};
