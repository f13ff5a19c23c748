/* The fuzzer's seeds, and every input that it found a fault with, pass the parsers. The sanitized
 * build gives this its teeth. */
#include "tests/fuzz/targets.h"
#include "tests/support/support.h"

START_TEST(no_seed_crashes_its_parser)
{
    g_autofree char *seeds = source_path("tests/fuzz/seeds");
    g_autofree char *path = g_build_filename(seeds, fuzz_targets[_i].name, NULL);
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    unsigned count = 0;
    for (const char *name; folder && (name = g_dir_read_name(folder)); count++) {
        g_autofree char *file = g_build_filename(path, name, NULL), *bytes = NULL;
        gsize size = 0;
        ck_assert(g_file_get_contents(file, &bytes, &size, NULL));
        fuzz_one(&fuzz_targets[_i], (const uint8_t *)bytes, size);
    }
    ck_assert_uint_gt(count, 0);
}

void add_tests(TCase *tests)
{
    int count = 0;
    while (fuzz_targets[count].name)
        count++;
    tcase_add_loop_test(tests, no_seed_crashes_its_parser, 0, count);
}
