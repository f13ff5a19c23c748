/* Fast replays as users meet them: the cache of summaries, sweeps, and the searches. */
#include "sim/io/json_path.h"
#include "tests/support/command.h"

#define STENCIL "gen:stencil2d,bytes=1MiB,passes=2"
#define RUN_FAST "umsim run --fidelity fast --oversub 1.5 --json - "

static char *files_in(const char *cache)
{
    return shell_output("find %s -type f -printf '%%f %%i\\n' | sort", cache);
}

START_TEST(the_cache_changes_no_result_even_when_it_is_damaged)
{
    g_autofree char *uncached =
        shell_output("UMSIM_CACHE=off " RUN_FAST STENCIL " && test ! -e off");
    const char *const before_each[] = {
        "true", "true", "truncate -s 100 kept/*/*",
        "for file in kept/*/*; do printf x | dd of=$file bs=1 seek=120 conv=notrunc; done"};
    g_autofree char *files = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(before_each); i++) {
        g_autofree char *result =
            shell_output("%s; UMSIM_CACHE=kept " RUN_FAST STENCIL, before_each[i]);
        g_autofree char *earlier = g_steal_pointer(&files);
        files = files_in("kept");
        ck_assert_str_eq(result, uncached);
        ck_assert_str_ne(files, "");
        ck_assert_int_eq(!g_strcmp0(files, earlier), i == 1);
    }
    g_autofree char *unwritable = shell_output("touch file; UMSIM_CACHE=file " RUN_FAST STENCIL);
    ck_assert_str_eq(unwritable, uncached);
}

/* Its summary is too large for the heap, so it is written to a file and mapped. */
START_TEST(a_large_summary_needs_a_temporary_folder)
{
    const char *run = RUN_FAST "gen:gather,bytes=1GiB,lookups=40000 --policy ideal";
    g_autofree char *made = shell_output("UMSIM_CACHE=large %s", run),
                    *kept = shell_output("TMPDIR=absent UMSIM_CACHE=large %s", run);
    ck_assert_str_eq(made, kept);
    g_auto(Outcome) refused = shell("TMPDIR=absent UMSIM_CACHE=off %s", run);
    ck_assert_int_ne(refused.status, 0);
    assert_contains(refused.err, "cannot write a temporary file in absent");
}

START_TEST(the_cache_goes_by_content_and_not_by_name)
{
    g_free(
        shell_output("umsim trace convert " STENCIL " a.umt; UMSIM_CACHE=named " RUN_FAST "a.umt"));
    g_autofree char *first = files_in("named");
    g_free(shell_output("mv a.umt b.umt; UMSIM_CACHE=named " RUN_FAST "b.umt"));
    g_autofree char *renamed = files_in("named");
    ck_assert_str_eq(first, renamed);
    g_autofree char *other = shell_output(
        "umsim trace convert gen:transpose,bytes=1MiB b.umt >/dev/null; UMSIM_CACHE=named " RUN_FAST
        "b.umt");
    g_autofree char *uncached = shell_output("UMSIM_CACHE=off " RUN_FAST "b.umt");
    ck_assert_str_eq(other, uncached);
}

START_TEST(a_sweep_mixes_fidelities_and_its_rows_say_which_ran)
{
    g_free(scratch_write("mixed.ini", "[sweep]\ntrace = \"gen:triad,bytes=64KiB\"\npolicy = "
                                      "nvidia-uvm, belady\nfidelity = detailed, fast\n"));
    g_autofree char *rows = shell_output(
        "umsim sweep mixed.ini -o mixed -j 1 >/dev/null && awk -F, 'NR == 1 { for (i = 1; i <= NF; "
        "i++) back[$i] = NF - i } "
        "NR > 1 { print $(NF - back[\"fidelity\"]), $(NF - back[\"engine\"]) }' mixed/results.csv");
    ck_assert_str_eq(rows, "detailed detailed\nfast fast\ndetailed detailed\nfast detailed\n");
}

START_TEST(a_fast_search_is_confirmed_in_detail)
{
    static const char *const searches[] = {"advise",
                                           "tune -j 1 --param nvidia-tree.threshold=1%,51%"};
    g_autoptr(json_t) fast =
        shell_json("umsim %s gen:triad,bytes=2MiB --fidelity fast --json -", searches[_i]);
    ck_assert_str_eq(json_text_at(fast, "fidelity"), "fast");
    ck_assert_str_eq(json_text_at(fast, "confirmation.fidelity"), "detailed");
    ck_assert(json_is_true(json_at(fast, "confirmation.holds")));
}

START_TEST(only_a_large_trace_is_searched_fast_unasked)
{
    g_autoptr(json_t) search = shell_json("umsim tune gen:triad,bytes=%s --policy ideal --param "
                                          "gpu.launch_gap=3.2us,9us -j 1 --json -",
                                          _i ? "256MiB" : "1MiB");
    ck_assert_str_eq(json_text_at(search, "fidelity"), _i ? "fast" : "detailed");
}

START_TEST(analyze_replays_its_ranking_and_confirms_the_winner)
{
    g_autoptr(json_t) analysis =
        shell_json("umsim analyze gen:triad,bytes=1MiB --fidelity fast --json -");
    const json_t *ranking = json_at(analysis, "ranking"), *best = json_array_get(ranking, 0);
    for (size_t i = 1; i < json_array_size(ranking); i++)
        if (json_number_at(json_array_get(ranking, i), "replayed_time_ns") <
            json_number_at(best, "replayed_time_ns"))
            best = json_array_get(ranking, i);
    g_autoptr(json_t) run = shell_json("umsim run gen:triad,bytes=1MiB --policy %s --json -",
                                       json_text_at(best, "policy"));
    ck_assert(json_equal(json_at(best, "detailed_time_ns"), json_at(run, "job_time_ns")));
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, the_cache_changes_no_result_even_when_it_is_damaged);
    tcase_add_test(tests, a_large_summary_needs_a_temporary_folder);
    tcase_add_test(tests, the_cache_goes_by_content_and_not_by_name);
    tcase_add_test(tests, a_sweep_mixes_fidelities_and_its_rows_say_which_ran);
    tcase_add_loop_test(tests, a_fast_search_is_confirmed_in_detail, 0, 2);
    tcase_add_loop_test(tests, only_a_large_trace_is_searched_fast_unasked, 0, 2);
    tcase_add_test(tests, analyze_replays_its_ranking_and_confirms_the_winner);
}
