/* node = node->next through a shuffled list, cut into chains with one thread each. */
#include "traces/workloads/toolkit/program.h"
#include "traces/workloads/toolkit/sampling.h"

enum { POINTER_BYTES = 8 };

typedef struct {
    uint64_t bytes, node_bytes, chains, laps, passes, seed, ascends;
} Options;

typedef struct {
    uint64_t list, nodes, node_bytes, chains, laps, seed, ascends;
} Arguments;

static bool run_warp(const void *data, const WarpPosition *at, Emitter *out)
{
    const Arguments *arguments = data;
    uint64_t hops = divide_up(arguments->nodes - at->cta, arguments->chains);
    uint64_t position = at->step % hops * arguments->chains + at->cta;
    uint64_t node = arguments->ascends
                        ? position
                        : sample_shuffled(arguments->seed, position, arguments->nodes);
    emit_range(out, OP_READ, 0x10, arguments->list + node * arguments->node_bytes, POINTER_BYTES);
    emit_op(out, op_simple(OP_WAIT));
    return at->step + 1 < hops * arguments->laps;
}

static bool build(Trace *trace, const void *data, GError **error)
{
    const Options *options = data;
    uint64_t nodes = options->bytes / options->node_bytes;
    if (options->node_bytes % POINTER_BYTES)
        return fail_input(error, "node_bytes must be a multiple of %d", POINTER_BYTES);
    if (nodes < options->chains)
        return fail_input(
            error, "bytes holds %" PRIu64 " nodes, but each of the %" PRIu64 " chains needs one",
            nodes, options->chains);
    double passes = (double)options->passes;
    if (!program_check_size(passes * (double)options->laps * (double)nodes, passes, error))
        return false;
    Program program = program_begin(trace);
    AddressRange list = program_allocate(&program, "list", options->bytes);
    program_host_write(&program, list);
    Arguments arguments = {list.address,  nodes,         options->node_bytes, options->chains,
                           options->laps, options->seed, options->ascends};
    Launch shape = {.grid = {(uint32_t)options->chains, 1, 1}, .block = {1, 1, 1}, .registers = 16};
    TraceItem kernel =
        program_shaped_kernel(&program, "chase", shape, run_warp, &arguments, sizeof arguments);
    program_repeat(&program, &kernel, options->passes);
    return true;
}

static const Setting parameters[] = {
    BYTES_PARAMETER(Options, "64MiB", "Size of the list"),
    SETTING_BYTES(Options, node_bytes, "node_bytes", "128", POINTER_BYTES, GIB,
                  "Size of a node, a multiple of 8 bytes"),
    SETTING_COUNT(Options, chains, "chains", "1", 1, INT32_MAX,
                  "Chains followed at once, each by a CTA of one thread"),
    SETTING_COUNT(Options, laps, "laps", "1", 1, 1 << 20, "Visits to every node in one launch"),
    PASSES_PARAMETER(Options, "1", "Launches"),
    SETTING_SWITCH(Options, ascends, "ascending", "off", "The list is in address order"),
    SEED_PARAMETER(Options, "Seed of the order of the nodes"),
    {0},
};

const Workload pointer_chase_workload = {
    "pointer-chase", "Follows a shuffled linked list, each load waiting for the one before",
    parameters, sizeof(Options), build};
