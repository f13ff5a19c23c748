/* When the hooks of a plug-in run, and what their calls do to the replay. */
#include "tests/support/replays.h"
#include "tests/support/scripts.h"

static void prefetch_nothing(UmsimContext *context G_GNUC_UNUSED, UmsimFault *fault G_GNUC_UNUSED)
{
}

/* A policy with these fields, in the role of the prefetcher. */
#define PROBE(...)                                                                                 \
    (&(UmsimPolicy){UMSIM_POLICY_HEADER, .name = "probe", .summary = "",                           \
                    .prefetch = prefetch_nothing, __VA_ARGS__})
#define WITH_PROBE "policy.prefetch=probe "

static void count_at_finish(UmsimContext *context)
{
    umsim_count(context, 0, 42);
}

static void fail_at_finish(UmsimContext *context)
{
    umsim_fail(context, "the books do not balance");
}

START_TEST(finish_runs_once_before_the_result_is_made)
{
    g_autoptr(json_t) result = RUN(ARRAY ON(0, READ), .set = WITH_PROBE,
                                   .plugin = PROBE(.counters = (const char *const[]){"late", NULL},
                                                   .finish = count_at_finish));
    assert_result(result, "counters.probe.late", 42);
    g_autofree char *message =
        refusal_of_scenario(&(Scenario){ARRAY ON(0, READ), .set = WITH_PROBE,
                                        .plugin = PROBE(.finish = fail_at_finish)},
                            SIM_ERROR_RUN);
    assert_contains(message, "policy probe: the books do not balance");
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, finish_runs_once_before_the_result_is_made);
}
