/* The report in a browser: its controls against the numbers that are drawn. */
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

/* Makes a report, and returns what report_probe.js saw of it at first and after each step. Each
 * view must be sound. */
static json_t *browse(const char *arguments, const char *steps)
{
    g_autofree char *browser = find_browser(),
                    *probe = source_path("tests/studies/report_probe.js");
    g_autofree char *harness =
        g_strdup_printf("<meta charset=utf-8><script>const STEPS = [%s];</script><body><iframe "
                        "src=r.html width=1300 height=900></iframe><script src=probe.js></script>",
                        steps);
    write_file("harness.html", harness);
    write_file("elsewhere.html", "<p>Another page");
    assert_succeeds("umsim report %s -o r.html && cp '%s' probe.js", arguments, probe);
    g_autoptr(json_t) seen = shell_json(
        "HOME=\"$PWD\" timeout 240 '%s' --headless %s --disable-gpu --disable-quic --no-first-run "
        "--disable-sync "
        "--disable-background-networking --disable-component-update --user-data-dir=profile "
        "--allow-file-access-from-files --virtual-time-budget=600000 --dump-dom "
        "\"file://$PWD/harness.html\" | "
        "sed -n 's/.*<body>PROBED \\([^ ]*\\) .*/\\1/p' | base64 -d",
        browser, geteuid() == 0 ? "--no-sandbox" : "");
    ck_assert_msg(!*json_text_at(seen, "problems"), "%.1500s", json_text_at(seen, "problems"));
    return json_incref(json_at(seen, "views"));
}

static json_t *find_mark(const json_t *views, const char *figure, const char *name)
{
    return json_object_get(json_at(json_at(views, figure), "marks"), name);
}

/* `figure` is such as "2.figures.speed-up", after step 2. */
static const json_t *mark(const json_t *views, const char *figure, const char *name)
{
    ck_assert_msg(find_mark(views, figure, name), "%s has no mark '%s'", figure, name);
    return find_mark(views, figure, name);
}

/* By its place against the axis, and by its hint. */
static void assert_drawn(const json_t *views, const char *figure, const char *name, double value)
{
    ck_assert_double_eq_tol(json_number_at(mark(views, figure, name), "value") / value, 1, 0.01);
    ck_assert_double_eq_tol(
        g_ascii_strtod(json_text_at(mark(views, figure, name), "hint"), NULL) / value, 1, 0.01);
}

#define assert_seen(views, path, part) assert_contains(json_text_at(views, path), part)
#define assert_seen_is(views, path, text) ck_assert_str_eq(json_text_at(views, path), text)
#define assert_unseen(views, path, part)                                                           \
    ck_assert_msg(!strstr(json_text_at(views, path), part), "%s has '%s'", path, part)

/* Against nvidia-uvm, `fast` gains 2 and 8 on a, and 4 and 16 on b. `slow` always halves the speed.
 */
#define STUDY                                                                                      \
    "trace,policy,oversub,status,run,job_time_ns,faults.gpu\n"                                     \
    "a,nvidia-uvm,1.5,ok,,160,10\na,nvidia-uvm,2,ok,,320,20\na,slow,1.5,ok,,320,1\na,slow,2,ok,,"  \
    "640,2\na,fast,1.5,ok,,80,3\na,fast,2,ok,,40,4\n"                                              \
    "b,nvidia-uvm,1.5,ok,,400,30\nb,nvidia-uvm,2,ok,,800,60\nb,slow,1.5,ok,,800,5\nb,slow,2,ok,,"  \
    "1600,6\nb,fast,1.5,ok,,100,7\nb,fast,2,ok,,50,8\n"

START_TEST(the_address_holds_the_whole_view)
{
    write_file("t.csv", STUDY);
    g_autoptr(json_t) views = browse(
        "t.csv",
        "['choose', 'oversub', '2'], ['tick', 'slow'], ['choose', 'curves of', 'GPU faults'],"
        "['choose', 'run', 'trace=b policy=fast oversub=2'], ['reload'], ['away'], ['back'], "
        "['back'], ['back'], ['back']");
    assert_drawn(views, "0.figures.speed-up", "a, fast", 4);
    assert_drawn(views, "0.figures.speed-up", "geometric mean, slow", 0.5);
    assert_drawn(views, "1.figures.speed-up", "a, fast", 8);
    assert_seen_is(views, "1.focus", "menu-oversub");
    ck_assert_double_eq(json_number_at(views, "1.runs"), 6);
    ck_assert_ptr_null(find_mark(views, "2.figures.speed-up", "a, slow"));
    assert_seen_is(
        views, "2.figures.speed-up-table.numbers",
        "policy|a|b|geometric mean\nnvidia-uvm|1.00×|1.00×|1.00×\nfast|8.00×|16.0×|11.3×");
    assert_drawn(views, "3.figures.gpu-faults-against-oversub", "nvidia-uvm, oversub 2", 40);
    assert_seen_is(views, "4.address",
                   "#oversub=2&show=nvidia-uvm&show=fast&curves=gpu-faults&run=11");
    assert_seen(views, "4.text", "50 ns\njob time");
    static const size_t same_as[] = {[5] = 4, [6] = 4, [7] = 3, [8] = 2, [9] = 1, [10] = 0};
    for (size_t step = 0; step < G_N_ELEMENTS(same_as); step++)
        json_object_del(json_array_get(views, step), "focus");
    for (size_t step = 5; step < G_N_ELEMENTS(same_as); step++)
        ck_assert_msg(json_equal(json_array_get(views, step), json_array_get(views, same_as[step])),
                      "step %zu does not restore step %zu", step, same_as[step]);
}
END_TEST

START_TEST(a_typed_address_is_followed_or_its_fault_is_named)
{
    write_file("t.csv", STUDY);
    g_autoptr(json_t) views =
        browse("t.csv --where trace=b",
               "['open', '#run=9'], ['open', '#run=2&oversub=7'], ['open', '#oversub=1.50']");
    assert_seen(views, "1.text", "trace b, policy slow, oversub 2");
    assert_seen(views, "2.text", "asks for run=2 and oversub=7, which this page does not have");
    assert_seen_is(views, "3.menus.oversub", "1.5");
    assert_drawn(views, "3.figures.speed-up", "b, fast", 4);
}
END_TEST

START_TEST(a_saved_figure_says_what_it_shows_and_equals_the_commands)
{
    write_file("t.csv", STUDY);
    g_autoptr(json_t) views = browse(
        "t.csv",
        "['choose', 'trace', 'a'], ['resize', 800], ['choose', 'trace', 'b'], ['tick', 'slow']");
    assert_seen_is(views, "1.figures.speed-up-against-oversub.file_name",
                   "speed-up-over-nvidia-uvm-against-oversub-a.svg");
    assert_seen(views, "3.figures.speed-up-against-oversub.text",
                "Speed-up over nvidia-uvm against oversub: trace b.");
    assert_seen(views, "3.figures.speed-up-against-oversub.text", "footprint / GPU memory");
    static const char *const names[] = {"speed-up", "speed-up-table", "speed-up-against-oversub"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *file = shell_output("umsim report t.csv --figure %s --view '%s' -o -",
                                             names[i], json_text_at(views, "4.address"));
        ck_assert(g_str_equal(
            file, json_text_at(json_at(json_at(views, "4.figures"), names[i]), "file")));
    }
}
END_TEST

START_TEST(a_policy_keeps_its_colour_and_marker)
{
    assert_succeeds("{ echo trace,policy,gpus,status,run,job_time_ns; for p in $(seq 12); do for g "
                    "in 1 2; do echo a,p$p,$g,ok,,$p; done; done; } > t.csv");
    g_autoptr(json_t) views = browse("t.csv", "['tick', 'p1'], ['tick', 'p3']");
    g_autoptr(json_t) fewer = browse("t.csv --where policy=p4 --where policy=p5", "");
    assert_seen(views, "0.figures.speed-up.text", "The first 9 of 12 series");
    assert_seen(views, "0.figures.speed-up-table.text", "p12");
    const char *look =
        json_text_at(mark(views, "0.figures.speed-up-against-gpus", "p4, gpus 2"), "look");
    assert_seen_is(mark(views, "2.figures.speed-up-against-gpus", "p4, gpus 2"), "look", look);
    assert_seen_is(mark(fewer, "0.figures.speed-up-against-gpus", "p4, gpus 2"), "look", look);
    /* The colours come round at the tenth. */
    ck_assert_str_ne(json_text_at(mark(views, "2.figures.speed-up", "a, p2"), "look"),
                     json_text_at(mark(views, "2.figures.speed-up", "a, p11"), "look"));
}
END_TEST

/* With b, which fits at 1.5, the mean would fall from 4 to 2.8 while a rises. */
START_TEST(a_curve_is_over_the_same_workloads_at_every_point)
{
    write_file("t.csv", "trace,policy,oversub,status,run,job_time_ns,oversubscribed\n"
                        "a,nvidia-uvm,1.5,ok,,400,true\na,p,1.5,ok,,100,true\na,nvidia-uvm,2,ok,,"
                        "800,true\na,p,2,ok,,100,true\n"
                        "b,nvidia-uvm,1.5,ok,,100,false\nb,p,1.5,ok,,100,false\nb,nvidia-uvm,2,ok,,"
                        "100,true\nb,p,2,ok,,100,true\n");
    g_autoptr(json_t) views = browse("t.csv", "");
    assert_drawn(views, "0.figures.speed-up-against-oversub", "p, oversub 1.5", 4);
    assert_drawn(views, "0.figures.speed-up-against-oversub", "p, oversub 2", 8);
    assert_seen(views, "0.figures.speed-up-against-oversub.text", "Only the 1 of 2 cases");
    assert_prints(
        0, "p, oversub 2: 1.00× (n=1)",
        "sed -i '/^a,.*,2,ok/s/ok/failed/' t.csv && umsim report t.csv --figure "
        "speed-up-against-oversub -o f.svg && ! grep -q 'class=\"curve\"' f.svg && cat f.svg");
}
END_TEST

START_TEST(sizes_ascend_and_what_is_missing_is_not_zero)
{
    write_file(
        "results.csv",
        "trace,gpu.page_size,status,run,job_time_ns\n"
        "a,64KiB,ok,,800\na,4KiB,ok,,1600\na,2MiB,ok,,200\nb,64KiB,timeout,,\nb,4KiB,ok,,0\n");
    g_autoptr(json_t) views = browse(".", "['choose', 'curves of', 'bytes evicted'], ['open', "
                                          "'#run=3'], ['open', '#'], ['everything']");
    assert_seen(views, "0.figures.speed-up-against-gpu-page-size.numbers",
                "gpu.page_size|4KiB|64KiB|2MiB\na|0.500×|1.00×|4.00×");
    assert_seen(views, "0.figures.speed-up.text", "gpu.page_size=2MiB");
    assert_seen(views, "0.text", "4 of 5 runs have a result · 0 in detail");
    assert_seen(views, "0.text", "–\nGPU faults\nnot in this file");
    assert_seen(views, "0.figures.stalls.text", "Not in this file");
    assert_seen(views, "0.figures.phases.text", "Not in this file");
    assert_seen(views, "1.figures.bytes-evicted-against-gpu-page-size.text", "Not in this file");
    assert_seen(views, "2.text", "its status is timeout");
}
END_TEST

/* The baseline takes 400 to 800 ns, and p 100 to 200, so its speed-up lies between 2 and 8. */
static const char seeded_table[] =
    "trace,policy,run.seed,gpus,status,run,job_time_ns\n"
    "a,nvidia-uvm,1,1,ok,,400\na,nvidia-uvm,2,1,ok,,800\na,p,1,1,ok,,200\na,p,2,1,ok,,100\n"
    "a,nvidia-uvm,1,2,ok,,400\na,nvidia-uvm,2,2,ok,,800\na,p,1,2,ok,,200\na,p,2,2,ok,,100\n";

START_TEST(seeds_give_intervals)
{
    write_file("t.csv", seeded_table);
    g_autoptr(json_t) views = browse("t.csv", "['choose', 'curves of', 'job time']");
    const json_t *bar = mark(views, "0.figures.speed-up", "a, p"),
                 *point = mark(views, "1.figures.job-time-against-gpus", "p, gpus 2");
    assert_drawn(views, "0.figures.speed-up", "a, p", 4);
    ck_assert_double_eq_tol(json_number_at(bar, "interval.0"), 2, 0.02);
    ck_assert_double_eq_tol(json_number_at(bar, "interval.1"), 8, 0.08);
    ck_assert_double_eq_tol(json_number_at(point, "interval.0"), 100, 1);
    ck_assert_double_eq_tol(json_number_at(point, "interval.1"), 200, 1);
    assert_seen(views, "0.text", "400 ns to 800 ns over seeds");
    assert_unseen(views, "0.text", "against run.seed");
}
END_TEST

START_TEST(a_spread_gives_an_interval)
{
    g_autoptr(json_t) results =
        shell_json("umsim run gen:stencil2d,bytes=4MiB,passes=2 --oversub 1.5 --seeds 3 --policy "
                   "nvidia-uvm,on-touch --json r.json > /dev/null && cat r.json");
    g_autoptr(json_t) views = browse("r.json", "");
    const json_t *bar = mark(views, "0.figures.speed-up", "stencil2d, on-touch");
    double low =
        json_number_at(results, "0.spread.least_ns") / json_number_at(results, "1.spread.most_ns");
    double high =
        json_number_at(results, "0.spread.most_ns") / json_number_at(results, "1.spread.least_ns");
    ck_assert_double_gt(high / low, 1.02);
    ck_assert_double_eq_tol(json_number_at(bar, "interval.0") / low, 1, 0.005);
    ck_assert_double_eq_tol(json_number_at(bar, "interval.1") / high, 1, 0.005);
    assert_seen(views, "0.text", " over seeds\n");
}
END_TEST

START_TEST(a_real_sweep_shows_every_kind_of_figure)
{
    write_file("s.ini", "[sweep]\ntrace = tiny.txt, \"gen:stencil2d,bytes=1MiB,passes=2\"\n"
                        "policy = first-touch, nvidia-uvm, ideal\ngpus = 2, 4\n");
    assert_succeeds("umsim sweep s.ini -o out && umsim analyze ./tiny.txt --system t4 --json "
                    "a.json && umsim analyze tiny.txt --gpus 4 --json b.json");
    g_autoptr(json_t) views =
        browse("out --analysis a.json --baseline ideal", "['resize', 800], ['everything']");
    g_autoptr(json_t) means = shell_json("umsim compare out --baseline ideal --json -");
    assert_drawn(views, "0.figures.speed-up", "geometric mean, nvidia-uvm",
                 json_number_at(means, "speedups.0.tables.0.cells.1.0.speedup"));
    assert_seen(views, "0.figures.stalls.text", "share of stall time (%)");
    assert_seen(views, "0.figures.driver-of-run.text", "copy");
    assert_seen(mark(views, "0.figures.copied-bytes", "cpu, gpu0"), "hint", "8.00 KiB");
    assert_seen(views, "0.figures.links.text", "cpu0 → gpu0");
    assert_seen(views, "0.tables.patterns", "|private|50.0%");
    assert_seen(views, "0.text", "Predictions for t4, 1 GPU of 14.5 GiB");
    assert_seen(views, "0.text", "not for this run, which is on dgx-h100, 2 GPUs of 79.0 GiB");
    g_autoptr(json_t) matched =
        browse("out --analysis a.json --analysis b.json --where gpus=4", "");
    assert_seen(matched, "0.text", "Predictions for dgx-h100, 4 GPUs");
    assert_unseen(matched, "0.text", "not for this run");
}
END_TEST

#define ODD_NAME "</script><img/src=x><!--<i>&amp;@DATA@"
#define BODY " grid=1,1,1 block=32,1,1\ncta 0\nwarp 0\n"

/* The one GPU fault is three quarters of the way up the allocation, and halfway through the run. */
START_TEST(a_fault_is_drawn_at_its_address_and_time_and_names_stay_text)
{
    write_file("<i>.txt", "umtrace 1\nalloc 0x200000 4194304 name=" ODD_NAME "\nidle 50000000\n"
                          "kernel " ODD_NAME BODY "r 0x10 0x500000:4\nsync\nidle 50000000\n");
    assert_succeeds("umsim run '<i>.txt' --json '<i>.json'");
    g_autoptr(json_t) views = browse("'<i>.json'", "");
    const json_t *cells = json_at(views, "0.figures.faults-in-script-img-src-x-i-amp-data.cells");
    ck_assert_uint_eq(json_object_size(cells), 1);
    ck_assert_double_eq_tol(json_number_at(cells, "#0072b2.address"), 0.75, 0.02);
    ck_assert_double_eq_tol(json_number_at(cells, "#0072b2.time"), 0.5, 0.02);
    assert_seen(views, "0.text", "Faults in " ODD_NAME);
    assert_seen(views, "0.text", "trace <i>.txt");
    assert_seen(views, "0.figures.kernels.text", ODD_NAME);
}
END_TEST

/* The kernels are f, void ns::transpose<32>(float*) and the same of 64. They take 1, 2 and 3 ms,
 * and fault once, once and twice. */
START_TEST(kernels_are_legible_and_tables_sort)
{
    write_file("t.txt",
               "umtrace 1\nalloc 0x200000 8388608\nalloc 0x1000000 4194304 name=busy\n"
               "kernel f" BODY "r 0x10 0x200000:4\ncompute 1000000\n"
               "kernel _ZN2ns9transposeILi32EEEvPf" BODY "r 0x10 0x1000000:4\ncompute 2000000\n"
               "kernel _ZN2ns9transposeILi64EEEvPf" BODY
               "r 0x10 0x1100000:4\nr 0x20 0x1200000:4\ncompute 3000000\n");
    assert_succeeds("umsim run t.txt --policy on-touch --json r.json");
    g_autoptr(json_t) views =
        browse("r.json", "['press', '.allocations', 'size'], ['press', '.kernels', 'time'], "
                         "['press', 'section', 'Configuration'], ['reload']");
    ck_assert(g_regex_match_simple(
        "full name\ntranspose \\[64\\]\\|3\\.\\d+ ms\\|1\\|2\\|.*\\|void "
        "ns::transpose<64>\\(float\\*\\)\ntranspose \\[32\\]\\|.*\nf\\|.*\\|f$",
        json_text_at(views, "0.tables.kernels"), 0, 0));
    assert_seen(views, "0.tables.kernels", "GPU faults|copied|GPUs|streams");
    assert_seen(views, "0.figures.kernels.text", "transpose [64]");
    assert_seen(views, "0.tables.allocations", "evicted\nbusy|4.00 MiB|3|");
    assert_seen(views, "4.tables.allocations", "evicted\n#0 at 0x200000|8.00 MiB|1|");
    assert_seen(views, "4.tables.kernels", "full name\nf|");
    assert_unseen(views, "2.text", "gpu.memory_latency");
    assert_seen(views, "4.text", "gpu.memory_latency");
}
END_TEST

/* Two blocks take turns in a GPU that holds one. Read-mostly pages keep their copy on the host. */
START_TEST(pages_that_are_dropped_count_as_evicted)
{
    write_file("t.txt", "umtrace 1\nalloc 0x200000 4194304 name=x\nhost w 0x200000 4194304\n"
                        "kernel k" BODY
                        "r 0x10 0x200000:4\nwait\nr 0x20 0x400000:4\nwait\nr 0x30 0x201000:4\n");
    assert_succeeds("umsim run t.txt --policy duplication --set gpu.frame_size=2MiB --set "
                    "gpu.memory=2MiB --json r.json");
    g_autoptr(json_t) views = browse("r.json", "");
    assert_seen(views, "0.text", "8.00 KiB\nevicted\n8.00 KiB of it with no copy");
    assert_seen(views, "0.tables.allocations", "|12.0 KiB|0|0|8.00 KiB");
    assert_seen(views, "0.text", "0\nCPU faults");
    assert_succeeds("python3 -c 'import json; r = json.load(open(\"r.json\")); del r[\"job\"], "
                    "r[\"allocations\"][0][\"dropped_bytes\"], "
                    "r[\"kernels\"][0][\"own_faults\"]; print(json.dumps(r))' > old.json");
    g_autoptr(json_t) old = browse("old.json", "");
    assert_seen(old, "0.tables.allocations", "evicted with a copy");
    assert_seen(old, "0.tables.kernels", "all GPU faults meanwhile");
    assert_seen(old, "0.text", "work are those of the whole program");
}
END_TEST

void add_tests(TCase *tests)
{
    g_autofree char *browser = find_browser();
    if (!browser) {
        puts("SKIPPED, since Chromium is not on PATH: drawing the report");
        return;
    }
    tcase_add_checked_fixture(tests, start_afresh, NULL);
    tcase_add_test(tests, the_address_holds_the_whole_view);
    tcase_add_test(tests, a_typed_address_is_followed_or_its_fault_is_named);
    tcase_add_test(tests, a_saved_figure_says_what_it_shows_and_equals_the_commands);
    tcase_add_test(tests, a_policy_keeps_its_colour_and_marker);
    tcase_add_test(tests, a_curve_is_over_the_same_workloads_at_every_point);
    tcase_add_test(tests, sizes_ascend_and_what_is_missing_is_not_zero);
    tcase_add_test(tests, seeds_give_intervals);
    tcase_add_test(tests, a_spread_gives_an_interval);
    tcase_add_test(tests, a_real_sweep_shows_every_kind_of_figure);
    tcase_add_test(tests, a_fault_is_drawn_at_its_address_and_time_and_names_stay_text);
    tcase_add_test(tests, kernels_are_legible_and_tables_sort);
    tcase_add_test(tests, pages_that_are_dropped_count_as_evicted);
}
