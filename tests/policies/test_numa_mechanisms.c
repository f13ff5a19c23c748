/* The mechanism of each multi-GPU design, on traces small enough to follow by hand. */
#include "tests/support/grids.h"
#include "tests/support/replays.h"
#include "tests/support/scripts.h"

typedef struct {
    const char *figure;
    int64_t value;
} Expected;

static void assert_all(const json_t *result, const Expected *expected, const char *policy)
{
    for (; expected->figure; expected++)
        ck_assert_msg(number_in(result, expected->figure) == expected->value,
                      "%s: %s is %" PRId64 ", not %" PRId64, policy, expected->figure,
                      number_in(result, expected->figure), expected->value);
}

#define USED(gpu) "gpus." #gpu ".peak_used_bytes"
#define CTAS(gpu) "gpus." #gpu ".ctas"
#define REMOTE "accesses.remote_peer"
#define MISSES(gpu) "gpus." #gpu ".caches.remote_misses"
#define LOOKUPS(gpu) "gpus." #gpu ".caches.remote_lookups"

static const struct {
    const char *policy, *set, *trace;
    Expected expected[5];
} serial_cases[] = {
    /* Pages 0 and 4 are gpu0's under interleaving; the first 128 are under chunks. */
    {"interleave",
     "",
     ARRAY ON(0, READ "r 0 0x201000:4\nr 0 0x204000:4\n"),
     {{REMOTE, 1}, {USED(3), 512 * KIB}}},
    {"interleave-lines",
     "",
     ARRAY ON(0, READ "r 0 0x200080:4\nr 0 0x200100:4\nr 0 0x200200:4\n"),
     {{REMOTE, 2}}},
    {"chunks",
     "",
     ARRAY ON(0, READ "r 0 0x27f000:4\nr 0 0x280000:4\n"),
     {{REMOTE, 1}, {USED(3), 512 * KIB}}},
    {"profile-oracle",
     "",
     ARRAY ON(0, READ) ON(1, READ READ),
     {{"gpus.0." REMOTE, 1}, {"gpus.1." REMOTE, 0}}},

    /* gpu0 holds most after its first page, so its next stays on the host. */
    {"griffin",
     "",
     ARRAY ON(0, READ "r 0 0x201000:4\n"),
     {{"counters.griffin.delayed_pages", 1}, {"accesses.remote_host", 1}}},
    /* Three faults move the page; the fourth finds it unwritten, or written. */
    {"grit",
     "",
     ARRAY TWICE(TWICE(ON(0, READ) ON(1, READ))),
     {{"faults.gpu", 4}, {"counters.grit.chose_duplication", 1}, {REMOTE, 0}}},
    {"grit",
     "",
     ARRAY TWICE(TWICE(ON(0, WRITE) ON(1, WRITE))),
     {{"faults.gpu", 4}, {"counters.grit.chose_counters", 1}, {REMOTE, 3}}},
    /* The first shared fault chooses for the allocation. */
    {"oasis",
     "",
     ARRAY TWICE(ON(0, READ) ON(1, READ)),
     {{"faults.gpu", 2}, {REMOTE, 0}, {"migration.p2p.bytes", 4096}}},
    {"oasis",
     "",
     ARRAY TWICE(ON(0, WRITE) ON(1, WRITE)),
     {{"faults.gpu", 2}, {REMOTE, 2}, {"migration.p2p.bytes", 0}}},
    {"bolosky",
     "",
     ARRAY EIGHT(ON(0, WRITE) ON(1, WRITE)),
     {{"migration.p2p.copies", 4}, {"counters.bolosky.pinned_pages", 1}}},
    {"verghese",
     "verghese.trigger=8 verghese.sharing=2",
     ARRAY ON(0, READ) ON(1, EIGHT(READ) PAUSE READ),
     {{"counters.verghese.moved", 1}, {REMOTE, 8}}},
    {"verghese",
     "verghese.trigger=8 verghese.sharing=2",
     ARRAY ON(0, EIGHT(READ)) ON(1, EIGHT(READ) PAUSE READ) ON(2, READ) ON(0, READ) ON(1, READ),
     /* gpu2 maps one of the two copies, and both stay. */
     {{"counters.verghese.replicated", 1}, {REMOTE, 9}, {"gpus.0." REMOTE, 0}}},
    {"carrefour",
     "carrefour.sample_every=1 carrefour.least_rate=0 carrefour.period=1ms",
     ARRAY ON(0, READ) ON(1, EIGHT(READ) EIGHT(PAUSE) READ PAUSE READ),
     {{"counters.carrefour.replicated", 1}, {REMOTE, 9}}},
    {"reactive-nuca",
     "",
     ARRAY ON(0, READ "r 0 0x201000:4\n") ON(1, READ) ON(2, READ),
     {{"counters.reactive-nuca.shared_pages", 1}}},

    /* Two launches read one remote line twice each. A flush costs a miss in the second. */
    {"mcm-gpu",
     NO_L1,
     ARRAY ON(0, READ) TWICE(ON(1, READ READ)),
     {{LOOKUPS(1), 4}, {MISSES(1), 2}}},
    {"carve-software", NO_L1, ARRAY ON(0, READ) TWICE(ON(1, READ READ)), {{MISSES(1), 2}}},
    {"carve", NO_L1, ARRAY ON(0, READ) TWICE(ON(1, READ READ)), {{MISSES(1), 1}}},
    {"carve",
     NO_L1,
     ARRAY TWICE(ON(0, WRITE) ON(1, READ READ)),
     {{MISSES(1), 2}, {"gpus.1.caches.remote_invalidations", 1}}},
    {"umh",
     NO_L1,
     ARRAY ON(0, READ READ) ON(1, READ),
     {{MISSES(0), 1}, {"counters.umh.forwarded", 1}, {"moved.bytes", 0}}},
    /* A loop over four times the small cache refetches every line, 32 to a page. */
    {"reactive-numa",
     NO_L1 "cache.l2_size=64KiB reactive-numa.threshold=32",
     ARRAY ON(0, ALL_PAGES) ON(1, TWICE("r 0 0x200000:65536\nwait\n")),
     {{"counters.reactive-numa.relocated_pages", 16}}},
    {"zero-copy+selective-caching",
     NO_L1,
     ARRAY ON(0, READ READ WRITE WRITE),
     {{"counters.selective-caching.protection_faults", 1}}},

    /* 128 stores to different lines fill the 64 entries twice. */
    {"finepack",
     "",
     ARRAY ON(0, ALL_PAGES) ON(1, "w 0 0x200000:4:128:128\n"),
     {{"counters.finepack.stores", 128}, {"counters.finepack.packets", 2}}},
    {"gps",
     "",
     ARRAY ON(0, READ) ON(1, READ) ON(0, WRITE WRITE WRITE) ON(1, READ),
     {{"counters.gps.forwarded_lines", 1},
      {"counters.gps.merged_stores", 2},
      {"faults.gpu", 2},
      {REMOTE, 0}}},
    {"proact",
     "",
     ARRAY ON(0, READ) ON(1, READ) ON(0, "w 0 0x200000:131072\n" PAUSE) ON(1, READ),
     {{"counters.proact.pushed_early", 1}, {"counters.proact.pushed_at_end", 0}, {REMOTE, 0}}},

    {"least-tlb",
     "tlb.host_walks=all tlb.host_entries=64 gpu.page_size=4KiB",
     ARRAY ON(0, READ) ON(1, READ),
     {{"counters.least-tlb.peer_hits", 1}}},
    {"trans-fw",
     "",
     ARRAY ON(0, READ "r 0 0x201000:4\n"),
     {{"counters.trans-fw.skipped_walks", 2}}},
    /* The page leaves gpu0, which mapped it. Of the others, only gpu1 had. */
    {"idyll",
     NO_L1 "tlb.invalidation_walks=on access_counters.threshold=4",
     ARRAY ON(0, READ) ON(1, EIGHT(READ) PAUSE),
     {{"counters.idyll.filtered", 2}}},
    /* 512 small pages fill a frame, and then need one translation. */
    {"mosaic", "run.warmup=1", ARRAY ON(0, ALL_PAGES) ON(0, ALL_PAGES), {{"tlb.lookups", 1}}},
    {"first-touch",
     "run.warmup=1",
     ARRAY ON(0, ALL_PAGES) ON(0, ALL_PAGES),
     {{"tlb.lookups", 512}}},

    /* One page each is private, read by two, and written by one of two. */
    {"first-touch",
     "",
     ARRAY ON(0, READ "r 0 0x201000:4\nw 0 0x202000:4\n") ON(1, "r 0 0x201000:4\nr 0 0x202000:4\n"),
     {{"sharing.private_pages", 1},
      {"sharing.read_shared_pages", 1},
      {"sharing.write_shared_pages", 1}}},
};

START_TEST(serial_case)
{
    g_autofree char *set = g_strconcat(PEERS, serial_cases[_i].set, NULL);
    g_autoptr(json_t) result =
        RUN(.trace = serial_cases[_i].trace, .policy = serial_cases[_i].policy, .set = set);
    assert_all(result, serial_cases[_i].expected, serial_cases[_i].policy);
}

#define ROW_DATA .bytes = 4 * KIB, .y_step = 4 * KIB
#define COLUMN_DATA .bytes = 4 * KIB, .x_step = 4 * KIB

static const struct {
    const char *policy, *set;
    GridShape shape;
    Expected expected[5];
} grid_cases[] = {
    /* With pages interleaved, CTA i finds page i local only if CTAs take turns too. */
    {"interleave+round-robin", "", {10, COLUMN_DATA}, {{REMOTE, 0}, {CTAS(1), 3}, {CTAS(2), 2}}},
    {"interleave+batched",
     "batched.batch=4 interleave.granule=16KiB",
     {22, COLUMN_DATA},
     {{REMOTE, 0}, {CTAS(0), 8}, {CTAS(1), 6}, {CTAS(2), 4}}},
    {"first-touch+row-binding", "", {5, 6, ROW_DATA}, {{REMOTE, 0}, {CTAS(1), 10}, {CTAS(2), 5}}},
    {"first-touch+column-binding",
     "",
     {6, 5, COLUMN_DATA},
     {{REMOTE, 0}, {CTAS(1), 10}, {CTAS(2), 5}}},
    /* Each of 16 SMs runs one row, and misses on its 32 lines once. */
    {"ideal+clustering",
     "gpu.ctas_per_sm=1",
     {4, 16, ROW_DATA, .slow_ctas = 64},
     {{"gpus.0.caches.l1_misses", 4 * 32}}},
    /* gpu0 is busy with its first CTA while the others run the remaining fifteen. */
    {"ideal+work-stealing",
     "gpu.sms=1 gpu.ctas_per_sm=1",
     {16, .bytes = 4, .slow_ctas = 1},
     {{CTAS(0), 1}}},

    {"coda", "gpu.ctas_per_sm=1", {64, COLUMN_DATA}, {{REMOTE, 0}}},
    /* Shared by all, so striped: a whole page is never local. */
    {"coda", "", {64, .bytes = 4 * KIB}, {{REMOTE, 64}}},
    {"ladm", "", {8, 8, ROW_DATA}, {{REMOTE, 0}}},
    {"ladm", "", {8, 8, COLUMN_DATA}, {{REMOTE, 0}}},
    /* Each CTA reads 16 pages and one more of its neighbour's. Only MAPS-Multi copies those three.
     */
    {"maps-multi",
     "",
     {4, .bytes = 68 * KIB, .x_step = 64 * KIB},
     {{"moved.bytes", 4 * 68 * KIB}, {REMOTE, 0}, {"faults.gpu", 0}}},
    {"cabezas",
     "",
     {4, .bytes = 68 * KIB, .x_step = 64 * KIB},
     {{"moved.bytes", 260 * KIB}, {REMOTE, 3}}},
    {"cabezas", "", {4, .bytes = 64 * KIB}, {{"moved.bytes", 4 * 64 * KIB}, {REMOTE, 0}}},
    {"shoal", "", {4, .bytes = 64 * KIB}, {{"moved.bytes", 4 * 64 * KIB}}},
    {"shoal", "", {4, .bytes = 64 * KIB, .ops = "rw"}, {{"moved.bytes", 64 * KIB}}},
};

static json_t *replay_grid(const char *policy, const char *set, const GridShape *shape)
{
    g_autofree char *text = grid_trace_text(shape);
    return RUN(.trace = text, .policy = policy, .set = set);
}

START_TEST(grid_case)
{
    g_autofree char *set = g_strconcat(PEERS, grid_cases[_i].set, NULL);
    g_autoptr(json_t) result = replay_grid(grid_cases[_i].policy, set, &grid_cases[_i].shape);
    assert_all(result, grid_cases[_i].expected, grid_cases[_i].policy);
}

/* The host's link has 16 GB/s and the GPU's memory 128, so a ninth of 4,096 pages stay: 455, with
 * a deviation of 20. */
START_TEST(bandwidth_aware_draws_in_proportion)
{
    g_autoptr(json_t) result =
        replay_grid("bandwidth-aware", "", &(GridShape){4096, .bytes = 4, .x_step = 4 * KIB});
    ck_assert_int_lt(llabs(number_in(result, "accesses.remote_host") - 455), 60);
}

/* gpu0 and gpu1 share a link, so gpu2 is twice as fast and gets half of the second launch. */
START_TEST(qilin_shares_by_speed)
{
    g_autoptr(json_t) result =
        replay_grid("zero-copy+qilin", "run.gpus=3 run.warmup=1 gpu.ctas_per_sm=1",
                    &(GridShape){240, .bytes = 4 * KIB, .x_step = 4 * KIB, .launches = 2});
    ck_assert_int_le(llabs(number_in(result, CTAS(2)) - 120), 6);
}

/* gpu2 and gpu3 are the pair with NVLink. */
START_TEST(asymsched_takes_the_best_connected)
{
    g_autoptr(json_t) result = replay_grid("asymsched", "run.gpus=2", &(GridShape){2, .bytes = 4});
    assert_result(result, REMOTE, 1);
    assert_result(result, "accesses.remote_host", 0);
}

#define SLOW_LINKS PEERS "link.nvlink.bandwidth=8GB/s run.warmup=1 gpu.ctas_per_sm=1"

/* Data flows one way only, so 15 of 16 lanes come to carry it: at best 8/15 of the time. */
START_TEST(lanes_turn_until_one_is_left)
{
    GridShape from_gpu0 = {1024, COLUMN_DATA, .launches = 2, .starts_on_gpu0 = true};
    g_autoptr(json_t) fixed = replay_grid("first-touch", SLOW_LINKS, &from_gpu0);
    g_autoptr(json_t) turned = replay_grid("first-touch+lane-reversal", SLOW_LINKS, &from_gpu0);
    ck_assert_double_eq_tol((double)number_in(turned, "job_time_ns") /
                                (double)number_in(fixed, "job_time_ns"),
                            8.0 / 15, 0.06);
}

/* gpu1's link is saturated and its memory idle, so its share rises from two quarters to three. */
START_TEST(l2_shifts_to_remote_lines)
{
    g_autoptr(json_t) result =
        RUN(.trace = ARRAY ON(0, ALL_PAGES) ON(1, ALL_PAGES EIGHT("r 0 0x200000:65536\nwait\n")
                                                      EIGHT("r 0 0x300000:524288\nwait\n")),
            .policy = "first-touch+l2-partition", .set = SLOW_LINKS);
    assert_result(result, "counters.l2-partition.remote_gains", 1);
    assert_result(result, "counters.l2-partition.local_gains", 0);
}

START_TEST(valkyrie_pushes_a_translation_to_its_earlier_sharer)
{
    /* Two SMs loop over more pages than their TLBs hold, the second a little behind. */
    g_autoptr(json_t) result = replay_grid(
        "valkyrie", "gpu.page_size=4KiB tlb.l1_shared_by=1 tlb.l1_entries=4 run.warmup=1",
        &(GridShape){2, .bytes = 32 * KIB, .piece_stride = 4 * KIB, .launches = 2});
    ck_assert_int_eq(number_in(result, "counters.valkyrie.prefetch_hits"), 8);
}

/* One line crosses two links, and is read from gpu0's memory. */
START_TEST(energy_and_traffic_follow_the_bytes)
{
    g_autoptr(json_t) result =
        RUN(.trace = ARRAY ON(0, "r 0 0x200080:4\n") ON(1, "r 0 0x200100:4\n") ON(1, READ),
            .policy = "first-touch",
            .set = PEERS "run.warmup=2 link.nvlink.pj_per_byte=10000 gpu.memory_pj_per_byte=3000");
    assert_result(result, "energy.total_nj", 128 * (2 * 10 + 3));
    assert_result(result, "traffic.0.remote_bytes", 128);
}

/* The first launch has 512 faults retried before the host's one slow walker has got to them. The
 * second has one fault, which needs a batch and two walks of a few steps each. */
START_TEST(walks_of_retried_faults_do_not_delay_later_ones)
{
    g_autoptr(json_t) result =
        RUN(.trace = ARRAY "alloc 0x800000 4096\n" ON(0, ALL_PAGES) ON(0, "r 0 0x800000:4\n"),
            .set = "run.warmup=1 tlb.host_walks=faults tlb.host_walkers=1 tlb.walk_step=10us "
                   "tlb.walkers=64");
    ck_assert_int_lt(number_in(result, "kernel_time_ns"), 200000);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, walks_of_retried_faults_do_not_delay_later_ones);
    tcase_add_loop_test(tests, serial_case, 0, G_N_ELEMENTS(serial_cases));
    tcase_add_loop_test(tests, grid_case, 0, G_N_ELEMENTS(grid_cases));
    tcase_add_test(tests, bandwidth_aware_draws_in_proportion);
    tcase_add_test(tests, qilin_shares_by_speed);
    tcase_add_test(tests, asymsched_takes_the_best_connected);
    tcase_add_test(tests, lanes_turn_until_one_is_left);
    tcase_add_test(tests, l2_shifts_to_remote_lines);
    tcase_add_test(tests, valkyrie_pushes_a_translation_to_its_earlier_sharer);
    tcase_add_test(tests, energy_and_traffic_follow_the_bytes);
}
