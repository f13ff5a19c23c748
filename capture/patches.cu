/* What the Sanitizer API calls as a thread starts, and before a memory instruction or barrier. */
#include "ring.h"

#include <sanitizer_patching.h>

#define PATCH extern "C" __device__ __noinline__ SanitizerPatchResult
#define HELPER static __device__ __forceinline__

enum { SHARED_BANKS = 32, BANK_BYTES = 4, BULK_BLOCK_BYTES = 16 };

HELPER unsigned thread_index()
{
    return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
}

/* Lanes that diverged can meet again in a patch, so they are grouped by pc. */
HELPER unsigned lanes_at(uint64_t pc)
{
    return __match_any_sync(__activemask(), (unsigned long long)pc);
}

HELPER bool leads(unsigned lanes)
{
    return thread_index() % RING_LANES == __ffs(lanes) - 1;
}

HELPER uint16_t slot_of(const RingArgument *argument)
{
    uint64_t grid_id;
    asm("mov.u64 %0, %%gridid;" : "=l"(grid_id));
    return (uint16_t)(grid_id & argument->grid_id_mask);
}

/* The host's count costs a trip over the link, so it is read only when the ring looks full. */
HELPER uint64_t reserve(Ring *ring)
{
    uint64_t number = atomicAdd(&ring->reserved, 1);
    while (number >= *(volatile unsigned long long *)&ring->drained_seen + ring->capacity) {
        atomicMax(&ring->drained_seen, *(const volatile unsigned long long *)ring->drained);
        __nanosleep(1000);
    }
    return number;
}

HELPER SanitizerPatchResult put(void *user, uint64_t pc, uint64_t address, uint32_t bytes,
                                uint8_t kind)
{
    const RingArgument *argument = (const RingArgument *)user;
    if (!argument)
        return SANITIZER_PATCH_SUCCESS;
    Ring *ring = argument->ring;
    unsigned lanes = lanes_at(pc);
    uint64_t number = __shfl_sync(lanes, leads(lanes) ? reserve(ring) : 0, __ffs(lanes) - 1);
    RingRecord *record = &ring->records[number & (ring->capacity - 1)];
    record->addresses[thread_index() % RING_LANES] = address;
    if (leads(lanes))
        record->instruction = {blockIdx.x +
                                   (uint64_t)gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z),
                               (uint32_t)pc,
                               lanes,
                               bytes,
                               slot_of(argument),
                               (uint8_t)(thread_index() / RING_LANES),
                               kind};
    __threadfence_system();
    __syncwarp(lanes);
    if (leads(lanes))
        *(volatile uint64_t *)&record->ticket = number + 1;
    return SANITIZER_PATCH_SUCCESS;
}

/* The count shows whether the patches took, and whether the slot is the launch's own. */
PATCH on_entry(void *user, uint64_t)
{
    const RingArgument *argument = (const RingArgument *)user;
    if (argument && !thread_index())
        atomicAdd(&argument->ring->totals[slot_of(argument)].ctas, 1);
    return SANITIZER_PATCH_SUCCESS;
}

PATCH on_global(void *user, uint64_t pc, void *address, uint32_t bytes, uint32_t flags,
                const void *)
{
    bool reads = flags & SANITIZER_MEMORY_DEVICE_FLAG_READ,
         writes = flags & SANITIZER_MEMORY_DEVICE_FLAG_WRITE;
    if (flags & SANITIZER_MEMORY_DEVICE_FLAG_PREFETCH)
        return SANITIZER_PATCH_SUCCESS;
    return put(user, pc, (uint64_t)address, bytes,
               !writes ? RING_READ
               : reads ? RING_ATOMIC
                       : RING_WRITE);
}

PATCH on_async_copy(void *user, uint64_t pc, void *source, uint32_t, uint32_t bytes)
{
    return put(user, pc, (uint64_t)source, bytes, RING_READ);
}

PATCH on_bulk_load(void *user, uint64_t pc, uint64_t source, uint32_t, uint32_t, uint32_t data,
                   uint32_t)
{
    return put(user, pc, source, (data & 0xffff) * BULK_BLOCK_BYTES, RING_READ);
}

PATCH on_bulk_store(void *user, uint64_t pc, uint64_t target, uint32_t, uint32_t blocks)
{
    return put(user, pc, target, blocks * BULK_BLOCK_BYTES, RING_WRITE);
}

PATCH on_bulk_reduction(void *user, uint64_t pc, uint64_t target, uint32_t, uint32_t blocks)
{
    return put(user, pc, target, blocks * BULK_BLOCK_BYTES, RING_ATOMIC);
}

/* A trace has no barrier for part of a CTA. */
PATCH on_barrier(void *user, uint64_t pc, uint32_t, uint32_t threads, uint32_t)
{
    if (threads && threads < blockDim.x * blockDim.y * blockDim.z)
        return SANITIZER_PATCH_SUCCESS;
    return put(user, pc, 0, 0, RING_BARRIER);
}

/* A bank serves one word a turn, to every lane that wants it. */
HELPER SanitizerPatchResult count_shared(void *user, uint64_t pc, uint32_t offset)
{
    const RingArgument *argument = (const RingArgument *)user;
    if (!argument)
        return SANITIZER_PATCH_SUCCESS;
    unsigned lanes = lanes_at(pc), word = offset / BANK_BYTES, most_turns = 1;
    unsigned one_per_word = __ballot_sync(lanes, leads(__match_any_sync(lanes, word)));
    unsigned turns = __popc(__match_any_sync(lanes, word % SHARED_BANKS) & one_per_word);
    while (__any_sync(lanes, turns > most_turns))
        most_turns++;
    if (leads(lanes)) {
        RingTotals *totals = &argument->ring->totals[slot_of(argument)];
        atomicAdd(&totals->shared_accesses, 1);
        atomicAdd(&totals->shared_transactions, most_turns);
    }
    return SANITIZER_PATCH_SUCCESS;
}

PATCH on_shared(void *user, uint64_t pc, void *offset, uint32_t, uint32_t, const void *)
{
    return count_shared(user, pc, (uint32_t)(uint64_t)offset);
}
