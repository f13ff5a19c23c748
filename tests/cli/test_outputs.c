/* No command loses a file, and each finds out what it cannot write before it works. */
#include "tests/support/command.h"

#define SMALL "gen:triad,bytes=8KiB"

static void make_files(void)
{
    g_free(shell_output(
        "rm -rf * && umsim trace convert " SMALL
        " a.umt && cp a.umt b.umt && cp a.umt c.umt && ln -s a.umt link && "
        "umsim trace convert a.umt t.umt.txt && (echo '# mine'; cat t.umt.txt) | xz >packed && "
        "umsim run a.umt --json r.json && umsim advise a.umt --hints-out h && "
        "printf '[preset]\\ninclude = nvidia-uvm\\n' >inner.ini && printf '[preset]\\ninclude = "
        "inner.ini\\n' >p.ini && "
        "printf '[sweep]\\ntrace = a.umt\\npolicy = nvidia-uvm, ideal\\n' >s.ini && umsim sweep "
        "s.ini -o done"));
}

static char *fingerprint(void)
{
    return shell_output("find . -type f ! -name '*.lock' | sort | xargs cksum");
}

static const char *const destructive[] = {
    "mix --json a.umt b.umt c.umt",
    "run --json a.umt b.umt",
    "run a.umt --json ./a.umt",
    "run a.umt --timeline link",
    "run a.umt --json t.umt.txt",
    "run a.umt --json packed",
    "run a.umt --hints h --json h",
    "run a.umt --policy p.ini --json inner.ini",
    "run a.umt -c p.ini --timeline p.ini",
    "advise a.umt --hints-out a.umt",
    "tune a.umt --policy p.ini -o p.ini",
    "analyze a.umt --json b.umt",
    "predict a.umt --json b.umt",
    "trace info a.umt --json a.umt",
    "trace convert a.umt link --kernels 0",
    "trace convert t.umt.txt t.umt.txt",
    "list keys --json a.umt",
    "compare r.json r.json --json r.json",
    "compare done --json done/results.csv",
    "report done -o a.umt",
    "sweep s.ini -o done --json s.ini",
    "validate --quick --plot a.umt",
    "run a.umt --json x.json --timeline ./x.json",
};

START_TEST(no_output_replaces_an_input_or_a_trace)
{
    make_files();
    g_autofree char *before = fingerprint();
    for (size_t i = 0; i < G_N_ELEMENTS(destructive); i++) {
        g_auto(Outcome) outcome = shell("umsim %s", destructive[i]);
        g_autofree char *after = fingerprint();
        ck_assert_msg(outcome.status == 2 && g_str_equal(before, after) && !*outcome.out,
                      "%s: status %d, %s", destructive[i], outcome.status, outcome.err);
    }
}

START_TEST(earlier_outputs_are_replaced_and_keep_their_mode)
{
    g_autofree char *mode = shell_output(
        "for i in 1 2; do umsim run " SMALL " --json o.json --timeline t.json >/dev/null && "
        "umsim trace convert " SMALL
        " o.umt && stat -c %%a o.json >mode && chmod 600 o.json || exit 1; done; cat mode");
    ck_assert_str_eq(mode, "600\n");
}

/* The trace does not exist, so a command that had begun to work would fail with status 2. */
START_TEST(an_unwritable_output_is_found_first)
{
    static const char *const commands[] = {
        "run",     "mix other.umt", "analyze", "advise", "tune -o nowhere/t.ini",
        "predict", "trace info",    "compare"};
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        g_auto(Outcome) outcome = shell("umsim %s absent.umt --json nowhere/r.json", commands[i]);
        assert_status(outcome, 3);
        assert_contains(outcome.err, ": cannot write");
    }
}

/* A byte after its end makes a copy of the program another build. */
START_TEST(another_build_keeps_the_finished_rows_of_a_sweep)
{
    make_files();
    g_free(shell_output(
        "cp $(command -v umsim) other && echo >>other && cp done/results.csv whole.csv"));
    g_auto(Outcome) gathered = shell("./other sweep s.ini -o done --gather");
    assert_status(gathered, 3);
    assert_contains(gathered.err,
                    "2 finished runs of results.csv cannot be reused, since another build");
    g_free(shell_output("cmp whole.csv done/results.csv"));
    g_auto(Outcome) half = shell("./other sweep s.ini -o done --shard 1/2");
    assert_contains(half.err, "the table is kept in done/earlier/");
    g_free(shell_output("cmp whole.csv done/earlier/*/results.csv && ./other sweep s.ini -o done "
                        "&& umsim compare done/earlier/* done"));
}

START_TEST(running_out_of_memory_is_a_failed_run)
{
#ifndef __SANITIZE_ADDRESS__ /* which needs far more address space to start */
    static const char *const greedy[] = {"gen:triad,bytes=4KiB --repeat 16777216",
                                         SMALL " --gpus 2 --set tlb.l1_entries=1048576"};
    for (size_t i = 0; i < G_N_ELEMENTS(greedy); i++) {
        g_auto(Outcome) outcome =
            shell("ulimit -v 700000; umsim run %s --timeline starved.json", greedy[i]);
        assert_status(outcome, 3);
        assert_contains(outcome.err, "not enough memory");
    }
    g_autofree char *left = shell_output("ls | grep starved || true");
    ck_assert_str_eq(left, "");
#endif
}

START_TEST(a_reader_that_stops_early_gets_no_complaint)
{
    g_auto(Outcome) outcome = shell("(sleep 0.2; umsim list roles) | true");
    ck_assert_str_eq(outcome.err, "");
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, no_output_replaces_an_input_or_a_trace);
    tcase_add_test(tests, earlier_outputs_are_replaced_and_keep_their_mode);
    tcase_add_test(tests, an_unwritable_output_is_found_first);
    tcase_add_test(tests, another_build_keeps_the_finished_rows_of_a_sweep);
    tcase_add_test(tests, running_out_of_memory_is_a_failed_run);
    tcase_add_test(tests, a_reader_that_stops_early_gets_no_complaint);
}
