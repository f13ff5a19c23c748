/* The search for hints, and hints files. */
#include "studies/advise/hints.h"
#include "tests/support/command.h"
#include "tests/support/replays.h"

/* Each of these thrashes or faults in a way that hints are known to cure. */
static const char *const curable[] = {
    "gen:triad,bytes=4MiB,passes=4 --oversub 1.5",
    "gen:gather,bytes=32MiB,lookups=2048",
    "gen:scatter,bytes=1MiB,updates=8192,passes=3 --gpus 2",
    "gen:ping-pong,bytes=2MiB,passes=3 --system v100-pcie",
    "gen:producer-consumer,bytes=1MiB,gpus=2,passes=3",
};

START_TEST(a_replay_with_the_hints_takes_the_advised_time)
{
    g_autoptr(json_t) advice = shell_json("umsim advise %s --hints-out h --json -", curable[_i]);
    g_autoptr(json_t) plain = shell_json("umsim run %s --json -", curable[_i]);
    g_autoptr(json_t) hinted = shell_json("umsim run %s --hints h --check --json -", curable[_i]);
    assert_result(advice, "baseline_time_ns", number_in(plain, "job_time_ns"));
    assert_result(advice, "advised_time_ns", number_in(hinted, "job_time_ns"));
    ck_assert_int_lt(3 * number_in(hinted, "job_time_ns"), 2 * number_in(plain, "job_time_ns"));
    ck_assert_int_le(number_in(hinted, "time_ns"), number_in(plain, "time_ns"));
    const json_t *hints = json_at(advice, "hints");
    for (size_t i = 0; i < json_array_size(hints); i++) {
        const json_t *without = json_at(json_array_get(hints, i), "time_without_ns");
        ck_assert(json_is_null(without) ||
                  json_integer_value(without) > number_in(hinted, "job_time_ns"));
    }
}
END_TEST

START_TEST(a_table_that_is_barely_read_stays_on_the_host)
{
    g_autoptr(json_t) advice = shell_json("umsim advise %s --json -", curable[1]);
    assert_contains(
        json_text_at(advice, "cuda"),
        "cudaMemAdvise(table_ptr, 33554432, cudaMemAdviseSetPreferredLocation, ON_CPU);");
}
END_TEST

START_TEST(the_file_counts_equal_sizes_and_launches)
{
    g_autofree char *text =
        shell_output("umsim advise gen:triad,bytes=16MiB,passes=3 --hints-out h >&2 && cat h");
    assert_contains(text, "allocation 2 bytes=16777216 same_size=2 ");
    assert_contains(text, " before=0 of=3\n");
}
END_TEST

START_TEST(it_says_when_nothing_helps)
{
    g_autofree char *text =
        shell_output("umsim advise gen:vector,bytes=1MiB,memory=pinned --hints-out h; cat h");
    assert_contains(text, "nothing helps");
    ck_assert(g_str_has_suffix(text, "\numhints 1\n"));
}
END_TEST

START_TEST(machines_and_kinds_of_memory_are_compared)
{
    const char *source = "gen:triad,bytes=4MiB,read_back=on";
    g_autoptr(json_t) advice =
        shell_json("umsim advise %s --system v100-pcie,mcm-4 --json -", source);
    g_autoptr(json_t) pinned =
        shell_json("umsim run %s --system v100-pcie --policy zero-copy --json -", source);
    ck_assert_str_eq(json_text_at(advice, "memory_kinds.3.kind"), "pinned");
    assert_result(advice, "memory_kinds.3.job_time_ns", number_in(pinned, "job_time_ns"));
    /* Three arrays go in and one comes back, at the 11 to 14 GB/s of PCIe 3.0. */
    ck_assert_str_eq(json_text_at(advice, "memory_kinds.4.kind"), "copied");
    ck_assert_double_eq_tol(16.0 * MIB / json_number_at(advice, "memory_kinds.4.job_time_ns"), 12.5,
                            1.5);
    ck_assert(json_is_true(json_at(advice, "machines.0.validated")));
    ck_assert(json_is_false(json_at(advice, "machines.1.validated")));
}
END_TEST

static const char hints_file[] = "umhints 1\n"
                                 "module uvm_perf_prefetch_threshold=1\n"
                                 "allocation 0 bytes=8192 nth=1 same_size=0 name=a.cu:3 */ \\\n"
                                 "advise 4096 4096 preferred cpu\n"
                                 "advise 0 8192 accessed-by gpu0\n"
                                 "prefetch 0 4096 gpu0 before=0-4/2 of=5\n"
                                 "allocation 1 bytes=100 name=b\n"
                                 "advise 0 100 read-mostly\n"
                                 "prefetch 0 100 cpu after=1\n";

static Hints *read_hints(const char *text, GError **error)
{
    g_autofree char *path = scratch_write("h", text);
    return hints_read(path, error);
}

START_TEST(a_file_reads_back_however_it_was_saved)
{
    g_auto(GStrv) lines = g_strsplit(hints_file, "\n", -1);
    g_autofree char *joined = g_strjoinv(" \r\n\r\n# note\r\n\t", lines);
    g_autofree char *typed = g_strconcat("\xef\xbb\xbf", joined, NULL);
    g_autoptr(GError) error = NULL;
    g_autoptr(Hints) hints = read_hints(typed, &error);
    assert_no_error(error);
    g_autofree char *text = hints_text(hints), *modprobe = hints_modprobe(hints);
    ck_assert_str_eq(text, hints_file);
    assert_contains(modprobe, "modprobe nvidia-uvm uvm_perf_prefetch_threshold=1");
    hints_add(hints, (Hint){HINT_MODULE, .name = "uvm_perf_access_counter_migration_enable"});
    g_autofree char *with_newer_name = hints_modprobe(hints);
    assert_contains(with_newer_name, "enable=0 # needs driver 570.133");
    g_autoptr(json_t) result = shell_json("umsim run gen:triad,bytes=8KiB --hints h --json -");
    ck_assert_str_eq(
        json_string_value(json_object_get(json_at(result, "config"), "nvidia-tree.threshold")),
        "0.01");
}
END_TEST

/* The allocation has moved, doubled, and come later than it did. It is freed before launch 2. */
START_TEST(hints_survive_a_new_capture)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Hints) hints =
        read_hints("umhints 1\nallocation 0 bytes=8192 name=x\nadvise 4096 4096 preferred cpu\n"
                   "prefetch 0 4096 gpu0 before=1-2\n",
                   &error);
#define LAUNCH "kernel k grid=1,1,1 block=1,1,1 stream=3\n"
    g_autoptr(Trace) trace =
        trace_from_text("umtrace 1\nalloc 0x100000 8192 name=new\n"
                        "alloc 0x400000 16384 name=x\n" LAUNCH LAUNCH "free 0x400000\n" LAUNCH);
    ck_assert(hints_apply(hints, trace, &error));
    g_autofree char *text = trace_to_text(trace);
    assert_contains(text, "name=x\nadvise 0x402000 8192 preferred cpu\nkernel");
    ck_assert_int_eq(trace_at(trace, 4)->kind, ITEM_PREFETCH);
    ck_assert_uint_eq(trace_at(trace, 4)->range.bytes, 8192);
    ck_assert_uint_eq(trace_at(trace, 4)->stream, 3);
    ck_assert_uint_eq(trace->items->len, 8);
}
END_TEST

static const char *const refusals[][2] = {
    {"", "h: it is empty"},
    {"umhints 2\n", "h:1: a hints file starts with 'umhints 1'"},
    {"umhints 1\nallocation 3 bytes=1\n", "h:2: there is no such allocation among the 3"},
    {"umhints 1\nallocation 0 bytes=8\nadvise 4 5 read-mostly\n",
     "h:3: the range is empty, or ends beyond"},
    {"umhints 1\nallocation 0 bytes=8\nprefetch 0 8 gpu0 before=2-1\n",
     "h:3: expected before= or after="},
    {"umhints 1\nallocation 0 bytes=8\nadvise 0 8 preferred gpu32\n", "h:3: expected a place"},
    {"umhints 1\nmodule uvm_perf_prefetch_treshold=1\n",
     "did you mean 'uvm_perf_prefetch_threshold'"},
    {"umhints 1\nmodule uvm_perf_prefetch_threshold=101\n", "h:2: "},
    {"umhints 1\nmodule uvm_perf_prefetch_enable=2\n", "h:2: uvm_perf_prefetch_enable cannot be 2"},
};

START_TEST(a_bad_file_is_refused_with_its_place)
{
    g_free(scratch_write("h", refusals[_i][0]));
    g_auto(Outcome) outcome = shell("umsim run gen:triad,bytes=8KiB --hints h");
    assert_status(outcome, 2);
    assert_contains(outcome.err, refusals[_i][1]);
}
END_TEST

START_TEST(the_cuda_lines_compile)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Hints) hints = read_hints(hints_file, &error);
    g_autofree char *lines = hints_cuda(hints, true);
    g_autofree char *program =
        g_strdup_printf("void hint(float *allocation0_ptr, const int *b_ptr)\n{\n%s}\n", lines);
    g_free(scratch_write("lines.cu", program));
    g_autofree char *calls = shell_output("nvcc -Werror all-warnings -c lines.cu && nm lines.o");
    assert_contains(calls, "cudaMemAdvise");
    assert_contains(calls, "cudaMemPrefetchAsync");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_replay_with_the_hints_takes_the_advised_time, 0,
                        G_N_ELEMENTS(curable));
    tcase_add_test(tests, a_table_that_is_barely_read_stays_on_the_host);
    tcase_add_test(tests, the_file_counts_equal_sizes_and_launches);
    tcase_add_test(tests, it_says_when_nothing_helps);
    tcase_add_test(tests, machines_and_kinds_of_memory_are_compared);
    tcase_add_test(tests, a_file_reads_back_however_it_was_saved);
    tcase_add_test(tests, hints_survive_a_new_capture);
    tcase_add_loop_test(tests, a_bad_file_is_refused_with_its_place, 0, G_N_ELEMENTS(refusals));
    g_autofree char *nvcc = g_find_program_in_path("nvcc");
    if (nvcc)
        tcase_add_test(tests, the_cuda_lines_compile);
    else
        puts("SKIPPED, since nvcc is absent: compiling the advice");
}
