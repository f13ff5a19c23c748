/* Thread i touches the float at i * stride. */
#include "traces/workloads/toolkit/program.h"

enum { ACCESS_READ, ACCESS_WRITE, ACCESS_UPDATE };
static const char *const access_names[] = {"read", "write", "update", NULL};

typedef struct {
    uint64_t bytes, stride_bytes, access, passes;
} Options;

typedef struct {
    uint64_t array, threads, stride_bytes, access;
} Arguments;

static bool run_warp(const void *data, const WarpPosition *at, Emitter *out)
{
    const Arguments *arguments = data;
    uint64_t first = 0, stride_bytes = arguments->stride_bytes;
    uint32_t lanes = warp_elements(at, arguments->threads, &first);
    uint64_t address = arguments->array + first * stride_bytes;
    if (arguments->access != ACCESS_WRITE)
        emit_strided(out, OP_READ, 0x10, address, lanes, stride_bytes);
    if (arguments->access != ACCESS_READ)
        emit_strided(out, OP_WRITE, 0x20, address, lanes, stride_bytes);
    return false;
}

static bool build(Trace *trace, const void *data, GError **error)
{
    const Options *options = data;
    if (options->stride_bytes % FLOAT_BYTES)
        return fail_input(error, "stride must be a multiple of %d bytes", FLOAT_BYTES);
    uint64_t threads = (options->bytes - FLOAT_BYTES) / options->stride_bytes + 1;
    double passes = (double)options->passes;
    if (!program_check_size(passes * (double)threads / WARP_LANES, passes, error))
        return false;
    Program program = program_begin(trace);
    AddressRange array = program_allocate(&program, "array", options->bytes);
    program_host_write(&program, array);
    Arguments arguments = {array.address, threads, options->stride_bytes, options->access};
    TraceItem kernel = program_shaped_kernel(&program, "strided", shape_of_threads(threads, 16),
                                             run_warp, &arguments, sizeof arguments);
    program_repeat(&program, &kernel, options->passes);
    return true;
}

static const Setting parameters[] = {
    BYTES_PARAMETER(Options, "256MiB", "Size of the array"),
    SETTING_BYTES(Options, stride_bytes, "stride", "256", FLOAT_BYTES, LARGEST_ARRAY_BYTES,
                  "Distance between neighbouring threads, a multiple of 4 bytes"),
    SETTING_CHOICE(access_names, Options, access, "access", "read",
                   "What a thread does to its float"),
    PASSES_PARAMETER(Options, "1", "Launches"),
    {0},
};

const Workload strided_workload = {
    "strided", "Touches one float in every stride of an array that the CPU filled", parameters,
    sizeof(Options), build};
