/* The preload library, between a program and a stand-in for the CUDA runtime. */
#include "tests/support/command.h"

#define RUN_HINTED                                                                                 \
    "LD_PRELOAD=$(dirname $(command -v umsim))/preload/libumsim-hints.so UMSIM_HINTS=h ./program"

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
    ck_assert_str_eq(outcome.err, "");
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
    assert_contains(outcome.err, "line 6 failed with CUDA error 101");

    g_free(scratch_write("h", "umhints 1\nadvise 0 1 read-mostly\n"));
    g_auto(Outcome) refused = shell(RUN_HINTED);
    assert_status(refused, 2);
    assert_contains(refused.err, "h:2: an allocation line must come first");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, each_hint_becomes_its_call_at_its_time, 0, 2);
    tcase_add_test(tests, what_cannot_be_applied_is_said);
}
