#include "tests/support/support.h"

#include "traces/format/text.h"
#include "traces/trace_file.h"

#include <ftw.h>
#include <stdlib.h>

enum { TIMEOUT_S = 600 };

static char *scratch_folder;

char *source_path(const char *relative)
{
    return g_build_filename(SOURCE_ROOT, relative, NULL);
}

char *shared_path(const char *relative)
{
    return g_build_filename(SOURCE_ROOT, "..", "shared", relative, NULL);
}

bool shared_is_present(const char *what_is_skipped)
{
    g_autofree char *path = shared_path("traces");
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        return true;
    printf("SKIPPED, since ../shared is absent: %s\n", what_is_skipped);
    return false;
}

char *scratch_path(const char *name)
{
    return g_build_filename(scratch_folder, name, NULL);
}

char *scratch_write(const char *name, const char *content)
{
    char *path = scratch_path(name);
    g_autofree char *folder = g_path_get_dirname(path);
    ck_assert_int_eq(g_mkdir_with_parents(folder, 0700), 0);
    ck_assert(
        g_file_set_contents_full(path, content, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600, NULL));
    return path;
}

Trace *open_trace(const char *source)
{
    g_autoptr(GError) error = NULL;
    Trace *trace = trace_open(source, false, &error);
    assert_no_error(error);
    return trace;
}

Trace *trace_from_text(const char *text)
{
    g_autofree char *path = scratch_write("trace.umt.txt", text);
    return open_trace(path);
}

char *refusal_of_trace(const char *source)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Trace) trace = trace_open(source, false, &error);
    ck_assert_msg(!trace, "%s was accepted", source);
    ck_assert_int_eq(error->code, SIM_ERROR_INPUT);
    return g_strdup(error->message);
}

char *trace_to_text(const Trace *trace)
{
    g_autoptr(GError) error = NULL;
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    text_trace_write(trace, stream, "memory", &error);
    assert_no_error(error);
    fclose(stream);
    return text;
}

static int remove_entry(const char *path, const struct stat *status G_GNUC_UNUSED,
                        int type G_GNUC_UNUSED, struct FTW *position G_GNUC_UNUSED)
{
    return remove(path);
}

int main(int argc G_GNUC_UNUSED, char **argv)
{
    scratch_folder = g_dir_make_tmp("umsim-test-XXXXXX", NULL);
    g_autofree char *cache = g_build_filename(scratch_folder, ".cache", NULL);
    g_setenv("UMSIM_CACHE", cache, TRUE);
    g_autofree char *name = g_path_get_basename(argv[0]);
    Suite *suite = suite_create(name);
    TCase *tests = tcase_create(name);
    tcase_set_timeout(tests, TIMEOUT_S);
    add_tests(tests);
    suite_add_tcase(suite, tests);
    fflush(stdout);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int run = srunner_ntests_run(runner), failures = srunner_ntests_failed(runner);
    srunner_free(runner);
    nftw(scratch_folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    g_free(scratch_folder);
    const int meson_skip_status = 77;
    return run ? failures != 0 : meson_skip_status;
}
