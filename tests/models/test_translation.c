/* TLBs and page-table walkers. */
#include "models/hardware/mmu/host_mmu.h"
#include "tests/support/replays.h"
#include "tests/support/scripts.h"

START_TEST(entries_that_do_not_fill_whole_sets_are_reported)
{
    g_autoptr(json_t) result = RUN(ARRAY ON(0, READ), .set = "tlb.l2_ways=64 tlb.l2_entries=100");
    ck_assert(has_warning(result, "tlb.l2_entries=100 is not a multiple of the 64 ways"));
    assert_result(result, "config.tlb.l2_entries", 64);
    g_autoptr(json_t) whole = RUN(ARRAY ON(0, READ), .set = "tlb.l2_ways=0 tlb.l2_entries=100");
    ck_assert(!has_warning(whole, "tlb.l2_entries"));
}

static uint64_t walk_to_fault(HostMmu *mmu, UmsimProcessor gpu)
{
    uint64_t walks = 0;
    Lookup lookup = {{.gpu = gpu}, &(SteeringPort){0}, &walks};
    return host_mmu_walk_to_fault(mmu, &lookup, 0);
}

/* One walker, and walks of two steps of 50 ns. Three of gpu0's take turns with three of gpu1's. */
START_TEST(a_fault_replay_cancels_only_its_own_gpus_walks_at_the_host)
{
    TlbConfig config = {.host_walks = HOST_WALKS_FAULTS,
                        .host_walkers = 1,
                        .table_levels = 2,
                        .walk_step_ps = 50 * PS_PER_NS};
    EventQueue *queue = event_queue_new(1);
    HostMmu mmu;
    host_mmu_init(&mmu, &config, queue);
    for (unsigned i = 0; i < 6; i++)
        ck_assert_uint_eq(walk_to_fault(&mmu, UMSIM_GPU(i % 2)), (i + 1) * 100 * PS_PER_NS);
    host_mmu_cancel_walks(&mmu, UMSIM_GPU(0), 0);
    ck_assert_uint_eq(walk_to_fault(&mmu, UMSIM_GPU(0)), 400 * PS_PER_NS);
    host_mmu_clear(&mmu);
    event_queue_free(queue);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_fault_replay_cancels_only_its_own_gpus_walks_at_the_host);
    tcase_add_test(tests, entries_that_do_not_fill_whole_sets_are_reported);
}
