/* GPU 0 fills buffers in turn, and every other GPU reads each one whole. Events keep a buffer from
 * being read before it is full, or refilled before it has been read. */
#include "traces/workloads/toolkit/elementwise.h"

enum { MOST_BUFFERS = 64 };

typedef struct {
    uint64_t bytes, gpus, buffers, instructions, passes;
} Options;

/* Party 0 produces. Each has its own stream, so that two still overlap on one GPU. */
static Queue queue_of(const Options *options, uint64_t party)
{
    return (Queue){options->gpus > 1 ? (int)party : 0, party + 1};
}

static void add_pass(Program *program, const Options *options, uint64_t pass, uint64_t slot,
                     uint64_t parties, const AddressRange *buffers)
{
    uint64_t first_event = slot * parties;
    Queue producer = queue_of(options, 0);
    Elementwise produce = {.bytes = options->bytes,
                           .writes = {buffers[slot].address},
                           .instructions = options->instructions};
    Elementwise consume = {.bytes = options->bytes,
                           .reads = {buffers[slot].address},
                           .instructions = options->instructions};
    for (uint64_t party = 1; party < parties && pass >= options->buffers; party++)
        program_await(program, producer, "consumed", first_event + party);
    program_enqueue(program, producer, elementwise_kernel(program, "produce", produce));
    program_record(program, producer, "produced", slot);
    TraceItem kernel = elementwise_kernel(program, "consume", consume);
    for (uint64_t party = 1; party < parties; party++) {
        Queue consumer = queue_of(options, party);
        program_await(program, consumer, "produced", slot);
        program_enqueue(program, consumer, kernel);
        program_record(program, consumer, "consumed", first_event + party);
    }
}

static bool build(Trace *trace, const void *data, GError **error)
{
    const Options *options = data;
    uint64_t parties = MAX(2, options->gpus);
    double launches = (double)(options->passes * parties);
    if (!program_check_size(launches * (double)options->bytes / VECTOR_ACCESS_BYTES, launches,
                            error))
        return false;
    Program program = program_begin(trace);
    AddressRange buffers[MOST_BUFFERS] = {0};
    for (uint64_t slot = 0; slot < options->buffers; slot++)
        buffers[slot] = program_allocate_numbered(&program, "buffer", slot, options->bytes);
    for (uint64_t pass = 0, slot = 0; pass < options->passes; pass++) {
        add_pass(&program, options, pass, slot, parties, buffers);
        slot = slot + 1 < options->buffers ? slot + 1 : 0;
    }
    return true;
}

static const Setting parameters[] = {
    BYTES_PARAMETER(Options, "16MiB", "Size of each buffer"),
    GPUS_PARAMETER(Options, "2",
                   "The producer's GPU and a GPU per consumer; with 1, both share it"),
    SETTING_COUNT(Options, buffers, "buffers", "2", 1, MOST_BUFFERS,
                  "Buffers used in turn; with more than one, the producer runs ahead"),
    INSTRUCTIONS_PARAMETER(Options),
    PASSES_PARAMETER(Options, "8", "Buffers produced and consumed"),
    {0},
};

const Workload producer_consumer_workload = {
    "producer-consumer", "One GPU fills buffers that the others read, ordered by events",
    parameters, sizeof(Options), build};
