/* The fault buffer keeps bursts. Its reference is a plain list with every entry written out. */
#include "models/hardware/mmu/fault_buffer.h"
#include "sim/random.h"
#include "tests/support/support.h"

enum { CAPACITY = 21, STEPS = 20000 };

typedef struct {
    FaultEntry entries[STEPS * 4];
    uint64_t get, put, last_arrival_ps;
} PlainBuffer;

static uint64_t plain_put_at(const PlainBuffer *plain, uint64_t time_ps)
{
    uint64_t position = plain->get;
    while (position < plain->put && plain->entries[position].arrival_ps <= time_ps)
        position++;
    return position;
}

static void write_both(FaultBuffer *buffer, PlainBuffer *plain, FaultEntry entry, uint64_t count)
{
    fault_buffer_write(buffer, entry, count);
    entry.arrival_ps = MAX(entry.arrival_ps, plain->last_arrival_ps);
    while (count--) {
        plain->last_arrival_ps = entry.arrival_ps += buffer->gap_ps;
        plain->entries[plain->put++] = entry;
    }
}

START_TEST(bursts_behave_as_single_entries)
{
    const uint64_t gaps_ps[] = {0, 1, 12};
    FaultBuffer buffer = fault_buffer_new(CAPACITY, gaps_ps[_i]);
    g_autofree PlainBuffer *plain = g_new0(PlainBuffer, 1);
    Random random = {1};
    for (uint64_t step = 0; step < STEPS; step++) {
        uint64_t time_ps = 10 * step + random_below(&random, 60),
                 choice = random_below(&random, 10);
        uint64_t count = 1 + random_below(&random, 4), arrived = plain_put_at(plain, time_ps);
        ck_assert_uint_eq(fault_buffer_put_at(&buffer, time_ps), arrived);
        if (choice < 6 && count <= fault_buffer_room(&buffer)) {
            write_both(&buffer, plain, (FaultEntry){.address = step, .arrival_ps = time_ps}, count);
        } else if (choice < 9) {
            plain->get = MIN(plain->get + count, plain->put);
            fault_buffer_skip_to(&buffer, plain->get);
        } else {
            ck_assert(fault_buffer_withdraw(&buffer, time_ps) == (arrived != plain->put));
            plain->put = arrived;
            plain->last_arrival_ps = time_ps;
        }
        ck_assert_uint_eq(fault_buffer_room(&buffer), CAPACITY - (plain->put - plain->get));
        if (plain->get != plain->put) {
            ck_assert_uint_eq(fault_buffer_peek(&buffer).address,
                              plain->entries[plain->get].address);
            ck_assert_uint_eq(fault_buffer_peek(&buffer).arrival_ps,
                              plain->entries[plain->get].arrival_ps);
        }
    }
    g_free(buffer.bursts);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, bursts_behave_as_single_entries, 0, 3);
}
