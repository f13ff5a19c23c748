#include "traces/workloads/mgpusim/benchmark.h"

/* Arithmetic is timed as on four of MGPUSim's GPUs: a compute unit retires one instruction of a
 * wavefront each nanosecond. */
enum { COMPUTE_UNITS = 256, WAVEFRONTS_PER_UNIT = 40, LOCAL_BYTES_PER_UNIT = 65536 };
enum { PAGE_BYTES = 4096, REGISTERS = 32 };

Benchmark benchmark_begin(Trace *trace)
{
    return (Benchmark){.program = program_begin(trace),
                       .kernels = g_array_new(FALSE, FALSE, sizeof(TraceItem))};
}

void benchmark_clear(Benchmark *benchmark)
{
    g_array_unref(benchmark->kernels);
}

bool benchmark_require_bytes(uint64_t bytes, uint64_t least_bytes, GError **error)
{
    return bytes >= least_bytes ||
           fail_input(error, "bytes must be at least %" PRIu64, least_bytes);
}

uint64_t benchmark_array(Benchmark *benchmark, const char *name, uint64_t words)
{
    uint64_t bytes = divide_up(words * FLOAT_BYTES, PAGE_BYTES) * PAGE_BYTES;
    return program_allocate_packed(&benchmark->program, name, bytes).address;
}

uint64_t benchmark_input(Benchmark *benchmark, const char *name, uint64_t words)
{
    uint64_t address = benchmark_array(benchmark, name, words);
    program_host_write(&benchmark->program, (AddressRange){address, words * FLOAT_BYTES});
    return address;
}

static uint32_t resident_wavefronts(const Launch *shape)
{
    uint64_t wavefronts = divide_up(launch_warps_per_cta(shape), 2);
    uint64_t groups =
        MIN(divide_up(launch_ctas(shape), COMPUTE_UNITS), WAVEFRONTS_PER_UNIT / wavefronts);
    if (shape->shared_bytes)
        groups = MIN(groups, LOCAL_BYTES_PER_UNIT / shape->shared_bytes);
    return (uint32_t)(groups * wavefronts);
}

void benchmark_queue(Benchmark *benchmark, NdRange range, WarpProgram program, Geometry *arguments,
                     size_t argument_bytes)
{
    uint32_t height = MAX(range.group[1], 1);
    uint64_t across = divide_up(range.items[0], range.group[0]);
    uint64_t down = divide_up(MAX(range.items[1], 1), height);
    benchmark->has_too_many_groups |= MAX(across, down) > UINT32_MAX;
    if (benchmark->has_too_many_groups)
        return;
    Launch shape = {.grid = {(uint32_t)across, (uint32_t)down, 1},
                    .block = {range.group[0], height, 1},
                    .registers = REGISTERS,
                    .shared_bytes = range.local_bytes};
    *arguments = (Geometry){range.items[0], across, launch_warps_per_cta(&shape),
                            resident_wavefronts(&shape)};
    double warps = (double)launch_ctas(&shape) * arguments->warps_per_group;
    shape.instructions = (uint64_t)MIN(warps * (range.accesses + range.arithmetic), 0x1p62);
    benchmark->accesses += warps * range.accesses;
    TraceItem kernel = program_shaped_kernel(&benchmark->program, range.name, shape, program,
                                             arguments, argument_bytes);
    g_array_append_val(benchmark->kernels, kernel);
}

bool benchmark_launch(Benchmark *benchmark, uint64_t launches, GError **error)
{
    GArray *kernels = benchmark->kernels;
    if (benchmark->has_too_many_groups)
        return fail_input(error, "bytes is too large: a launch would pass 2^32 work-groups");
    if (!program_check_size(benchmark->accesses * (double)launches / kernels->len, (double)launches,
                            error))
        return false;
    for (uint64_t i = 0; i < launches; i++)
        trace_add(benchmark->program.trace, &g_array_index(kernels, TraceItem, i % kernels->len));
    g_array_set_size(kernels, 0);
    benchmark->accesses = 0;
    return true;
}

void emit_rows(Emitter *out, OpKind kind, uint64_t pc, uint64_t array, uint64_t index,
               uint32_t words, uint32_t rows, uint64_t pitch_words)
{
    const uint32_t sector_words = SECTOR_BYTES / FLOAT_BYTES;
    if (!words || !rows)
        return;
    if (rows > 1 && pitch_words > words && (index | words | pitch_words) % sector_words == 0) {
        TraceRun run = {array + index * FLOAT_BYTES, (int64_t)(pitch_words * FLOAT_BYTES),
                        words * FLOAT_BYTES, rows};
        emit_runs(out, kind, pc, &run, 1);
        return;
    }
    uint64_t addresses[WARP_LANES];
    for (uint32_t row = 0; row < rows; row++)
        addresses[row] = array + (index + row * pitch_words) * FLOAT_BYTES;
    emit_lanes(out, kind, pc, addresses, rows, words * FLOAT_BYTES);
}

void emit_words(Emitter *out, OpKind kind, uint64_t pc, uint64_t array, uint64_t *words,
                uint32_t lanes)
{
    uint32_t active = 0;
    for (uint32_t lane = 0; lane < lanes; lane++)
        if (words[lane] != NO_WORD)
            words[active++] = array + words[lane] * FLOAT_BYTES;
    emit_lanes(out, kind, pc, words, active, FLOAT_BYTES);
}
