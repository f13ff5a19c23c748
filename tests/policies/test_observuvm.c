/* ObservUVM's parts, each on a sequence of whole blocks whose best treatment is plain. */
#include "tests/support/replays.h"

#include <string.h>

enum { FRAMES = 16, BLOCKS = 128 };

#define NO_PREFETCHERS " observuvm.feedback=0 observuvm.prefetches_regions=off"

typedef unsigned (*BlockOfStep)(unsigned step);

/* One warp goes through blocks. It reads the first `parts` 64 KiB pages of each, one by one,
 * and never a line that a cache could hold. */
static json_t *replay(const char *policy, const char *set, BlockOfStep block_of, unsigned steps,
                      unsigned parts)
{
    g_autoptr(GString) trace = g_string_new(NULL);
    g_string_printf(trace,
                    "umtrace 1\nalloc 0x200000 %u\nhost w 0x200000 %u stride=65536\n"
                    "kernel k grid=1 block=32\ncta 0\nwarp 0\n",
                    BLOCKS << 21, BLOCKS << 21);
    for (unsigned step = 0; step < steps; step++)
        for (unsigned part = 0; part < parts; part++)
            g_string_append_printf(trace, "r 0 %u:4\nwait\ncompute 10000\n",
                                   ((1 + block_of(step)) << 21) + (part << 16) + step * 128);
    g_autofree char *all = g_strdup_printf(
        "run.gpus=1 host.page_size=64KiB gpu.memory=%dMiB access_counters.available=on %s",
        2 * FRAMES, set);
    return RUN(.trace = trace->str, .policy = policy, .set = all);
}

static int64_t figure(const char *name, const char *policy, const char *set, BlockOfStep block_of,
                      unsigned steps, unsigned parts)
{
    g_autoptr(json_t) result = replay(policy, set, block_of, steps, parts);
    return number_in(result, name);
}

static int64_t evictions(const char *policy, const char *set, BlockOfStep block_of, unsigned steps)
{
    return figure("evictions.count", policy, set, block_of, steps, 32);
}

static unsigned ascending(unsigned step)
{
    return step;
}

static unsigned scattered(unsigned step)
{
    return step * 37 % BLOCKS;
}

static unsigned hot_between_cold(unsigned step)
{
    return step % 2 ? scattered(step / 2 + 1) : 0;
}

static unsigned cycle(unsigned step)
{
    return step % 24;
}

/* There are 101 blocks, so 85 must go. The driver also evicts the hot one after every 16 others,
 * six times in all. Sampling starts with the first eviction, which is too late only for that one.
 */
START_TEST(samples_keep_a_block_that_only_hits)
{
    ck_assert_int_eq(evictions("nvidia-uvm", "", hot_between_cold, 200), 85 + 6);
    ck_assert_int_eq(
        evictions("observuvm", "observuvm.order=lru" NO_PREFETCHERS, hot_between_cold, 200),
        85 + 1);
    ck_assert_int_eq(evictions("observuvm",
                               "observuvm.order=lru observuvm.watched=0" NO_PREFETCHERS,
                               hot_between_cold, 200),
                     85 + 6);
}

/* The hot block faults as often as any other, so only its samples raise its frequency. */
START_TEST(samples_count_towards_frequency)
{
    const char *blind = "observuvm.order=lfu observuvm.watched=0" NO_PREFETCHERS;
    ck_assert_int_lt(
        evictions("observuvm", "observuvm.order=lfu" NO_PREFETCHERS, hot_between_cold, 200),
        evictions("observuvm", blind, hot_between_cold, 200));
}

/* Twelve rounds of 24 blocks. LRU misses every time, and no order misses less than 8 a round. */
START_TEST(the_tournament_ends_with_the_order_that_suits_a_cycle)
{
    const char *tournament = "observuvm.blames=8" NO_PREFETCHERS;
    ck_assert_int_eq(evictions("observuvm", "observuvm.order=lru" NO_PREFETCHERS, cycle, 288),
                     288 - FRAMES);
    int64_t cyclic = evictions("observuvm", "observuvm.order=cyclic" NO_PREFETCHERS, cycle, 288);
    ck_assert_int_ge(cyclic, 12 * 8);
    ck_assert_int_le(cyclic, 12 * 10);
    ck_assert_int_lt(evictions("observuvm", tournament, cycle, 288),
                     evictions("observuvm", "observuvm.blames=1000" NO_PREFETCHERS, cycle, 288));
}

/* The tree needs six faults for a block that is read in order, and the whole block needs one. */
START_TEST(feedback_widens_prefetch_only_where_it_is_used)
{
    const char *set = "observuvm.prefetches_regions=off";
    ck_assert_int_eq(figure("faults.gpu", "nvidia-uvm", "", scattered, 100, 32), 600);
    ck_assert_int_lt(figure("faults.gpu", "observuvm", set, scattered, 100, 32), 200);
    /* The seventeenth page brings the second half of its block, which is never read. */
    ck_assert_int_gt(figure("faults.gpu", "observuvm", set, scattered, 100, 17), 500);
}

/* Only the blocks that reveal the stream fault. */
START_TEST(triggers_carry_a_stream_on_without_faults)
{
    const char *set = "observuvm.feedback=0";
    ck_assert_int_lt(figure("faults.gpu", "observuvm", set, ascending, 100, 32), 100);
    ck_assert_int_ge(figure("faults.gpu", "observuvm", set, scattered, 100, 32), 600);
}

START_TEST(it_refuses_what_it_cannot_sample)
{
    static const char *const cases[][2] = {{"observuvm.order=mru", "tournament, lru"},
                                           {"access_counters.enabled=off", "access counters"},
                                           {"policy.migration=on-touch", "policy.migration"}};
    g_autofree char *message = refusal_of_scenario(
        &(Scenario){"gen:triad,bytes=4KiB", "rtx3090", "observuvm", cases[_i][0], NULL},
        SIM_ERROR_INPUT);
    ck_assert_msg(strstr(message, cases[_i][1]), "%s", message);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, samples_keep_a_block_that_only_hits);
    tcase_add_test(tests, samples_count_towards_frequency);
    tcase_add_test(tests, the_tournament_ends_with_the_order_that_suits_a_cycle);
    tcase_add_test(tests, feedback_widens_prefetch_only_where_it_is_used);
    tcase_add_test(tests, triggers_carry_a_stream_on_without_faults);
    tcase_add_loop_test(tests, it_refuses_what_it_cannot_sample, 0, 3);
}
