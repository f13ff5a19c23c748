/* `capture --emulate`, on the CUDA programs of programs/ as nvcc builds them. */
#include "tests/support/command.h"

#define EMULATE "PATH=\"$PATH:" PROGRAMS "\" umsim capture --emulate -o t.umt "

/* Without bodies, sizes of kernels, names of allocations, and the far digits of addresses. */
static char *items_of_trace(void)
{
    return shell_output("umsim trace convert t.umt - 2>/dev/null | grep -Ev "
                        "'^(umtrace|meta|cta|warp|[rwa]|compute|wait|end)\\b' | sed -E "
                        "'s/ name=\"[^\"]*\"| (name|grid|block|regs|instructions)=[^ ]*//g; "
                        "s/0x20*([0-9a-f])/0x\\1/g'");
}

static const char *const passes[][2] = {
    {"language", "thread  33|1.50  |10000000000|z%\n7 passed\n"},
    {"language-debug", "thread  33|1.50  |10000000000|z%\n7 passed\n"},
    {"numbers", "4 passed\n"},
    {"tiles", "2 passed\n"},
    {"libraries", "3 passed\n"},
    {"runtime", "3 GPUs of 132 SMs\n13 passed\n"},
    {"jacobi 100 3", "3 steps on 3 GPUs: right\n"},
    {"histogram 10000 100", "10000 samples on 3 GPUs: right\n"},
    {"pipeline 3 10000", "3 batches through 3 GPUs: right\n"},
#if HAS_PATCHES
    {"patches", "1 passed\n"},
#endif
};

START_TEST(a_program_gets_the_right_results_and_replays)
{
    g_autofree char *printed =
        shell_output(EMULATE "--devices 3 --system h200-pcie -- %s", passes[_i][0]);
    ck_assert_str_eq(printed, passes[_i][1]);
    g_free(shell_output("umsim run t.umt --gpus 3 --check"));
}

static const char *const traces[][2] = {
    {"touches", "alloc 0x0 16384\nhost r 0x1000 4096\nhost w 0x3000 4096\nkernel increment\n"
                "sync\nhost r 0x2000 4096\n"},
    {"system_calls", "alloc 0x0 65536\nhost w 0x0 12288\nhost w 0x5000 12288\n"
                     "host w 0xa000 12288\nkernel increment\nsync\n"
                     "host r 0x2000 4096 0x7000 4096 0xc000 4096\n"},
    {"advice", "alloc 0x0 16384\nadvise 0x0 16384 preferred cpu\n"
               "advise 0x0 4096 accessed-by gpu1\nprefetch 0x0 8192 gpu1 stream=1\n"
               "kernel increment gpu=0 stream=1\nsync\n"},
    {"streams_and_events",
     "alloc 0x0 16384\nfill 0x0 16384 gpu=0\nsync\nrecord e1 stream=1\n"
     "kernel increment gpu=0 stream=1\nrecord e2 stream=1\nawait e2 stream=2\nsync stream=2\n"
     "host r 0x0 4096 stream=3\nhost w 0x0 4096 stream=3\nsync stream=3\n"
     "kernel increment gpu=2 stream=2\nsync stream=2\nhost r 0x0 4096 stream=3\nsync stream=3\n"},
    {"peers", "alloc 0x0 16384 kind=device gpu=0\nfill 0x0 16384 gpu=0\n"
              "alloc 0x400000 16384 kind=device gpu=1\nkernel increment gpu=1 stream=1\n"
              "copy 0x400000 0x0 16384 gpu=1 stream=1\nhost r 0x403ffc 4 stream=1\n"
              "sync stream=1\n"},
};

START_TEST(the_hosts_doings_are_recorded_in_order)
{
    g_free(shell_output(EMULATE "--devices 3 -- runtime %s", traces[_i][0]));
    g_autofree char *items = items_of_trace();
    ck_assert_str_eq(items, traces[_i][1]);
}

START_TEST(two_recordings_are_identical)
{
    static const char *const commands[] = {"libraries", "language", "kernels matmul-tiled 256"};
    g_free(shell_output(EMULATE "--threads 1 -- %s && mv t.umt first.umt && " EMULATE
                                "--threads 3 -- %s && cmp first.umt t.umt",
                        commands[_i], commands[_i]));
}

START_TEST(kernels_left_out_still_run)
{
    g_auto(Outcome) outcome = shell(EMULATE "--kernels 2-3 -- runtime graph");
    assert_status(outcome, 0);
    assert_contains(outcome.err, "with 2 kernels and 512 accesses");
}

START_TEST(a_batch_is_recorded_as_its_discards_and_prefetches)
{
    g_auto(Outcome) outcome = shell(EMULATE "-- runtime discards");
    if (strstr(outcome.err, "did nothing on a GPU")) {
        puts("SKIPPED: batched discards, which need CUDA 13");
        return;
    }
    assert_status(outcome, 0);
    g_autofree char *items = items_of_trace();
    assert_contains(items, "discard 0x0 4096 stream=1\ndiscard 0x2000 4096 stream=1\n"
                           "prefetch 0x0 4096 gpu0 stream=1\nprefetch 0x2000 4096 cpu stream=1\n");
}

/* From a trace to its hints, and through the preload library back into a trace. */
START_TEST(advice_reaches_the_unmodified_program)
{
    g_auto(Outcome) outcome = shell(
        EMULATE
        "--devices 2 -- jacobi 512 2 && umsim advise t.umt --hints-out h && cat h && "
        "LD_PRELOAD=$(dirname $(command -v umsim))/preload/libumsim-hints.so UMSIM_HINTS=h " EMULATE
        "--devices 2 -- jacobi 512 2");
    assert_status(outcome, 0);
    assert_contains(outcome.out, "bytes=1048576 same_size=1 name=jacobi.cu:");
    ck_assert_msg(!strstr(outcome.err, "umsim-hints"), "%s", outcome.err);
    g_autofree char *items = items_of_trace();
    ck_assert(strstr(items, "\nprefetch ") || strstr(items, "\nadvise "));
}

static const char *const mistakes[][3] = {
    {"past_the_end",
     "kernel store: mistakes.cu:12: thread 24 of CTA 0 writes 4 bytes out of bounds",
     "--out-of-bounds skip"},
    {"after_free", "kernel store: ", "has been freed"},
    {"without_peer_access", "kernel store: ", "cudaDeviceEnablePeerAccess"},
    {"waiting", "kernel await: mistakes.cu:17: it spins for ever", "fix the program"},
    {"looping", "kernel count_evens: ", "raise --cta-limit"},
    {"unknown_opcode", "the instruction tex.1d", "record it on a GPU"},
    {"unknown_call", "cudaMallocArray is not emulated", "record it on a GPU"},
    {"driver", "the program calls cuInit", "use the runtime API"},
    {"assertion", "kernel insist: ", "`*value == 5`"},
};

START_TEST(a_mistake_gets_one_message_and_keeps_whole_kernels)
{
    g_auto(Outcome) outcome =
        shell(EMULATE "--devices 2 --cta-limit 50000000 -- mistakes %s", mistakes[_i][0]);
    assert_status(outcome, SIM_ERROR_RUN);
    g_auto(GStrv) lines = g_strsplit(g_strchomp(outcome.err), "\n", -1);
    ck_assert_uint_eq(g_strv_length(lines), 2);
    assert_contains(lines[0], "wrote t.umt, with 1 kernels and 1 accesses");
    assert_contains(lines[1], mistakes[_i][1]);
    assert_contains(lines[1], mistakes[_i][2]);
    g_free(shell_output("umsim run t.umt"));
}

START_TEST(a_program_built_wrongly_is_told_how)
{
    g_auto(Outcome) linked = shell(EMULATE "-- mistakes-static");
    g_auto(Outcome) compiled = shell(EMULATE "-- mistakes-without-ptx");
    assert_status(linked, SIM_ERROR_RUN);
    ck_assert_str_eq(linked.err, "the program links the CUDA runtime statically; build it with "
                                 "nvcc -cudart shared\n");
    assert_status(compiled, SIM_ERROR_RUN);
    assert_contains(compiled.err, "kernel store: it comes as machine code with no PTX; build it");
}

START_TEST(every_call_of_the_real_runtime_is_defined)
{
    g_autofree char *missing =
        shell_output("defined() { nm -D --defined-only \"$@\" | awk '$2 != \"A\" { print $3 }' | "
                     "sed 's/@.*//' | "
                     "sort -u; }; real=$(ls '" TOOLKIT "'/lib*/libcudart.so.1? | head -n 1); "
                     "ours=$(dirname $(command -v umsim))/capture/emulator/libumsim; "
                     "defined $real >real && grep -q cudaMalloc real && "
                     "defined $ours-emulator.so $ours-cudart${real##*.}.so | comm -23 real -");
    ck_assert_str_eq(missing, "");
}

static const char *const on_h200[][2] = {
    {"triad.umt", "triad 16777216 3"},
    {"gather.umt", "gather 67108864 2"},
    {"transpose.umt", "transpose 4096"},
    {"matmul-naive.umt.txt.zst", "matmul-naive 384"},
    {"matmul-tiled.umt", "matmul-tiled 1024"},
    {"stencil-loop.umt.txt.zst", "stencil-loop 48 4"},
    {"stencil-persistent.umt.txt.zst", "stencil-persistent 48 4"},
    {"stencil-cached.umt", "stencil-cached 48 4"},
};

static double error_of_kernel_times(const char *sample)
{
    g_autoptr(Trace) measured = open_trace(sample);
    g_autoptr(json_t) result =
        shell_json("umsim run t.umt --system h200-pcie --policy ideal --json -");
    double measured_ns = 0, simulated_ns = 0;
    for (size_t i = 0; i < measured->items->len; i++)
        if (trace_at(measured, i)->kind == ITEM_KERNEL)
            measured_ns += (double)trace_at(measured, i)->launch.native_ns;
    const json_t *kernels = json_object_get(result, "kernels");
    for (size_t i = 0; i < json_array_size(kernels); i++)
        simulated_ns += json_number_value(json_object_get(json_array_get(kernels, i), "time_ns"));
    return simulated_ns / measured_ns - 1;
}

START_TEST(every_warp_has_the_h200s_accesses_and_the_time_is_near)
{
    g_autofree char *samples = source_path("traces/samples");
    g_autofree char *sample = g_build_filename(samples, on_h200[_i][0], NULL);
    g_free(shell_output(EMULATE "--system h200-pcie -- kernels %s", on_h200[_i][1]));
    g_auto(Outcome) outcome = shell("'" PROGRAMS "/same-warps' t.umt '%s' >&2", sample);
    assert_status(outcome, 0);
    ck_assert_double_eq_tol(error_of_kernel_times(sample), 0, 0.4);
}

START_TEST(warps_that_differ_are_noticed)
{
    g_auto(Outcome) outcome =
        shell(EMULATE "-- kernels gather 4096 && mv t.umt first.umt && " EMULATE
                      "-- kernels gather 4095 && '" PROGRAMS "/same-warps' t.umt first.umt");
    assert_status(outcome, 1);
    assert_contains(outcome.out, "\n0 of 4096 warps are the same");
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_program_gets_the_right_results_and_replays, 0,
                        G_N_ELEMENTS(passes));
    tcase_add_loop_test(tests, the_hosts_doings_are_recorded_in_order, 0, G_N_ELEMENTS(traces));
    tcase_add_loop_test(tests, two_recordings_are_identical, 0, 3);
    tcase_add_test(tests, advice_reaches_the_unmodified_program);
    tcase_add_test(tests, kernels_left_out_still_run);
    tcase_add_test(tests, a_batch_is_recorded_as_its_discards_and_prefetches);
    tcase_add_loop_test(tests, a_mistake_gets_one_message_and_keeps_whole_kernels, 0,
                        G_N_ELEMENTS(mistakes));
    tcase_add_test(tests, a_program_built_wrongly_is_told_how);
    tcase_add_test(tests, every_call_of_the_real_runtime_is_defined);
    tcase_add_loop_test(tests, every_warp_has_the_h200s_accesses_and_the_time_is_near, 0,
                        G_N_ELEMENTS(on_h200));
    tcase_add_test(tests, warps_that_differ_are_noticed);
}
