/* The preload library, between a program and a stand-in for the CUDA runtime. */
#include "tests/support/command.h"

#define HINTED "LD_PRELOAD=$(dirname $(command -v umsim))/preload/libumsim-hints.so UMSIM_HINTS=h "
#define RUN_HINTED HINTED "./program d8192 m1048576 l l l f l"

static void build_program(int version)
{
    g_autofree char *source = source_path("tests/studies/stand_in_cuda.c");
    g_free(shell_output("cc -shared -fPIC -DCUDART_VERSION=%d '%s' -o libstand-in.so && "
                        "cc -DPROGRAM '%s' ./libstand-in.so -o program",
                        version, source, source));
}

/* The second allocation was half as large when the hints were made. */
START_TEST(each_hint_becomes_its_call_at_its_time)
{
    build_program(_i ? 13000 : 12040);
    g_free(scratch_write(
        "h", "umhints 1\r\nallocation 0 bytes=8192\r\nadvise 0 8192 read-mostly\r\n"
             "allocation 1 bytes=524288 name=main.cu:7\r\n"
             "advise 262144 262144 preferred cpu\r\nadvise 0 524288 accessed-by gpu1\r\n"
             "prefetch 0 4096 gpu0 before=0-9/2\r\nprefetch 0 4096 gpu1 before=1-3/2\r\n"
             "prefetch 0 4096 cpu after=1"));
    g_auto(Outcome) outcome = shell("UMSIM_HINTS_MANAGED=1 " RUN_HINTED);
    assert_status(outcome, 0);
    ck_assert_str_eq(outcome.err, "umsim-hints: h:4: allocation 1 has 1048576 bytes, not 524288; "
                                  "its ranges are scaled, but it may be the wrong one\n");
    ck_assert_str_eq(outcome.out, "managed 8192\nadvise 0x100000000 8192 1 0\nmanaged 1048576\n"
                                  "advise 0x200080000 524288 3 -1\nadvise 0x200000000 1048576 5 1\n"
                                  "prefetch 0x200000000 8192 0 on 0 in 9\nlaunch 0 6 7 0x9\n"
                                  "prefetch 0x200000000 8192 1 on 1 in 0\nlaunch 1 6 7 0x9\n"
                                  "prefetch 0x200000000 8192 -1 on 0 in 9\n"
                                  "prefetch 0x200000000 8192 0 on 0 in 9\nlaunch 2 6 7 0x9\n"
                                  "free 0x200000000\nlaunch 3 6 7 0x9\n");
}
END_TEST

START_TEST(what_cannot_be_applied_is_said)
{
    build_program(13000);
    g_free(scratch_write(
        "h",
        "umhints 1\nmodule uvm_perf_prefetch_threshold=1\nallocation 0 bytes=8192\n"
        "advise 0 8192 read-mostly\nallocation 1 bytes=1048576\nprefetch 0 1 gpu5 before=0\n"));
    g_auto(Outcome) outcome = shell(RUN_HINTED);
    assert_status(outcome, 0);
    assert_contains(outcome.out, "device 8192\nmanaged 1048576\nerror cleared\nlaunch 0");
    assert_contains(outcome.err, "h:2: only modprobe can set uvm_perf_prefetch_threshold");
    assert_contains(outcome.err, "allocation 0 is device memory");
    assert_contains(outcome.err, "h:6: it failed with CUDA error 101");

    g_free(scratch_write("h", "umhints 1\nadvise 0 1 read-mostly\n"));
    g_auto(Outcome) refused = shell(RUN_HINTED);
    assert_status(refused, 2);
    assert_contains(refused.err, "h:2: an allocation line must come first");
}
END_TEST

/* The trace had a library's allocation first, and then the program's. */
static const char *const matches[][4] = {
    {"allocation 1 bytes=4096 same_size=0", "m4096 m65536", "advise 0x100000000 4096 ", ""},
    {"allocation 2 bytes=4096 same_size=1", "m4096 m4096 m4096", "advise 0x200000000 4096 ", ""},
    {"allocation 1 bytes=4096 same_size=0", "m8192 m8192", "advise 0x200000000 8192 ",
     "it may be the wrong one"},
    {"allocation 2 bytes=4096 same_size=0", "m8192 m8192", "",
     "h:2: this allocation of 4096 bytes never came"},
};

START_TEST(an_allocation_is_found_by_its_size)
{
    build_program(13000);
    g_autofree char *hints =
        g_strdup_printf("umhints 1\n%s\nadvise 0 4096 read-mostly\n", matches[_i][0]);
    g_free(scratch_write("h", hints));
    g_auto(Outcome) outcome =
        shell(HINTED "./program %s | sed -n 's/1 0$//p' | tr -d '\\n'", matches[_i][1]);
    ck_assert_str_eq(outcome.out, matches[_i][2]);
    assert_contains(outcome.err, matches[_i][3]);
    ck_assert(!*outcome.err == !*matches[_i][3]);
}
END_TEST

START_TEST(launches_that_differ_from_the_traces_are_reported)
{
    build_program(13000);
    g_free(scratch_write(
        "h", "umhints 1\nallocation 0 bytes=4096\nprefetch 0 4096 gpu0 before=1 of=3\n"));
    g_auto(Outcome) same = shell(HINTED "./program m4096 l l l");
    ck_assert_str_eq(same.err, "");
    g_auto(Outcome) other = shell(HINTED "./program m4096 l c l");
    assert_contains(other.out, "launch 1 6 7 0xb\nprefetch 0x100000000 4096 0 on 0 in 9\nlaunch 2");
    ck_assert(!strstr(other.out, "in 11"));
    assert_contains(other.err, "h:3: 2 launches were seen, but the trace had 3");
    assert_contains(other.err, "1 launches went into graphs");
}
END_TEST

START_TEST(only_a_cuda_program_is_told_that_nothing_was_seen)
{
    g_free(scratch_write(
        "h", "umhints 1\nmodule uvm_perf_prefetch_enable=0\nallocation 0 bytes=4096\n"));
    g_free(scratch_write(
        "static.c",
        "__attribute__((section(\".nv_fatbin\"))) int kernels = 1; int main(void) { return 0; }"));
    g_auto(Outcome) helper = shell(HINTED "cat /dev/null");
    g_auto(Outcome) linked = shell("cc static.c -o static && " HINTED "./static");
    ck_assert_str_eq(helper.err, "");
    assert_contains(linked.err, "must be linked with -cudart shared");
}
END_TEST

START_TEST(each_module_keeps_its_own_runtime)
{
    g_autofree char *source = source_path("tests/studies/stand_in_cuda.c");
    g_free(scratch_write("h", "umhints 1\nallocation 0 bytes=4096\nadvise 0 4096 preferred gpu1\n"
                              "allocation 1 bytes=4096\nadvise 0 4096 preferred cpu\n"));
    g_autofree char *calls = shell_output(
        "for n in 2 3; do cc -shared -fPIC -DCUDART_VERSION=1${n}00$n '%s' -o libcudart.so.1$n && "
        "cc -shared -fPIC -DPROGRAM '%s' ./libcudart.so.1$n -o module$n; done && "
        "cc -DLOADER '%s' -ldl -o loader && " HINTED "./loader ./module2 ./module3 | grep advise",
        source, source, source);
    ck_assert_str_eq(calls, "advise 0x300000000 4096 3 1\nadvise 0x400000000 4096 3 -1\n");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, an_allocation_is_found_by_its_size, 0, G_N_ELEMENTS(matches));
    tcase_add_test(tests, launches_that_differ_from_the_traces_are_reported);
    tcase_add_test(tests, only_a_cuda_program_is_told_that_nothing_was_seen);
    tcase_add_test(tests, each_module_keeps_its_own_runtime);
    tcase_add_loop_test(tests, each_hint_becomes_its_call_at_its_time, 0, 2);
    tcase_add_test(tests, what_cannot_be_applied_is_said);
}
