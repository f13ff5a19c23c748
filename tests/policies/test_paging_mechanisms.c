/* Each paging policy's mechanism, on a trace small enough to follow by hand. */
#include "tests/support/replays.h"

/* x starts at 2 MiB and has four blocks. The machine's host link carries 16 GB/s. */
#define X "umtrace 1\nalloc 0x200000 0x800000 name=x\nhost w 0x200000 0x800000\n"
#define NAMED(name, gpu) "kernel " #name " grid=1,1,1 block=32,1,1 gpu=" #gpu "\ncta 0\nwarp 0\n"
#define ON(gpu) NAMED(k, gpu)
#define R(address) "r 0 " #address ":4\nwait\n"
#define W(address) "w 0 " #address ":4\nwait\n"
#define LINES(address, count) "r 0 " #address ":32:" #count ":128\nwait\n"
#define PAGES(address, count) "r 0 " #address ":4:" #count ":4096\nwait\n"
#define PAUSE "compute 2000000\n"
#define TIMES_4(text) text text text text
#define PLAIN(...) RUN(.policy = "on-touch", __VA_ARGS__)
#define H2D "migration.h2d.bytes"
#define D2H "migration.d2h.bytes"

/* Leaves 1, 3, 5 and 7 leave every span half full; leaf 0 then completes 256 KiB, and with that
 * 512 KiB. The driver's tree does not count what it has just selected. */
START_TEST(the_tree_cascades)
{
    g_autoptr(json_t) half =
        RUN(.trace = X ON(0) R(0x210000) R(0x230000) R(0x250000) R(0x270000), .policy = "uvmsmart");
    assert_result(half, H2D, 256 * KIB);
    const char *cascade = X ON(0) R(0x200000) R(0x210000) R(0x240000) R(0x220000);
    g_autoptr(json_t) smart = RUN(.trace = cascade, .policy = "uvmsmart");
    g_autoptr(json_t) driver = RUN(.trace = cascade);
    assert_result(smart, H2D, 512 * KIB);
    assert_result(driver, H2D, 320 * KIB);
}

/* Of a full 512 KiB allocation, four leaves go one by one and the fifth takes the last three. */
START_TEST(tree_eviction_empties_spans_under_half_full)
{
#define LEAVES                                                                                     \
    "umtrace 1\nalloc 0x200000 0x80000\nalloc 0x400000 0x200000\n" ON(0) R(0x210000) R(0x230000)   \
        R(0x250000) R(0x270000) R(0x200000) R(0x220000) R(0x240000) R(0x260000) R(0x400000)        \
            R(0x410000) R(0x420000) R(0x430000)
    const char *set = "gpu.memory=512KiB uvmsmart-tree.root=64KiB";
    g_autoptr(json_t) four = RUN(.trace = LEAVES, .policy = "uvmsmart", .set = set);
    g_autoptr(json_t) five = RUN(.trace = LEAVES R(0x440000), .policy = "uvmsmart", .set = set);
    assert_result(four, "evictions.count", 4);
    assert_result(five, "evictions.count", 8);
}

/* The first block has the oldest frame, but was touched since; both frames of the second go. */
START_TEST(block_lru_evicts_whole_blocks)
{
    g_autoptr(json_t) result = PLAIN(.trace = X ON(0) R(0x200000) R(0x400000) R(0x401000)
                                         R(0x201000) R(0x600000) R(0x200000),
                                     .set = "policy.eviction=block-lru gpu.memory=16KiB");
    assert_result(result, "evictions.count", 2);
    assert_result(result, "faults.gpu", 5);
}

START_TEST(proactive_eviction_keeps_its_watermark_free)
{
    g_autoptr(json_t) result =
        RUN(.trace = X ON(0) R(0x200000) R(0x400000) R(0x600000) R(0x800000) PAUSE,
            .set = "policy.eviction=proactive gpu.memory=8MiB proactive.watermark=4MiB");
    assert_result(result, "evictions.count", 2);
}

START_TEST(victims_go_to_a_peer_while_it_has_room)
{
    g_autoptr(json_t) result =
        PLAIN(.trace = X ON(2) R(0x200000) R(0x201000) R(0x202000) R(0x203000) R(0x204000),
              .set = "policy.eviction=to-peer gpu.memory=8KiB run.gpus=4");
    assert_result(result, "migration.p2p.bytes", 8 * KIB);
    assert_result(result, D2H, 4 * KIB);
}

START_TEST(dirty_tracking_spares_clean_victims)
{
    g_autoptr(json_t) result =
        PLAIN(.trace = X ON(0) R(0x200000) W(0x201000) R(0x202000) R(0x203000),
              .set = "policy.eviction=fifo gpu.memory=8KiB driver.dirty_tracking=on");
    assert_result(result, D2H, 4 * KIB);
    assert_result(result, "evictions.dropped_bytes", 4 * KIB);
}

START_TEST(range_expansion_crosses_blocks_but_not_allocations)
{
    const char *set = "policy.prefetch=range-expansion";
    g_autoptr(json_t) inside = PLAIN(.trace = X ON(0) R(0x401000) PAUSE, .set = set);
    g_autoptr(json_t) at_start = PLAIN(.trace = X ON(0) R(0x201000) PAUSE, .set = set);
    assert_result(inside, H2D, 65 * 4 * KIB);
    assert_result(at_start, H2D, 34 * 4 * KIB);
}

/* The third fault confirms a stride of -20 KiB, and the one after the prefetched pages keeps it. */
START_TEST(stride_follows_a_confirmed_distance)
{
    g_autoptr(json_t) result = PLAIN(.trace = X ON(0) R(0x40f000) R(0x40a000) R(0x405000)
                                         PAUSE R(0x400000) R(0x3fb000) R(0x3f6000),
                                     .set = "policy.prefetch=stride stride.degree=2");
    assert_result(result, "faults.gpu", 4);
    assert_result(result, H2D, 8 * 4 * KIB);
    assert_result(result, "prefetch.bytes", 4 * 4 * KIB);
    assert_result(result, "prefetch.used_bytes", 2 * 4 * KIB);
}

/* One set is sent in the time given. At 16 GB/s, 1 ms holds 3,907 pages, less the one demanded. */
static const struct {
    const char *set;
    unsigned faults_low, faults_next;
} sets[] = {
    {"policy.prefetch=sequential sequential.interval=1ms", 1, 2},
    {"policy.prefetch=locality locality.interval=1ms", 1, 1},
};

#define LARGE                                                                                      \
    "umtrace 1\nalloc 0x200000 0x4000000\nhost w 0x200000 0x4000000\n" ON(0)                       \
        R(0x3000000) "compute 900000\n"

START_TEST(transfer_sets_fill_the_link_in_their_order)
{
    g_autoptr(json_t) idle = PLAIN(.trace = LARGE, .set = sets[_i].set);
    g_autoptr(json_t) low = PLAIN(.trace = LARGE R(0x200000), .set = sets[_i].set);
    g_autoptr(json_t) next = PLAIN(.trace = LARGE R(0x3001000), .set = sets[_i].set);
    assert_result(idle, H2D, 3907 * 4 * KIB);
    assert_result(low, "faults.gpu", sets[_i].faults_low);
    assert_result(next, "faults.gpu", sets[_i].faults_next);
}

START_TEST(random_sets_are_scattered)
{
    g_autoptr(json_t) result = PLAIN(.trace = LARGE, .set = "policy.prefetch=random-prefetch");
    ck_assert_int_gt(number_in(result, H2D), 100 * 4 * KIB);
    ck_assert_int_lt(number_in(result, H2D) / number_in(result, "migration.h2d.copies"), 5 * KIB);
}

START_TEST(the_oracle_fetches_only_what_will_be_used)
{
    g_autoptr(json_t) result = PLAIN(.trace = X ON(0) R(0x500000) PAUSE R(0x923000) R(0x207000),
                                     .set = "policy.prefetch=oracle-prefetch");
    assert_result(result, "faults.gpu", 1);
    assert_result(result, H2D, 3 * 4 * KIB);
}

static const struct {
    const char *accesses, *pattern;
    uint64_t leaf_bytes;
} patterns[] = {
    {R(0x200000) R(0x201000) R(0x202000) R(0x203000), "linear", 256 * KIB},
    {R(0x201000) R(0x203000) R(0x200000) R(0x202000), "narrow", 64 * KIB},
    {R(0x400000) R(0x9f0000) R(0x200000) R(0x500000), "wide_sparse", 16 * KIB},
};

START_TEST(forest_sizes_leaves_by_pattern)
{
    g_autofree char *before = g_strconcat(X ON(0), patterns[_i].accesses, NULL);
    g_autofree char *after = g_strconcat(before, R(0x700000), NULL);
    g_autofree char *counter = g_strconcat("counters.forest.", patterns[_i].pattern, NULL);
    const char *set = "forest.window=4 forest.rounds=1";
    g_autoptr(json_t) first = RUN(.trace = before, .policy = "forest", .set = set);
    g_autoptr(json_t) second = RUN(.trace = after, .policy = "forest", .set = set);
    assert_result(first, counter, 1);
    assert_result(second, H2D, (uint64_t)number_in(first, H2D) + patterns[_i].leaf_bytes);
}

/* By itself the second round is narrow, and would bring leaves of 64 KiB. */
START_TEST(forest_keeps_the_class_that_it_has_found)
{
#define TWO_ROUNDS                                                                                 \
    X ON(0) R(0x200000) R(0x201000) R(0x202000) R(0x203000) R(0x205000) R(0x207000) R(0x204000)    \
        R(0x206000)
    g_autoptr(json_t) first = RUN(TWO_ROUNDS, .policy = "forest", .set = "forest.window=4");
    g_autoptr(json_t) second =
        RUN(TWO_ROUNDS R(0x700000), .policy = "forest", .set = "forest.window=4");
    assert_result(second, H2D, (uint64_t)number_in(first, H2D) + 256 * KIB);
}

/* The first block has the oldest leaf, but the second is the one least recently accessed. */
START_TEST(nested_lru_evicts_from_the_oldest_block)
{
#define FOUR_LEAVES                                                                                \
    X ON(0) R(0x200000) R(0x400000) R(0x410000) R(0x210000) R(0x600000) R(0x200080) R(0x410080)
    g_autoptr(json_t) result =
        RUN(FOUR_LEAVES, .policy = "on-touch",
            .set = "gpu.frame_size=64KiB gpu.memory=256KiB policy.eviction=nested-lru");
    assert_result(result, "faults.gpu", 5);
}

/* a has the oldest page, but b is the object least recently accessed. */
START_TEST(forest_evicts_by_object)
{
    g_autoptr(json_t) result =
        RUN(.trace =
                "umtrace 1\nalloc 0x200000 0x200000 name=a\nalloc 0x400000 0x200000 name=b\n" ON(0)
                    R(0x200000) R(0x400000) R(0x300000) R(0x380000),
            .policy = "forest", .set = "gpu.memory=192KiB");
    assert_result(result, "allocations.0.evicted_bytes", 0);
    assert_result(result, "allocations.1.evicted_bytes", 64 * KIB);
}

/* The host takes everything back. b has followed a before, so its block arrives while a runs. */
START_TEST(deepum_prefetches_for_the_predicted_kernel)
{
#define ROUND NAMED(a, 0) R(0x200000) PAUSE NAMED(b, 0) R(0x600000) "host w 0x200000 0x800000\n"
    g_autoptr(json_t) result =
        RUN(.trace = X ROUND ROUND, .policy = "deepum", .set = "policy.thrashing=none");
    assert_result(result, "kernels.1.gpu_faults", 1);
    assert_result(result, "kernels.3.gpu_faults", 0);
    assert_result(result, "counters.deepum.predicted_launches", 1);
}

START_TEST(objects_come_and_go_whole)
{
    g_autoptr(json_t) result =
        RUN(.trace = "umtrace 1\nalloc 0x200000 0x400000\nalloc 0x600000 0x1000\nhost w 0x200000 "
                     "0x401000\n" ON(0) R(0x500000) PAUSE R(0x600000) PAUSE,
            .policy = "object-paging", .set = "gpu.memory=4MiB objects.largest=100%");
    assert_result(result, "allocations.0.migration.h2d.bytes", 4 * MIB);
    assert_result(result, "allocations.0.evicted_bytes", 4 * MIB);
}

START_TEST(partial_pages_share_a_frame_and_a_translation)
{
    g_autoptr(json_t) result =
        RUN(.trace = X ON(0) R(0x200000) R(0x20f000) R(0x300000), .policy = "partial");
    assert_result(result, "faults.gpu", 2);
    assert_result(result, H2D, 128 * KIB);
    assert_result(result, "gpus.0.peak_used_bytes", 2 * MIB);
}

START_TEST(counters_move_a_page_at_their_threshold)
{
#define SHARED X ON(2) R(0x200000) "sync\n" ON(3)
    const char *set = "access_counters.threshold=8";
    g_autoptr(json_t) few =
        RUN(.trace = SHARED LINES(0x200000, 7) PAUSE, .policy = "access-counter", .set = set);
    g_autoptr(json_t) enough =
        RUN(.trace = SHARED LINES(0x200000, 8) PAUSE, .policy = "access-counter", .set = set);
    assert_result(few, "migration.p2p.bytes", 0);
    assert_result(enough, "migration.p2p.bytes", 4 * KIB);
}

START_TEST(duplicates_last_until_a_write)
{
#define BOTH_READ ON(2) R(0x200000) "sync\n" ON(3) R(0x200000) "sync\n"
    g_autoptr(json_t) reads = RUN(.trace = X BOTH_READ BOTH_READ, .policy = "duplication");
    g_autoptr(json_t) written =
        RUN(.trace = X BOTH_READ ON(2) W(0x200000) "sync\n" BOTH_READ, .policy = "duplication");
    assert_result(reads, "faults.gpu", 2);
    assert_result(written, "faults.gpu", 4);
}

START_TEST(delayed_migration_counts_reads_but_not_writes)
{
#define SEVEN_READS TIMES_4(R(0x200000)) R(0x200000) R(0x200000) R(0x200000)
    const char *set = "policy.migration=delayed";
    g_autoptr(json_t) seven = PLAIN(.trace = X ON(0) SEVEN_READS PAUSE, .set = set);
    g_autoptr(json_t) eight = PLAIN(.trace = X ON(0) SEVEN_READS R(0x20f000) PAUSE, .set = set);
    g_autoptr(json_t) write =
        PLAIN(.trace = X ON(0) R(0x200000) PAUSE W(0x200000) PAUSE, .set = set);
    assert_result(seven, H2D, 0);
    assert_result(eight, H2D, 64 * KIB);
    assert_result(write, H2D, 64 * KIB);
}

/* An empty GPU takes a page at once. After one eviction, it needs 1 x 2 x 2 reads. */
START_TEST(the_adaptive_threshold_grows_with_round_trips)
{
#define EVICTED_ONCE X ON(0) R(0x200000) W(0x400000) R(0x200000) R(0x200000) R(0x200000)
    const char *set = "policy.migration=adaptive-threshold adaptive-threshold.threshold=1 "
                      "gpu.frame_size=64KiB gpu.memory=64KiB";
    g_autoptr(json_t) three = PLAIN(.trace = EVICTED_ONCE PAUSE, .set = set);
    g_autoptr(json_t) four = PLAIN(.trace = EVICTED_ONCE R(0x200000) PAUSE, .set = set);
    assert_result(three, H2D, 8 * KIB);
    assert_result(four, H2D, 8 * KIB + 64 * KIB);
}

#define SCAN(options) "gen:scan,bytes=16MiB,stride=4KiB," options

START_TEST(the_adaptive_runtime_follows_the_pattern)
{
    const char *set = "run.oversub=2";
    g_autoptr(json_t) linear =
        RUN(.trace = SCAN("ctas=1,threads=32"), .policy = "adaptive", .set = set);
    g_autoptr(json_t) reused =
        RUN(.trace = SCAN("ctas=1,threads=32,passes=2"), .policy = "adaptive", .set = set);
    g_autoptr(json_t) random = RUN(.trace = SCAN("ctas=1,threads=1,order=random,touches=400"),
                                   .policy = "adaptive", .set = set);
    assert_result(linear, "counters.adaptive.block_victims", 4);
    assert_result(linear, "counters.adaptive.tree_victims", 0);
    ck_assert_int_gt(number_in(reused, "counters.adaptive.tree_victims"), 0);
    assert_result(reused, "accesses.remote_host", 0);
    ck_assert_int_gt(number_in(random, "accesses.remote_host"), 0);
}

/* Sets of two pages, four frames. Of the old sets, MRU-C takes the newest, and so the first stays.
 */
START_TEST(hpe_keeps_the_start_of_a_regular_sweep)
{
    const char *set =
        "gpu.frame_size=8KiB driver.migration_size=8KiB gpu.memory=32KiB hpe.interval=1";
    g_autoptr(json_t) regular =
        RUN(.trace = X ON(0) PAGES(0x200000, 2) PAGES(0x202000, 2) PAGES(0x204000, 2)
                PAGES(0x206000, 2) R(0x208000) NAMED(again, 0) R(0x200000),
            .policy = "hpe", .set = set);
    g_autoptr(json_t) irregular = RUN(.trace = X ON(0) R(0x200000) R(0x202000) R(0x204000)
                                          R(0x206000) R(0x208000) NAMED(again, 0) R(0x200000),
                                      .policy = "hpe", .set = set);
    assert_result(regular, "counters.hpe.mru_victims", 1);
    assert_result(regular, "kernels.1.gpu_faults", 0);
    assert_result(irregular, "counters.hpe.mru_victims", 0);
    assert_result(irregular, "kernels.1.gpu_faults", 1);
}

START_TEST(etc_picks_remedies_by_kind_of_kernel)
{
    const char *set = "gpu.memory=4MiB";
    g_autoptr(json_t) regular = RUN(.trace = "gen:scan,bytes=8MiB", .policy = "etc", .set = set);
    g_autoptr(json_t) sharing = RUN(.trace = "gen:scan,bytes=8MiB,passes=2", .policy = "etc",
                                    .set = "gpu.memory=4MiB etc.watermark=0B");
    g_autoptr(json_t) irregular =
        RUN(.trace = "gen:gather,bytes=8MiB,lookups=2048", .policy = "etc", .set = set);
    assert_result(regular, "gpus.0.peak_used_bytes", 4 * MIB);
    assert_result(regular, "evictions.bytes", 6 * MIB);
    assert_result(sharing, "gpus.0.peak_used_bytes", 6 * MIB);
    assert_result(sharing, "counters.etc.throttled_epochs", 0);
    ck_assert_int_gt(number_in(irregular, "counters.etc.throttled_epochs"), 0);
}

/* Eight CTAs fault once each, on four SMs that hold one. */
START_TEST(spare_ctas_start_while_others_wait)
{
    g_autoptr(GString) trace = g_string_new(X "kernel k grid=8,1,1 block=32,1,1\n");
    for (int cta = 0; cta < 8; cta++)
        g_string_append_printf(trace, "cta %d\nwarp 0\nr 0 %d:4\nwait\n" PAUSE, cta,
                               0x200000 + cta * 0x100000);
    g_autoptr(json_t) with =
        RUN(.trace = trace->str, .policy = "batch-aware", .set = "gpu.ctas_per_sm=1");
    g_autoptr(json_t) without = RUN(.trace = trace->str, .policy = "batch-aware",
                                    .set = "gpu.ctas_per_sm=1 batch-aware.spare_ctas=0");
    ck_assert_int_lt(number_in(with, "kernel_time_ns"), 3000000);
    ck_assert_int_gt(number_in(without, "kernel_time_ns"), 4000000);
}

/* There is room for one block: the dense array gets it, and the sparse one is read in place. */
START_TEST(suv_gives_memory_to_the_densest)
{
    g_autoptr(json_t) result =
        RUN(.trace = "umtrace 1\nalloc 0x200000 0x400000\nalloc 0x600000 0x200000\nhost w 0x200000 "
                     "0x600000\n" ON(0) PAUSE R(0x200000) R(0x400000) "r 0 0x600000:4096\n",
            .policy = "suv", .set = "gpu.memory=2MiB");
    assert_result(result, "faults.gpu", 0);
    assert_result(result, "allocations.0.accesses.remote_host", 2);
    assert_result(result, "allocations.1.migration.h2d.bytes", 2 * MIB);
}

/* Both GPUs get a copy of the page that both read. The kernel's time holds none of the copying. */
START_TEST(explicit_copies_precede_the_kernel)
{
    const char *trace = X "kernel k grid=2,1,1 block=32,1,1\ncta 0\nwarp 0\n" R(0x200000)
        W(0x400000) "cta 1\nwarp 0\n" R(0x200000) W(0x600000);
    g_autoptr(json_t) result = RUN(.trace = trace, .policy = "explicit", .set = "run.gpus=2");
    g_autoptr(json_t) ideal = RUN(.trace = trace, .policy = "ideal", .set = "run.gpus=2");
    assert_result(result, "faults.gpu", 0);
    assert_result(result, "accesses.local", 4);
    assert_result(result, "moved.bytes", 16 * KIB);
    assert_result(result, "moved.compulsory_bytes", 16 * KIB);
    ck_assert_int_lt(number_in(result, "kernel_time_ns"), 2 * number_in(ideal, "kernel_time_ns"));
    ck_assert_int_gt(number_in(result, "job_time_ns"), 2 * number_in(result, "kernel_time_ns"));
}

#define BLOCK_FOR_1_MS(address)                                                                    \
    "kernel k grid=1,1,1 block=32,1,1\ncta 0\nwarp 0\nr 0 " #address ":4:512:4096\nwait\n"         \
    "compute 1000000\n"
#define SWEEP_OF_BLOCKS                                                                            \
    BLOCK_FOR_1_MS(0x200000)                                                                       \
    BLOCK_FOR_1_MS(0x400000) BLOCK_FOR_1_MS(0x600000) BLOCK_FOR_1_MS(0x800000)
#define FOUR_BLOCKS "umtrace 1\nalloc 0x200000 0x800000\nhost w 0x200000 0x800000\n"

/* A block takes 131 us on the link. All but the first copy hide behind a kernel, given room for
 * two. */
START_TEST(pipelined_copies_hide_behind_the_kernel_before)
{
    const char *trace = FOUR_BLOCKS SWEEP_OF_BLOCKS;
    const char *set = _i ? "gpu.memory=4MiB" : "gpu.memory=2MiB";
    g_autoptr(json_t) serial = RUN(.trace = trace, .policy = "explicit", .set = set);
    g_autoptr(json_t) pipelined = RUN(.trace = trace, .policy = "pipelined", .set = set);
    int64_t saved_ns = number_in(serial, "job_time_ns") - number_in(pipelined, "job_time_ns");
    ck_assert_msg(_i ? saved_ns > 3 * 131000 : saved_ns < 10000, "%" PRId64, saved_ns);
    ck_assert_int_ge(number_in(pipelined, "job_time_ns"), 4 * 1000000 + 131000);
    assert_result(pipelined, "faults.gpu", 0);
    assert_result(pipelined, "migration.h2d.bytes", 8 * MIB);
}

/* Three sweeps of six blocks through five frames. Least recently used misses all 18 times. */
START_TEST(g10_keeps_part_of_a_sweep_and_fetches_the_rest_ahead)
{
    g_autoptr(GString) trace =
        g_string_new("umtrace 1\nalloc 0x200000 0xc00000\nhost w 0x200000 0xc00000\n");
    for (int sweep = 0; sweep < 3; sweep++)
        g_string_append(trace, SWEEP_OF_BLOCKS BLOCK_FOR_1_MS(0xa00000) BLOCK_FOR_1_MS(0xc00000));
    const char *set = "gpu.memory=10MiB g10.reserve=20% run.warmup=1";
    g_autoptr(json_t) planned = RUN(.trace = trace->str, .policy = "g10", .set = set);
    g_autoptr(json_t) driver = RUN(.trace = trace->str, .set = "gpu.memory=10MiB");
    assert_result(driver, "migration.h2d.bytes", 18 * (2 * MIB));
    ck_assert_int_lt(number_in(planned, "migration.h2d.bytes"), 14 * (2 * MIB));
    assert_result(planned, "job.faults.gpu", 0);
}

/* One page has three users and one has two. The address's next allocation has only one. */
START_TEST(compulsory_bytes_are_the_same_under_any_policy)
{
    static const char *const policies[] = {"nvidia-uvm", "zero-copy", "ideal", "duplication"};
    const char *trace = X ON(2) R(0x200000) R(0x201000) "sync\n" ON(3)
        R(0x200000) "free 0x200000\nalloc 0x200000 0x800000\n" ON(3) R(0x201000) R(0x300000);
    g_autoptr(json_t) whole = RUN(.trace = trace, .policy = policies[_i]);
    g_autoptr(json_t) warm = RUN(.trace = trace, .policy = policies[_i], .set = "run.warmup=1");
    assert_result(whole, "moved.compulsory_bytes", 12 * KIB);
    assert_result(warm, "moved.compulsory_bytes", 4 * KIB);
}

static const struct {
    const char *set, *reason;
} impossible[] = {
    {"policy.migration=on-counter", "access_counters.enabled=on"},
    {"policy.eviction=proactive proactive.victims=stride", "eviction policy 'stride'"},
    {"policy.eviction=proactive proactive.victims=to-peer to-peer.victims=proactive",
     "would come back"},
};

START_TEST(what_cannot_work_is_refused)
{
    g_autofree char *message =
        refusal_of_scenario(&(Scenario){.trace = X, .set = impossible[_i].set}, SIM_ERROR_INPUT);
    assert_contains(message, impossible[_i].reason);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, the_tree_cascades);
    tcase_add_test(tests, tree_eviction_empties_spans_under_half_full);
    tcase_add_test(tests, block_lru_evicts_whole_blocks);
    tcase_add_test(tests, proactive_eviction_keeps_its_watermark_free);
    tcase_add_test(tests, victims_go_to_a_peer_while_it_has_room);
    tcase_add_test(tests, dirty_tracking_spares_clean_victims);
    tcase_add_test(tests, range_expansion_crosses_blocks_but_not_allocations);
    tcase_add_test(tests, stride_follows_a_confirmed_distance);
    tcase_add_loop_test(tests, transfer_sets_fill_the_link_in_their_order, 0, G_N_ELEMENTS(sets));
    tcase_add_test(tests, random_sets_are_scattered);
    tcase_add_test(tests, the_oracle_fetches_only_what_will_be_used);
    tcase_add_loop_test(tests, forest_sizes_leaves_by_pattern, 0, G_N_ELEMENTS(patterns));
    tcase_add_test(tests, forest_keeps_the_class_that_it_has_found);
    tcase_add_test(tests, nested_lru_evicts_from_the_oldest_block);
    tcase_add_test(tests, forest_evicts_by_object);
    tcase_add_test(tests, deepum_prefetches_for_the_predicted_kernel);
    tcase_add_test(tests, objects_come_and_go_whole);
    tcase_add_test(tests, partial_pages_share_a_frame_and_a_translation);
    tcase_add_test(tests, counters_move_a_page_at_their_threshold);
    tcase_add_test(tests, duplicates_last_until_a_write);
    tcase_add_test(tests, delayed_migration_counts_reads_but_not_writes);
    tcase_add_test(tests, the_adaptive_threshold_grows_with_round_trips);
    tcase_add_test(tests, the_adaptive_runtime_follows_the_pattern);
    tcase_add_test(tests, hpe_keeps_the_start_of_a_regular_sweep);
    tcase_add_test(tests, etc_picks_remedies_by_kind_of_kernel);
    tcase_add_test(tests, spare_ctas_start_while_others_wait);
    tcase_add_test(tests, suv_gives_memory_to_the_densest);
    tcase_add_test(tests, explicit_copies_precede_the_kernel);
    tcase_add_loop_test(tests, pipelined_copies_hide_behind_the_kernel_before, 0, 2);
    tcase_add_test(tests, g10_keeps_part_of_a_sweep_and_fetches_the_rest_ahead);
    tcase_add_loop_test(tests, compulsory_bytes_are_the_same_under_any_policy, 0, 4);
    tcase_add_loop_test(tests, what_cannot_work_is_refused, 0, G_N_ELEMENTS(impossible));
}
