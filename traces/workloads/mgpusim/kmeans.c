/* K-means: one launch transposes the features, and one in each round finds the nearest centres. */
#include "traces/workloads/mgpusim/benchmark.h"

typedef struct {
    uint64_t bytes, passes, features, clusters;
} Options;

typedef struct {
    Geometry geometry;
    uint64_t by_point, by_feature, members, centres;
    uint64_t features, clusters;
} Arguments;

static bool run_swap(const void *data, const WarpPosition *at, Emitter *out)
{
    const Arguments *arguments = data;
    uint64_t first = 0, features = arguments->features;
    uint32_t lanes = warp_items(&arguments->geometry, at, &first);
    emit_strided(out, OP_READ, 0x10,
                 arguments->by_point + (first * features + at->step) * FLOAT_BYTES, lanes,
                 features * FLOAT_BYTES);
    emit_arithmetic(out, &arguments->geometry, 14);
    emit_floats(out, OP_WRITE, 0x20, arguments->by_feature,
                at->step * arguments->geometry.items + first, lanes);
    return lanes && at->step + 1 < features;
}

static bool run_assign(const void *data, const WarpPosition *at, Emitter *out)
{
    const Arguments *arguments = data;
    uint64_t first = 0;
    uint32_t lanes = warp_items(&arguments->geometry, at, &first);
    if (!lanes || at->step == arguments->clusters * arguments->features) {
        emit_floats(out, OP_WRITE, 0x30, arguments->members, first, lanes);
        return false;
    }
    emit_floats(out, OP_READ, 0x10, arguments->by_feature,
                at->step % arguments->features * arguments->geometry.items + first, lanes);
    emit_scalar(out, at, 0x20, arguments->centres, at->step);
    emit_arithmetic(out, &arguments->geometry, 14);
    return true;
}

static bool build(Trace *trace, const void *data, GError **error)
{
    const Options *options = data;
    uint64_t features = options->features, steps = features * options->clusters;
    uint64_t points = MAX(options->bytes / FLOAT_BYTES / (2 * features + 1), 1);
    g_auto(Benchmark) benchmark = benchmark_begin(trace);
    Arguments arguments = {.features = features, .clusters = options->clusters};
    arguments.by_point = benchmark_input(&benchmark, "features", points * features);
    arguments.by_feature = benchmark_array(&benchmark, "swapped", points * features);
    arguments.members = benchmark_array(&benchmark, "members", points);
    arguments.centres = benchmark_input(&benchmark, "centres", steps);
    benchmark_queue(
        &benchmark,
        (NdRange){"swap", {points}, {64}, 0, 2 * (double)features, 14 * (double)features}, run_swap,
        &arguments.geometry, sizeof arguments);
    if (!benchmark_launch(&benchmark, 1, error))
        return false;
    benchmark_queue(&benchmark,
                    (NdRange){"assign", {points}, {64}, 0, 1.5 * (double)steps, 14 * (double)steps},
                    run_assign, &arguments.geometry, sizeof arguments);
    return benchmark_repeat(&benchmark, options->passes, error);
}

static const Setting parameters[] = {
    FOOTPRINT_PARAMETER(Options, "1MiB"),
    PASSES_PARAMETER(Options, "5", "Rounds"),
    SETTING_COUNT(Options, features, "features", "32", 1, 4096, "Of each point"),
    SETTING_COUNT(Options, clusters, "clusters", "5", 1, 4096, "Centres"),
    {0},
};

const Workload kmeans_workload = {"kmeans",
                                  "MGPUSim's KM: k-means, with a work-item for each point",
                                  parameters, sizeof(Options), build};
