#include "tests/support/command.h"
#include "tests/support/replays.h"

#define FIVE "--policy nvidia-uvm,on-touch,first-touch,zero-copy,ideal"
#define SMALL "gen:stencil2d,bytes=2MiB,passes=2 --gpus 2 --oversub 1.5"

/* Several policies take a thread each, and one leaves a core to decode ahead. */
START_TEST(results_are_the_same_bytes_on_any_number_of_cores)
{
    g_autofree char *sample = source_path("traces/samples/pathfinder.umt");
    g_autofree char *arguments =
        _i ? g_strdup_printf("'%s' --kernels 0 --gpus 2", sample) : g_strdup(SMALL " " FIVE);
    g_autofree char *parallel = shell_output("umsim run %s --json -", arguments);
    g_autofree char *serial = shell_output(
        "taskset -c \"$(taskset -pc $$ | grep -o '[0-9]*$')\" umsim run %s --json -", arguments);
    ck_assert(g_str_equal(parallel, serial));
    assert_contains(serial, "\"policy\": \"nvidia-uvm\"");
}

START_TEST(the_table_leads_with_what_a_newcomer_needs)
{
    g_auto(Outcome) outcome =
        shell("umsim run gen:triad,bytes=1MiB --gpus 8 --policy nvidia-uvm,ideal");
    assert_status(outcome, 0);
    ck_assert(g_regex_match_simple("policy +time +speed-up +GPU faults +moved +remote +main stall",
                                   outcome.out, 0, 0));
    ck_assert(g_regex_match_simple("\nnvidia-uvm .* 1.00x .* faults \\(", outcome.out, 0, 0));
    assert_contains(outcome.err, "idle");
}

START_TEST(the_timeline_has_kernels_batches_and_copies)
{
    g_autofree char *text = shell_output("umsim run gen:triad,bytes=64KiB --timeline -");
    g_autoptr(json_t) timeline = json_loads(text, 0, NULL);
    ck_assert_ptr_nonnull(timeline);
    assert_contains(text, "\"triad\"");
    assert_contains(text, "batch");
    assert_contains(text, "cop");
    ck_assert(!g_regex_match_simple("\"(ts|dur)\":\\d+\\.\\d{4}", text, 0, 0));
}

static const struct {
    const char *sample, *options;
} real_runs[] = {
    {"bfs.umt --kernels 0-7", "--gpus 2 --oversub 1.5"},
    {"bfs.umt --kernels 0-5", "--gpus 8"},
    {"pathfinder.umt --kernels 0", "--gpus 4 --oversub 1.5"},
    {"bfs.umt --kernels 0-3", "--set gpu.memory=2MiB"},
};

START_TEST(real_traces_are_clean_under_check)
{
    g_autofree char *folder = source_path("traces/samples");
    g_autoptr(json_t) info =
        shell_json("umsim trace info '%s'/%s --json -", folder, real_runs[_i].sample);
    g_autoptr(json_t) results = shell_json("umsim run '%s'/%s %s " FIVE " --check --json -", folder,
                                           real_runs[_i].sample, real_runs[_i].options);
    ck_assert_uint_eq(json_array_size(results), 5);
    for (size_t i = 0; i < 5; i++)
        assert_result(json_array_get(results, i), "accesses.total", number_in(info, "accesses"));
}

START_TEST(every_system_runs_with_all_its_gpus)
{
    g_autoptr(json_t) systems = shell_json("umsim list systems --json -");
    ck_assert_uint_ge(json_array_size(systems), 12);
    for (size_t i = 0; i < json_array_size(systems); i++) {
        const char *system = json_text_at(json_array_get(systems, i), "name");
        g_autoptr(json_t) one = RUN(.trace = "gen:triad,bytes=4KiB", .system = system);
        g_autofree char *set = g_strdup_printf(
            "run.gpus=%.0f",
            json_number_value(json_object_get(json_object_get(one, "config"), "topology.gpus")));
        g_autoptr(json_t) all =
            RUN(.trace = "gen:transpose,bytes=64KiB", .system = system, .set = set);
        assert_result(all, "accesses.total", 2 * 64 * KIB / 128);
    }
}

START_TEST(bundling_warps_hardly_changes_the_time)
{
    const char *triad = "gen:triad,bytes=16MiB,passes=2";
    g_autoptr(json_t) bundled = RUN(.trace = triad, .system = "dgx-h100", .set = "run.warmup=1");
    g_autoptr(json_t) single =
        RUN(.trace = triad, .system = "dgx-h100", .set = "run.warmup=1 run.bundle_warps=off");
    ck_assert_double_eq_tol(
        json_number_at(bundled, "job_time_ns") / json_number_at(single, "job_time_ns"), 1, 0.03);
}

static void assert_nothing_is_left(void)
{
    g_autofree char *left = shell_output("ls out");
    ck_assert_str_eq(left, "");
}

START_TEST(a_full_disk_leaves_no_result)
{
    static const char *const commands[] = {"run gen:triad,bytes=1MiB --json out/r.json",
                                           "run gen:triad,bytes=1MiB --timeline out/t.json",
                                           "trace convert gen:gather out/t.umt"};
    g_auto(Outcome) outcome = shell("mkdir -p out; ulimit -f 4; umsim %s >/dev/null", commands[_i]);
    assert_status(outcome, 3);
    assert_contains(outcome.err, "cannot write");
    assert_nothing_is_left();
}

START_TEST(a_closed_pipe_fails)
{
    g_auto(Outcome) outcome =
        shell("(umsim trace convert gen:triad,bytes=1TiB -; echo $? >&2) | head -c 1");
    ck_assert_str_eq(outcome.err, "3\n");
}

START_TEST(an_interrupt_leaves_no_result)
{
    g_auto(Outcome) outcome = shell(
        "mkdir -p out; (until ls -l /proc/$$/fd | grep -q /out/; do sleep 0.05; done; kill -INT "
        "$$) & "
        "exec env --default-signal=INT umsim run gen:triad,bytes=64GiB --timeline out/t.json");
    assert_status(outcome, 128 + 2);
    assert_nothing_is_left();
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, results_are_the_same_bytes_on_any_number_of_cores, 0, 2);
    tcase_add_test(tests, the_table_leads_with_what_a_newcomer_needs);
    tcase_add_test(tests, the_timeline_has_kernels_batches_and_copies);
    tcase_add_loop_test(tests, real_traces_are_clean_under_check, 0, G_N_ELEMENTS(real_runs));
    tcase_add_test(tests, every_system_runs_with_all_its_gpus);
    tcase_add_test(tests, bundling_warps_hardly_changes_the_time);
    tcase_add_loop_test(tests, a_full_disk_leaves_no_result, 0, 3);
    tcase_add_test(tests, a_closed_pipe_fails);
    tcase_add_test(tests, an_interrupt_leaves_no_result);
}
