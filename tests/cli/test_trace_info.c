#include "tests/support/command.h"
#include "tests/support/replays.h"

/* Under sanitizers, the first few have both forms, and the rest would add minutes. */
#ifdef __SANITIZE_ADDRESS__
enum { SAMPLES = 3 };
#else
enum { SAMPLES = 18 };
#endif

START_TEST(each_sample_has_the_counts_of_its_capture)
{
    g_autofree char *folder = source_path("traces/samples");
    g_autofree char *row = shell_output("sed -n '%dp' '%s/counts.csv'", _i + 2, folder);
    g_auto(GStrv) cells = g_strsplit(row, ",", -1);
    g_autoptr(json_t) info = shell_json("umsim trace info '%s'/%s.umt* --json -", folder, cells[0]);
    static const char *const columns[] = {"kernels", "ctas", "accesses", "pages_4k"};
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
        assert_result(info, columns[i], g_ascii_strtoll(cells[i + 1], NULL, 10));
}

START_TEST(sharing_shares_and_implausible_addresses_are_reported)
{
    g_free(scratch_write("t.txt",
                         "umtrace 1\nalloc 0x200000 8192 name=x\nkernel k grid=2,1,1 block=32,1,1\n"
                         "cta 0\nwarp 0\nr 0 0x200000:4\nr 0 0x201000:4\nr 0 0:4\n"
                         "cta 1\nwarp 0\nr 0 0x200100:4\nw 0 0x200200:4\nr 0 0x900000:4\n"));
    g_autoptr(json_t) info = shell_json("umsim trace info t.txt --json -");
    assert_result(info, "shared_pages_4k", 1);
    ck_assert_double_eq(json_number_at(info, "allocations.0.read_share"), 0.75);
    ck_assert_double_eq(json_number_at(info, "allocations.0.write_share"), 0.25);
    ck_assert(has_warning(info, "null"));
    assert_result(info, "unallocated_accesses", 2);
}

/* A launch of this triad has 3 x 64 KiB / 128 B accesses, and moves 192 KiB in if it is cold. */
START_TEST(launches_are_selected_and_looped_with_residency_kept)
{
    const char *triad = "gen:triad,bytes=64KiB,passes=5 --json -";
    g_autoptr(json_t) some = shell_json("umsim trace info %s --kernels 1-2", triad);
    assert_result(some, "accesses", 2 * 1536);
    g_autoptr(json_t) looped = shell_json("umsim run %s --kernels 4 --repeat 3", triad);
    assert_result(looped, "accesses.total", 3 * 1536);
    assert_result(looped, "migration.h2d.bytes", 192 * KIB);
    g_autoptr(json_t) warm = shell_json("umsim run %s --kernels 4 --repeat 3 --warmup 1", triad);
    assert_result(warm, "accesses.total", 2 * 1536);
    assert_result(warm, "faults.gpu", 0);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, each_sample_has_the_counts_of_its_capture, 0, SAMPLES);
    tcase_add_test(tests, sharing_shares_and_implausible_addresses_are_reported);
    tcase_add_test(tests, launches_are_selected_and_looped_with_residency_kept);
}
