/* Slips that would run another experiment than the one that was meant. */
#include "tests/support/command.h"
#include "tests/support/replays.h"

#define SMALL "gen:triad,bytes=64KiB"
#define NUMA "gen:pagerank,bytes=64KiB,passes=2 --system grit-4 --gpus 4"

static void write_inputs(void)
{
    static const char *const files[][2] = {
        {"empty.ini", "# nothing\n"},
        {"bare.ini", "[policy]\neviction = clock\n"},
        {"two.umt.txt", "umtrace 1\nalloc 0x200000 4096 name=a\nalloc 0x400000 4096 name=b\nkernel "
                        "k grid=1 block=32 native_ns=5000\ncta 0\nwarp 0\nr 0 0x400000:4\n"},
        {"copy.umt.txt", "umtrace 1\nalloc 0x200000 4096 kind=device\nalloc 0x400000 4096 "
                         "kind=device\ncopy 0x400000 0x200000 4096\n"},
        {"lost.hints",
         "umhints 1\nallocation 0 bytes=4096 name=B\nprefetch 0 4096 gpu0 before=0\n"},
        {"late.hints",
         "umhints 1\nallocation 0 bytes=4096 name=b\nprefetch 0 4096 gpu0 before=9\n"},
        {"thousand.ini", "[sweep]\ntrace = two.umt.txt\n[tlb]\nl3_entries = 1,024\n"},
        {"mixed.ini", "[sweep]\ntrace = two.umt.txt\n[tlb]\nl3_entries = 512, 8,192\n"},
        {"perhaps.ini", "[sweep]\ntrace = two.umt.txt\n[tlb]\nl3_entries = 8,192\n"},
        {"percent.ini", "[sweep]\ntrace = two.umt.txt\noversub = 125, 150\n"},
        {"pages.ini", "[sweep]\ntrace = two.umt.txt\nsystem = grit-4\npolicy = ideal, gps\n"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
        g_free(scratch_write(files[i][0], files[i][1]));
}

static const struct {
    const char *command;
    int status;
    const char *message;
} slips[] = {
    {"run " NUMA " --policy valkyrie+least-tlb", 0, "replaces valkyrie with least-tlb"},
    {"run " NUMA " --policy ideal,gps", 0,
     "gps runs on other hardware than ideal (gpu.page_size is 64KiB, not 4KiB)"},
    {"sweep pages.ini -o pages && umsim compare pages >&2", 0,
     "gps runs on other hardware than ideal"},
    {"run two.umt.txt --set cache.l2_size=0", 0,
     "cache.l2_size has little or no effect on this run: under pacing"},
    {"run " SMALL " --set griffin.period=5us", 0,
     "griffin.period has no effect on this run, since that policy is not in use"},
    {"run " SMALL " --set driver.fault_latency=20us --set cost.wake=1us", 0,
     "cost.wake has no effect"},
    {"run " SMALL " --set access_counters.threshold=4", 0, "since access_counters.enabled is off"},
    {"run " SMALL " --set topology.peer_bandwidth=1GB/s", 0, "since there is only one GPU"},
    {"run two.umt.txt --hints lost.hints", 0,
     "lost.hints:2: no allocation is named 'B', so the hints go to allocation 0 (a)"},
    {"run two.umt.txt --hints late.hints", 0, "late.hints:3: there is no launch 9"},
    {"run " SMALL " --policy empty.ini", 2, "empty.ini: the policy file sets nothing"},
    {"run " SMALL " --policy bare.ini", 0, "bare.ini includes no preset"},
    {"analyze " SMALL " --seeds 3", 0, "--seeds has no effect"},
    {"run " SMALL " --oversub 150", 0, "did you mean 150%?"},
    {"run " SMALL " --pressure 2 --oversub 2", 0, "run.oversub was set after --pressure"},
    {"run " SMALL " --system t4 --system a10g", 0, "'a10g' replaces 't4'"},
    {"sweep percent.ini -o percent", 0, "in 1 of 2 runs: --oversub 125 makes"},
    {"sweep thousand.ini --dry-run", 2, "thousand.ini:4: '1,024' seems to separate thousands"},
    {"sweep mixed.ini --dry-run", 2, "seems to separate thousands"},
    {"sweep perhaps.ini --dry-run", 0, "perhaps.ini:4: 8,192 is taken as two values"},
    {"run copy.umt.txt", 0, "copies between device buffers, but they were paged"},
    {"run " SMALL " --policy nvidia-uvm+clock", 0, "clock never had to evict"},
    {"run gen:stencil2d,bytes=8MiB,passes=1 --oversub 1.5", 0,
     "may vary severalfold from one seed to the next"},
};

START_TEST(a_slip_is_named)
{
    write_inputs();
    g_auto(Outcome) outcome = shell("umsim %s", slips[_i].command);
    assert_status(outcome, slips[_i].status);
    assert_contains(outcome.err, slips[_i].message);
}

static const char *const sound[] = {
    SMALL,
    SMALL " --policy nvidia-uvm,first-touch,zero-copy,ideal",
    SMALL " --set cache.l2_size=0 --set nvidia-tree.threshold=1%",
    SMALL " --policy first-touch+round-robin",
    "copy.umt.txt --set trace.device_memory=keep",
    "gen:triad,bytes=8MiB --oversub 150% --seeds 2",
    "two.umt.txt --set trace.pacing=off --set cache.l2_size=0",
};

START_TEST(a_sound_experiment_gets_no_warning)
{
    write_inputs();
    g_auto(Outcome) outcome = shell("umsim run %s", sound[_i]);
    assert_status(outcome, 0);
    ck_assert_str_eq(outcome.err, "");
}

START_TEST(a_repeated_policy_option_runs_both)
{
    g_autoptr(json_t) results =
        shell_json("umsim run " SMALL " --policy ideal --policy zero-copy --json -");
    ck_assert_str_eq(json_text_at(results, "0.policy"), "ideal");
    ck_assert_str_eq(json_text_at(results, "1.policy"), "zero-copy");
}

/* Trans-FW spares the GPU the walks that would fault, and IDYLL those that invalidate. */
START_TEST(designs_with_different_hooks_compose)
{
    g_autoptr(json_t) results =
        shell_json("umsim run " NUMA " --policy trans-fw,on-touch+idyll,trans-fw+idyll --json -");
    ck_assert_int_lt(number_in(results, "2.driver.unmap_ns"),
                     number_in(results, "0.driver.unmap_ns"));
    ck_assert_int_lt(number_in(results, "2.tlb.walks"), number_in(results, "1.tlb.walks"));
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_slip_is_named, 0, G_N_ELEMENTS(slips));
    tcase_add_loop_test(tests, a_sound_experiment_gets_no_warning, 0, G_N_ELEMENTS(sound));
    tcase_add_test(tests, a_repeated_policy_option_runs_both);
    tcase_add_test(tests, designs_with_different_hooks_compose);
}
