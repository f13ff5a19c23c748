/* c = a + b, in the many forms in which tutorials and benchmarks have timed it. */
#include "traces/workloads/toolkit/grid_loop.h"

enum { INIT_TOGETHER, INIT_INPUTS, INIT_ALL, INIT_GPU, INIT_NONE };
static const char *const init_names[] = {"together", "inputs", "all", "gpu", "none", NULL};

enum { PREFETCH_OFF, PREFETCH_INPUTS, PREFETCH_ALL };
static const char *const prefetch_names[] = {"off", "inputs", "all", NULL};

enum { READ_OFF, READ_RESULT, READ_ALL };
static const char *const read_names[] = {"off", "result", "all", NULL};

enum { MOST_ARRAYS = MOST_LOOP_READS + 1 };

typedef struct {
    uint64_t bytes, inputs, in_place, element_bytes, stride_bytes, ctas, threads, memory, pooled;
    uint64_t init, prefetch, passes, prefetch_back, read_back, reads;
} Options;

static void allocate_arrays(Program *program, const Options *options, AddressRange *arrays,
                            uint32_t count)
{
    static const char *const names[MOST_ARRAYS] = {"a", "b", "c"};
    MemoryKind kind = (MemoryKind)options->memory;
    uint64_t slot_bytes = divide_up(options->bytes, 512) * 512;
    AddressRange pool = {0};
    if (options->pooled)
        pool =
            program_allocate_kind(program, "pool", MAX(2 * MIB, count * slot_bytes), kind, NO_GPU);
    for (uint32_t i = 0; i < MIN(count, MOST_ARRAYS); i++)
        arrays[i] = options->pooled
                        ? (AddressRange){pool.address + i * slot_bytes, options->bytes}
                        : program_allocate_kind(program, names[i], options->bytes, kind, NO_GPU);
}

static void initialise(Program *program, const Options *options, const AddressRange *arrays,
                       uint32_t count, GridLoop loop)
{
    if (options->init == INIT_TOGETHER && options->inputs)
        program_host_together(program, arrays, (uint32_t)options->inputs, true);
    if (options->init == INIT_INPUTS || options->init == INIT_ALL)
        for (uint32_t i = 0; i < (options->init == INIT_ALL ? count : options->inputs); i++)
            program_host_write(program, arrays[i]);
    if (options->init == INIT_GPU && options->inputs) {
        loop.reads_are_writes = true;
        loop.write = 0;
        TraceItem kernel = grid_loop_kernel(program, "init", loop);
        program_repeat(program, &kernel, 1);
    }
}

static bool build(Trace *trace, const void *data, GError **error)
{
    const Options *options = data;
    GridLoop loop = {.element_bytes = options->element_bytes,
                     .stride_bytes = options->stride_bytes == SETTING_AUTO ? options->element_bytes
                                                                           : options->stride_bytes,
                     .ctas = options->ctas,
                     .threads = options->threads};
    double passes = (double)options->passes;
    if (!grid_loop_count(options->bytes, loop.element_bytes, loop.stride_bytes, &loop.elements,
                         error) ||
        !program_check_size(passes * (double)(loop.elements * (options->inputs + 1)) /
                                (double)MIN(options->threads, WARP_LANES),
                            passes + 4 * (double)options->reads, error))
        return false;
    if (options->in_place && !options->inputs)
        return fail_input(error, "in_place needs an input");
    Program program = program_begin(trace);
    uint32_t count = (uint32_t)options->inputs + !options->in_place;
    AddressRange arrays[MOST_ARRAYS] = {0}, *result = &arrays[count - 1];
    allocate_arrays(&program, options, arrays, count);
    for (uint32_t i = 0; i < options->inputs; i++)
        loop.reads[i] = arrays[i].address;
    loop.write = result->address;
    initialise(&program, options, arrays, count, loop);
    for (uint32_t i = 0; i < count; i++)
        if (options->prefetch == PREFETCH_ALL ||
            (options->prefetch == PREFETCH_INPUTS && i < options->inputs))
            program_prefetch(&program, ALL_GPUS, arrays[i], 0);
    program_mark(&program, "start");
    TraceItem kernel = grid_loop_kernel(&program, "add", loop);
    program_repeat(&program, &kernel, options->passes);
    program_mark(&program, "end");
    if (options->prefetch_back)
        program_prefetch(&program, ALL_GPUS, *result, PLACE_CPU);
    for (uint64_t i = 0; options->read_back != READ_OFF && i < options->reads; i++) {
        bool all = options->read_back == READ_ALL;
        program_host_together(&program, all ? arrays : result, all ? count : 1, false);
        program_mark(&program, "read");
    }
    return true;
}

static const Setting parameters[] = {
    BYTES_PARAMETER(Options, "4MiB", "Size of each array"),
    SETTING_COUNT(Options, inputs, "inputs", "2", 0, MOST_LOOP_READS, "Arrays that are read"),
    SETTING_SWITCH(Options, in_place, "in_place", "off", "The result replaces the last input"),
    ELEMENT_PARAMETER(Options),
    SETTING_QUANTITY(UNIT_BYTES, SETTING_MAY_BE_AUTO, Options, stride_bytes, "stride", "auto",
                     FLOAT_BYTES, LARGEST_ARRAY_BYTES,
                     "Distance between the elements used; auto uses all"),
    CTAS_PARAMETER(Options, "auto"),
    THREADS_PARAMETER(Options),
    MEMORY_PARAMETER(Options),
    SETTING_SWITCH(Options, pooled, "pooled", "off",
                   "The arrays adjoin in one range of at least 2MiB, as CUDA pools small ones"),
    SETTING_CHOICE(init_names, Options, init, "init", "together",
                   "The CPU fills the inputs in one loop, the inputs in turn, or all arrays in "
                   "turn; a kernel fills the inputs; or nobody does"),
    SETTING_CHOICE(prefetch_names, Options, prefetch, "prefetch", "off",
                   "What is prefetched to the GPU before the first launch"),
    PASSES_PARAMETER(Options, "1", "Launches, all between the marks start and end"),
    SETTING_SWITCH(Options, prefetch_back, "prefetch_back", "off",
                   "The result is then prefetched to the CPU"),
    SETTING_CHOICE(read_names, Options, read_back, "read_back", "off",
                   "What the CPU reads at the end, in one loop"),
    SETTING_COUNT(Options, reads, "reads", "1", 1, 1000,
                  "Times that it does so, each before a mark named read"),
    {0},
};

const Workload vector_workload = {
    "vector",
    "Micro-benchmark: c[i] = a[i] + b[i], with a choice of launch shape, filling and hints",
    parameters, sizeof(Options), build};
