/* The real recorder and injected libraries, around programs that only script CUDA's callbacks. */
#include "tests/support/command.h"
#include "tests/support/replays.h"

#define CAPTURE "LD_LIBRARY_PATH='" STAND_INS "' umsim capture -o t.umt "
#define PROGRAM " -- '" STAND_INS "/scripted-program' "

/* Its lines that match, with call sites and the far digits of addresses left out. */
static char *lines_of_trace(const char *pattern)
{
    return shell_output("umsim trace convert t.umt - | grep -E '%s' | sed -E "
                        "'s/scripted_program.c:[0-9]+/SITE/; s/0x70000/0x/g'",
                        pattern);
}

#define assert_lines(pattern, expected)                                                            \
    do {                                                                                           \
        g_autofree char *lines = lines_of_trace(pattern);                                          \
        ck_assert_str_eq(lines, expected);                                                         \
    } while (0)

#ifdef HAS_cuMemDiscardBatchAsync
#define BATCH_ITEMS "discard 0x0000000 4096\nprefetch 0x0000000 4096 cpu\n"
#else
#define BATCH_ITEMS ""
#endif

START_TEST(a_program_becomes_its_trace)
{
    g_auto(Outcome) outcome = shell(CAPTURE PROGRAM "basic");
    assert_status(outcome, 0);
    ck_assert_str_eq(outcome.out, "checksum 42\n");
    assert_lines("^(alloc|host|kernel|free) ",
                 "alloc 0x0000000 1048576 name=\"SITE [set-up]\" kind=device\n"
                 "host w 0x0000000 4096\n"
                 "kernel update(float*) grid=2,1,1 block=64,1,1 regs=24 smem=512 native_ns=1000\n"
                 "kernel \"mixed [step/inner]\" grid=1,1,1 block=32,1,1 regs=24 smem=512 "
                 "native_ns=2000 shared_accesses=3 shared_transactions=5\n"
                 "kernel \"mixed [step/inner]\" grid=1,1,1 block=32,1,1 regs=24 smem=512 "
                 "native_ns=3000 shared_accesses=3 shared_transactions=5\n"
                 "host r 0x0000000 4096\nfree 0x0000000\n");
    g_autofree char *text = lines_of_trace("");
    assert_contains(
        text,
        "cta 0\nwarp 0\nr 0x10 0x0000000:128\nw 0x20 0x0000000:128\nwarp 1\nr 0x10 +128:128\n");
    assert_contains(text,
                    "r 0x10 0x0000000:32:32:4096\nbar\ngridbar\na 0x30 0x0000020:32:32:0\nw 0x20 "
                    "0x0000000:8192\nkernel");
    assert_contains(text, "clock_mhz=1980");
    g_autoptr(json_t) result = shell_json("umsim run t.umt --gpus 2 --check --json -");
    assert_result(result, "accesses.total", 8 + 2 * 3);
}

START_TEST(memory_of_every_kind_is_recorded)
{
    g_auto(Outcome) outcome = shell(CAPTURE PROGRAM "memory");
    assert_status(outcome, 0);
    assert_lines("^(alloc|free|host|advise|prefetch|discard|fill|copy) ",
                 "alloc 0x550000000000 512 name=\"malloc (inferred)\" kind=system\nhost w "
                 "0x550000000000 512\n"
                 "alloc 0x0000000 1048576 name=SITE\nhost w 0x0000000 1048576\n"
                 "alloc 0x1000000 1048576 name=SITE kind=device\n"
                 "alloc 0x2000000 4096 name=SITE kind=pinned\n"
                 "alloc 0x3000000 4096 name=\"SITE (mapped)\" kind=device\n"
                 "alloc 0x4000000 512 name=\"SITE (pool)\" kind=device\nfree 0x4000000\n"
                 "alloc 0x4000000 1024 name=\"SITE (pool)\" kind=device\n"
                 "advise 0x0000000 4096 read-mostly\nadvise 0x0000000 4096 no-accessed-by "
                 "cpu\nprefetch 0x0000000 8192 gpu0\n" BATCH_ITEMS
                 "fill 0x1000000 356\ncopy 0x1000000 0x0000000 64\ncopy 0x1010000 0x0000040 "
                 "64\nhost w 0x1000000 4096 stream=0\nfree 0x3000000\n");
    assert_lines("^kernel.*native",
                 "kernel other grid=1,1,1 block=32,1,1 regs=24 smem=512 native_ns=2000\n");
    assert_contains(outcome.err, "managed memory cannot be seen");
    assert_contains(outcome.err, "1 look out of bounds");
    assert_contains(outcome.err, "tensor");
    g_free(shell_output(CAPTURE "--host-init none --no-timing" PROGRAM "memory"));
    assert_lines("^host|regs=", "host w 0x1000000 4096 stream=0\n");
}

START_TEST(a_pool_gives_way_to_the_regions_that_it_announces)
{
    g_auto(Outcome) outcome = shell(CAPTURE PROGRAM "regions");
    if (*outcome.out) {
        puts("SKIPPED, since this NVTX has no memory extension: regions");
        return;
    }
    assert_lines("^(alloc|free)", "alloc 0x0002000 4096 name=weights kind=device\n");
}

START_TEST(streams_events_and_graphs_keep_their_order)
{
    g_free(shell_output(CAPTURE "--no-timing" PROGRAM "streams"));
    assert_lines(
        "^(kernel|sync|record|await|r )",
        "kernel update(float*) grid=1,1,1 block=32,1,1\nr 0x10 0x0000000:128\nrecord e1\nawait e1 "
        "stream=1\n"
        "kernel other grid=1,1,1 block=32,1,1 stream=1\nr 0x10 0x1000000:128\n"
        "kernel update(float*) grid=1,1,1 block=32,1,1 stream=1\nr 0x10 0x0000000:128\n"
        "await e1 stream=3\nsync stream=3\nrecord default\nawait default stream=2\n"
        "kernel other grid=1,1,1 block=32,1,1 stream=2\nr 0x10 0x1000000:128\nsync stream=2\n");
}

START_TEST(waits_are_no_wider_than_cudas)
{
    g_free(shell_output(CAPTURE "--no-timing" PROGRAM "waits"));
    assert_lines("^(kernel|host|sync|prefetch)",
                 "kernel update(float*) grid=1,1,1 block=32,1,1 gpu=0 stream=1\n"
                 "kernel update(float*) grid=1,1,1 block=32,1,1 gpu=1\n"
                 "host r 0x0000000 4 stream=4\nsync stream=4\nsync stream=1\n"
                 "prefetch 0x0000000 4096 gpu0 stream=2\n"
                 "kernel update(float*) grid=1,1,1 block=32,1,1 gpu=0 stream=2\n"
                 "prefetch 0x0000000 4096 gpu0 stream=3\n"
                 "kernel update(float*) grid=1,1,1 block=32,1,1 gpu=0 stream=3\n");
}

static char *accesses_of_kernels(void)
{
    return shell_output(
        "umsim trace convert t.umt - | awk '/^kernel/ { n++ } /^[rwa] / { count[n]++ } "
        "END { for (i = 1; i <= n; i++) printf \"%%d \", count[i] }'");
}

static const char *const graphs[][3] = {
    {"", "", "2 4 6 2 4 6 "},          {"own-data", "", "2 4 6 2 4 6 "},
    {"", "--kernels 1-4", "4 6 2 4 "}, {"own-data", "--kernels 1-4", "4 6 2 4 "},
    {"", "--kernels 1-1", "4 "},
};

START_TEST(each_node_of_a_graph_has_its_own_accesses)
{
    g_auto(Outcome) outcome = shell("QUIRKS=%s " CAPTURE "--buffer 16KiB %s" PROGRAM "graph",
                                    graphs[_i][0], graphs[_i][1]);
    g_autofree char *counts = accesses_of_kernels();
    ck_assert_str_eq(counts, graphs[_i][2]);
    ck_assert_msg(!strstr(outcome.err, "warning"), "%s", outcome.err);
}

static const char *const surprises[][3] = {
    {"other-grid-ids", "graph", "6 of 6 kernels ran another number of patched CTAs"},
    {"patches-do-not-take", "basic", "misplaced: update(float*) (launch 0), mixed"},
    {"", "idle", "1 of 2 kernels made no access that was seen: tensor_only (launch 1)"},
    {"", "graph conditional", "a graph has conditional"},
    {"old-gpu", "basic", "any asynchronous copies are missing"},
};

START_TEST(what_may_be_missing_is_said)
{
    g_auto(Outcome) outcome =
        shell("QUIRKS=%s " CAPTURE PROGRAM "%s", surprises[_i][0], surprises[_i][1]);
    assert_status(outcome, 0);
    assert_contains(outcome.err, surprises[_i][2]);
}

START_TEST(polls_count_once)
{
    g_free(shell_output(CAPTURE "--no-timing" PROGRAM "idle"));
    g_autofree char *counts = accesses_of_kernels();
    ck_assert_str_eq(counts, "5 0 ");
}

START_TEST(an_inlined_call_is_named_by_its_caller)
{
    g_autofree char *line = shell_output(CAPTURE PROGRAM "inlined");
    g_autofree char *name = g_strdup_printf("name=scripted_program.c:%s ", line);
    g_autofree char *text = shell_output("umsim trace convert t.umt -");
    assert_contains(text, name);
}

static const char *const timings[][3] = {
    {"", "family", "t.umt 111\nt.2.umt 999\n"}, {"", "family idle", "t.umt \nt.2.umt 999\n"},
    {"", "hasty", "t.umt 1000 2000\n"},         {"started", "hasty", "t.umt 1000 2000\n"},
    {"", "hasty worker", "t.umt 1000 2000\n"},
};

START_TEST(durations_go_to_their_own_process_and_launch)
{
    g_autofree char *durations = shell_output(
        "rm -f t.2.umt; QUIRKS=%s " CAPTURE PROGRAM "%s && for file in $(ls -r t.*umt); do "
        "umsim trace convert $file - >text && echo $file \"$(sed -n 's/.*native_ns=//p' text | "
        "paste -sd' ')\"; done",
        timings[_i][0], timings[_i][1]);
    ck_assert_str_eq(durations, timings[_i][2]);
}

START_TEST(threads_on_two_gpus_lose_nothing_through_a_tiny_buffer)
{
    g_free(shell_output(CAPTURE "--buffer 16KiB" PROGRAM "threads"));
    g_autoptr(json_t) result =
        shell_json("umsim run t.umt --set trace.device_memory=keep --json -");
    assert_result(result, "gpus.0.accesses.local", 2 * 20 * 800);
    assert_result(result, "gpus.1.accesses.local", 2 * 20 * 800);
    assert_result(result, "accesses.remote_peer", 0);
}

START_TEST(each_process_gets_a_trace)
{
    g_autofree char *files =
        shell_output("mkdir ranks && cd ranks && " CAPTURE
                     "-- sh -c 'for r in 0 1; do RANK=$r WORLD_SIZE=2 \"$0\" long $((r + 1)) & "
                     "done; wait' '" STAND_INS "/scripted-program' && ls && umsim trace convert "
                     "t.rank1.umt - | grep -c 'native_ns\\|^[rw] '");
    ck_assert_str_eq(files, "t.rank0.umt\nt.rank1.umt\n16385\n");
}

START_TEST(code_is_patched_only_while_the_selection_needs_it)
{
    g_autofree char *patched =
        shell_output(CAPTURE "--kernels 1-4 --kernel-regex 'update\\(float'" PROGRAM "alternating");
    ck_assert_str_eq(patched, "001110 1");
    assert_lines("^kernel",
                 "kernel update(float*) grid=1,1,1 block=32,1,1 regs=24 smem=512 native_ns=3000\n"
                 "kernel update(float*) grid=1,1,1 block=32,1,1 regs=24 smem=512 native_ns=5000\n");
}

START_TEST(only_durations_that_match_are_attached)
{
    g_auto(Outcome) outcome = shell(CAPTURE "--kernels 0-1" PROGRAM "alternating differently");
    assert_contains(outcome.err, "launched different kernels, so 1 of 2");
    assert_lines("^kernel",
                 "kernel update(float*) grid=1,1,1 block=32,1,1 regs=24 smem=512 native_ns=1000\n"
                 "kernel other grid=1,1,1 block=32,1,1 regs=24 smem=512\n");
}

static const struct {
    const char *arguments, *cause;
    int status, kernels;
} endings[] = {
    {"failing kill", "in the middle of a kernel", 128 + 9, 1},
    {"failing interrupt", "in the middle of a kernel", 128 + 15, 1},
    {"failing device", "running a kernel on the device failed", 3, 1},
    {"basic exit", "status 7", 7, 3},
};

START_TEST(a_bad_end_leaves_the_whole_kernels)
{
    g_auto(Outcome) outcome = shell(CAPTURE "--buffer 16KiB" PROGRAM "%s", endings[_i].arguments);
    assert_status(outcome, endings[_i].status);
    g_autoptr(json_t) result = shell_json("umsim run t.umt --check --json -");
    assert_result(result, "trace.kernels", endings[_i].kernels);
    assert_contains(json_text_at(result, "trace.meta.incomplete"), endings[_i].cause);
    ck_assert(has_warning(result, "incomplete"));
}

START_TEST(a_full_disk_leaves_the_kernels_that_fit)
{
    g_auto(Outcome) outcome = shell("ulimit -f 128; " CAPTURE PROGRAM "large");
    assert_status(outcome, 3);
    ck_assert_str_eq(outcome.out, "finished\n");
    g_autoptr(json_t) info = shell_json("umsim trace info t.umt --json -");
    ck_assert_int_gt(number_in(info, "kernels"), 2);
    ck_assert_int_lt(number_in(info, "kernels"), 40);
    assert_result(info, "accesses", 2000 * number_in(info, "kernels"));
    assert_contains(json_text_at(info, "meta.incomplete"), "cannot write");
}

static const struct {
    const char *line, *message;
    int status;
} refusals[] = {
    {"NO_DEVICE=1 " CAPTURE PROGRAM "basic", "no CUDA-capable device", 3},
    {"NO_DEVICE=1 " CAPTURE "--self-test", "no CUDA-capable device", 3},
    {"QUIRKS=no-patches " CAPTURE PROGRAM "basic", "loading the patches failed", 3},
    {CAPTURE "-- true", "did nothing on a GPU", 3},
    {CAPTURE "-- ./absent", "cannot start", 2},
    {CAPTURE "--kernel-regex '(' -- true", "--kernel-regex: ", 2},
    {"umsim capture -o absent/t.umt -- true", "cannot write", 3},
};

START_TEST(a_refusal_is_one_clear_message)
{
    g_auto(Outcome) outcome = shell("%s", refusals[_i].line);
    assert_status(outcome, refusals[_i].status);
    assert_contains(outcome.err, refusals[_i].message);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_program_becomes_its_trace);
    tcase_add_test(tests, memory_of_every_kind_is_recorded);
    tcase_add_test(tests, a_pool_gives_way_to_the_regions_that_it_announces);
    tcase_add_test(tests, streams_events_and_graphs_keep_their_order);
    tcase_add_test(tests, waits_are_no_wider_than_cudas);
    tcase_add_loop_test(tests, each_node_of_a_graph_has_its_own_accesses, 0, G_N_ELEMENTS(graphs));
    tcase_add_loop_test(tests, what_may_be_missing_is_said, 0, G_N_ELEMENTS(surprises));
    tcase_add_test(tests, polls_count_once);
    tcase_add_test(tests, an_inlined_call_is_named_by_its_caller);
    tcase_add_loop_test(tests, durations_go_to_their_own_process_and_launch, 0,
                        G_N_ELEMENTS(timings));
    tcase_add_test(tests, threads_on_two_gpus_lose_nothing_through_a_tiny_buffer);
    tcase_add_test(tests, each_process_gets_a_trace);
    tcase_add_test(tests, code_is_patched_only_while_the_selection_needs_it);
    tcase_add_test(tests, only_durations_that_match_are_attached);
    tcase_add_loop_test(tests, a_bad_end_leaves_the_whole_kernels, 0, G_N_ELEMENTS(endings));
    tcase_add_test(tests, a_full_disk_leaves_the_kernels_that_fit);
    tcase_add_loop_test(tests, a_refusal_is_one_clear_message, 0, G_N_ELEMENTS(refusals));
}
