/* The tables here are written by hand, so that their means can be worked out by hand. */
#include "tests/support/studies.h"

#define HEADER "trace,policy,oversub,status,run,job_time_ns,faults.gpu,tlb.walks,oversubscribed\n"

/* `mine` is 2 and 8 times as fast without oversubscription. With it, 3 times on a, and b fits. */
static const char table[] = HEADER "a,nvidia-uvm,1.0,ok,1,1000,100,7,false\n"
                                   "a,mine,1.0,ok,2,500,0,7,false\n"
                                   "b,nvidia-uvm,1.0,ok,3,8000,100,7,false\n"
                                   "b,mine,1.0,ok,4,1000,25,7,false\n"
                                   "a,nvidia-uvm,1.5,ok,5,9000,100,7,true\n"
                                   "a,mine,1.5,ok,6,3000,25,7,true\n"
                                   "b,nvidia-uvm,1.5,ok,7,8000,100,7,false\n"
                                   "b,mine,1.5,ok,8,1000,25,7,false\n";

static void write_table(void)
{
    start_afresh();
    write_file("base.csv", table);
}

START_TEST(means_are_geometric_and_leave_out_runs_that_fit)
{
    assert_prints(0,
                  "| policy / oversub | 1.0 | 1.5 | all |\n|---|---:|---:|---:|\n"
                  "| nvidia-uvm | 1.00 | 1.00 | 1.00 |\n| mine | 4.00 | 3.00 | 3.63 |\n"
                  "| n (runs in a mean) | 2 | 1 | 3 |\n\n"
                  "Left out, since the pages ended up fitting in spite of oversubscription: "
                  "2 runs of trace=b oversub=1.5.",
                  "umsim compare base.csv --by oversub --format markdown");
    assert_prints(0, "| mine | 3.63 | 2.00 | 8.00 | 3 |",
                  "umsim compare base.csv --format markdown");
}
END_TEST

START_TEST(results_of_different_models_are_called_so)
{
    start_afresh();
    g_autofree char *same = shell_output("umsim run gen:triad,bytes=64KiB --json new.json "
                                         ">/dev/null && umsim compare new.json new.json 2>&1");
    ck_assert_ptr_null(strstr(same, "models differ"));
    g_autofree char *other = shell_output(
        "sed 's/\"version\": *\"[^\"]*\"/\"version\": \"0.1.0\"/' new.json >old.json && "
        "umsim compare old.json new.json 2>&1");
    assert_contains(other, "models differ");
}
END_TEST

static const struct {
    const char *options, *row;
} summaries[] = {
    {"--baseline mine --where oversub=1", "| nvidia-uvm | 0.250 | 0.125 | 0.500 | 2 |"},
    {"--where trace=a --where 'trace=c*'", "| mine | 2.45 | 2.00 | 3.00 | 2 |"},
    {"--rows trace --by policy --where oversub=1.0", "| b | 1.00 | 8.00 |\n| all | 1.00 | 4.00 |"},
    {"--baseline nvidia-uvm --baseline oversub=1 --by oversub", "| mine | 4.00 | 0.333 |"},
    {"--metric faults.gpu --by oversub", "| mine | 4.00 (n=1) | 4.00 | 4.00 (n=2) |"},
    {"--where policy=mine", "| 1.5 | 0.167 | 0.167 | 0.167 | 1 |"},
};

START_TEST(options_choose_the_baseline_and_the_runs)
{
    assert_prints(0, summaries[_i].row, "umsim compare base.csv --format markdown %s",
                  summaries[_i].options);
}
END_TEST

START_TEST(an_axis_paired_with_the_policy_does_not_part_a_run_from_its_baseline)
{
    write_file("paired.csv",
               "policy,system,gpus,status,run,job_time_ns\n"
               "x,old,1,ok,,900\ny,new,1,ok,,300\nx,old,2,timeout,,\ny,new,2,ok,,100\n");
    g_autoptr(json_t) json = shell_json("umsim compare paired.csv --json -");
    ck_assert_double_eq_tol(json_number_at(json, "speedups.0.tables.0.cells.1.0.speedup"), 3, 1e-9);
    ck_assert_double_eq(json_number_at(json, "speedups.0.left_out.no_result.gpus=2"), 2);
}
END_TEST

static const struct {
    const char *edit, *options;
    int status;
    const char *text;
} comparisons[] = {
    {"s/1\\.0/1/; s/false/FALSE/; s/$/\\r/; 1s/^/\\xef\\xbb\\xbf/", "", 0, "8 within tolerance"},
    {"2{h;d}; $G", "", 0, "8 within tolerance"},
    {"s/,500,/,501,/", "", 1, "trace=a policy=mine oversub=1.0  job_time_ns   500  501  +0.20%"},
    {"s/,500,/,510,/", "--tolerance 2%", 0, "Job time: +0.25%"},
    {"s/,500,/,511,/", "--tolerance 2%", 1, "1 changed"},
    {"s/,500,/,489,/", "--tolerance 2%", 1, "-2.20%"},
    {"s/,25,/,26,/", "--tolerance 'faults.*=4%' --tolerance 1%", 0, "No difference"},
    {"s/,25,/,26,/", "--tolerance 50%,faults.gpu=3%", 1, "3 changed"},
    {"s/,500,0,/,500,1,/", "--tolerance 900%", 1, "from 0"},
    {"s/,500,0,/,500,1,/", "--tolerance faults.gpu=off", 0, "No difference"},
    {"s/,7,false/,8,false/", "", 0, "No difference"},
    {"s/,7,false/,8,false/", "--tolerance '*=0'", 1, "tlb.walks"},
    {"$d", "", 1, "trace=b policy=mine oversub=1.5  missing"},
    {"$a c,mine,1.5,ok,9,1,1,1,true", "", 1, "trace=c policy=mine oversub=1.5  added"},
    {"$c b,mine,1.5,timeout,8,,,,", "", 1, "no result (base: ok, new: timeout)"},
    {"s/,500,/,5oo,/", "", 2, "new.csv:3: job_time_ns is '5oo'"},
    {"$s/,25,.*//", "", 2, "new.csv:9: the row has 6 cells and the header 9"},
    {"3s/ok/OK./", "", 2, "new.csv:3: unknown status"},
    {"s/1\\.5/1.50E+00/; s/9000/9E+03/", "", 0, "8 within tolerance"},
    {"s/,/;/g", "", 0, "8 within tolerance"},
    {"1s/status/state/", "", 2, "new.csv:1: expected the header"},
    {"", "--tolerance 2", 2, "ambiguous"},
    {"", "--tolerance fault.gpu=1%", 2, "'faults.gpu'"},
    {"", "--baseline mien", 2, "unknown policy 'mien'"},
    {"", "--by gpus", 2, "unknown axis 'gpus'"},
    {"", "--where trace=c", 2, "no run is left"},
};

START_TEST(the_status_follows_the_tolerances)
{
    assert_prints(comparisons[_i].status, comparisons[_i].text,
                  "sed '%s' base.csv > new.csv && umsim compare base.csv new.csv %s",
                  comparisons[_i].edit, comparisons[_i].options);
}
END_TEST

START_TEST(configuration_differences_are_named)
{
    assert_succeeds(
        "umsim run tiny.txt --policy on-touch --json a.json && "
        "umsim run tiny.txt --policy on-touch --set host.page_size=64KiB --json b.json");
    assert_prints(0, "No difference", "umsim compare a.json a.json");
    assert_prints(1, "| host.page_size | 4096 | 65536 | 1 |",
                  "umsim compare a.json b.json --format markdown");
    assert_prints(1, "| migration.h2d.bytes | 8192 | 65536 | +700.00% |",
                  "umsim compare a.json b.json --format markdown");
    assert_prints(2, "give both", "umsim compare a.json");
    assert_prints(2, "cut.json:", "head -c 500 a.json > cut.json; umsim compare a.json cut.json");
    assert_prints(
        2, "schema 2",
        "sed 's/\"schema\": 1/\"schema\": 2/' a.json > c.json; umsim compare a.json c.json");
}
END_TEST

START_TEST(a_new_axis_is_matched_through_the_configuration)
{
    write_file("s.ini", "[sweep]\ntrace = tiny.txt\npolicy = on-touch, ideal\n");
    assert_succeeds(
        "umsim sweep s.ini -o base && rm -r base/runs && "
        "printf '[host]\\npage_size = 64KiB, 4KiB\\n' >> s.ini && umsim sweep s.ini -o new");
    g_auto(Outcome) outcome = shell("umsim compare base new");
    assert_status(outcome, 1);
    assert_contains(outcome.out, "2 within tolerance, 0 changed, 0 missing, 2 added");
    assert_contains(outcome.out, "policy=on-touch host.page_size=64KiB  added");
}
END_TEST

static void collect_attributes(GMarkupParseContext *context G_GNUC_UNUSED, const char *element,
                               const char **names, const char **values, void *seen,
                               GError **error G_GNUC_UNUSED)
{
    for (; *names; names++, values++)
        g_string_append_printf(seen, "%s.%s=%s\n", element, *names, *values);
}

START_TEST(names_stay_text_in_markdown_and_xml)
{
    assert_succeeds("sed 's/^a,/\"<b>|[x](y)\\&\"\"\\x01\",/' base.csv > odd.csv && sed '$d; "
                    "s/,500,/,600,/' odd.csv > new.csv");
    assert_prints(1, "| trace=\\<b\\>\\|\\[x\\](y)\\&\"? policy=mine",
                  "umsim compare odd.csv new.csv --format markdown");
    g_auto(Outcome) junit = shell("umsim compare odd.csv new.csv --format junit");
    assert_status(junit, 1);
    g_autoptr(GString) seen = g_string_new(NULL);
    g_autoptr(GError) error = NULL;
    const GMarkupParser parser = {.start_element = collect_attributes};
    g_autoptr(GMarkupParseContext) xml = g_markup_parse_context_new(&parser, 0, seen, NULL);
    ck_assert(g_markup_parse_context_parse(xml, junit.out, -1, &error) &&
              g_markup_parse_context_end_parse(xml, &error));
    assert_contains(seen->str, "testsuite.tests=8\ntestsuite.failures=2\n");
    assert_contains(seen->str,
                    "name=trace=<b>|[x](y)&\"? policy=mine oversub=1.0\nfailure.type=changed");
    assert_contains(seen->str, "failure.type=missing");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, results_of_different_models_are_called_so);
    tcase_add_checked_fixture(tests, write_table, NULL);
    tcase_add_test(tests, means_are_geometric_and_leave_out_runs_that_fit);
    tcase_add_loop_test(tests, options_choose_the_baseline_and_the_runs, 0,
                        G_N_ELEMENTS(summaries));
    tcase_add_test(tests, an_axis_paired_with_the_policy_does_not_part_a_run_from_its_baseline);
    tcase_add_loop_test(tests, the_status_follows_the_tolerances, 0, G_N_ELEMENTS(comparisons));
    tcase_add_test(tests, configuration_differences_are_named);
    tcase_add_test(tests, a_new_axis_is_matched_through_the_configuration);
    tcase_add_test(tests, names_stay_text_in_markdown_and_xml);
}
