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

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_tlb_entry_without_a_mapping_is_reported);
}
