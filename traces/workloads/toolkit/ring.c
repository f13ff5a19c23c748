#include "traces/workloads/toolkit/ring.h"

#include "traces/workloads/toolkit/elementwise.h"

/* Makes each GPU wait for the work so far of the one `distance` places on. */
static void await_neighbours(Program *program, uint64_t gpus, uint64_t distance)
{
    for (uint64_t gpu = 0; gpu < gpus; gpu++)
        program_record(program, (Queue){(int)gpu, 0}, "ring", gpu);
    for (uint64_t gpu = 0; gpu < gpus; gpu++)
        program_await(program, (Queue){(int)gpu, 0}, "ring", (gpu + distance) % gpus);
}

static uint64_t chunk_start(uint64_t chunk, uint64_t bytes, uint64_t gpus)
{
    uint64_t accesses = divide_up(bytes, VECTOR_ACCESS_BYTES);
    return MIN(bytes, accesses * chunk / gpus * VECTOR_ACCESS_BYTES);
}

/* Chunk c leaves GPU c and moves on a GPU each step: once round to be summed, then once more to be
 * copied. */
void ring_all_reduce(Program *program, const AddressRange *buffers, uint64_t gpus)
{
    if (gpus == 1)
        return;
    for (uint64_t step = 1; step <= 2 * (gpus - 1); step++) {
        await_neighbours(program, gpus, gpus - 1);
        bool sums = step < gpus;
        for (uint64_t gpu = 0; gpu < gpus; gpu++) {
            uint64_t chunk = (gpu + 2 * gpus - step) % gpus;
            uint64_t start = chunk_start(chunk, buffers->bytes, gpus);
            uint64_t own = buffers[gpu].address + start;
            Elementwise work = {
                .bytes = chunk_start(chunk + 1, buffers->bytes, gpus) - start,
                .reads = {buffers[(gpu + gpus - 1) % gpus].address + start, sums ? own : 0},
                .writes = {own}};
            if (work.bytes)
                program_enqueue(
                    program, (Queue){(int)gpu, 0},
                    elementwise_kernel(program, sums ? "reduce_scatter" : "all_gather", work));
        }
    }
    await_neighbours(program, gpus, 1);
}

double ring_accesses(uint64_t bytes, uint64_t gpus)
{
    return 5 * (double)(gpus - 1) * (double)bytes / VECTOR_ACCESS_BYTES;
}

double ring_launches(uint64_t gpus)
{
    return (double)(2 * (gpus - 1) * gpus);
}
