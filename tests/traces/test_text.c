#include "tests/support/support.h"

#define HEAD "umtrace 1\n"
#define IN_WARP HEAD "kernel k grid=2,1,1 block=64,1,1\ncta 0\nwarp 0\n"

/* Every item and option, spelt as the writer spells it. */
static const char every_item[] = HEAD
    "meta gpu=H200\nmeta command=\"./app --size 4 # \\\"x\\\"\"\n"
    "alloc 0x200000 4194304 name=x\nalloc 0x800000 4096 name=\"a b\" kind=device gpu=1\n"
    "host w 0x200000 4096 0x300000 8192 stride=64 threads=2 stream=3\nidle 500\nmark filled\n"
    "fill 0x200000 64 gpu=1 stream=2\ncopy 0x200000 0x300000 128\n"
    "advise 0x200000 4096 read-mostly\nadvise 0x200000 4096 no-preferred cpu\n"
    "advise 0x200000 4096 accessed-by gpu1\nprefetch 0x200000 4096 gpu0 stream=1\n"
    "kernel \"f(int, float)\" grid=4,2,1 block=64,1,1 regs=32 smem=16 native_ns=900 instructions=7 "
    "shared_accesses=2 shared_transactions=3 gpu=0\n"
    "cta 1\nwarp 1\nr 0x10 0x200000:128\nwait\ncompute 12\nw 0x20 0x200004:4:32:-64 +8192:32\n"
    "bar\ngridbar\nbar\na 0x10 -7:8192\ncta 7\n"
    "record done stream=1\nawait done stream=2\nsync stream=2\nsync\nfree 0x200000\n";

START_TEST(every_item_is_written_as_it_was_read)
{
    g_autoptr(Trace) trace = trace_from_text(every_item);
    g_autofree char *text = trace_to_text(trace);
    ck_assert_str_eq(text, every_item);
}
END_TEST

static void collect_starts(void *user, uint64_t cta G_GNUC_UNUSED, uint32_t warp G_GNUC_UNUSED,
                           OpSpan ops)
{
    for (; ops.next != ops.end; ops.next++) {
        TraceRun storage;
        uint32_t count = 0;
        const TraceRun *runs = op_runs(ops.next, &storage, &count);
        for (uint32_t i = 0; i < count; i++)
            g_string_append_printf(user, "%" PRIu64 " ", runs[i].start);
    }
}

START_TEST(signed_starts_follow_the_same_pc_then_the_run_before)
{
    g_autoptr(Trace) trace = trace_from_text(IN_WARP "r 1 1000:4 +100:4 -10:4\nr 2 5000:4\n"
                                                     "cta 1\nwarp 1\nw 1 +8:4 +1:4\nr 2 -0x10:4\n");
    g_autoptr(GString) starts = g_string_new(NULL);
    ck_assert(body_visit(trace_at(trace, 0)->launch.body, collect_starts, starts, NULL));
    ck_assert_str_eq(starts->str, "1000 1100 1090 5000 1008 1009 4984 ");
}
END_TEST

START_TEST(a_file_typed_on_windows_reads_like_a_clean_one)
{
    g_autoptr(Trace) trace = trace_from_text(
        "\xef\xbb\xbf# caf\xe9\r\n\r\n umtrace\t1 \r\nalloc\t0X2AB000  4096 name=x# note\r\n"
        "kernel k grid=1,1,1 block=32,1,1\t\r\n\tcta 0\r\n\t\twarp 0\r\nr 0XA 0x2AB000:0X80 "
        "\r\n\r\nbar");
    g_autofree char *text = trace_to_text(trace);
    ck_assert_str_eq(text, HEAD "alloc 0x2ab000 4096 name=x\nkernel k grid=1,1,1 block=32,1,1\n"
                                "cta 0\nwarp 0\nr 0xa 0x2ab000:128\nbar\n");
}
END_TEST

static const struct {
    const char *text, *message;
} bad_traces[] = {
    {"", ":1: the trace is empty"},
    {"alloc 0 1\n", ":1: expected 'umtrace 1'"},
    {"umtrace 2\n", ":1: text trace version 2 is unknown"},
    {HEAD "\naloc 0 1\n", ":3: unknown item 'aloc'; did you mean 'alloc'?"},
    {HEAD "alloc 0x1000\n", ":2: the size is missing"},
    {HEAD "alloc 0x1000 4k\n", ":2: the size '4k' is not"},
    {HEAD "alloc 0x1000 0\n", ":2: an allocation needs at least one byte"},
    {HEAD "alloc 0 99999999999999999999\n", ":2: the size"},
    {HEAD "alloc 0xffffffffffffff00 4096\n", ":2: address 0xffffffffffffff00 is beyond"},
    {HEAD "alloc 0 64 kind=pined\n", ":2: unknown kind 'pined'; did you mean 'pinned'?"},
    {HEAD "alloc 0 64 gpu=1 gpu=2\n", ":2: gpu= is given twice"},
    {HEAD "alloc 0 64 name=\"x\n", ":2: a double quote is not closed"},
    {HEAD "alloc 0 64\nalloc 63 1\n", ":3: the allocation at 0x3f overlaps the one at 0x0"},
    {HEAD "alloc 0 64\nfree 8\n", ":3: no live allocation starts at 0x8"},
    {HEAD "host x 0 64\n", ":2: expected 'r' or 'w'"},
    {HEAD "host r 0 64 threads=0\n", ":2: threads must be"},
    {HEAD "prefetch 0 64 gpu\n", ":2: the place 'gpu' is neither"},
    {HEAD "prefetch 0 64 gpu32\n", ":2: GPUs are numbered"},
    {HEAD "await e stream=1\n", ":2: event 'e' has not been recorded"},
    {HEAD "kernel k grid=0,1,1 block=1,1,1\n", ":2: a kernel needs grid"},
    {HEAD "kernel k grid=4000000000,4000000000,9 block=1,1,1\n", ":2: the grid has more CTAs"},
    {HEAD "cta 0\n", ":2: a CTA outside any kernel"},
    {HEAD "r 0 0:4\n", ":2: this belongs in a warp"},
    {IN_WARP "sync\nbar\n", ":6: this belongs in a warp"},
    {IN_WARP "cta 2\n", ":5: CTA 2 is outside the grid of 2"},
    {IN_WARP "cta 0\n", ":5: CTA 0 follows CTA 0"},
    {IN_WARP "warp 2\n", ":5: warp 2 is outside the block"},
    {IN_WARP "r 0x10\n", ":5: an access needs at least one run"},
    {IN_WARP "r 0x10 64:4:2\n", ":5: the run '64:4:2' is not"},
    {IN_WARP "r 0x10 64:0\n", ":5: a run must have"},
    {IN_WARP "r 0x10 +64:4\n", ":5: a relative address needs an earlier access"},
    {IN_WARP "r 0x10 64:4 -128:4\n", ":5: an address is negative"},
    {IN_WARP "r 0x10 64:4:3:0x7fffffffffffffff\n", ":5: an address is negative or beyond"},
    {IN_WARP "r 0x10 0:4:99999999999:4\n", ":5: an access has more pieces than the limit"},
    {IN_WARP "r 0x10 0:99999999999\n", ":5: an access is larger than the limit"},
    {IN_WARP "bar 1\n", ":5: unexpected '1'"},
};

START_TEST(a_bad_trace_is_refused_with_its_line_and_cause)
{
    g_autofree char *path = scratch_write("bad.umt.txt", bad_traces[_i].text);
    g_autofree char *message = refusal_of_trace(path);
    g_autofree char *expected = g_strconcat(path, bad_traces[_i].message, NULL);
    assert_contains(message, expected);
}
END_TEST

START_TEST(an_endless_line_is_refused_at_the_limit)
{
    g_autofree char *filler = g_strnfill(3 << 20, 'x');
    g_autofree char *text = g_strconcat(HEAD "mark ", filler, NULL);
    g_autofree char *path = scratch_write("long.umt.txt", text);
    g_autofree char *message = refusal_of_trace(path);
    assert_contains(message, ":2: the line is longer than the limit");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, every_item_is_written_as_it_was_read);
    tcase_add_test(tests, signed_starts_follow_the_same_pc_then_the_run_before);
    tcase_add_test(tests, a_file_typed_on_windows_reads_like_a_clean_one);
    tcase_add_loop_test(tests, a_bad_trace_is_refused_with_its_line_and_cause, 0,
                        G_N_ELEMENTS(bad_traces));
    tcase_add_test(tests, an_endless_line_is_refused_at_the_limit);
}
