/* The bundled suites, and `suite:NAME` in a sweep. */
#include "tests/support/studies.h"

START_TEST(every_bundled_trace_is_in_a_suite_and_has_its_provenance)
{
    g_autofree char *folder = source_path("traces/suites");
    g_autoptr(json_t) suites = shell_json("umsim list suites --json -");
    g_autoptr(GString) listed = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(suites); i++) {
        const json_t *traces = json_object_get(json_array_get(suites, i), "traces");
        for (size_t k = 0; k < json_array_size(traces); k++)
            g_string_append_printf(listed, "%s\n", json_string_value(json_array_get(traces, k)));
    }
    write_file("listed", listed->str);
    g_free(shell_output("(cd '%s' && ls */*) | sort >files && grep -v ^gen: listed | sort -u | "
                        "diff - files && grep -E ',[0-9a-f]{40},' '%s/provenance.csv' | "
                        "cut -d, -f1 | sort >known && grep -v ^ai/ files | diff known - && [ $(wc "
                        "-l <files) -ge 25 ]",
                        folder, folder));
}

START_TEST(the_bundled_traces_are_small)
{
    g_autofree char *folder = source_path("traces");
    g_autofree char *bytes = shell_output("cd '%s' && cat samples/* suites/*/* | wc -c", folder);
    ck_assert_uint_lt(g_ascii_strtoull(bytes, NULL, 10), 40000000);
}

/* A copy of umsim looks for suites where an installed one would. */
static void install_suite(const char *content)
{
    write_file("share/umsim/suites/mine.ini", content);
    write_file("s.ini", "[sweep]\ntrace = suite:mine, \"gen:triad,bytes=128KiB\"\n");
    g_free(
        shell_output("mkdir -p bin share/umsim/suites/own && cp $(command -v umsim) bin && umsim "
                     "trace convert gen:triad,bytes=64KiB share/umsim/suites/own/a.umt"));
}

START_TEST(a_suite_may_mix_files_and_generators)
{
    install_suite("[suite]\ntrace = own/*,\n  \"gen:triad,bytes=256KiB\"\n");
    assert_output("own/a.umt\n\"gen:triad,bytes=256KiB\"\n\"gen:triad,bytes=128KiB\"\n",
                  "bin/umsim sweep s.ini -o out >&2 && sed -n 's/,ok,.*//p' out/results.csv");
}

START_TEST(a_mistake_in_a_suite_is_located)
{
    install_suite("[suite]\n\ntrace = own/b.umt\n");
    g_auto(Outcome) missing = shell("bin/umsim sweep s.ini -o out");
    assert_status(missing, SIM_ERROR_INPUT);
    assert_contains(missing.err, "mine.ini:3: ");
    write_file("s.ini", "[sweep]\ntrace = suite:rodina\n");
    g_auto(Outcome) unknown = shell("umsim sweep s.ini -o out");
    assert_status(unknown, SIM_ERROR_INPUT);
    assert_contains(unknown.err, "s.ini:2: ");
    assert_contains(unknown.err, "rodinia");
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, every_bundled_trace_is_in_a_suite_and_has_its_provenance);
    tcase_add_test(tests, the_bundled_traces_are_small);
    tcase_add_test(tests, a_suite_may_mix_files_and_generators);
    tcase_add_test(tests, a_mistake_in_a_suite_is_located);
}
