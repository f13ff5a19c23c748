#include "capture/emulator/machine/memory/atomics.h"

#include "capture/emulator/machine/lanes/small_floats.h"
#include "capture/emulator/machine/memory/addressing.h"

enum { MBARRIER_BYTES_BITS = 23 };

static uint64_t combine_small(AtomicOperation operation, TypeClass class, uint32_t old,
                              uint32_t operand)
{
    bool is_half = class == TYPE_HALF;
    float a = is_half ? float_from_half(old) : float_of_bits(old << 16);
    float b = is_half ? float_from_half(operand) : float_of_bits(operand << 16);
    float result = operation == ATOMIC_ADD       ? a + b
                   : operation == ATOMIC_MINIMUM ? fminf(a, b)
                                                 : fmaxf(a, b);
    return small_from_float(bits_of_float(result),
                            small_format(is_half ? 5 : 8, is_half ? 10 : 7, ROUND_NEAREST, false));
}

static uint64_t add_reals(unsigned bytes, uint64_t old, uint64_t operand)
{
    if (bytes == sizeof(float))
        return bits_of_float(
            with_canonical_nan(float_of_bits((uint32_t)old) + float_of_bits((uint32_t)operand)));
    double sum, addend;
    memcpy(&sum, &old, sizeof sum);
    memcpy(&addend, &operand, sizeof addend);
    sum += addend;
    memcpy(&old, &sum, sizeof old);
    return old;
}

/* From its lowest bit, an mbarrier holds the arrivals that are pending, those of a whole phase, the
 * bytes that are under way, and the phase. */
static uint64_t advance_mbarrier(AtomicOperation operation, uint64_t old, uint64_t count)
{
    const uint64_t count_mask = (1 << MBARRIER_COUNT_BITS) - 1;
    uint64_t pending = old, expected = old >> MBARRIER_COUNT_BITS;
    uint64_t bytes = old >> 2 * MBARRIER_COUNT_BITS, phase = old >> MBARRIER_PHASE_BIT;
    if (operation == ATOMIC_START_PHASES)
        return (count & count_mask) * (count_mask + 2);
    bytes += operation == ATOMIC_EXPECT_BYTES ? count : 0;
    pending -= operation == ATOMIC_EXPECT_BYTES ? 0 : count;
    expected -= operation == ATOMIC_ARRIVE_AND_DROP ? count : 0;
    bytes &= (1 << MBARRIER_BYTES_BITS) - 1;
    if (!(pending & count_mask) && !bytes) {
        pending = expected;
        phase ^= 1;
    }
    return (pending & count_mask) | (expected & count_mask) << MBARRIER_COUNT_BITS |
           bytes << 2 * MBARRIER_COUNT_BITS | phase << MBARRIER_PHASE_BIT;
}

uint64_t atomic_result(AtomicOperation operation, TypeClass class, unsigned bytes, uint64_t old,
                       uint64_t operand)
{
    if (class > TYPE_FLOAT)
        return combine_small(operation, class, old & 0xffff, operand & 0xffff) |
               (bytes > 2
                    ? combine_small(operation, class, (uint32_t)old >> 16, (uint32_t)operand >> 16)
                          << 16
                    : 0);
    uint64_t sign = class == TYPE_SIGNED ? UINT64_C(1) << (bytes * 8 - 1) : 0;
    switch (operation) {
    case ATOMIC_ADD:
        return class == TYPE_FLOAT ? add_reals(bytes, old, operand) : old + operand;
    case ATOMIC_INCREMENT:
        return old >= operand ? 0 : old + 1;
    case ATOMIC_DECREMENT:
        return !old || old > operand ? operand : old - 1;
    case ATOMIC_AND:
        return old & operand;
    case ATOMIC_OR:
        return old | operand;
    case ATOMIC_XOR:
        return old ^ operand;
    case ATOMIC_MINIMUM:
        return MIN(old ^ sign, operand ^ sign) ^ sign;
    case ATOMIC_MAXIMUM:
        return MAX(old ^ sign, operand ^ sign) ^ sign;
    case ATOMIC_EXCHANGE:
    case ATOMIC_COMPARE_AND_SWAP:
        return operand;
    default:
        return advance_mbarrier(operation, old, operand);
    }
}

ALWAYS_INLINE uint64_t read_value(const void *memory, unsigned bytes)
{
    return bytes == 4   ? *(const volatile uint32_t *)memory
           : bytes == 8 ? *(const volatile uint64_t *)memory
                        : *(const volatile uint16_t *)memory;
}

/* The program's own threads may be using atomics on memory that they can see. */
ALWAYS_INLINE bool replace_value(void *memory, unsigned bytes, uint64_t old, uint64_t value,
                                 bool is_contended)
{
    if (!is_contended && bytes >= 4) {
        row_set(memory, bytes == 8, 0, value);
        return true;
    }
    return bytes == 4
               ? __sync_bool_compare_and_swap((uint32_t *)memory, (uint32_t)old, (uint32_t)value)
           : bytes == 8
               ? __sync_bool_compare_and_swap((uint64_t *)memory, old, value)
               : __sync_bool_compare_and_swap((uint16_t *)memory, (uint16_t)old, (uint16_t)value);
}

ALWAYS_INLINE uint64_t flushed(uint64_t bits, bool flushes)
{
    return flushes && !(bits & 0x7f800000) ? bits & 0x80000000 : bits;
}

static void update(Warp *warp, const Action *action, unsigned lane, char *memory,
                   const Region *global)
{
    unsigned bytes = action->element_bytes, elements = action->elements;
    bool is_wide = bytes == sizeof(uint64_t), swaps = action->variant == ATOMIC_COMPARE_AND_SWAP;
    /* The manual says that only global memory's single-precision additions flush subnormals. */
    bool flushes = global && action->type_class == TYPE_FLOAT && !is_wide;
    uint64_t mask = UINT64_MAX >> (64 - 8 * bytes);
    bool matches = true;
    for (unsigned i = 0; swaps && elements > 1 && i < elements; i++)
        matches &= read_value(memory + i * bytes, bytes) ==
                   (row_value(warp_operand(warp, action, 1 + i), is_wide, lane) & mask);
    for (unsigned i = 0; i < elements; i++, memory += bytes) {
        uint64_t operand = row_value(warp_operand(warp, action, 1 + i), is_wide, lane) & mask, old,
                 value;
        do {
            value = old = read_value(memory, bytes);
            if (!swaps)
                value = flushed(atomic_result(action->variant, action->type_class, bytes,
                                              flushed(old, flushes), flushed(operand, flushes)),
                                flushes);
            else if (matches && old == operand)
                value = row_value(warp_operand(warp, action, 1 + elements + i), is_wide, lane);
        } while (!replace_value(memory, bytes, old, value, global && global->is_seen_by_host));
        warp->progress += (value & mask) != old;
        if (i < action->result_count)
            row_set(warp->rows + action->results[i], is_wide, lane, old);
    }
}

/* Most are 32-bit additions to shared memory, as in a histogram or a radix sort. */
static bool add_in_shared_memory(Warp *warp, const Action *action)
{
    if (action->space != SPACE_SHARED || action->has_wide_address ||
        action->variant != ATOMIC_ADD || action->type_class > TYPE_SIGNED ||
        action->element_bytes != sizeof(uint32_t) || action->elements > 1)
        return false;
    const uint32_t *row = warp_operand(warp, action, 0), *operands = warp_operand(warp, action, 1);
    uint32_t addresses[WARP_LANES], count = 0, most = 0, any_bits = 0, changes = 0;
    FOR_EACH_BIT (lane, warp->path.lanes) {
        uint32_t address = addresses[count++] = row[lane] + (uint32_t)action->offset;
        most = MAX(most, address);
        any_bits |= address;
    }
    if (any_bits % sizeof(uint32_t) ||
        (uint64_t)most + sizeof(uint32_t) > warp->core->setting->shared_bytes)
        return false;
    uint32_t *results = action->result_count ? (void *)(warp->rows + action->results[0])
                                             : (void *)warp->core->spare_row;
    const uint32_t *address = addresses;
    FOR_EACH_BIT (lane, warp->path.lanes) {
        uint32_t *word = (void *)(warp->cta->shared + *address++), old = *word;
        changes |= operands[lane];
        *word += operands[lane];
        results[lane] = old;
    }
    warp->progress += changes != 0;
    count_shared_access(warp, shared_turns(addresses, count), false);
    return true;
}

bool warp_atomic(Warp *warp, const Action *action)
{
    if (add_in_shared_memory(warp, action))
        return true;
    uint32_t bytes = (uint32_t)action->element_bytes * action->elements;
    LaneAccess access;
    lane_access_begin(&access, warp, action, OP_ATOMIC);
    FOR_EACH_BIT (bit, warp->path.lanes) {
        unsigned lane = (unsigned)bit, globals_before = access.global_count;
        char *memory =
            lane_access_find(&access, lane, action->space, lane_address(warp, action, lane), bytes);
        if (!memory)
            return false;
        update(warp, action, lane, memory,
               access.global_count > globals_before ? &access.site->region : NULL);
    }
    lane_access_end(&access, bytes);
    return true;
}
