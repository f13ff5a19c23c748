/* The driver's behaviour, against counts from hardware and from its source. */
#include "tests/support/replays.h"

#define BLOCKS "umtrace 1\nalloc 0x200000 0x800000 name=x\nhost w 0x200000 0x800000\n"
#define WARP_ON(gpu) "kernel k grid=1,1,1 block=32,1,1 gpu=" #gpu "\ncta 0\nwarp 0\n"
#define READ_ON(gpu) WARP_ON(gpu) "r 0 0x200000:32\nsync\n"
#define WRITE_ON(gpu) WARP_ON(gpu) "w 0 0x200000:32\nsync\n"
#define ONE_PAGE_AT_A_TIME "policy.prefetch=none"

/* nvprof on an RTX 2060: one thread adds two arrays of 4 MiB. From even_easier_cuda_intro in
 * github.com/xyloid/a_dive_into_ray_tracing at b2758bf. An element of each page stands for all. */
START_TEST(counts_of_the_real_driver)
{
    g_autoptr(GString) trace =
        g_string_new("umtrace 1\nalloc 0x200000 0x400000\nalloc 0x600000 0x400000\n"
                     "host w 0x200000 0x400000 0x600000 0x400000\n" WARP_ON(0));
    for (unsigned offset = 0; offset < 4 << 20; offset += 4096)
        g_string_append_printf(trace, "r 0 %u:4\nr 1 %u:4\nw 2 %u:4\n", 0x200000 + offset,
                               0x600000 + offset, 0x600000 + offset);
    g_string_append(trace, "host r 0x600000 0x400000\n");
    g_autoptr(json_t) result = RUN(.trace = trace->str, .system = _i ? "v100-pcie" : "dgx-h100");
    assert_result(result, "migration.h2d.copies", 48);
    assert_result(result, "migration.h2d.bytes", 8 * MIB);
    assert_result(result, "migration.d2h.copies", 24);
    assert_result(result, "migration.d2h.bytes", 4 * MIB);
    assert_result(result, "faults.cpu", 36);
}

START_TEST(batches_are_bounded_and_duplicates_fill_them)
{
    const char *many = BLOCKS WARP_ON(0) "r 0 0x200000:32:40:4096\n";
    g_autoptr(json_t) small = RUN(.trace = many, .set = ONE_PAGE_AT_A_TIME " driver.batch_size=16");
    assert_result(small, "faults.gpu", 40);
    assert_result(small, "faults.gpu_batches", 3);
    assert_result(small, "faults.flushed", 24 + 8);
    g_autoptr(json_t) limited =
        RUN(.trace = many, .set = ONE_PAGE_AT_A_TIME " faults.per_micro_tlb=10");
    assert_result(limited, "faults.gpu_batches", 4);
    g_autoptr(json_t) shared =
        RUN(.trace = BLOCKS "kernel k grid=2,1,1 block=32,1,1\ncta 0\nwarp 0\nr 0 0x200000:32\n"
                            "cta 1\nwarp 0\nr 0 0x200000:32\n");
    assert_result(shared, "faults.fetched", 2);
    assert_result(shared, "faults.duplicates", 1);
    assert_result(shared, "faults.gpu", 1);
}

START_TEST(eviction_follows_faults_and_not_hits)
{
    /* Block A is read again before C arrives, and is still the first to go. */
    const char *trace =
        BLOCKS WARP_ON(0) "r 0 0x200000:32\nwait\nr 0 0x400000:32\nwait\nr 0 0x200000:32\nwait\n"
                          "r 0 0x600000:32\nwait\nr 0 0x400000:32\nwait\nr 0 0x200000:32\n";
    g_autoptr(json_t) result = RUN(.trace = trace, .set = "gpu.memory=4MiB");
    assert_result(result, "faults.gpu", 4);
    assert_result(result, "evictions.count", 2);
    assert_result(result, "evictions.bytes", 128 * KIB); /* clean pages are copied too */
    assert_result(result, "migration.d2h.bytes", 128 * KIB);
    ck_assert(!has_warning(result, "never had to evict"));
    g_autoptr(json_t) small_frames =
        RUN(.trace = trace,
            .set = "gpu.memory=4MiB gpu.frame_size=64KiB policy.eviction=fault-lru");
    assert_result(small_frames, "evictions.count", 0);
    ck_assert(has_warning(small_frames, "never had to evict"));
}

START_TEST(peers_copy_directly_and_others_through_the_host)
{
    g_autoptr(json_t) peers = RUN(.trace = BLOCKS READ_ON(2) READ_ON(3), .policy = "on-touch");
    assert_result(peers, "migration.p2p.bytes", 4096);
    assert_result(peers, "migration.d2h.bytes", 0);
    g_autoptr(json_t) staged = RUN(.trace = BLOCKS READ_ON(0) READ_ON(1), .policy = "on-touch");
    assert_result(staged, "migration.p2p.bytes", 0);
    assert_result(staged, "migration.d2h.bytes", 4096);
    assert_result(staged, "migration.h2d.bytes", 2 * 4096);
    ck_assert_int_eq(number_in(staged, "tlb.shootdowns"), 1);
}

START_TEST(read_mostly_duplicates_until_a_write)
{
    g_autoptr(json_t) result =
        RUN(.trace = BLOCKS "advise 0x200000 4096 read-mostly\n" READ_ON(2) READ_ON(3)
                READ_ON(2) "host r 0x200000 4096\nmark shared\n" WRITE_ON(2) READ_ON(3),
            .set = ONE_PAGE_AT_A_TIME);
    assert_result(result, "marks.0.faults.gpu", 2);
    assert_result(result, "marks.0.migration.d2h.bytes", 0);
    assert_result(result, "faults.gpu", 4);
    assert_result(result, "migration.p2p.bytes", 2 * 4096);
}

START_TEST(advice_keeps_pages_in_place)
{
    g_autoptr(json_t) preferred =
        RUN(.trace = BLOCKS "advise 0x200000 0x800000 preferred cpu\n" READ_ON(0));
    assert_result(preferred, "faults.gpu", 1);
    assert_result(preferred, "accesses.remote_host", 1);
    g_autoptr(json_t) mapped =
        RUN(.trace = BLOCKS "advise 0x200000 0x800000 accessed-by gpu3\n" READ_ON(3) READ_ON(2)
                READ_ON(3));
    assert_result(mapped, "faults.gpu", 1);
    assert_result(mapped, "accesses.remote_host", 1);
    assert_result(mapped, "accesses.remote_peer", 1);
    g_autoptr(json_t) unset =
        RUN(.trace = BLOCKS "advise 0x200000 0x800000 preferred cpu\n"
                            "advise 0x200000 0x800000 no-preferred cpu\n" READ_ON(0));
    assert_result(unset, "accesses.local", 1);
}

START_TEST(an_explicit_prefetch_prevents_the_fault)
{
    const char *trace = BLOCKS "prefetch 0x200000 0x3000 gpu0\n" READ_ON(0);
    g_autoptr(json_t) result = RUN(.trace = trace);
    assert_result(result, "faults.gpu", 0);
    assert_result(result, "migration.h2d.bytes", 0x3000);
    g_autoptr(json_t) ignored = RUN(.trace = trace, .set = "trace.hints=off");
    assert_result(ignored, "faults.gpu", 1);
}

static char *repeat_after(const char *start, const char *round, int rounds)
{
    GString *text = g_string_new(start);
    while (rounds--)
        g_string_append(text, round);
    return g_string_free(text, FALSE);
}

START_TEST(nvlink_peers_pin_a_thrashing_page)
{
    g_autofree char *trace = repeat_after(BLOCKS "idle 10000000\n", WRITE_ON(2) WRITE_ON(3), 10);
    g_autoptr(json_t) result = RUN(.trace = trace, .set = ONE_PAGE_AT_A_TIME);
    /* Five migrations mark the page, the first of them from the host. */
    assert_result(result, "migration.p2p.copies", 4);
    assert_result(result, "faults.throttled", 0);
    assert_result(result, "accesses.remote_peer", 8);
    g_autoptr(json_t) unguarded =
        RUN(.trace = trace, .set = ONE_PAGE_AT_A_TIME " policy.thrashing=none");
    assert_result(unguarded, "migration.p2p.copies", 19);
}

START_TEST(pcie_sharers_are_throttled)
{
    g_autofree char *quick = repeat_after(BLOCKS, WRITE_ON(0) WRITE_ON(1), 10);
    g_autoptr(json_t) result = RUN(.trace = quick, .set = ONE_PAGE_AT_A_TIME);
    ck_assert_int_gt(number_in(result, "stalls.throttle_ns"), 400000); /* a nap is 500 us */
    g_autofree char *slow =
        repeat_after(BLOCKS, WRITE_ON(0) "idle 600000\n" WRITE_ON(1) "idle 600000\n", 10);
    g_autoptr(json_t) calm = RUN(.trace = slow, .set = ONE_PAGE_AT_A_TIME);
    assert_result(calm, "faults.throttled", 0);
}

START_TEST(counters_move_malloc_memory_on_a_coherent_machine)
{
    const int lines = _i ? 256 : 255;
    g_autofree char *trace = g_strdup_printf(
        "umtrace 1\nalloc 0x200000 0x200000 kind=system\nhost w 0x200000 0x200000\n" WARP_ON(
            0) "r 0 0x200000:%d\nwait\ncompute 1000000\nr 1 0x200000:32\n"
               "host r 0x200000 4096\n",
        lines * 128);
    g_autoptr(json_t) result = RUN(.trace = trace, .system = "gh200");
    assert_result(result, "faults.gpu", 0);
    assert_result(result, "faults.counter_notifications", _i);
    assert_result(result, "migration.h2d.bytes", _i * 64 * KIB);
    assert_result(result, "migration.d2h.bytes", 0);
    assert_result(result, "accesses.local", _i);
}

START_TEST(pinned_memory_never_moves)
{
    g_autoptr(json_t) result =
        RUN(.trace =
                "umtrace 1\nalloc 0x200000 4096 kind=pinned\nhost w 0x200000 4096\n" WRITE_ON(0));
    assert_result(result, "faults.gpu", 0);
    assert_result(result, "faults.cpu", 0);
    assert_result(result, "accesses.remote_host", 1);
}

START_TEST(first_touch_stays_until_the_cpu_takes_it)
{
    g_autoptr(json_t) result =
        RUN(.trace = BLOCKS READ_ON(2) READ_ON(3) "host r 0x200000 4\n" READ_ON(3) READ_ON(0),
            .policy = "first-touch");
    assert_result(result, "kernels.0.accesses.local", 1);
    assert_result(result, "kernels.1.accesses.remote_peer", 1);
    assert_result(result, "kernels.2.accesses.local", 1);
    assert_result(result, "kernels.3.accesses.remote_host", 1); /* gpu0 cannot reach gpu3 */
    g_autoptr(json_t) full =
        RUN(.trace = BLOCKS WARP_ON(0) "r 0 0x200000:32\nwait\nr 0 0x201000:32\n",
            .policy = "first-touch", .set = "gpu.memory=4KiB");
    assert_result(full, "evictions.count", 0);
    assert_result(full, "accesses.remote_host", 1);
}

START_TEST(fills_and_copies_fault_but_are_no_kernels)
{
    g_autoptr(json_t) result =
        RUN(.trace = BLOCKS "fill 0x200000 8192\ncopy 0x400000 0x600000 4096 gpu=1\n",
            .policy = "on-touch");
    assert_result(result, "gpus.0.faults", 2);
    assert_result(result, "gpus.1.faults", 2);
    assert_result(result, "accesses.total", 0);
}

START_TEST(free_gives_the_memory_back)
{
    g_autoptr(json_t) result =
        RUN(.trace = BLOCKS READ_ON(0) "free 0x200000\nalloc 0xa00000 4096\n" WARP_ON(
                0) "w 0 0xa00000:4\n",
            .set = "gpu.memory=2MiB");
    assert_result(result, "evictions.count", 0);
    assert_result(result, "migration.d2h.bytes", 0);
}

START_TEST(an_access_wider_than_the_gpu_completes)
{
    g_autoptr(json_t) result =
        RUN(.trace = BLOCKS WARP_ON(0) "r 0 0x200000:32:4:0x200000\n", .set = "gpu.memory=2MiB");
    assert_result(result, "accesses.local", 1);
    /* Only the last block of each batch stays, so the batches serve 4, 3, 2 and 1 blocks. */
    assert_result(result, "evictions.count", 4 + 3 + 2 + 1 - 1);
}

START_TEST(oversub_sizes_memory_and_warmup_hides_the_cold_start)
{
    /* 3 arrays of 4 blocks on 2 GPUs: ceil(12 / 1.4 / 2) = 5 blocks each. */
    g_autoptr(json_t) tight =
        RUN(.trace = "gen:triad,bytes=8MiB", .set = "run.gpus=2 run.oversub=1.4");
    assert_result(tight, "gpus.0.memory_bytes", 10 * MIB);
    ck_assert(json_is_true(json_at(tight, "oversubscribed")));
    g_autoptr(json_t) warm = RUN(.trace = "gen:triad,bytes=1MiB,passes=3", .set = "run.warmup=1");
    assert_result(warm, "faults.gpu", 0);
    assert_result(warm, "accesses.total", MIB / 128 * 3 * 2);
}

START_TEST(idle_gpus_are_named)
{
    g_autoptr(json_t) result = RUN(.trace = BLOCKS READ_ON(0), .set = "run.gpus=4 run.spread=on");
    ck_assert(has_warning(result, "3 of 4 GPUs were idle"));
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, counts_of_the_real_driver, 0, 2);
    tcase_add_loop_test(tests, counters_move_malloc_memory_on_a_coherent_machine, 0, 2);
    tcase_add_test(tests, batches_are_bounded_and_duplicates_fill_them);
    tcase_add_test(tests, eviction_follows_faults_and_not_hits);
    tcase_add_test(tests, peers_copy_directly_and_others_through_the_host);
    tcase_add_test(tests, read_mostly_duplicates_until_a_write);
    tcase_add_test(tests, advice_keeps_pages_in_place);
    tcase_add_test(tests, an_explicit_prefetch_prevents_the_fault);
    tcase_add_test(tests, nvlink_peers_pin_a_thrashing_page);
    tcase_add_test(tests, pcie_sharers_are_throttled);
    tcase_add_test(tests, pinned_memory_never_moves);
    tcase_add_test(tests, first_touch_stays_until_the_cpu_takes_it);
    tcase_add_test(tests, fills_and_copies_fault_but_are_no_kernels);
    tcase_add_test(tests, free_gives_the_memory_back);
    tcase_add_test(tests, an_access_wider_than_the_gpu_completes);
    tcase_add_test(tests, oversub_sizes_memory_and_warmup_hides_the_cold_start);
    tcase_add_test(tests, idle_gpus_are_named);
}
