/* Access patterns: from accesses, from simulated faults, and from a driver's log. */
#include "models/analytic/profile/reuse.h"
#include "sim/random.h"
#include "tests/support/command.h"
#include "tests/support/replays.h"

START_TEST(distances_equal_those_of_a_plain_lru_list)
{
    ReuseStack stack = {0};
    Random random = {3};
    g_autoptr(GArray) recent = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t step = 0; step < 60000; step++) {
        uint32_t item = (uint32_t)random_below(&random, step % 3 ? 20 + step / 100 : 10), place = 0;
        while (place < recent->len && g_array_index(recent, uint32_t, place) != item)
            place++;
        uint32_t expected = place < recent->len ? place : REUSE_FIRST_TOUCH;
        if (place < recent->len)
            g_array_remove_index(recent, place);
        if (step % 17 == 0) {
            reuse_stack_forget(&stack, item);
            continue;
        }
        if (reuse_stack_touch(&stack, item) != expected)
            ck_abort_msg("step %u has the wrong distance", step);
        g_array_prepend_val(recent, item);
    }
    ck_assert_uint_eq(stack.count, recent->len);
    reuse_stack_clear(&stack);
}
END_TEST

static const json_t *allocation_in(const json_t *analysis, const char *name)
{
    const json_t *allocations = json_at(analysis, "allocations");
    for (size_t i = 0; i < json_array_size(allocations); i++)
        if (!strcmp(json_text_at(json_array_get(allocations, i), "name"), name))
            return json_array_get(allocations, i);
    ck_abort_msg("no allocation '%s'", name);
    return NULL;
}

static const char *const classes[][4] = {
    {"gen:triad,bytes=16MiB,passes=1", "a", "streaming", "private"},
    {"gen:triad,bytes=16MiB,passes=3 --gpus 4", "b", "cyclic", "private"},
    {"gen:strided,bytes=64MiB,stride=4KiB,passes=1", "array", "strided", "private"},
    {"gen:gather,bytes=1GiB,lookups=8192,passes=1", "table", "random", "private"},
    {"gen:gather,bytes=4MiB,lookups=8192,passes=3 --gpus 2", "table", "random-reuse",
     "read-shared"},
    {"gen:scatter,bytes=4MiB,updates=8192,passes=3 --gpus 2", "table", "random-reuse",
     "write-shared"},
    {"gen:ping-pong,bytes=4MiB,passes=4", "array", "cyclic", "with-cpu"},
    {"gen:producer-consumer,bytes=4MiB,gpus=2,buffers=1,passes=4", "buffer.0", "cyclic",
     "migratory"},
    {"gen:triad,bytes=16MiB,passes=1 --faults --policy on-touch", "b", "streaming", "private"},
    {"gen:gather,bytes=1GiB,lookups=4096,passes=1 --faults", "table", "random", "private"},
};

START_TEST(a_known_program_gets_its_class)
{
    g_autoptr(json_t) analysis = shell_json("umsim analyze %s --json -", classes[_i][0]);
    const json_t *allocation = allocation_in(analysis, classes[_i][1]);
    ck_assert_str_eq(json_text_at(allocation, "class"), classes[_i][2]);
    ck_assert_str_eq(json_text_at(allocation, "sharing.class"), classes[_i][3]);
}
END_TEST

/* A line in every page is 1/32 of the bytes. Three sweeps of 32 blocks miss on every block under
 * LRU unless all 32 fit. */
START_TEST(density_and_misses_are_as_worked_out)
{
    for (int blocks = 31; blocks <= 32; blocks++) {
        g_autoptr(json_t) analysis = shell_json("umsim analyze gen:strided,bytes=64MiB,stride=4KiB,"
                                                "passes=3 --set gpu.memory=%dMiB --json -",
                                                2 * blocks);
        const json_t *array = allocation_in(analysis, "array");
        ck_assert_double_eq(json_number_at(array, "spatial.density"), 1.0 / 32);
        ck_assert_double_eq(json_number_at(array, "spatial.page_density"), 1);
        ck_assert_double_eq_tol(json_number_at(array, "temporal.repetition"), 2.0 / 3, 1e-12);
        assert_result(array, "temporal.reuse.2MiB.misses", blocks == 32 ? 32 : 96);
        assert_result(array, "temporal.reuse.2MiB.longest_distance_bytes", 64 * MIB);
        assert_result(array, "kernels.0.launches", 3);
    }
}
END_TEST

START_TEST(freed_memory_is_forgotten_and_stray_accesses_are_kept_apart)
{
    g_autofree char *path = scratch_write(
        "t.umt.txt", "umtrace 1\nalloc 0x200000 4096 name=old\nkernel k grid=1,1,1 block=32,1,1\n"
                     "cta 0\nwarp 0\nw 0x10 0x200000:128\nfree 0x200000\n"
                     "alloc 0x200000 4096 name=new\nkernel k grid=1,1,1 block=32,1,1\n"
                     "cta 0\nwarp 0\nr 0x10 0x200000:128\nr 0x20 0x800000:128\n");
    g_autoptr(json_t) analysis = shell_json("umsim analyze t.umt.txt --json -");
    assert_result(allocation_in(analysis, "new"), "temporal.reuse.4KiB.first_touches", 1);
    ck_assert_double_eq(json_number_at(allocation_in(analysis, "old"), "write_share"), 1);
    ck_assert_double_eq(json_number_at(allocation_in(analysis, "new"), "write_share"), 0);
    assert_result(allocation_in(analysis, "(unallocated)"), "accesses", 1);
}
END_TEST

/* As /dev/kmsg, dmesg and a Windows editor leave it. */
static const char *const log_forms[][2] = {
    {"4,17,2567,-;", "\n"}, {"[ 12.5] ", "\r\n"}, {"", "\n"}};

START_TEST(a_fault_log_gives_batches_ranges_and_writes)
{
    static const char *const messages[] = {
        "s,",
        "f,200000,1,0,1,2",
        "f,201000,2,0,1,2",
        "f,201000,3,0,1,2",
        "b,",
        "usb 1-1: new device",
        "s,",
        "f,400000,4,0,2,4",
        "b,",
        "uvm range destroy va_range->node.start, va_range->size: 0x200000, 2097152"};
    g_autoptr(GString) log = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(messages); i++)
        g_string_append_printf(log, "%s%s%s", log_forms[_i][0], messages[i], log_forms[_i][1]);
    g_autofree char *path = scratch_write("faults.log", log->str);
    g_autoptr(json_t) analysis = shell_json("umsim analyze faults.log --json -");
    assert_result(analysis, "faults", 4);
    assert_result(analysis, "batches", 2);
    const json_t *range = allocation_in(analysis, "0x200000");
    assert_result(range, "pages_4k", 2);
    ck_assert_double_eq_tol(json_number_at(range, "temporal.duplication"), 1.0 / 3, 1e-12);
    ck_assert_double_eq(json_number_at(allocation_in(analysis, "(unallocated)"), "write_share"), 1);
}
END_TEST

START_TEST(a_processed_log_gives_what_the_raw_one_does)
{
    static const char *const faults = "s,\nf,200000,1,0,1\nf,201000,2,0,1\nf,400000,3,0,2\nb,\n";
    static const char *const forms[][2] = {
        {"", "uvm range destroy a, b: 0x200000, 8192\nuvm range destroy a, b: 0x400000, 4096\n"},
        {"0x400000, 4096\n0x200000, 8192\n0x200000, 8192\n", ""},
        {"vrange,0x200000,8192\nvrange,0x400000,4096\n", ""}};
    g_autofree char *log = g_strconcat(forms[_i][0], faults, forms[_i][1], NULL);
    g_free(scratch_write("faults.log", log));
    g_autoptr(json_t) analysis = shell_json("umsim analyze faults.log --json -");
    ck_assert_uint_eq(json_array_size(json_at(analysis, "allocations")), 2);
    assert_result(analysis, "allocations.0.bytes", 8192);
    assert_result(analysis, "allocations.0.visits", 2);
    assert_result(analysis, "allocations.1.bytes", 4096);
    ck_assert_double_eq(json_number_at(analysis, "allocations.1.write_share"), 1);
}
END_TEST

START_TEST(a_bad_log_line_is_located)
{
    g_autofree char *path = scratch_write("bad.log", "s,\nf,200000,1,0,1\nf,20x000,1,0,1\n");
    g_auto(Outcome) outcome = shell("umsim analyze bad.log");
    assert_status(outcome, 2);
    assert_contains(outcome.err, "bad.log:3: '20x000' is not a hexadecimal address");
}
END_TEST

/* One warp of c = a + b, whose 32 lanes are a page apart. */
START_TEST(the_logs_of_a_titan_v_show_three_sweeps)
{
    g_autofree char *folder = shared_path("measurements/data/uvm-eval-fault-logs");
    g_autoptr(json_t) analysis = shell_json("umsim analyze '%s/abc_%d.log' --json -", folder, _i);
    assert_result(analysis, "faults", 96);
    const json_t *allocations = json_at(analysis, "allocations");
    double sweeps = 0, written = 0;
    for (size_t i = 0; i < json_array_size(allocations); i++) {
        const json_t *allocation = json_array_get(allocations, i);
        sweeps += number_in(allocation, "pages_4k") == 32 &&
                  !strcmp(json_text_at(allocation, "class"), "streaming");
        written += json_number_at(allocation, "write_share");
    }
    ck_assert_double_eq(sweeps, 3);
    ck_assert_double_eq(written, 1);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, distances_equal_those_of_a_plain_lru_list);
    tcase_add_loop_test(tests, a_known_program_gets_its_class, 0, G_N_ELEMENTS(classes));
    tcase_add_test(tests, density_and_misses_are_as_worked_out);
    tcase_add_test(tests, freed_memory_is_forgotten_and_stray_accesses_are_kept_apart);
    tcase_add_loop_test(tests, a_fault_log_gives_batches_ranges_and_writes, 0,
                        G_N_ELEMENTS(log_forms));
    tcase_add_loop_test(tests, a_processed_log_gives_what_the_raw_one_does, 0, 3);
    tcase_add_test(tests, a_bad_log_line_is_located);
    if (shared_is_present("real fault logs"))
        tcase_add_loop_test(tests, the_logs_of_a_titan_v_show_three_sweeps, 1, 5);
}
