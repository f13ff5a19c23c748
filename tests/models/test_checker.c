/* Each kind of damage that --check must report. A policy does the damage. */
#include "tests/support/replays.h"
#include "tests/support/scripts.h"

static void cache_unmapped_translation(UmsimContext *context, UmsimTranslation *miss)
{
    const uint64_t far_away = UINT64_C(1) << 20;
    umsim_tlb_add(umsim_first_tlb(context, miss->gpu, miss->sm), miss->entry + far_away);
}

START_TEST(a_tlb_entry_without_a_mapping_is_reported)
{
    UmsimPolicy vandal = {UMSIM_POLICY_HEADER, .name = "vandal", .summary = "",
                          .translate = cache_unmapped_translation};
    g_autofree char *message = refusal_of_scenario(
        &(Scenario){ARRAY ON(0, READ), .set = "policy.translation=vandal", .plugin = &vandal},
        SIM_ERROR_RUN);
    assert_contains(message, "a TLB of gpu0 holds");
}

static void mirror_all(UmsimContext *context G_GNUC_UNUSED, UmsimFault *fault)
{
    fault->mirror = umsim_pages_range(fault->first_page, fault->end_page);
}

static void forward_first_line(UmsimContext *context, const UmsimAccess *access)
{
    if (access->writes && !(access->address % 4096))
        umsim_forward_store(context, access->requester, umsim_copies(access->block, access->page),
                            access->address, 128);
}

START_TEST(a_mirror_that_missed_a_store_is_reported)
{
    UmsimPolicy careless = {UMSIM_POLICY_HEADER, .name = "careless", .summary = "",
                            .replicate = mirror_all, .on_access = forward_first_line};
    Scenario scenario = {ARRAY ON(0, READ) ON(1, READ) ON(0, WRITE) ON(1, READ),
                         .set = PEERS "policy.replication=careless", .plugin = &careless};
    json_decref(run_scenario(&scenario));
    scenario.trace = ARRAY ON(0, READ) ON(1, READ) ON(0, WRITE "w 0 0x200080:128\n") ON(1, READ);
    g_autofree char *message = refusal_of_scenario(&scenario, SIM_ERROR_RUN);
    assert_contains(message, "processor 2 accessed a stale copy of 0x200000");
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_mirror_that_missed_a_store_is_reported);
    tcase_add_test(tests, a_tlb_entry_without_a_mapping_is_reported);
}
