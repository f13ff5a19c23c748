/* The benchmarks in which each work-group keeps to its own stretch of one or two arrays: ReLU, the
 * FIR filter, AES and the FFT. */
#include "traces/workloads/mgpusim/benchmark.h"

enum { TAPS = 16, AES_ROUNDS = 14, AES_BLOCK_WORDS = 4, SBOX_WORDS = 64, SBOX_LOOKUPS = 16 };
enum { FFT_GROUP_WORDS = 1024, FFT_LOADS = 8, FFT_BARRIERS = 7, FFT_STAGE_INSTRUCTIONS = 220 };

typedef struct {
    Geometry geometry;
    uint64_t in, out, history, table;
} Arguments;

static bool run_relu(const void *data, const WarpPosition *at, Emitter *out)
{
    const Arguments *arguments = data;
    uint64_t first = 0;
    uint32_t lanes = warp_items(&arguments->geometry, at, &first);
    emit_floats(out, OP_READ, 0x10, arguments->in, first, lanes);
    emit_arithmetic(out, &arguments->geometry, 12);
    emit_floats(out, OP_WRITE, 0x20, arguments->out, first, lanes);
    return false;
}

static bool build_relu(Trace *trace, const void *data, GError **error)
{
    const BenchmarkOptions *options = data;
    uint64_t length = MAX(options->bytes / 2 / FLOAT_BYTES, 1);
    g_auto(Benchmark) benchmark = benchmark_begin(trace);
    Arguments arguments = {.in = benchmark_input(&benchmark, "in", length)};
    arguments.out = benchmark_array(&benchmark, "out", length);
    benchmark_queue(&benchmark, (NdRange){"relu", {length}, {64}, 0, 2, 12}, run_relu,
                    &arguments.geometry, sizeof arguments);
    return benchmark_repeat(&benchmark, options->passes, error);
}

static bool run_fir(const void *data, const WarpPosition *at, Emitter *out)
{
    const Arguments *arguments = data;
    uint64_t first = 0, tap = at->step;
    uint32_t lanes = warp_items(&arguments->geometry, at, &first);
    if (!lanes || tap == TAPS) {
        emit_floats(out, OP_WRITE, 0x40, arguments->out, first, lanes);
        return false;
    }
    uint64_t early = first < tap ? MIN(tap, lanes) : 0;
    emit_floats(out, OP_READ, 0x10, arguments->history, TAPS - tap, early);
    emit_floats(out, OP_READ, 0x20, arguments->in, first + early - tap, lanes - early);
    emit_scalar(out, at, 0x30, arguments->table, tap);
    emit_arithmetic(out, &arguments->geometry, 16);
    return true;
}

static bool build_fir(Trace *trace, const void *data, GError **error)
{
    const BenchmarkOptions *options = data;
    uint64_t length = MAX(options->bytes / 2 / FLOAT_BYTES, 1);
    g_auto(Benchmark) benchmark = benchmark_begin(trace);
    Arguments arguments = {.history = benchmark_array(&benchmark, "history", TAPS)};
    arguments.in = benchmark_input(&benchmark, "in", length);
    arguments.out = benchmark_array(&benchmark, "out", length);
    arguments.table = benchmark_input(&benchmark, "coefficients", TAPS);
    benchmark_queue(&benchmark, (NdRange){"fir", {length}, {256}, 0, 25, 256}, run_fir,
                    &arguments.geometry, sizeof arguments);
    return benchmark_repeat(&benchmark, options->passes, error);
}

/* A warp's 32 random lookups reach nearly every sector of the S-box, so each reads all of it. */
static bool run_aes(const void *data, const WarpPosition *at, Emitter *out)
{
    const Arguments *arguments = data;
    uint64_t first = 0,
             words = (uint64_t)warp_items(&arguments->geometry, at, &first) * AES_BLOCK_WORDS;
    if (!words)
        return false;
    if (!at->step) {
        emit_floats(out, OP_READ, 0x10, arguments->out, first * AES_BLOCK_WORDS, words);
        emit_scalar(out, at, 0x20, arguments->in, 0);
        emit_op(out, op_simple(OP_WAIT));
    }
    for (uint64_t i = 0; i < SBOX_LOOKUPS; i++)
        emit_floats(out, OP_READ, 0x100 + 0x10 * i, arguments->table, 0, SBOX_WORDS);
    emit_floats(out, OP_READ, 0x200, arguments->in, (at->step + 1) * AES_BLOCK_WORDS,
                AES_BLOCK_WORDS);
    emit_arithmetic(out, &arguments->geometry, 220);
    if (at->step + 1 < AES_ROUNDS)
        return true;
    emit_floats(out, OP_WRITE, 0x210, arguments->out, first * AES_BLOCK_WORDS, words);
    return false;
}

static bool build_aes(Trace *trace, const void *data, GError **error)
{
    const BenchmarkOptions *options = data;
    uint64_t blocks = MAX(options->bytes / FLOAT_BYTES / AES_BLOCK_WORDS, 1);
    g_auto(Benchmark) benchmark = benchmark_begin(trace);
    Arguments arguments = {.out = benchmark_input(&benchmark, "data", blocks * AES_BLOCK_WORDS)};
    arguments.in = benchmark_input(&benchmark, "key", (uint64_t)(AES_ROUNDS + 1) * AES_BLOCK_WORDS);
    arguments.table = benchmark_input(&benchmark, "sbox", SBOX_WORDS);
    benchmark_queue(&benchmark, (NdRange){"aes", {blocks}, {64}, 0, 240, 3080}, run_aes,
                    &arguments.geometry, sizeof arguments);
    return benchmark_repeat(&benchmark, options->passes, error);
}

static void emit_fft_points(Emitter *out, OpKind kind, uint64_t pc, uint64_t array,
                            const WarpPosition *at)
{
    const uint64_t warp_words = (uint64_t)2 * WARP_LANES;
    for (uint64_t i = 0; i < FFT_LOADS; i++)
        emit_floats(out, kind, pc + 0x10 * i, array,
                    at->cta * FFT_GROUP_WORDS + (2 * i + at->warp) * warp_words, warp_words);
}

static bool run_fft(const void *data, const WarpPosition *at, Emitter *out)
{
    const Arguments *arguments = data;
    emit_fft_points(out, OP_READ, 0x10, arguments->out, at);
    for (int i = 0; i < FFT_BARRIERS; i++) {
        emit_arithmetic(out, &arguments->geometry, FFT_STAGE_INSTRUCTIONS);
        emit_op(out, op_simple(OP_BAR));
    }
    emit_fft_points(out, OP_WRITE, 0x100, arguments->out, at);
    return false;
}

static bool build_fft(Trace *trace, const void *data, GError **error)
{
    const BenchmarkOptions *options = data;
    uint64_t groups = MAX(options->bytes / FLOAT_BYTES / FFT_GROUP_WORDS, 1);
    g_auto(Benchmark) benchmark = benchmark_begin(trace);
    Arguments arguments = {.out = benchmark_input(&benchmark, "points", groups * FFT_GROUP_WORDS)};
    benchmark_queue(&benchmark, (NdRange){"fft", {groups * 64}, {64}, 0, 16, 1540}, run_fft,
                    &arguments.geometry, sizeof arguments);
    return benchmark_repeat(&benchmark, options->passes, error);
}

static const Setting parameters[] = {
    FOOTPRINT_PARAMETER(BenchmarkOptions, "1MiB"),
    PASSES_PARAMETER(BenchmarkOptions, "1", "Launches"),
    {0},
};

static const Setting fft_parameters[] = {
    FOOTPRINT_PARAMETER(BenchmarkOptions, "1MiB"),
    PASSES_PARAMETER(BenchmarkOptions, "2", "Launches"),
    {0},
};

const Workload relu_workload = {"relu", "MGPUSim's ReLU: one load and one store for each element",
                                parameters, sizeof(BenchmarkOptions), build_relu};
const Workload fir_workload = {"fir", "MGPUSim's FIR: a filter of 16 taps", parameters,
                               sizeof(BenchmarkOptions), build_fir};
const Workload aes_workload = {"aes", "MGPUSim's AES: encrypts in place, with one shared S-box",
                               parameters, sizeof(BenchmarkOptions), build_aes};
const Workload fft_workload = {"fft", "MGPUSim's FFT: transforms of 512 points, a page each",
                               fft_parameters, sizeof(BenchmarkOptions), build_fft};
