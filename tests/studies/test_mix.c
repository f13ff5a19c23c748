#include "sim/io/json_path.h"
#include "tests/support/command.h"

/* Reads 1 MiB of pinned memory, which takes 65.5 us on a link of the round machine. */
#define STREAM                                                                                     \
    "umtrace 1\nalloc 0x200000 0x100000 kind=pinned\n%s"                                           \
    "kernel k grid=1,1,1 block=32,1,1\ncta 0\nwarp 0\nr 0 0x200000:1048576\n"

static json_t *mix(const char *operands)
{
    g_autofree char *system = source_path("tests/data/round.ini");
    g_autofree char *prompt = g_strdup_printf(STREAM, ""),
                    *late = g_strdup_printf(STREAM, "idle 1000000\n");
    g_free(scratch_write("a.txt", prompt));
    g_free(scratch_write("late.txt", late));
    return shell_json("umsim mix %s --system '%s' --check --json -", operands, system);
}

START_TEST(programs_with_links_of_their_own_lose_nothing)
{
    g_autoptr(json_t) result = mix("a.txt@0 a.txt@2");
    ck_assert_double_eq_tol(json_number_at(result, "programs.0.alone_time_ns"), 65536 + 1000, 1000);
    ck_assert_double_eq(json_number_at(result, "weighted_speedup"), 2);
    ck_assert_double_eq(json_number_at(result, "fairness"), 1);
    ck_assert_double_eq(json_number_at(result, "gpus.1.ctas"), 0);
    ck_assert_double_eq(json_number_at(result, "gpus.2.ctas"), 1);
}

/* Both start together, however long one takes to get to its first kernel. One access is one
 * burst, so the second waits for the whole of the first. */
START_TEST(programs_that_share_a_switch_take_turns)
{
    g_autoptr(json_t) result = mix("a.txt@0 late.txt@1");
    ck_assert_double_eq_tol(json_number_at(result, "weighted_speedup"), 1.5, 0.02);
    ck_assert_double_eq_tol(json_number_at(result, "fairness"), 0.5, 0.02);
}

START_TEST(equal_addresses_are_different_pages)
{
    g_autoptr(json_t) result =
        mix("gen:triad,bytes=64KiB@2-3 gen:triad,bytes=64KiB@2 --policy first-touch");
    ck_assert_double_eq(json_number_at(result, "migration.h2d.bytes"), 2 * 3 * 65536);
    ck_assert_double_eq(json_number_at(result, "sharing.private_pages"), 2 * 3 * 16);
    ck_assert_double_eq(json_number_at(result, "gpus.3.ctas"), 32);
    ck_assert_double_eq(json_number_at(result, "gpus.2.ctas"), 32 + 64);
}

/* The pair needs 4 blocks and gets 2. Alone in those 2, each fits. */
START_TEST(a_program_alone_has_the_same_memory)
{
    g_autoptr(json_t) result =
        mix("gen:scan,bytes=4MiB,stride=4KiB,passes=2 gen:scan,bytes=4MiB,stride=4KiB,passes=2 "
            "--oversub 2 --warmup 1");
    ck_assert_double_lt(json_number_at(result, "programs.0.alone_time_ns"), 100000);
    ck_assert_double_gt(json_number_at(result, "evictions.count"), 0);
    ck_assert_double_lt(json_number_at(result, "weighted_speedup"), 1.1);
}

/* One program overflows its own TLB and the host's, while the other leaves its own idle. */
START_TEST(least_tlb_spills_to_the_calmer_program)
{
    g_autoptr(json_t) results =
        shell_json("umsim mix gen:scan,bytes=768KiB,stride=4KiB,ctas=1,threads=1,passes=2@0 "
                   "gen:scan,bytes=4KiB,passes=2@1 "
                   "--system iommu-4 --set tlb.l2_entries=128 --set tlb.host_entries=32 --warmup 1 "
                   "--policy first-touch,least-tlb --check --json -");
    ck_assert_double_gt(json_number_at(results, "1.counters.least-tlb.spills"), 0);
    ck_assert_double_lt(json_number_at(results, "1.tlb.walks"),
                        json_number_at(results, "0.tlb.walks") / 2);
}

START_TEST(what_cannot_be_mixed_is_refused)
{
    static const char *const cases[][2] = {
        {"gen:triad@3-1 gen:triad", "a range of them"},
        {"gen:triad@0,2 gen:triad", "a range of them"},
        {"gen:triad@0-3 gen:triad --gpus 2", "need 4 GPUs"},
        {"gen:all-reduce@0-1 gen:triad", "names gpu2"},
        {"high.txt gen:triad,bytes=4KiB", "high.txt:2: address 0x10000000000000 is too high"},
        {"stray.txt gen:triad,bytes=4KiB", "stray.txt: address 0x10000000000000 is too high"},
    };
    g_free(scratch_write("high.txt", "umtrace 1\nalloc 0x10000000000000 4096\n"));
    g_free(scratch_write(
        "stray.txt",
        "umtrace 1\nkernel k grid=1,1,1 block=1,1,1\ncta 0\nwarp 0\nr 0 0x10000000000000:4\n"));
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(Outcome) outcome = shell("umsim mix %s", cases[i][0]);
        assert_status(outcome, 2);
        assert_contains(outcome.err, cases[i][1]);
    }
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, programs_with_links_of_their_own_lose_nothing);
    tcase_add_test(tests, programs_that_share_a_switch_take_turns);
    tcase_add_test(tests, equal_addresses_are_different_pages);
    tcase_add_test(tests, a_program_alone_has_the_same_memory);
    tcase_add_test(tests, least_tlb_spills_to_the_calmer_program);
    tcase_add_test(tests, what_cannot_be_mixed_is_refused);
}
