/* Rules of NVIDIA's driver, each as read from the named file of its open kernel modules. */
#include "tests/support/replays.h"
#include "tests/support/scripts.h"

#define BLOCK "0x200000 0x200000"
#define MALLOC(bytes)                                                                              \
    "umtrace 1\nalloc 0x200000 " #bytes " kind=system\nhost w 0x200000 " #bytes "\n"
#define EAGER "access_counters.threshold=4 cache.l1_size=0B "

/* uvm_migrate_pageable.c: these pages are on no eviction list. */
START_TEST(malloc_memory_fills_a_coherent_gpu_and_the_rest_stays_remote)
{
    g_autoptr(json_t) result =
        RUN(MALLOC(0x800000) EIGHT(ON(0, "r 0 0x200000:128:512:16384\nwait\ncompute 9000000\n")),
            "gh200", .set = EAGER "gpu.memory=4MiB");
    assert_result(result, "migration.h2d.bytes", 4 * MIB);
    assert_result(result, "migration.d2h.bytes", 0);
}

/* uvm_ats_faults.c */
START_TEST(where_the_driver_owns_gpu_memory_malloc_memory_never_moves)
{
    const char *trace = MALLOC(0x200000) ON(0, EIGHT(READ) PAUSE);
    g_autoptr(json_t) numa = RUN(trace, "gh200", .set = EAGER);
    g_autoptr(json_t) cdmm = RUN(trace, "gh200", .set = EAGER "driver.cdmm=on");
    assert_result(numa, "migration.h2d.bytes", 64 * KIB);
    assert_result(cdmm, "migration.h2d.bytes", 0);
}

/* uvm_ats_faults.c */
START_TEST(a_counter_moves_a_whole_block_of_malloc_memory_that_prefers_the_gpu)
{
    g_autoptr(json_t) result =
        RUN(MALLOC(0x200000) "advise " BLOCK " preferred gpu0\n" ON(0, EIGHT(READ) PAUSE), "gh200",
            .set = EAGER);
    assert_result(result, "migration.h2d.bytes", 2 * MIB);
}

/* uvm_gpu_access_counters.c */
START_TEST(a_counter_moves_only_the_named_page_of_a_short_block)
{
    g_autoptr(json_t) result = RUN("umtrace 1\nalloc 0x200000 0x100000\nhost w 0x200000 0x100000\n"
                                   "advise 0x200000 0x100000 accessed-by gpu0\n" ON(
                                       0, "r 0 0x200000:128:4:0x40000\nwait\n" PAUSE),
                                   "gh200", .set = EAGER);
    assert_result(result, "migration.h2d.bytes", 64 * KIB);
}

/* uvm_policy.c */
START_TEST(read_mostly_takes_away_remote_mappings_and_the_right_to_write)
{
    g_autoptr(json_t) read = RUN(.trace = ARRAY "advise " BLOCK " accessed-by gpu0\nadvise " BLOCK
                                                " read-mostly\n" ON(0, ALL_PAGES));
    assert_result(read, "accesses.remote_host", 0);
    assert_result(read, "migration.h2d.bytes", 2 * MIB);
    g_autoptr(json_t) plain = RUN(.trace = ARRAY "host w 0x200000 4096\n" ON(0, PAUSE));
    g_autoptr(json_t) advised =
        RUN(.trace = ARRAY "advise " BLOCK " read-mostly\nhost w 0x200000 4096\n" ON(0, PAUSE));
    assert_result(advised, "faults.cpu", number_in(plain, "faults.cpu") + 1);
}

/* uvm_perf_thrashing.c: a move within such a range resets the page. */
START_TEST(writes_to_read_mostly_memory_are_never_throttled_or_pinned)
{
    g_autoptr(json_t) result = RUN(.trace = ARRAY "advise " BLOCK " read-mostly\n" TWICE(
                                       EIGHT("host w 0x200000 4096\n" ON(0, WRITE))));
    assert_result(result, "accesses.remote_host", 0);
    assert_result(result, "faults.gpu_batches", 16);
}

/* uvm_va_block.c: short blocks take pieces of shared root chunks. */
START_TEST(the_short_last_blocks_of_arrays_share_a_frame)
{
#define TAILED(address) "alloc " #address " 0x210000\nprefetch " #address " 0x210000 gpu0\n"
    const char *trace =
        "umtrace 1\n" TAILED(0x400000) TAILED(0x800000) TAILED(0xc00000) ON(0, PAUSE);
    g_autoptr(json_t) shared = RUN(trace, .set = "gpu.memory=8MiB");
    g_autoptr(json_t) whole = RUN(trace, .set = "gpu.memory=8MiB driver.shares_frames=off");
    assert_result(shared, "migration.d2h.bytes", 0);
    ck_assert_int_gt(number_in(whole, "migration.d2h.bytes"), 0);
}

/* uvm_hmm.h and uvm_va_block.c */
START_TEST(hmm_takes_single_pages_and_ignores_read_mostly)
{
    g_autoptr(json_t) sparse =
        RUN(MALLOC(0x2000000) TWICE(ON(0, "r 0 0x200000:128:16:0x200000\nwait\n")),
            .set = "gpu.memory=4MiB");
    assert_result(sparse, "migration.h2d.bytes", 16 * 64 * KIB);
    assert_result(sparse, "migration.d2h.bytes", 0);
    g_autoptr(json_t) advised = RUN(.trace = MALLOC(0x200000) "advise " BLOCK " read-mostly\n" ON(
                                        0, ALL_PAGES) "host r " BLOCK "\n");
    assert_result(advised, "migration.d2h.bytes", 2 * MIB);
}

/* uvm_perf_prefetch.c, at tags 580.105.08 and 590.44.01 */
START_TEST(from_release_590_the_cpu_gets_no_prefetch_of_memory_that_prefers_a_gpu)
{
    const char *trace =
        "umtrace 1\nalloc " BLOCK "\nadvise " BLOCK " preferred gpu0\nprefetch " BLOCK
        " gpu0\nsync\nhost r " BLOCK "\n" ON(0, PAUSE);
    g_autoptr(json_t) before = RUN(trace, .set = "driver.release=580");
    g_autoptr(json_t) after = RUN(trace, .set = "driver.release=590");
    g_autoptr(json_t) overruled =
        RUN(trace, .set = "driver.release=590 nvidia-tree.away_from_preferred=on");
    /* The tree's steps are of 64, 64, 128, 256, 512 and 1,024 KiB. */
    assert_result(before, "faults.cpu", 6);
    assert_result(after, "faults.cpu", 512);
    assert_result(overruled, "faults.cpu", 6);
}

/* uvm_pmm_gpu.c */
START_TEST(discarded_pages_are_never_copied_back)
{
#define FILL_THEN(call)                                                                            \
    ARRAY "alloc 0x400000 0x200000\n" ON(0, ALL_PAGES) call "sync\n" ON(0, "w 0 0x400000:128\n")
    g_autoptr(json_t) kept = RUN(FILL_THEN(""), .set = "gpu.memory=2MiB");
    g_autoptr(json_t) discarded = RUN(FILL_THEN("discard " BLOCK "\n"), .set = "gpu.memory=2MiB");
    assert_result(kept, "migration.d2h.bytes", 2 * MIB);
    assert_result(discarded, "migration.d2h.bytes", 0);
}

/* One load wants two blocks, and there is one frame. The first block is lost before the replay,
 * and so has to come again. */
START_TEST(a_batch_evicts_what_it_has_just_served)
{
    const char *trace = "umtrace 1\nalloc 0x200000 0x400000\nhost w 0x200000 0x400000\n" ON(
        0, "r 0 0x200000:4:2:0x200000\nwait\n");
    g_autoptr(json_t) driver = RUN(trace, .set = "gpu.memory=2MiB");
    g_autoptr(json_t) careful = RUN(trace, .set = "gpu.memory=2MiB driver.evicts_served=off");
    assert_result(driver, "migration.h2d.bytes", 3 * 64 * KIB);
    assert_result(careful, "migration.h2d.bytes", 2 * 64 * KIB);
}

/* A random program found this order of faults. A block's demanded pages join a shared frame, and
 * its prefetched ones find no room. The checker sees a frame that is then held for nothing. */
START_TEST(a_piece_that_cannot_grow_keeps_the_pages_that_fit)
{
    g_autoptr(json_t) result =
        RUN("umtrace 1\n"
            "alloc 9371648 13186 kind=system\n"
            "alloc 9437184 4745413 kind=pinned\n"
            "alloc 26214400 2952433 kind=system\n"
            "host r 9374971 5199 stream=1\n"
            "kernel k1 grid=2,3,1 block=64,1,1 native_ns=20000 stream=2 gpu=0\n"
            "cta 0\n"
            "warp 0\n"
            "r 3 26245047:4:32:128\n"
            "kernel k1 grid=6,3,1 block=64,1,1 stream=1\n"
            "cta 0\n"
            "warp 0\n"
            "r 5 28654929:128\n"
            "cta 11\n"
            "warp 0\n"
            "a 4 26221831:4:32:128\n",
            "s822lc", "amd-svm+random-eviction",
            .set = "run.gpus=3 gpu.sms=1 cache.l2_size=256KiB cache.l1_size=16KiB gpu.memory=2MiB "
                   "driver.peer_copies=off driver.replay=once");
    assert_result(result, "accesses.total", 3);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_piece_that_cannot_grow_keeps_the_pages_that_fit);
    tcase_add_test(tests, malloc_memory_fills_a_coherent_gpu_and_the_rest_stays_remote);
    tcase_add_test(tests, where_the_driver_owns_gpu_memory_malloc_memory_never_moves);
    tcase_add_test(tests, a_counter_moves_a_whole_block_of_malloc_memory_that_prefers_the_gpu);
    tcase_add_test(tests, a_counter_moves_only_the_named_page_of_a_short_block);
    tcase_add_test(tests, read_mostly_takes_away_remote_mappings_and_the_right_to_write);
    tcase_add_test(tests, writes_to_read_mostly_memory_are_never_throttled_or_pinned);
    tcase_add_test(tests, the_short_last_blocks_of_arrays_share_a_frame);
    tcase_add_test(tests, hmm_takes_single_pages_and_ignores_read_mostly);
    tcase_add_test(tests, from_release_590_the_cpu_gets_no_prefetch_of_memory_that_prefers_a_gpu);
    tcase_add_test(tests, discarded_pages_are_never_copied_back);
    tcase_add_test(tests, a_batch_evicts_what_it_has_just_served);
}
