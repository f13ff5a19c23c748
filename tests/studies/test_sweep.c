#include "studies/sweep/run_set.h"
#include "tests/support/studies.h"

#define SMALL_MACHINE "[sweep]\nsystem = p100-pcie\n"

/* Six runs, each of which writes its number to `simulated`. */
static void write_unruly_sweep(void)
{
    build_unruly_plugin();
    write_file("s.ini", SMALL_MACHINE "trace = tiny.txt\nplugin = unruly.so\n"
                                      "[policy]\nprefetch = unruly\n[unruly]\nnumber = 1..6\n");
}

static void assert_simulated(const char *numbers)
{
    assert_output(numbers, "touch simulated; sort simulated | tr -d '\\n'; rm simulated");
}

static RunSet *open_results(const char *name)
{
    g_autofree char *path = scratch_path(name);
    g_autoptr(GError) error = NULL;
    RunSet *set = run_set_open(path, &error);
    assert_no_error(error);
    return set;
}

static void assert_column(const RunSet *set, const char *column, const char *expected)
{
    g_autoptr(GString) cells = g_string_new(NULL);
    for (guint row = 0; row < set->rows->len; row++)
        g_string_append_printf(cells, "%s%s", row ? " " : "", run_set_text(set, row, column));
    ck_assert_str_eq(cells->str, expected);
}

START_TEST(a_row_holds_what_run_gives)
{
    write_file("s.ini", "[sweep]\ntrace = tiny.txt\npolicy = on-touch\ngpus = 2\n"
                        "[host]\npage_size = 4KiB, 64KiB\n");
    assert_succeeds("umsim sweep s.ini -o out");
    g_autoptr(RunSet) set = open_results("out");
    assert_column(set, "host.page_size", "4KiB 64KiB");
    assert_column(set, "migration.h2d.bytes", "8192 65536");
    g_autoptr(json_t) alone = shell_json(
        "umsim run tiny.txt --policy on-touch --gpus 2 --set host.page_size=64KiB --json -");
    g_autoptr(json_t) stored = run_set_result(set, 1);
    g_autoptr(json_t) config = run_set_config(set, 1);
    ck_assert(json_equal(stored, alone));
    ck_assert(json_equal(config, json_object_get(alone, "config")));
}
END_TEST

START_TEST(axes_multiply_unless_paired_and_paths_follow_the_file)
{
    write_file("study/t/a10.txt", TINY_TRACE);
    write_file("study/t/a9.txt", TINY_TRACE);
    write_file("study/s.ini",
               "\xef\xbb\xbf[sweep]\r\ntrace = t/*.txt,\r\n \"gen:triad,bytes=4KiB\"\r\n"
               "gpus = 1..3\r\npolicy = ideal, zero-copy\r\npair = trace + gpus\r\n"
               "timeout = \"600s\"\r\n");
    assert_prints(0, "6 runs, of which 0",
                  "umsim sweep study/s.ini -o out --dry-run && test ! -e out");
    assert_succeeds("umsim sweep study/s.ini -o out");
    g_autoptr(RunSet) set = open_results("out");
    assert_column(
        set, "trace",
        "t/a9.txt t/a9.txt t/a10.txt t/a10.txt gen:triad,bytes=4KiB gen:triad,bytes=4KiB");
    assert_column(set, "gpus", "1 1 2 2 3 3");
    assert_column(set, "policy", "ideal zero-copy ideal zero-copy ideal zero-copy");
}
END_TEST

static const struct {
    const char *lines, *message;
} refusals[] = {
    {"policy = ideal, first-tuch\n", "s.ini:3: unknown policy 'first-tuch'"},
    {"polcy = ideal\n", "s.ini:3: unknown entry of [sweep] 'polcy'"},
    {"[host]\npage_size = 4KiB, 5KiB\n", "s.ini:4: "},
    {"gpus = 1, 9\n", "(in the run gpus=9)"},
    {"gpus = 1, 1\n", "s.ini:3: gpus lists 1 twice"},
    {"gpus = 1, 2\nseed = 1..3\npair = gpus + seed\n", "s.ini:5: gpus has 2 values and seed has 3"},
    {"timeout = 1s, 2s\n", "s.ini:3: timeout takes one value"},
    {"warmup = 0..1000\nseed = 1..1000\n", "more runs than the limit"},
};

START_TEST(a_bad_grid_is_refused_before_any_run)
{
    g_autofree char *text = g_strconcat("[sweep]\ntrace = tiny.txt\n", refusals[_i].lines, NULL);
    write_file("s.ini", text);
    assert_prints(2, refusals[_i].message, "umsim sweep s.ini -o out");
    assert_succeeds("test ! -e out/runs");
}
END_TEST

START_TEST(serial_parallel_and_sharded_sweeps_agree)
{
    write_file("s.ini", "[sweep]\ntrace = tiny.txt, \"gen:triad,bytes=64KiB\"\n"
                        "policy = nvidia-uvm, zero-copy\ngpus = 1, 2\n");
    assert_succeeds("umsim sweep s.ini -o serial -j 1 && umsim sweep s.ini -o parallel -j3");
    assert_succeeds("for i in 1 2 3; do umsim sweep s.ini -o shared --shard $i/3 & done; wait");
    assert_prints(0, "4 runs of other shards", "umsim sweep s.ini -o apart --shard 1/2");
    assert_succeeds("umsim sweep s.ini -o other --shard 2/2 && cp other/runs/* apart/runs && "
                    "umsim sweep s.ini -o apart --gather");
    assert_succeeds(
        "for d in parallel shared apart; do cmp serial/results.csv $d/results.csv || exit; done");
    assert_output("1\n", "ls shared/traces/*.umt | wc -l");
    assert_prints(2, "I from 1 to N", "umsim sweep s.ini -o out --shard 0/2");
}
END_TEST

START_TEST(failed_runs_are_recorded_and_tried_again)
{
    write_unruly_sweep();
    write_file("order-2", "crash");
    write_file("order-3", "exit");
    assert_prints(3, "unruly.number=2 failed: its process was ended by signal 9",
                  "umsim sweep s.ini -o out");
    assert_simulated("1456");
    write_file("order-2", "hang");
    assert_prints(3, "longer than the timeout",
                  "umsim sweep s.ini -o out --timeout 1s --set unruly.number=2");
    assert_prints(3, "2 of 6 runs have no result", "umsim sweep s.ini -o out --gather");
    g_autoptr(RunSet) set = open_results("out");
    assert_column(set, "status", "ok timeout failed ok ok ok");
    assert_prints(0, "2 simulated, 4 reused, 0 failed", "rm order-*; umsim sweep s.ini -o out");
    assert_simulated("23");
}
END_TEST

START_TEST(after_a_kill_only_what_is_missing_runs)
{
    write_unruly_sweep();
    write_file("order-4", "kill-sweep");
    assert_output("137\n", "umsim sweep s.ini -o out -j 1; echo $?");
    assert_simulated("123");
    assert_succeeds("rm order-4; umsim sweep s.ini -o out");
    assert_simulated("456");
    assert_succeeds("umsim sweep s.ini -o whole && cmp out/results.csv whole/results.csv");
}
END_TEST

/* A limit on the size of files fails a write halfway, as a full disk does. */
START_TEST(a_full_disk_leaves_no_partial_result)
{
    write_unruly_sweep();
    assert_succeeds("umsim sweep s.ini -o out --shard 1/2 && cp out/results.csv before.csv");
    assert_simulated("145");
    assert_prints(3, "cannot write", "ulimit -f 2; umsim sweep s.ini -o out");
    assert_output(
        "3\n",
        "cmp before.csv out/results.csv && ls out out/runs | grep -c -e part -e '^[0-9a-f]*.json'");
    assert_succeeds("rm simulated; umsim sweep s.ini -o out");
    assert_simulated("236");
    assert_succeeds("umsim sweep s.ini -o whole && cmp out/results.csv whole/results.csv");
}
END_TEST

START_TEST(a_result_cut_short_is_made_again)
{
    write_unruly_sweep();
    assert_succeeds("umsim sweep s.ini -o out && truncate -s 999 $(ls out/runs/* | head -n 1)");
    assert_prints(0, "1 simulated, 5 reused", "umsim sweep s.ini -o out");
}
END_TEST

static const struct {
    const char *change, *outcome;
} changes[] = {
    {"touch tiny.txt mine.ini unruly.so; echo '# a remark' >> part.ini", "0 simulated, 2 reused"},
    {"cp -p tiny.txt old; sed -i s/208000/209000/ tiny.txt; touch -r old tiny.txt", "2 simulated"},
    {"sed -i s/=1/=2/ part.ini", "1 simulated, 1 reused"},
    {"echo >> unruly.so", "2 simulated"},
    {"echo >> program", "2 simulated"},
    {"echo 'seed = 1, 2' >> s.ini", "2 simulated, 2 reused"},
};

START_TEST(a_changed_input_reuses_no_stale_result)
{
    build_unruly_plugin();
    write_file("part.ini", "[unruly]\nnumber=1\n");
    write_file("mine.ini", "[preset]\ninclude = part.ini\n[policy]\nprefetch = unruly\n");
    write_file("s.ini", SMALL_MACHINE "trace = tiny.txt\npolicy = ideal, mine.ini\n");
    assert_succeeds(
        "cp \"$(command -v umsim)\" program && ./program sweep s.ini -o out --plugin unruly.so");
    assert_prints(0, changes[_i].outcome, "%s; ./program sweep s.ini -o out --plugin unruly.so",
                  changes[_i].change);
}
END_TEST

START_TEST(names_stay_text_in_the_table)
{
    write_file("=1+1, \"x\".txt", TINY_TRACE);
    write_file("s.ini", SMALL_MACHINE "trace = ?1*.txt\n");
    assert_prints(0, "\np100-pcie,\"'=1+1, \"\"x\"\".txt\",ok,",
                  "umsim sweep s.ini -o out && cat out/results.csv");
    g_autoptr(RunSet) set = open_results("out");
    assert_column(set, "trace", "=1+1, \"x\".txt");
}
END_TEST

START_TEST(a_value_that_looks_like_an_option_stays_whole)
{
    write_file("s.ini", SMALL_MACHINE "trace = tiny.txt\n");
    assert_succeeds("umsim sweep s.ini -j1 -o -j2 && test -f ./-j2/results.csv");
}
END_TEST

START_TEST(the_bundled_sweeps_are_valid)
{
    g_autofree char *folder = source_path("configs/sweeps");
    assert_succeeds("for file in '%s'/*.ini; do umsim sweep \"$file\" --dry-run || exit; done",
                    folder);
}
END_TEST

START_TEST(a_combination_of_designs_is_a_policy)
{
    g_free(scratch_write("plus.ini",
                         "[sweep]\ntrace = \"gen:triad,bytes=4KiB\"\npolicy = on-touch+stride\n"));
    g_autofree char *table =
        shell_output("umsim sweep plus.ini -o plus >&2 && cat plus/results.csv");
    assert_contains(table, "on-touch+stride,ok");
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_combination_of_designs_is_a_policy);
    tcase_add_checked_fixture(tests, start_afresh, NULL);
    tcase_add_test(tests, a_row_holds_what_run_gives);
    tcase_add_test(tests, axes_multiply_unless_paired_and_paths_follow_the_file);
    tcase_add_loop_test(tests, a_bad_grid_is_refused_before_any_run, 0, G_N_ELEMENTS(refusals));
    tcase_add_test(tests, serial_parallel_and_sharded_sweeps_agree);
    tcase_add_test(tests, failed_runs_are_recorded_and_tried_again);
    tcase_add_test(tests, after_a_kill_only_what_is_missing_runs);
    tcase_add_test(tests, a_full_disk_leaves_no_partial_result);
    tcase_add_test(tests, a_result_cut_short_is_made_again);
    tcase_add_loop_test(tests, a_changed_input_reuses_no_stale_result, 0, G_N_ELEMENTS(changes));
    tcase_add_test(tests, names_stay_text_in_the_table);
    tcase_add_test(tests, a_value_that_looks_like_an_option_stays_whole);
#ifndef __SANITIZE_ADDRESS__ /* it imports every sample, which would add a minute */
    tcase_add_test(tests, the_bundled_sweeps_are_valid);
#else
    (void)the_bundled_sweeps_are_valid;
#endif
}
