/* The shape of the source tree. */
#include "tests/support/command.h"

/* Each folder, and the folders that it may include from. */
static const char *const layers[][2] = {
    {"sim", "sim"},
    {"traces", "sim|traces"},
    {"models/hardware", "sim|traces|models/hardware"},
    {"models/driver", "sim|traces|models/(hardware|driver)"},
    {"models/policies", "models/policies/"},
    {"models", "sim|traces|models"},
    {"studies", "sim|traces|models|studies"},
    {"capture", "sim|traces|capture"},
    {"capture/inject", "capture/(inject|protocol)"},
    {"preload", "traces/hint_syntax"},
};

START_TEST(includes_point_one_way)
{
    g_autofree char *folder = source_path(layers[_i][0]);
    g_autofree char *includes = shell_output("grep -r --include='*.[ch]' '^#include' '%s'", folder);
    g_autofree char *wrong = g_strdup_printf(".*#include \"(?!(%s))[a-z]+/.*", layers[_i][1]);
    g_autoptr(GRegex) pattern = g_regex_new(wrong, 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    ck_assert_msg(!g_regex_match(pattern, includes, 0, &match), "%s", g_match_info_fetch(match, 0));
}

START_TEST(every_preset_is_built_in)
{
    g_autofree char *folder = source_path("configs");
    g_autofree char *missing =
        shell_output("cd '%s' && for file in parts/* policies/* systems/* validation/*; do "
                     "grep -qF \">$file<\" configs.gresource.xml || echo \"$file\"; done",
                     folder);
    ck_assert_str_eq(missing, "");
}

START_TEST(the_manual_page_has_every_command)
{
    g_autofree char *page = source_path("cli/umsim.1");
    g_autofree char *missing = shell_output(
        "umsim --help | sed -n 's/^  \\([a-z ]*[a-z]\\) .*/\\1/p' | while read -r name; do "
        "grep -q \"^.BI* \\\"$name\" '%s' || echo \"$name\"; done",
        page);
    ck_assert_str_eq(missing, "");
}

START_TEST(bash_completes_commands_options_and_names)
{
    static const char *const cases[][2] = {{"sw", "sweep"},
                                           {"trace co", "convert"},
                                           {"trace info --sal", "--salvage"},
                                           {"run --system dgx-h", "dgx-h100"},
                                           {"run --policy ideal,zero", "ideal,zero-copy"},
                                           {"run --set host.page_", "host.page_size="}};
    g_autofree char *script = source_path("cli/completion.bash");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *reply = shell_output(
            "bash -c '. \"$0\"; COMP_WORDS=(umsim %s); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); "
            "_umsim; printf %%s \"${COMPREPLY[*]}\"' '%s'",
            cases[i][0], script);
        ck_assert_str_eq(reply, cases[i][1]);
    }
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, the_manual_page_has_every_command);
    tcase_add_test(tests, bash_completes_commands_options_and_names);
    tcase_add_loop_test(tests, includes_point_one_way, 0, G_N_ELEMENTS(layers));
    tcase_add_test(tests, every_preset_is_built_in);
}
