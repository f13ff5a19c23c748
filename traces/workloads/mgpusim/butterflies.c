/* Bitonic sort and the fast Walsh transform. In each launch a work-item updates two elements that
 * lie one distance apart. */
#include "traces/workloads/mgpusim/benchmark.h"

enum { SECTOR_WORDS = SECTOR_BYTES / FLOAT_BYTES };

typedef struct {
    Geometry geometry;
    uint64_t array, distance, instructions;
} Arguments;

static void emit_pairs(Emitter *out, OpKind kind, uint64_t pc, const Arguments *arguments,
                       uint64_t first, uint32_t lanes)
{
    uint64_t distance = arguments->distance,
             low = first % distance + first / distance * 2 * distance;
    for (uint64_t side = 0; side < 2; side++) {
        uint64_t start = low + side * distance, side_pc = pc + 0x10 * side;
        if (distance >= lanes)
            emit_floats(out, kind, side_pc, arguments->array, start, lanes);
        else if (distance < SECTOR_WORDS)
            emit_floats(out, kind, side_pc, arguments->array, low, (uint64_t)2 * lanes);
        else
            emit_rows(out, kind, side_pc, arguments->array, start, (uint32_t)distance,
                      lanes / (uint32_t)distance, 2 * distance);
    }
}

static bool run_warp(const void *data, const WarpPosition *at, Emitter *out)
{
    const Arguments *arguments = data;
    uint64_t first = 0;
    uint32_t lanes = warp_items(&arguments->geometry, at, &first);
    emit_pairs(out, OP_READ, 0x10, arguments, first, lanes);
    emit_arithmetic(out, &arguments->geometry, arguments->instructions);
    emit_pairs(out, OP_WRITE, 0x30, arguments, first, lanes);
    return false;
}

static bool build(Trace *trace, const BenchmarkOptions *options, bool sorts, GError **error)
{
    uint64_t length = UINT64_C(1) << (g_bit_storage(MAX(options->bytes / FLOAT_BYTES, 2)) - 1);
    g_auto(Benchmark) benchmark = benchmark_begin(trace);
    Arguments arguments = {.array = benchmark_input(&benchmark, "values", length),
                           .instructions = sorts ? 28 : 40};
    NdRange range = {sorts ? "bitonic" : "walsh",   {length / 2}, {sorts ? 64 : 256}, 0, 4,
                     (double)arguments.instructions};
    for (uint64_t stage = 1; stage < length; stage *= 2)
        for (arguments.distance = stage; arguments.distance >= (sorts ? 1 : stage);
             arguments.distance /= 2)
            benchmark_queue(&benchmark, range, run_warp, &arguments.geometry, sizeof arguments);
    return benchmark_repeat(&benchmark, options->passes, error);
}

static bool build_sort(Trace *trace, const void *options, GError **error)
{
    return build(trace, options, true, error);
}

static bool build_walsh(Trace *trace, const void *options, GError **error)
{
    return build(trace, options, false, error);
}

static const Setting parameters[] = {
    FOOTPRINT_PARAMETER(BenchmarkOptions, "128KiB"),
    PASSES_PARAMETER(BenchmarkOptions, "1", "Repetitions"),
    {0},
};

const Workload bitonic_sort_workload = {"bitonic-sort",
                                        "MGPUSim's BS: a launch for each step of the network",
                                        parameters, sizeof(BenchmarkOptions), build_sort};
const Workload fast_walsh_workload = {"fast-walsh",
                                      "MGPUSim's FWT: a launch for each doubling of the distance",
                                      parameters, sizeof(BenchmarkOptions), build_walsh};
