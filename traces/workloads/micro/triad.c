/* STREAM triad, a[i] = b[i] + s * c[i], with a thread per float. */
#include "traces/workloads/toolkit/program.h"

enum { INIT_CPU, INIT_INPUTS, INIT_GPU };
static const char *const init_names[] = {"cpu", "inputs", "gpu", NULL};

typedef struct {
    uint64_t bytes, passes, init, read_back;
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

static bool state_group(const void *data, const GroupPosition *at, StatedStep *out)
{
    const Arguments *arguments = data;
    uint64_t bytes = arguments->elements * FLOAT_BYTES,
             per_warp = (uint64_t)WARP_LANES * FLOAT_BYTES;
    state_stream(out, at, OP_READ, (AddressRange){arguments->b, bytes}, per_warp);
    state_stream(out, at, OP_READ, (AddressRange){arguments->c, bytes}, per_warp);
    state_stream(out, at, OP_WRITE, (AddressRange){arguments->a, bytes}, per_warp);
    return false;
}

static bool build(Trace *trace, const void *data, GError **error)
{
    const Options *options = data;
    uint64_t elements = options->bytes / FLOAT_BYTES;
    double passes = (double)options->passes;
    if (!program_check_size(3 * passes * (double)elements / WARP_LANES, passes, error))
        return false;
    Program program = program_begin(trace);
    AddressRange a = program_allocate(&program, "a", options->bytes);
    AddressRange b = program_allocate(&program, "b", options->bytes);
    AddressRange c = program_allocate(&program, "c", options->bytes);
    void (*initialise)(Program *, AddressRange) =
        options->init == INIT_GPU ? program_fill : program_host_write;
    if (options->init != INIT_INPUTS)
        initialise(&program, a);
    initialise(&program, b);
    initialise(&program, c);
    Arguments arguments = {a.address, b.address, c.address, elements};
    TraceItem kernel = program_stated_kernel(&program, "triad", shape_of_threads(elements, 16),
                                             run_warp, state_group, &arguments, sizeof arguments);
    program_repeat(&program, &kernel, options->passes);
    if (options->read_back)
        program_host_read(&program, a);
    return true;
}

static const Setting parameters[] = {
    BYTES_PARAMETER(Options, "64MiB", "Size of each of the three arrays"),
    PASSES_PARAMETER(Options, "1", "Launches"),
    SETTING_CHOICE(init_names, Options, init, "init", "cpu",
                   "Who fills the arrays: the CPU all three, the CPU only b and c, or the GPU"),
    SETTING_SWITCH(Options, read_back, "read_back", "off", "The CPU reads the result"),
    {0},
};

const Workload triad_workload = {
    "triad", "Streams through three arrays that the CPU filled: a[i] = b[i] + s * c[i]", parameters,
    sizeof(Options), build};
