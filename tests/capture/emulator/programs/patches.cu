/* The device code of capture on a GPU. A kernel calls the patches as the Sanitizer API would, while
 * the host empties a ring that is far too small. */
#include "cases.h"

#include "../../../../capture/patches.cu"

#include <set>

enum { CTAS = 3, THREADS = 64, ROUNDS = 5, CAPACITY = 32, ODD_PC = 0x10, EVEN_PC = 0x20 };
enum { RECORDS = CTAS * THREADS / RING_LANES * (2 * ROUNDS + 1) };

__global__ void patched(RingArgument *argument)
{
    on_entry(argument, 0);
    for (uint64_t round = 0; round < ROUNDS; round++)
        on_global(argument, threadIdx.x % 2 ? ODD_PC : EVEN_PC,
                  (void *)(round << 20 | blockIdx.x << 10 | threadIdx.x), 4,
                  threadIdx.x % 2 ? SANITIZER_MEMORY_DEVICE_FLAG_READ
                                  : SANITIZER_MEMORY_DEVICE_FLAG_WRITE,
                  nullptr);
    on_shared(argument, 0x30, (void *)(uint64_t)(threadIdx.x / 2 * 32), 4, 0, nullptr);
    on_barrier(argument, 0x40, 1, RING_LANES, 0);
    on_barrier(argument, 0x50, 0, 0, 0);
}

static void check(const RingRecord &record, std::set<uint64_t> *addresses)
{
    const WarpInstruction &instruction = record.instruction;
    bool is_odd = instruction.pc == ODD_PC;
    if (instruction.kind == RING_BARRIER) {
        EXPECT(instruction.pc == 0x50 && instruction.lanes == ~0U);
        return;
    }
    EXPECT(instruction.kind == (is_odd ? RING_READ : RING_WRITE));
    EXPECT(instruction.lanes == 0x55555555U << is_odd && instruction.bytes_per_lane == 4);
    for (unsigned lane = is_odd; lane < RING_LANES; lane += 2) {
        EXPECT(record.addresses[lane] % (1 << 20) ==
               (instruction.cta << 10 | (instruction.warp * RING_LANES + lane)));
        addresses->insert(record.addresses[lane]);
    }
}

/* Returns the slot. */
static unsigned record_launch(uint64_t grid_id_mask)
{
    RingRecord *records = managed<RingRecord>(CAPACITY);
    uint64_t *drained = managed<uint64_t>(1);
    RingArgument *argument = managed<RingArgument>(1);
    Ring *ring = managed<Ring>(1);
    *argument = {ring, grid_id_mask};
    ring->capacity = CAPACITY, ring->records = records, ring->drained = drained;
    patched<<<CTAS, THREADS>>>(argument);
    std::set<uint64_t> addresses, slots;
    for (uint64_t next = 0; next < RECORDS; __atomic_store_n(drained, ++next, __ATOMIC_RELEASE)) {
        while (__atomic_load_n(&records[next % CAPACITY].ticket, __ATOMIC_ACQUIRE) != next + 1)
            ;
        check(records[next % CAPACITY], &addresses);
        slots.insert(records[next % CAPACITY].instruction.launch);
    }
    finish();
    EXPECT(ring->reserved == RECORDS && addresses.size() == ROUNDS * CTAS * THREADS);
    /* Sixteen words, eight apart, lie in four banks. */
    const RingTotals &totals = ring->totals[*slots.begin()];
    EXPECT(slots.size() == 1 && totals.ctas == CTAS);
    EXPECT(totals.shared_accesses == 2 * CTAS && totals.shared_transactions == 4 * 2 * CTAS);
    return *slots.begin();
}

static void ring()
{
    patched<<<1, 1>>>(nullptr);
    EXPECT(record_launch(0) == 0);
    unsigned slot = record_launch(RING_SLOTS - 1);
    EXPECT(record_launch(RING_SLOTS - 1) != slot);
}

int main(int, char **arguments)
{
    return run_cases(arguments, {CASE(ring)});
}
