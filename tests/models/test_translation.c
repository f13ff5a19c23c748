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

#define THERE_AND_BACK ON(0, READ) "host w 0x200000 4096\n"

START_TEST(a_page_that_moves_leaves_the_hosts_tlb)
{
    const char *set = "tlb.host_walks=all tlb.host_entries=64";
    g_autoptr(json_t) once = RUN(ARRAY THERE_AND_BACK, .policy = "on-touch", .set = set);
    g_autoptr(json_t) twice = RUN(ARRAY TWICE(THERE_AND_BACK), .policy = "on-touch", .set = set);
    assert_result(twice, "tlb.walks", 2 * number_in(once, "tlb.walks"));
}

/* It answers a miss from gpu1's TLB if the entry is a guest there, and makes it one otherwise. */
static void lodge_with_gpu1(UmsimContext *context, UmsimTranslation *miss)
{
    if (miss->stage != UMSIM_MISSED_LAST_TLB)
        return;
    UmsimTlb *tlb = umsim_last_tlb(context, UMSIM_GPU(1), 0);
    miss->is_final = umsim_tlb_holds(tlb, umsim_guest_entry(miss->entry));
    miss->answered_ps = miss->is_final ? miss->ready_ps : UMSIM_NEVER;
    umsim_tlb_add(tlb, umsim_guest_entry(miss->entry));
}

START_TEST(a_page_that_moves_leaves_the_tlb_that_has_it_as_a_guest)
{
    UmsimPolicy lodger = {UMSIM_POLICY_HEADER, .name = "lodger", .summary = "",
                          .translate = lodge_with_gpu1};
    const char *set = "run.gpus=2 policy.translation=lodger";
    g_autoptr(json_t) once =
        RUN(ARRAY THERE_AND_BACK, .policy = "on-touch", .set = set, .plugin = &lodger);
    g_autoptr(json_t) twice =
        RUN(ARRAY TWICE(THERE_AND_BACK), .policy = "on-touch", .set = set, .plugin = &lodger);
    assert_result(twice, "tlb.walks", 2 * number_in(once, "tlb.walks"));
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_page_that_moves_leaves_the_tlb_that_has_it_as_a_guest);
    tcase_add_test(tests, a_page_that_moves_leaves_the_hosts_tlb);
    tcase_add_test(tests, a_fault_replay_cancels_only_its_own_gpus_walks_at_the_host);
    tcase_add_test(tests, entries_that_do_not_fill_whole_sets_are_reported);
}
