/* TLBs and page-table walkers. */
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

void add_tests(TCase *tests)
{
    tcase_add_test(tests, entries_that_do_not_fill_whole_sets_are_reported);
}
