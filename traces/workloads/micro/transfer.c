/* The link and migration micro-benchmarks of Comm|Scope (Pearson et al., ICPE 2019). */
#include "traces/workloads/toolkit/grid_loop.h"

enum { BY_TOUCH, BY_CHASE, BY_PREFETCH, BY_READ, BY_WRITE };
static const char *const by_names[] = {"touch", "chase", "prefetch", "read", "write", NULL};

/* The index of each, less one, is its place. */
static const char *const place_names[] = {"cpu",  "gpu0", "gpu1", "gpu2", "gpu3",
                                          "gpu4", "gpu5", "gpu6", "gpu7", NULL};

enum { POINTER_BYTES = 8, TOUCH_CTAS = 256, STREAM_CTAS = 2048 };

typedef struct {
    uint64_t bytes, from, to, by, stride_bytes, memory, passes;
} Options;

typedef struct {
    uint64_t buffer, hops, stride_bytes;
} Chase;

static bool run_chase(const void *data, const WarpPosition *at, Emitter *out)
{
    const Chase *chase = data;
    bool more = at->step + 1 < chase->hops;
    emit_range(out, more ? OP_READ : OP_WRITE, more ? 0x10 : 0x20,
               chase->buffer + at->step * chase->stride_bytes, POINTER_BYTES);
    emit_op(out, op_simple(OP_WAIT));
    return more;
}

static TraceItem make_kernel(Program *program, const Options *options, uint64_t buffer,
                             uint64_t elements)
{
    if (options->by == BY_CHASE) {
        Chase chase = {buffer, elements, options->stride_bytes};
        Launch shape = {.grid = {1, 1, 1}, .block = {1, 1, 1}, .registers = 16};
        return program_shaped_kernel(program, "chase", shape, run_chase, &chase, sizeof chase);
    }
    bool touches = options->by == BY_TOUCH;
    GridLoop loop = {.elements = elements,
                     .element_bytes = POINTER_BYTES,
                     .stride_bytes = touches ? options->stride_bytes : POINTER_BYTES,
                     .ctas = touches ? TOUCH_CTAS : STREAM_CTAS,
                     .threads = THREADS_PER_CTA,
                     .lanes = touches ? 1 : WARP_LANES};
    *(options->by == BY_READ ? loop.reads : &loop.write) = buffer;
    return grid_loop_kernel(program, by_names[options->by], loop);
}

static void add_host_pass(Program *program, const Options *options, AddressRange buffer)
{
    TraceItem item = trace_item(ITEM_HOST);
    item.host = (HostAccess){&buffer, 1, 1, options->by <= BY_CHASE ? options->stride_bytes : 0,
                             options->by == BY_TOUCH || options->by == BY_WRITE};
    trace_add(program->trace, &item);
}

static bool build(Trace *trace, const void *data, GError **error)
{
    const Options *options = data;
    int from = (int)options->from - 1, to = (int)options->to - 1;
    bool strides = options->by <= BY_CHASE, migrates = options->memory == MEMORY_MANAGED;
    uint64_t elements = 0;
    double passes = (double)options->passes;
    if (!grid_loop_count(options->bytes, POINTER_BYTES,
                         strides ? options->stride_bytes : POINTER_BYTES, &elements, error) ||
        !program_check_size(passes * (double)elements / (strides ? 1 : WARP_LANES), 4 * passes,
                            error))
        return false;
    if (options->memory == MEMORY_DEVICE ? from == PLACE_CPU : !migrates && from != PLACE_CPU)
        return fail_input(error, "%s memory cannot be on %s; change from",
                          memory_kind_names[options->memory], place_names[options->from]);
    Program program = program_begin(trace);
    AddressRange buffer =
        program_allocate_kind(&program, "buffer", options->bytes, (MemoryKind)options->memory,
                              options->memory == MEMORY_DEVICE ? from : NO_GPU);
    if (options->memory != MEMORY_DEVICE)
        program_host_write(&program, buffer);
    /* The benchmark reports a steady state, in which both ends have held the buffer before. */
    if (migrates)
        program_prefetch(&program, ALL_GPUS, buffer, to);
    bool launches = to != PLACE_CPU && options->by != BY_PREFETCH;
    TraceItem kernel = {0};
    if (launches)
        kernel = make_kernel(&program, options, buffer.address, elements);
    for (uint64_t pass = 0; pass < options->passes; pass++) {
        if (migrates)
            program_prefetch(&program, ALL_GPUS, buffer, from);
        program_mark(&program, "start");
        if (launches)
            program_enqueue(&program, (Queue){MAX(from, to) > 0 ? to : NO_GPU, 0}, kernel);
        else if (options->by == BY_PREFETCH)
            program_prefetch(&program, ALL_GPUS, buffer, to);
        else
            add_host_pass(&program, options, buffer);
        program_mark(&program, "end");
    }
    return true;
}

static const Setting parameters[] = {
    BYTES_PARAMETER(Options, "64MiB", "Size of the buffer"),
    SETTING_CHOICE(place_names, Options, from, "from", "cpu", "Where the buffer is before a pass"),
    SETTING_CHOICE(place_names, Options, to, "to", "gpu0", "Who wants it"),
    SETTING_CHOICE(by_names, Options, by, "by", "touch",
                   "A store per stride, from 2048 warps or a CPU thread; a dependent load per "
                   "stride; one prefetch; or reading or writing all of it"),
    SETTING_BYTES(Options, stride_bytes, "stride", "4KiB", POINTER_BYTES, LARGEST_ARRAY_BYTES,
                  "For touch and chase, a multiple of 8 bytes"),
    MEMORY_PARAMETER(Options),
    PASSES_PARAMETER(Options, "1", "Transfers, each between the marks start and end"),
    {0},
};

const Workload transfer_workload = {
    "transfer", "Micro-benchmark: one processor takes a buffer that is resident on another",
    parameters, sizeof(Options), build};
