/* The report's limits and refusals, and its figures as files. None of this needs a browser. */
#include "tests/support/studies.h"

static void assert_page_is_under(const char *source, uint64_t bytes)
{
    assert_succeeds("umsim report %s -o r.html && test $(wc -c < r.html) -lt %" PRIu64, source,
                    bytes);
}

START_TEST(the_page_of_a_long_run_stays_small)
{
    g_autoptr(GString) text = g_string_new("umtrace 1\n");
    g_autofree char *long_name = g_strnfill(1000, '<');
    for (unsigned i = 1; i <= 2000; i++)
        g_string_append_printf(text,
                               "alloc 0x%x000 4096 name=%s%u\nkernel %s%u grid=1,1,1 block=32,1,1\n"
                               "cta 0\nwarp 0\nr 0x10 0x%x000:4\n",
                               i, long_name, i, long_name, i, i);
    write_file("long.txt", text->str);
    assert_succeeds("umsim run long.txt --json long.json && test $(wc -c < long.json) -gt 5000000");
    assert_page_is_under("long.json", 300000);
}
END_TEST

/* Every row names the one result that there is. */
static void write_large_sweep(unsigned runs)
{
    assert_succeeds(
        "mkdir -p runs && umsim run tiny.txt --json runs/r.json && "
        "{ echo seed,status,run,job_time_ns; seq %u | sed 's/$/,ok,r,5/'; } > results.csv",
        runs);
}

START_TEST(a_large_sweep_gives_up_details_and_then_is_refused)
{
    write_large_sweep(6000);
    assert_page_is_under(".", 5000000);
    assert_succeeds("test $(wc -c < r.html) -gt 4000000");
    write_large_sweep(50001);
    assert_prints(2, "--where", "umsim report . -o r.html");
    assert_prints(0, "1 of 1 runs in detail", "umsim report . -o r.html --where seed=7");
}
END_TEST

START_TEST(bad_requests_are_refused_and_lose_nothing)
{
    assert_succeeds(
        "umsim run tiny.txt --json r.json && umsim analyze gen:triad,bytes=4KiB --json a.json");
    assert_prints(2, "-o OUT.html", "umsim report r.json");
    assert_prints(2, "looks like results", "umsim report r.json -o a.json");
    assert_prints(2, "a.json: it is no result of 'umsim run", "umsim report a.json -o r.html");
    assert_prints(2, "r.json: it is no result of 'umsim analyze",
                  "umsim report r.json -o r.html --analysis r.json");
    assert_prints(2, "describes gen:triad", "umsim report r.json -o r.html --analysis a.json");
    assert_succeeds("test ! -e r.html");
}
END_TEST

#define TABLE                                                                                      \
    "trace,policy,oversub,status,run,job_time_ns\n"                                                \
    "a,nvidia-uvm,1,ok,,800\na,nvidia-uvm,2,ok,,1600\na,ideal,1,ok,,400\na,ideal,2,ok,,200\n"

START_TEST(a_figure_is_written_for_the_view_that_is_named)
{
    write_file("t.csv", TABLE);
    assert_prints(0, "a, ideal: 4.00×", "umsim report t.csv --figure speed-up -o -");
    assert_prints(0, "a, ideal: 8.00×",
                  "umsim report t.csv --figure speed-up --where oversub=2 -o -");
    assert_prints(0, "a, ideal: 2.00×",
                  "umsim report t.csv --figure speed-up --view 'r.html#oversub=1.0' -o -");
    assert_prints(0, "nvidia-uvm, oversub 2: 1.60 µs",
                  "umsim report t.csv --figure job-time-against-oversub -o -");
    assert_prints(0, "a, nvidia-uvm: 0.250×",
                  "umsim report t.csv --figure speed-up --baseline ideal -o -");
}
END_TEST

START_TEST(every_listed_figure_is_well_formed)
{
    write_file("s.ini", "[sweep]\ntrace = t.txt\npolicy = nvidia-uvm, zero-copy\ngpus = 1, 2\n");
    assert_succeeds(
        "sed 's/name=x/name=<\\&\U0001F600>/' tiny.txt > t.txt && umsim sweep s.ini -o out");
    assert_succeeds("umsim report out --list-figures | sed '1d; s/ .*//' > names && test $(wc -l < "
                    "names) -ge 16 && "
                    "while read -r name; do umsim report out --figure $name -o $name.svg || exit; "
                    "done < names");
    assert_prints(0, "Faults in <&\U0001F600> (64.0 KiB)",
                  "python3 -X utf8 -c 'import sys, xml.etree.ElementTree as x; "
                  "print([x.parse(f).getroot().get(\"aria-label\") for f in sys.argv[1:]])' *.svg");
    assert_prints(0, "shows trace t.txt; policy nvidia-uvm; gpus 1",
                  "umsim report out --figure kernels -o k.svg");
    assert_output("wrote k.svg\n", "umsim report out --figure kernels --run 3 -o k.svg 2>&1 && "
                                   "grep -q 'policy zero-copy; gpus 2' k.svg");
}
END_TEST

static const char *const figure_refusals[][2] = {
    {"-o x.svg", "add --figure"},
    {"-o x.svg", "speed-up-against-oversub"},
    {"--figure speedup -o x.svg", "unknown figure 'speedup'; these runs have: speed-up, "},
    {"--figure stalls -o x.svg", "stalls has nothing to show: Not in this file"},
    {"--figure speed-up -o x.html", "a --figure is SVG"},
    {"--figure speed-up -o x.pdf", "a --figure is SVG"},
    {"--figure speed-up --run 4 -o x.svg", "these runs have no run=4"},
    {"--figure speed-up --view oversub=3 -o x.svg", "these runs have no oversub=3"},
    {"--run 1 -o x.html", "go with --figure"},
};

START_TEST(a_figure_that_cannot_be_drawn_leaves_no_file)
{
    write_file("t.csv", TABLE);
    assert_prints(2, figure_refusals[_i][1], "umsim report t.csv %s", figure_refusals[_i][0]);
    assert_output("", "ls | grep '^x' || true");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, start_afresh, NULL);
    tcase_add_test(tests, the_page_of_a_long_run_stays_small);
    tcase_add_test(tests, a_large_sweep_gives_up_details_and_then_is_refused);
    tcase_add_test(tests, bad_requests_are_refused_and_lose_nothing);
    tcase_add_test(tests, a_figure_is_written_for_the_view_that_is_named);
    tcase_add_test(tests, every_listed_figure_is_well_formed);
    tcase_add_loop_test(tests, a_figure_that_cannot_be_drawn_leaves_no_file, 0,
                        G_N_ELEMENTS(figure_refusals));
}
