#include "tests/support/studies.h"

#include <unistd.h>

static char *find_browser(void)
{
    static const char *const names[] = {"chromium", "chromium-browser", "google-chrome"};
    char *path = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(names) && !path; i++)
        path = g_find_program_in_path(names[i]);
    return path;
}

/* What report_probe.js saw in the page, which must be sound. */
static json_t *look_at(const char *page)
{
    g_autofree char *browser = find_browser(),
                    *probe = source_path("tests/studies/report_probe.js");
    assert_succeeds("{ cat %s; echo '<script>'; cat '%s'; echo '</script>'; } > probed.html", page,
                    probe);
    g_autoptr(json_t) seen = shell_json(
        "HOME=\"$PWD\" '%s' --headless %s --disable-gpu --disable-quic --no-first-run "
        "--disable-sync "
        "--disable-background-networking --disable-component-update --user-data-dir=profile "
        "--window-size=1300,900 --dump-dom \"file://$PWD/probed.html\" | "
        "sed -n 's/.*<body>PROBED \\([^ ]*\\) .*/\\1/p' | base64 -d",
        browser, geteuid() == 0 ? "--no-sandbox" : "");
    ck_assert_msg(!*json_text_at(seen, "problems"), "%.1500s", json_text_at(seen, "problems"));
    ck_assert(json_is_integer(json_at(seen, "requests")) && json_number_at(seen, "requests") == 0);
    return g_steal_pointer(&seen);
}

static void assert_figure(const json_t *seen, const char *name, const char *part)
{
    const char *texts = json_text_at(json_at(seen, "saved"), name);
    ck_assert_msg(strstr(texts, part), "the figure %s lacks '%s': %.1200s", name, part, texts);
}

START_TEST(a_sweep_shows_every_kind_of_figure)
{
    write_file("s.ini", "[sweep]\ntrace = tiny.txt, \"gen:stencil2d,bytes=1MiB,passes=2\"\n"
                        "policy = first-touch, nvidia-uvm, ideal\ngpus = 2, 4\n");
    assert_succeeds("umsim sweep s.ini -o out && umsim analyze ./tiny.txt --json a.json && "
                    "umsim report out -o r.html --analysis a.json --baseline ideal");
    g_autoptr(json_t) seen = look_at("r.html");
    g_autoptr(json_t) means = shell_json("umsim compare out --baseline ideal --json -");
    g_autofree char *mean =
        g_strdup_printf("geometric mean, nvidia-uvm: %#.3g×",
                        json_number_at(means, "speedups.0.tables.0.cells.1.0.speedup"));
    assert_figure(seen, "speed-up-over-ideal", mean);
    assert_figure(seen, "speed-up-by-policy-and-workload", "stencil2d");
    assert_figure(seen, "speed-up-against-gpus", "ideal, gpus 4: 1.00×");
    assert_figure(seen, "why-warps-stalled", "share of stall time (%)");
    assert_figure(seen, "driver-work-by-cause", "copy");
    assert_figure(seen, "bytes-copied", "cpu, gpu0: 8.00 KiB");
    assert_figure(seen, "link-use-over-time", "cpu0 → gpu0");
    g_autoptr(json_t) analysis = shell_json("cat a.json");
    g_autofree char *finding = g_strdup_printf("x\t64.0 KiB\t%s\tprivate\t50.0%%",
                                               json_text_at(analysis, "allocations.0.class"));
    assert_contains(json_text_at(seen, "text"), finding);
}
END_TEST

#define ODD_NAME "</script><img/src=x><!--<i>&amp;@DATA@"

/* The one GPU fault is three quarters of the way up the allocation, and halfway through the run. */
START_TEST(a_fault_is_drawn_at_its_address_and_time_and_names_stay_text)
{
    write_file("<i>.txt", "umtrace 1\nalloc 0x200000 4194304 name=" ODD_NAME "\nidle 50000000\n"
                          "kernel " ODD_NAME " grid=1,1,1 block=32,1,1\ncta 0\nwarp 0\n"
                          "r 0x10 0x500000:4\nsync\nidle 50000000\n");
    assert_succeeds("umsim run '<i>.txt' --json '<i>.json' && umsim report '<i>.json' -o r.html");
    g_autoptr(json_t) seen = look_at("r.html");
    ck_assert_uint_eq(json_object_size(json_at(seen, "cells")), 1);
    ck_assert_double_eq_tol(json_number_at(seen, "cells.#0072b2.address"), 0.75, 0.02);
    ck_assert_double_eq_tol(json_number_at(seen, "cells.#0072b2.time"), 0.5, 0.02);
    assert_contains(json_text_at(seen, "text"), "Faults in " ODD_NAME);
    assert_contains(json_text_at(seen, "text"), "trace <i>.txt");
    assert_figure(seen, "kernels", ODD_NAME);
}
END_TEST

START_TEST(a_bare_table_with_failed_runs_still_draws)
{
    write_file("results.csv", "trace,gpus,status,run,job_time_ns\n"
                              "a,1,ok,,800\na,2,ok,,200\nb,1,timeout,,\nb,2,ok,,0\n");
    assert_succeeds("umsim report . -o r.html");
    g_autoptr(json_t) seen = look_at("r.html");
    assert_figure(seen, "speed-up-over-gpus-1", "geometric mean, 2: 4.00×");
    assert_contains(json_text_at(seen, "text"), "Runs without a result: 1");
}
END_TEST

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

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, start_afresh, NULL);
    tcase_add_test(tests, the_page_of_a_long_run_stays_small);
    tcase_add_test(tests, a_large_sweep_gives_up_details_and_then_is_refused);
    tcase_add_test(tests, bad_requests_are_refused_and_lose_nothing);
    g_autofree char *browser = find_browser();
    if (!browser) {
        puts("SKIPPED, since Chromium is not on PATH: drawing the report");
        return;
    }
    tcase_add_test(tests, a_sweep_shows_every_kind_of_figure);
    tcase_add_test(tests, a_fault_is_drawn_at_its_address_and_time_and_names_stay_text);
    tcase_add_test(tests, a_bare_table_with_failed_runs_still_draws);
}
