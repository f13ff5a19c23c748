/* The files that must keep up with the program: its presets, manual page and completion. */
#include "tests/support/command.h"

START_TEST(every_preset_is_built_in)
{
    g_autofree char *folder = source_path("configs");
    g_autofree char *missing = shell_output(
        "cd '%s' && for file in gpus/* papers/* parts/* policies/* systems/* validation/*; do "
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
    tcase_add_test(tests, every_preset_is_built_in);
}
