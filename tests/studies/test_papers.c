/* `validate --papers` and `--experiment`, and the report's figures for papers. */
#include "studies/papers/runs.h"
#include "tests/support/studies.h"

#include <math.h>

#define PAPER                                                                                      \
    "[paper]\ndesign = nvidia-uvm\nsource = Nobody\nworkloads = own\nmetric = kernel_time_ns\n"    \
    "system = v100-pcie\nbaseline = on-touch\nceiling = ideal\n"

static double kernel_ns(const char *options)
{
    g_autoptr(json_t) result = shell_json("umsim run %s --json -", options);
    return json_number_at(result, "kernel_time_ns");
}

#define assert_ratio(findings, path, above, below)                                                 \
    ck_assert_double_eq_tol(json_number_at(findings, path), kernel_ns(above) / kernel_ns(below),   \
                            1e-5)

START_TEST(each_figure_is_what_plain_runs_give)
{
    start_afresh();
    write_file("mine/p.ini", PAPER "real = t4\nset = shrink=4\nprogram.a = ../tiny.txt\n"
                                   "program.b = gen:triad,bytes=1MiB,passes=1 claimed=3\n"
                                   "[first]\nclaimed = 100\nprobe = cost.batch=1ms\n"
                                   "[warm]\nclaimed = 1\npolicy = zero-copy\nset = warm=1\n");
    g_autoptr(json_t) found = shell_json("umsim validate --experiment mine/p.ini --json -");
#define B "gen:triad,bytes=256KiB,passes=1 --system "
    assert_ratio(found, "rows.0.programs.1.simulated", B "v100-pcie --policy on-touch",
                 B "v100-pcie");
    assert_ratio(found, "rows.0.programs.1.ceiling", B "v100-pcie --policy on-touch",
                 B "v100-pcie --policy ideal");
    assert_ratio(found, "rows.0.programs.1.real", B "t4 --policy on-touch", B "t4");
    assert_ratio(found, "rows.0.programs.1.probed",
                 B "v100-pcie --policy on-touch --set cost.batch=1ms",
                 B "v100-pcie --set cost.batch=1ms");
    assert_ratio(found, "rows.1.programs.0.over_driver",
                 "tiny.txt --system t4 --repeat 2 --warmup 1",
                 "tiny.txt --system t4 --repeat 2 --warmup 1 --policy zero-copy");
    ck_assert_double_eq_tol(json_number_at(found, "rows.0.simulated"),
                            sqrt(json_number_at(found, "rows.0.programs.0.simulated") *
                                 json_number_at(found, "rows.0.programs.1.simulated")),
                            1e-4);
    ck_assert_double_eq(json_number_at(found, "rows.0.programs.1.claimed"), 3);
    ck_assert(json_is_false(json_at(found, "rows.0.agrees")));
    g_autoptr(json_t) full =
        shell_json("umsim validate --experiment mine/p.ini --full --quick --json -");
    ck_assert_double_eq(json_number_at(full, "rows.0.programs.1.value"),
                        kernel_ns("gen:triad,bytes=1MiB,passes=1 --system v100-pcie"));
    ck_assert(json_is_null(json_at(full, "rows.0.real")));
}

START_TEST(no_gain_at_all_does_not_agree_with_a_small_claim)
{
    start_afresh();
    write_file("p.ini", PAPER "policy = on-touch\nprogram.a = tiny.txt\n"
                              "[gain]\nclaimed = 1.1\n[loss]\nclaimed = 0.9\n");
    assert_prints(0, "1 of 2 claims, and all the claims of 0 of 1 designs",
                  "umsim validate --experiment p.ini");
}

static const char *const mistakes[][2] = {
    {"[c]\nclaimed = 60%\n", "p.ini:11: a speed-up is a ratio"},
    {"[c]\nclamed = 2\n", "p.ini:11: unknown key 'clamed'; did you mean 'claimed'?"},
    {"[c]\npolicy = grit\n", "[c] has no 'claimed'"},
    {"", "there is no claim"},
    {"[c]\nclaimed = 2\nclaimed = 3\n", "p.ini:12: c.claimed is given twice"},
    {"[c]\nclaimed = 2\npolicy = girt\n", "p.ini:12: unknown policy 'girt'"},
    {"[c]\nclaimed = 2\nreal = t5\n", "p.ini:12: unknown system 't5'"},
    {"[c]\nclaimed = 2\nset = gpu.sms=many\n", "p.ini:12: "},
    {"[c]\nclaimed = 2\nset = shrink=0\n", "p.ini:12: shrink=0 is out of range"},
    {"[c]\nclaimed = 2\nprogram.b = gone.umt\n", "p.ini:12: "},
    {"[c]\nclaimed = 2\nmetric = speed\n", "p.ini:12: the result of a has no speed"},
};

START_TEST(a_mistake_is_located)
{
    start_afresh();
    g_autofree char *text = g_strconcat(PAPER "program.a = tiny.txt\n", mistakes[_i][0], NULL);
    write_file("p.ini", text);
    assert_prints(SIM_ERROR_INPUT, mistakes[_i][1], "umsim validate --experiment p.ini");
}

START_TEST(every_built_in_claim_names_presets_and_keys_that_exist)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Setup) setup = setup_new();
    g_autoptr(GPtrArray) claims = claims_read(NULL, NULL, &error);
    assert_no_error(error);
    g_autoptr(PaperRuns) runs = paper_runs_new(&(PaperRunOptions){.setup = setup});
    static const ClaimKey pairs[][2] = {
        {CLAIM_SYSTEM, CLAIM_POLICY},         {CLAIM_SYSTEM, CLAIM_CEILING},
        {CLAIM_SYSTEM, CLAIM_BASELINE},       {CLAIM_SYSTEM, CLAIM_PROBE_POLICY},
        {CLAIM_SYSTEM, CLAIM_PROBE_BASELINE}, {CLAIM_REAL, CLAIM_POLICY}};
    for (guint i = 0; i < claims->len; i++)
        for (size_t k = 0; k < G_N_ELEMENTS(pairs); k++) {
            const Claim *claim = claims->pdata[i];
            const Clause *clauses = claim->clauses;
            Recipe recipe = {claim,
                             {"triad", "gen:triad", "test", 1},
                             clauses[pairs[k][0]],
                             clauses[pairs[k][1]],
                             clauses[CLAIM_SET],
                             clauses[CLAIM_PROBE]};
            if (recipe.system.text && recipe.policy.text)
                paper_runs_add(runs, &recipe, &(double){0}, &error);
            assert_no_error(error);
        }
}

START_TEST(only_names_a_design)
{
    assert_prints(SIM_ERROR_INPUT, "did you mean 'grit'", "umsim validate --papers --only grti");
    assert_prints(SIM_ERROR_INPUT, "do not go with", "umsim validate --papers --cross");
}

/* One page of four is used by both GPUs, and takes two of five accesses. */
START_TEST(the_figures_of_papers_show_the_results_numbers)
{
    start_afresh();
    write_file("t.txt", "umtrace 1\nalloc 0x200000 65536\nhost w 0x200000 65536\n"
                        "kernel k grid=2,1,1 block=32,1,1 instructions=2000\n"
                        "cta 0\nwarp 0\nr 0 0x200000:4\nr 8 0x201000:4\nr 16 0x202000:4\n"
                        "cta 1\nwarp 0\nr 0 0x200000:4\nr 8 0x203000:4\n");
    assert_succeeds(
        "umsim run t.txt --system grit-4 --gpus 2 --policy first-touch,ideal --json r.json");
    static const char *const shown[][2] = {{"pages-by-sharers", "2 GPUs: 25.0%"},
                                           {"accesses-by-sharers-of-run", "2 GPUs: 40.0%"},
                                           {"mpki", "gpu0, faults: 3.00"},
                                           {"fault-mpki", "first-touch: 2.50"},
                                           {"fault-latency", "GPU walk"},
                                           {"fault-latencies", "under "},
                                           {"energy", "links"}};
    for (size_t i = 0; i < G_N_ELEMENTS(shown); i++)
        assert_prints(0, shown[i][1], "umsim report r.json --figure %s -o -", shown[i][0]);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, each_figure_is_what_plain_runs_give);
    tcase_add_test(tests, no_gain_at_all_does_not_agree_with_a_small_claim);
    tcase_add_loop_test(tests, a_mistake_is_located, 0, G_N_ELEMENTS(mistakes));
    tcase_add_test(tests, every_built_in_claim_names_presets_and_keys_that_exist);
    tcase_add_test(tests, only_names_a_design);
    tcase_add_test(tests, the_figures_of_papers_show_the_results_numbers);
}
