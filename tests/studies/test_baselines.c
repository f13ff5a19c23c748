/* Today's results beside those in results/baselines. This guards against change, not error. */
#include "tests/support/studies.h"

START_TEST(results_equal_the_committed_ones)
{
    g_autofree char *folder = source_path("results/baselines");
    assert_succeeds("umsim sweep '%s/baseline.ini' -o new", folder);
    g_auto(Outcome) comparison = shell("umsim compare '%s' new", folder);
    if (comparison.status)
        fprintf(stderr, "%s%s", comparison.out, comparison.err);
    ck_assert_msg(comparison.status == 0,
                  "results have moved; if that is meant, refresh them with: build/umsim sweep "
                  "results/baselines/baseline.ini -o results/baselines");
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, results_equal_the_committed_ones);
}
