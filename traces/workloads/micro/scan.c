/* A kernel reads or writes one array, which the CPU filled, under a choice of hints. */
#include "traces/workloads/toolkit/grid_loop.h"
#include "traces/workloads/toolkit/sampling.h"

static const char *const order_names[] = {"ascending", "shuffled", "random", NULL};
static const char *const access_names[] = {"read", "write", NULL};

typedef struct {
    uint64_t bytes, writes, order, group, touches, stride_bytes, ctas, threads, memory;
    uint64_t prefers_cpu, accessed_by, piece_bytes, passes, seed, turn_ps;
} Options;

static void advise(Program *program, AddressRange array, AdviceKind kind, int place)
{
    TraceItem item = trace_item(ITEM_ADVISE);
    item.range = array;
    item.advice.kind = kind;
    item.place = place;
    trace_add(program->trace, &item);
}

static TraceItem make_kernel(Program *program, const Options *options, AddressRange range)
{
    uint64_t elements = (range.bytes - FLOAT_BYTES) / options->stride_bytes + 1;
    GridLoop loop = {.elements = elements,
                     .element_bytes = FLOAT_BYTES,
                     .stride_bytes = options->stride_bytes,
                     .ctas = options->ctas,
                     .threads = options->threads,
                     .has_own_turn = options->turn_ps != SETTING_AUTO,
                     .turn_ns = options->turn_ps / PS_PER_NS,
                     .order = (ElementOrder)options->order,
                     .group = MIN(options->group, elements),
                     .seed = sample_first_counter(options->seed, 0, 1)};
    loop.places = elements / loop.group;
    if (loop.order != ORDER_ASCENDING)
        loop.elements =
            (options->touches == SETTING_AUTO ? loop.places : options->touches) * loop.group;
    *(options->writes ? &loop.write : loop.reads) = range.address;
    return grid_loop_kernel(program, "scan", loop);
}

/* Two streams take turns, so that one piece is fetched while the one before is used. */
static void add_pieces(Program *program, const Options *options, AddressRange array)
{
    for (uint64_t offset = 0, piece = 0; offset + FLOAT_BYTES <= array.bytes;
         offset += options->piece_bytes, piece++) {
        AddressRange range = {array.address + offset,
                              MIN(options->piece_bytes, array.bytes - offset)};
        Queue queue = {NO_GPU, 1 + piece % 2};
        program_prefetch(program, queue, range, 0);
        program_enqueue(program, queue, make_kernel(program, options, range));
    }
}

static bool build(Trace *trace, const void *data, GError **error)
{
    const Options *options = data;
    bool in_pieces = options->piece_bytes != SETTING_AUTO;
    uint64_t elements = 0;
    if (!grid_loop_count(options->bytes, FLOAT_BYTES, options->stride_bytes, &elements, error))
        return false;
    double passes = (double)options->passes;
    double pieces = in_pieces ? (double)divide_up(options->bytes, options->piece_bytes) : 1;
    double threads = options->touches == SETTING_AUTO
                         ? (double)elements
                         : pieces * (double)options->touches * (double)options->group;
    if (!program_check_size(passes * threads / (double)MIN(options->threads, WARP_LANES),
                            passes * pieces, error))
        return false;
    if (options->touches != SETTING_AUTO && options->order != ORDER_RANDOM)
        return fail_input(error, "touches needs order=random");
    if (in_pieces && options->piece_bytes % FLOAT_BYTES)
        return fail_input(error, "piece must be a multiple of %d bytes", FLOAT_BYTES);
    Program program = program_begin(trace);
    AddressRange array = program_allocate_kind(&program, "array", options->bytes,
                                               (MemoryKind)options->memory, NO_GPU);
    if (options->prefers_cpu)
        advise(&program, array, ADVICE_PREFERRED, PLACE_CPU);
    if (options->accessed_by)
        advise(&program, array, ADVICE_ACCESSED_BY, 0);
    program_host_write(&program, array);
    program_mark(&program, "start");
    TraceItem kernel = make_kernel(&program, options, array);
    for (uint64_t pass = 0; pass < options->passes; pass++) {
        if (in_pieces)
            add_pieces(&program, options, array);
        else
            program_repeat(&program, &kernel, 1);
        program_mark(&program, "end");
    }
    return true;
}

static const Setting parameters[] = {
    BYTES_PARAMETER(Options, "64MiB", "Size of the array"),
    SETTING_CHOICE(access_names, Options, writes, "access", "read",
                   "What a thread does to its float"),
    SETTING_BYTES(Options, stride_bytes, "stride", "4", FLOAT_BYTES, LARGEST_ARRAY_BYTES,
                  "Distance between the floats used, a multiple of 4 bytes"),
    SETTING_CHOICE(
        order_names, Options, order, "order", "ascending",
        "Every place in order, every place once in a shuffle, or places drawn at random"),
    SETTING_COUNT(Options, group, "group", "1", 1, WARP_LANES,
                  "Out of order: threads that go to one place, on neighbouring floats"),
    SETTING_QUANTITY(UNIT_COUNT, SETTING_MAY_BE_AUTO, Options, touches, "touches", "auto", 1,
                     UINT64_C(1) << 40, "Places drawn per launch; auto is as many as there are"),
    CTAS_PARAMETER(Options, "auto"),
    THREADS_PARAMETER(Options),
    SETTING_QUANTITY(UNIT_TIME, SETTING_MAY_BE_AUTO, Options, turn_ps, "turn", "auto", 0, PS_PER_MS,
                     "A warp's arithmetic between turns of the loop; auto is a few instructions"),
    MEMORY_PARAMETER(Options),
    SETTING_SWITCH(Options, prefers_cpu, "preferred_cpu", "off",
                   "Advise that the CPU is the preferred location"),
    SETTING_SWITCH(Options, accessed_by, "accessed_by", "off", "Advise that GPU 0 accesses it"),
    SETTING_QUANTITY(UNIT_BYTES, SETTING_MAY_BE_AUTO, Options, piece_bytes, "piece", "auto",
                     4 * KIB, LARGEST_ARRAY_BYTES,
                     "Prefetch and launch in pieces of this size, on two streams; auto does not"),
    PASSES_PARAMETER(Options, "1", "Scans, after the mark start and each before a mark named end"),
    SEED_PARAMETER(Options, "Seed of the order"),
    {0},
};

const Workload scan_workload = {
    "scan", "Micro-benchmark: reads or writes one array, in order or not, with a choice of hints",
    parameters, sizeof(Options), build};
