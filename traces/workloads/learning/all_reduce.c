/* Each GPU fills a buffer of its own, and a ring leaves the sum of them all in each. */
#include "traces/workloads/toolkit/elementwise.h"
#include "traces/workloads/toolkit/ring.h"

typedef struct {
    uint64_t bytes, gpus, passes;
} Options;

static bool build(Trace *trace, const void *data, GError **error)
{
    const Options *options = data;
    uint64_t gpus = options->gpus;
    double passes = (double)options->passes,
           fill_accesses = (double)(gpus * options->bytes) / VECTOR_ACCESS_BYTES;
    if (!program_check_size(passes * (fill_accesses + ring_accesses(options->bytes, gpus)),
                            passes * ((double)gpus + ring_launches(gpus)), error))
        return false;
    Program program = program_begin(trace);
    AddressRange buffers[TRACE_MOST_GPUS];
    TraceItem producers[TRACE_MOST_GPUS];
    for (uint64_t gpu = 0; gpu < gpus; gpu++) {
        buffers[gpu] = program_allocate_numbered(&program, "buffer", gpu, options->bytes);
        producers[gpu] = elementwise_kernel(
            &program, "produce",
            (Elementwise){.bytes = options->bytes, .writes = {buffers[gpu].address}});
    }
    for (uint64_t pass = 0; pass < options->passes; pass++) {
        for (uint64_t gpu = 0; gpu < gpus; gpu++)
            program_enqueue(&program, (Queue){(int)gpu, 0}, producers[gpu]);
        ring_all_reduce(&program, buffers, gpus);
    }
    return true;
}

static const Setting parameters[] = {
    BYTES_PARAMETER(Options, "16MiB", "Size of each GPU's buffer"),
    GPUS_PARAMETER(Options, "4", "GPUs in the ring"),
    PASSES_PARAMETER(Options, "2", "All-reduces, each of freshly written buffers"),
    {0},
};

const Workload all_reduce_workload = {"all-reduce", "Sums a buffer across GPUs round a ring",
                                      parameters, sizeof(Options), build};
