#include "tests/support/studies.h"

void write_file(const char *name, const char *content)
{
    g_free(scratch_write(name, content));
}

void start_afresh(void)
{
    g_autofree char *folder = scratch_path(".");
    g_autofree char *quoted = g_shell_quote(folder);
    assert_succeeds("find %s -mindepth 1 -delete", quoted);
    write_file("tiny.txt", TINY_TRACE);
}

void build_unruly_plugin(void)
{
    g_autofree char *root = g_shell_quote(SOURCE_ROOT);
    assert_succeeds("cc -shared -fPIC -I%s/include %s/tests/studies/unruly_plugin.c -o unruly.so",
                    root, root);
}
