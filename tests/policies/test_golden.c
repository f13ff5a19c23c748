/* Every policy preset beside its stored results. This guards against change, not error. */
#include "tests/support/studies.h"

START_TEST(every_preset_has_golden_results)
{
    g_autofree char *root = source_path("");
    assert_output("",
                  "cd '%s' && for file in configs/policies/*.ini; do name=$(basename $file .ini); "
                  "grep -q \",$name,\" tests/data/golden/results.csv || echo $name; done",
                  root);
}

START_TEST(every_figure_equals_the_golden_one)
{
    g_autofree char *folder = source_path("tests/data/golden");
    assert_succeeds("umsim sweep '%s/presets.ini' -o new", folder);
    g_auto(Outcome) comparison =
        shell("umsim compare '%s/results.csv' new --tolerance '*=0'", folder);
    if (comparison.status)
        fprintf(stderr, "%s%s", comparison.out, comparison.err);
    ck_assert_msg(comparison.status == 0,
                  "results have moved; if that is meant, run tests/data/golden/refresh");
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, every_preset_has_golden_results);
    tcase_add_test(tests, every_figure_equals_the_golden_one);
}
