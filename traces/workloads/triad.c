/* STREAM triad, a[i] = b[i] + s * c[i], with a thread per float. */
#include "traces/workloads/program.h"

typedef struct {
    uint64_t bytes, passes;
} Options;

typedef struct {
    uint64_t a, b, c, elements;
} Arguments;

static bool run_warp(const void *data, const WarpPosition *at, Emitter *out)
{
    const Arguments *arguments = data;
    uint64_t first = 0;
    uint64_t bytes = (uint64_t)warp_elements(at, arguments->elements, &first) * FLOAT_BYTES;
    if (bytes) {
        emit_range(out, OP_READ, 0x10, arguments->b + first * FLOAT_BYTES, bytes);
        emit_range(out, OP_READ, 0x20, arguments->c + first * FLOAT_BYTES, bytes);
        emit_range(out, OP_WRITE, 0x30, arguments->a + first * FLOAT_BYTES, bytes);
    }
    return false;
}

static bool build(Trace *trace, const void *data, GError **error G_GNUC_UNUSED)
{
    const Options *options = data;
    Program program = program_begin(trace);
    AddressRange a = program_allocate(&program, "a", options->bytes);
    AddressRange b = program_allocate(&program, "b", options->bytes);
    AddressRange c = program_allocate(&program, "c", options->bytes);
    program_host_write(&program, a);
    program_host_write(&program, b);
    program_host_write(&program, c);
    Arguments arguments = {a.address, b.address, c.address, options->bytes / FLOAT_BYTES};
    TraceItem kernel =
        program_kernel(&program, "triad", divide_up(arguments.elements, THREADS_PER_CTA),
                       THREADS_PER_CTA, run_warp, &arguments, sizeof arguments);
    for (uint64_t pass = 0; pass < options->passes; pass++)
        trace_add(trace, &kernel);
    return true;
}

static const Setting parameters[] = {
    SETTING_BYTES(Options, bytes, "bytes", "64MiB", FLOAT_BYTES, 2 * TIB,
                  "Size of each of the three arrays"),
    SETTING_COUNT(Options, passes, "passes", "1", 1, 1000000, "Launches"),
    {0},
};

const Workload triad_workload = {
    "triad", "Streams through three arrays that the CPU filled: a[i] = b[i] + s * c[i]", parameters,
    sizeof(Options), build};
