/* What orders placed launches, how they run on the CPU, and what a launch policy may not do. */
#include "tests/support/replays.h"

#include <string.h>

enum { TIME_NS = 1000000 };

#define X "umtrace 1\nalloc 0x200000 0x400000\n"
#define K(options, access)                                                                         \
    "kernel k grid=1 block=32 native_ns=1000000 " options "\ncta 0\nwarp 0\n" access "\n"
#define S(stream, access) K("stream=" #stream, access)
#define LOW " 0 0x200000:128"
#define NEXT " 0 0x200080:128"
#define FAR " 0 0x400000:128"
#define WHOLE " 0 0x200000:4096:1024:4096"
#define BY_DATA "launches.order=data"

static const struct {
    const char *trace, *set;
    int launches_in_turn;
} orders[] = {
    {X S(1, "w" LOW) S(2, "r" LOW), "", 2},
    {X S(1, "r" LOW) S(2, "w" LOW), "", 2},
    {X S(1, "w" LOW) S(2, "a" LOW), "", 2},
    {X S(1, "r" LOW) S(2, "r" LOW), "", 1},
    {X S(1, "w" LOW) S(2, "w" NEXT), "", 1},
    /* A writer waits for the readers of any part, and a reader only for the writer of its own. */
    {X S(1, "r" LOW) S(2, "w" FAR) S(3, "w 0 0x200000:256") S(4, "r" NEXT), "", 3},
    {X S(1, "w 0 0x200000:256") S(2, "w" LOW) S(3, "r" NEXT), "", 2},
    {X S(1, "w" LOW) S(1, "w" FAR), "", 2},
    {X K("", "w" LOW) K("", "w" FAR), "", 2},
    {X S(1, "w" LOW) "record e stream=1\nawait e stream=2\n" S(2, "w" FAR), "", 2},
    {X K("", "w" LOW) K("", "w" FAR), BY_DATA, 1},
    {X K("", "w" LOW) K("", "r" LOW), BY_DATA, 2},
    {X S(1, "w" LOW) "record e stream=1\nawait e stream=2\n" S(2, "w" FAR), BY_DATA, 1},
    {X S(1, "w" LOW) "sync stream=1\n" S(2, "w" FAR), BY_DATA, 2},
    {X S(1, "w" LOW) "copy 0x400000 0x200000 128 stream=3\n" S(2, "r" FAR), BY_DATA, 2},
    {X S(1, "w" LOW) "host w 0x200000 256 stream=3\n" S(2, "r" NEXT), BY_DATA, 2},
    {X S(1, "w" LOW) S(2, "w" FAR), "run.gpus=1", 2},
    {X S(1, "w" LOW) S(2, "w" FAR), "run.gpus=1 launches.gpu_workers=2", 1},
    /* A launch that names its GPU stays there. */
    {X K("gpu=1 stream=1", "w" LOW) K("gpu=1 stream=2", "w" FAR), "launches.cpu_slowdown=1", 2},
    {X K("gpu=1 stream=1", "w" LOW) K("gpu=1 stream=2", "w" FAR), "run.spread=on", 1},
};

START_TEST(launches_wait_for_what_they_depend_on_and_no_more)
{
    static const char *const policies[] = {"ideal+heft", "ideal+profile-guided"};
    g_autofree char *set = g_strconcat("run.gpus=4 ", orders[_i].set, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(policies); i++) {
        g_autoptr(json_t) result =
            RUN(.trace = orders[_i].trace, .policy = policies[i], .set = set);
        ck_assert_double_eq_tol((double)number_in(result, "job_time_ns") / TIME_NS,
                                orders[_i].launches_in_turn, 0.05);
    }
}

#define ON_CPU "run.gpus=1 eft.counts_movement=off launches.cpu_slowdown=k:0.5"

START_TEST(a_launch_on_the_cpu_takes_its_stated_time_and_that_of_its_faults)
{
    g_autoptr(json_t) local = RUN(.trace = X "host w 0x200000 0x400000\n" K("", "w" WHOLE),
                                  .policy = "eft", .set = ON_CPU);
    ck_assert_double_eq_tol((double)number_in(local, "kernels.0.time_ns"), TIME_NS / 2.0, 1000);
    assert_result(local, "moved.bytes", 0);
    g_autoptr(json_t) away =
        RUN(.trace = X K("gpu=0", "w" WHOLE) K("", "r" WHOLE), .policy = "eft", .set = ON_CPU);
    assert_result(away, "migration.d2h.bytes", 4 * MIB);
    /* The link takes 262 us over 4 MiB, and the threads 131 us, which the stated time includes. */
    ck_assert_int_gt(number_in(away, "kernels.1.time_ns"), TIME_NS / 2 + 262000 - 131000);
    ck_assert(json_is_null(json_at(away, "kernels.1.gpu")));
}

/* Two GPUs read x at once. If they get copies, the first still has its own for the third launch. */
START_TEST(the_plan_follows_advice_to_copy)
{
#define READERS                                                                                    \
    "host w 0x200000 0x400000\n" K("gpu=0", "r" WHOLE) K("gpu=1", "r" WHOLE) S(1, "r" WHOLE)
    g_autoptr(json_t) moving = RUN(.trace = X READERS, .policy = "least-transfer");
    g_autoptr(json_t) copying = RUN(.trace = X "advise 0x200000 0x400000 read-mostly\n" READERS,
                                    .policy = "least-transfer");
    assert_result(moving, "kernels.2.gpu", 1);
    assert_result(copying, "kernels.2.gpu", 0);
}

/* Times with the data in place are replayed, so only the cost of paging is an estimate. */
START_TEST(the_plan_foresees_a_serial_program)
{
    static const char *const traces[] = {"gen:triad,bytes=4MiB,passes=2",
                                         "gen:cholesky,tiles=2,bytes=1MiB"};
    g_autoptr(json_t) ideal = RUN(.trace = traces[_i], .system = "dgx-a100", .policy = "ideal+eft");
    g_autoptr(json_t) paged = RUN(.trace = traces[_i], .system = "dgx-a100", .policy = "eft");
    ck_assert_double_eq_tol((double)number_in(ideal, "counters.eft.planned_ns") /
                                (double)number_in(ideal, "job_time_ns"),
                            1, 0.15);
    ck_assert_double_eq_tol((double)number_in(paged, "counters.eft.planned_ns") /
                                (double)number_in(paged, "job_time_ns"),
                            1, 0.4);
}

START_TEST(bad_settings_are_refused)
{
    static const char *const cases[][2] = {{"launches.cpu_slowdown=k:fast", "KERNEL:RATIO"},
                                           {"launches.cpu_slowdown=k:0", "above 0"},
                                           {"launches.cpu_slowdown=:2", "KERNEL:RATIO"},
                                           {"profile-guided.model=oracle", "random_forest"},
                                           {"policy.launch=lru", "unknown launch policy"}};
    g_autofree char *message = refusal_of_scenario(
        &(Scenario){.trace = X K("", ""), .policy = "profile-guided", .set = cases[_i][0]},
        SIM_ERROR_INPUT);
    ck_assert_msg(strstr(message, cases[_i][1]), "%s", message);
}

START_TEST(settings_without_effect_earn_a_warning)
{
    static const char *const cases[][3] = {
        {"eft", "launches.cpu_slowdown=gem:2", "'gem' in launches.cpu_slowdown"},
        {"eft", "launches.cpu_workers=8", "gives no kernel a speed"},
        {"eft", "run.skip_repeats=on", "no repeats were skipped"},
        {"nvidia-uvm", "launches.cpu_slowdown=2", "policy.launch is none"}};
    g_autoptr(json_t) result =
        RUN(.trace = X K("", ""), .policy = cases[_i][0], .set = cases[_i][1]);
    ck_assert(has_warning(result, cases[_i][2]));
}

static void place_wrongly(UmsimContext *context, const UmsimDispatch *dispatch)
{
    uint64_t mistake = umsim_parameter(context, 0);
    const UmsimLaunch *first = dispatch->submitted[0];
    if (mistake == 0)
        umsim_place_launch(context, dispatch->submitted[1], 0);
    if (mistake == 1)
        umsim_place_launch(context, first, dispatch->workers);
    if (mistake == 2)
        umsim_place_launch(context, first, 1);
    for (int twice = 0; mistake == 3 && twice < 2; twice++)
        umsim_place_launch(context, first, 0);
}

START_TEST(a_policys_mistake_is_named)
{
    static const char *const causes[] = {"predecessors has not been placed", "no such worker",
                                         "may not run there", "placed already",
                                         "left 2 launches unplaced"};
    static const UmsimParameter parameters[] = {{"mistake", UMSIM_COUNT, "0", 0, 9, "Which"}, {0}};
    static const UmsimPolicy careless = {UMSIM_POLICY_HEADER, .name = "careless", .summary = "Errs",
                                         .parameters = parameters, .dispatch = place_wrongly};
    g_autofree char *set =
        g_strdup_printf("run.gpus=2 policy.launch=careless careless.mistake=%d", _i);
    g_autofree char *message = refusal_of_scenario(
        &(Scenario){.trace = X K("gpu=0", "w" LOW) K("", "r" LOW), .set = set, .plugin = &careless},
        SIM_ERROR_RUN);
    ck_assert_msg(strstr(message, "careless") && strstr(message, causes[_i]), "%s", message);
}

/* Under --check, with the CPU at work too. */
START_TEST(placing_combines_with_other_policies_and_options)
{
    static const char *const cases[][2] = {
        {"belady+heft", "run.oversub=2"},      {"explicit+eft", ""},
        {"duplication+er-ls", "run.warmup=3"}, {"ariadne+profile-guided", "run.pressure=1.5"},
        {"least-transfer", "run.seeds=2"},     {"heft", "run.fidelity=fast"}};
    g_autofree char *set =
        g_strconcat("run.gpus=2 launches.cpu_slowdown=potrf:0.1 ", cases[_i][1], NULL);
    g_autoptr(json_t) result =
        RUN(.trace = "gen:cholesky,tiles=3,bytes=256KiB", .policy = cases[_i][0], .set = set);
    ck_assert_uint_eq(json_array_size(json_object_get(result, "kernels")), _i == 2 ? 7 : 10);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, launches_wait_for_what_they_depend_on_and_no_more, 0,
                        G_N_ELEMENTS(orders));
    tcase_add_test(tests, a_launch_on_the_cpu_takes_its_stated_time_and_that_of_its_faults);
    tcase_add_test(tests, the_plan_follows_advice_to_copy);
    tcase_add_loop_test(tests, the_plan_foresees_a_serial_program, 0, 2);
    tcase_add_loop_test(tests, bad_settings_are_refused, 0, 5);
    tcase_add_loop_test(tests, settings_without_effect_earn_a_warning, 0, 4);
    tcase_add_loop_test(tests, a_policys_mistake_is_named, 0, 5);
    tcase_add_loop_test(tests, placing_combines_with_other_policies_and_options, 0, 6);
}
