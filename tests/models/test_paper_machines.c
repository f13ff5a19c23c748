/* The machines that papers assume: faults served singly, draining migrations, a cost for each
 * fault, and free translation. */
#include "tests/support/replays.h"
#include "tests/support/scripts.h"

#define SINGLY                                                                                     \
    "run.gpus=4 faults.service=singly driver.fault_latency=0ns tlb.host_walks=faults "             \
    "faults.write_gap=0ns faults.lock=off "

static double ratio_of(const json_t *above, const json_t *below, const char *path)
{
    return (double)number_in(above, path) / (double)number_in(below, path);
}

/* Each walk reads five levels of 50 ns, and the host is 100 ns away. The copy takes 1000 + 256 ns,
 * and the mapping 100 ns and one step of a walk. */
START_TEST(a_single_fault_passes_each_stage_once)
{
    g_autoptr(json_t) result = RUN(ARRAY ON(2, READ), .policy = "on-touch", .set = SINGLY);
    assert_result(result, "fault_latency.stages.gpu_walk_ns", 10 + 250);
    assert_result(result, "fault_latency.stages.host_walk_ns", 100 + 250);
    assert_result(result, "fault_latency.stages.copy_ns", 1256 + 150);
    assert_result(result, "fault_latency.mean_ns", 2016);
    /* The answer has filled the L2 TLB, so the access needs no walk of its own. */
    assert_result(result, "kernel_time_ns", 1000 + 2016 + 10 + 301);
}

START_TEST(a_fault_in_a_batch_has_its_stages_too)
{
    g_autoptr(json_t) result = RUN(ARRAY ON(2, READ), .policy = "on-touch", .set = "run.gpus=4");
    assert_result(result, "fault_latency.count", 1);
    assert_result(result, "fault_latency.stages.gpu_walk_ns", 260);
    assert_result(result, "fault_latency.stages.queue_ns", 10 + 5000);
    assert_result(result, "fault_latency.stages.service_ns", 2000 + 100 + 1000 + 400 + 700 + 600);
    assert_result(result, "fault_latency.stages.copy_ns", 1256);
    assert_result(result, "fault_latency.stages.replay_ns", 3000);
}

/* Only 56 faults are pending at once, so most are raised when an earlier one is answered. */
START_TEST(every_fault_waits_for_a_walker_at_the_host)
{
    g_autoptr(json_t) result =
        RUN(ARRAY ON(2, ALL_PAGES), .policy = "on-touch",
            .set = SINGLY "tlb.host_walkers=1 tlb.walk_step=10us copy.setup=0ns");
    assert_result(result, "faults.gpu", 512);
    assert_result(result, "fault_latency.count", 512);
    ck_assert_double_eq_tol((double)number_in(result, "kernel_time_ns"), 512 * 10000, 200000);
}

/* Measured in MGPUSim 3.0.3 with unified memory. Its transpose was split by hand, by columns, and
 * its time is the sum of its migrations. */
static const struct {
    const char *trace, *set;
    int migrations;
    double kernel_us;
} mgpusim_runs[] = {
    {"gen:relu,bytes=128KiB", "run.gpus=2", 16, 16 * 4.492},
    {"gen:relu,bytes=1MiB", "run.gpus=4", 192, 939},
    {"gen:stencil9,bytes=2MiB,passes=1", "run.gpus=4", 531, 2790},
    {"gen:tile-transpose,bytes=2MiB", "run.gpus=4 policy.scheduler=column-binding", 448, 2268},
};

START_TEST(mgpusim_takes_that_simulators_times)
{
    g_autoptr(json_t) result =
        RUN(mgpusim_runs[_i].trace, "mgpusim", "first-touch", .set = mgpusim_runs[_i].set);
    double kernel_us = (double)number_in(result, "kernel_time_ns") / 1000;
    assert_result(result, "migration.p2p.copies", mgpusim_runs[_i].migrations);
    assert_result(result, "faults.cpu", 0);
    ck_assert_double_eq_tol(kernel_us / mgpusim_runs[_i].kernel_us, 1, 0.12);
    ck_assert_double_eq_tol(kernel_us / mgpusim_runs[_i].migrations, 4.8, 0.35);
}

/* gpu0 works on its own pages for 100 us, while gpu1 takes 32 others from it. */
START_TEST(a_drain_stops_the_gpu_that_loses_pages)
{
    g_autoptr(GString) trace =
        g_string_new(ARRAY "kernel take grid=1,1,1 block=32,1,1 gpu=1 stream=1\ncta 0\nwarp 0\n"
                           "r 0 0x300000:4:32:4096\nwait\n"
                           "kernel own grid=1,1,1 block=32,1,1 gpu=0 stream=2\ncta 0\nwarp 0\n");
    for (int i = 0; i < 1000; i++)
        g_string_append(trace, READ "compute 40\n");
    g_autoptr(json_t) flushed = RUN(trace->str, "mgpusim", .policy = "first-touch");
    g_autoptr(json_t) spared =
        RUN(trace->str, "mgpusim", "first-touch", .set = "driver.drain_flushes=off");
    g_autoptr(json_t) batched =
        RUN(trace->str, "mgpusim", "first-touch", .set = "driver.drain_batch=32");
    ck_assert_int_lt(number_in(spared, "kernels.1.time_ns"), 110000);
    ck_assert_int_gt(number_in(flushed, "kernels.1.time_ns"), 100000 + 32 * 2000);
    ck_assert_double_gt(ratio_of(flushed, batched, "kernels.0.time_ns"), 6);
}

/* The authors' logs of the tree prefetcher, where all fits, and of 2 MiB LRU at 110%. */
START_TEST(gpgpu_sim_takes_uvmsmarts_times)
{
    static const struct {
        const char *set;
        double faults, kernel_us;
    } logs[] = {{"gpu.memory=1GiB", 36, 3398}, {"gpu.memory=11168KiB", 72, 6756}};
    g_autofree char *trace = source_path("traces/suites/uvmsmart/hotspot.umt");
    g_autoptr(json_t) result = RUN(trace, "gpgpu-sim", "uvmsmart+block-lru", .set = logs[_i].set);
    ck_assert_double_eq_tol((double)number_in(result, "faults.gpu") / logs[_i].faults, 1, 0.25);
    ck_assert_double_eq_tol((double)number_in(result, "kernel_time_ns") / 1000 / logs[_i].kernel_us,
                            1, 0.25);
}

START_TEST(a_surcharge_adds_to_the_kernel_for_each_fault)
{
    g_autoptr(json_t) plain = RUN(ARRAY ON(0, ALL_PAGES), .policy = "on-touch");
    g_autoptr(json_t) charged =
        RUN(ARRAY ON(0, ALL_PAGES), .policy = "on-touch", .set = "driver.fault_surcharge=45us");
    assert_result(charged, "kernel_time_ns",
                  number_in(plain, "kernel_time_ns") + INT64_C(512) * 45000);
}

/* The paper's baseline loses 40% on programs that memory bounds, against links of 6 TB/s. */
START_TEST(mcm_4_has_a_numa_penalty)
{
#define STREAM "gen:triad,bytes=8MiB,passes=2", "mcm-4", "interleave-lines+round-robin"
    g_autoptr(json_t) narrow = RUN(STREAM, .set = "run.gpus=4 run.warmup=1");
    g_autoptr(json_t) wide =
        RUN(STREAM, .set = "run.gpus=4 run.warmup=1 link.ring.bandwidth=1536GB/s");
    ck_assert_double_lt(ratio_of(wide, narrow, "kernel_time_ns"), 0.7);
}

START_TEST(free_translation_leaves_only_the_access)
{
    g_autoptr(json_t) paying = RUN(ARRAY ON(0, READ), .policy = "ideal");
    g_autoptr(json_t) bound = RUN(ARRAY ON(0, READ), .policy = "ideal-tlb");
    assert_result(bound, "kernel_time_ns", 1000 + 301);
    ck_assert_int_gt(number_in(paying, "kernel_time_ns"), 1000 + 301);
}

/* gpu1 maps the page on gpu0, and gpu2's counter then takes it. */
START_TEST(shadowupdate_spares_the_sharers_a_second_fault)
{
#define TAKEN ARRAY ON(0, READ) ON(1, READ) ON(2, EIGHT(READ) PAUSE) ON(0, READ) ON(1, READ)
    const char *sets[] = {PEERS NO_L1 "access_counters.threshold=8",
                          SINGLY PEERS NO_L1 "access_counters.threshold=8"};
    g_autoptr(json_t) plain = RUN(TAKEN, .policy = "access-counter", .set = sets[_i]);
    g_autoptr(json_t) updated = RUN(TAKEN, .policy = "shadowupdate", .set = sets[_i]);
    assert_result(plain, "faults.gpu", 5);
    assert_result(updated, "faults.gpu", 3);
    assert_result(updated, "kernels.4.accesses.remote_peer", 1);
    ck_assert_int_eq(copied_bytes(updated, "gpu0", "gpu2"), 4096);
}

/* gpu0 holds most once it has one page, and so is refused the next until it comes back for it. */
START_TEST(griffin_moves_a_refused_page_at_its_second_touch)
{
#define NEXT "r 0 0x201000:128\nwait\n" PAUSE
    g_autoptr(json_t) result =
        RUN(ARRAY ON(0, READ) ON(0, NEXT) ON(0, NEXT), .policy = "griffin", .set = PEERS NO_L1);
    assert_result(result, "kernels.1.accesses.remote_host", 1);
    assert_result(result, "kernels.2.accesses.local", 1);
}

START_TEST(sharing_counts_pages_and_accesses_by_their_gpus)
{
    g_autoptr(json_t) result =
        RUN(ARRAY ON(0, READ NEXT) ON(1, TWICE(READ)) ON(2, WRITE), .policy = "first-touch",
            .set = _i ? PEERS "run.fidelity=fast" : PEERS);
    g_autofree char *lists = json_dumps(json_at(result, "sharing"), JSON_COMPACT);
    assert_contains(lists, "\"pages_by_gpus\":[1,0,1,0],\"accesses_by_gpus\":[1,0,4,0]");
}

/* The S-box alone takes more accesses than 16 bits can count. */
START_TEST(no_access_is_lost_from_the_sharing_and_mpki_is_by_gpu)
{
    g_autoptr(json_t) result = RUN("gen:aes,bytes=1MiB,passes=2", "grit-4", "first-touch",
                                   .set = "run.gpus=4 run.warmup=1");
    /* Each of 2048 warps loads and stores its own data once. */
    assert_result(result, "sharing.accesses_by_gpus.0", 2 * 2048);
    assert_result(result, "sharing.accesses_by_gpus.3", number_in(result, "accesses.total") - 4096);
    assert_result(result, "gpus.3.instructions", 512 * (240 + 3080));
    ck_assert_double_eq_tol(json_number_at(result, "gpus.3.mpki.l1_cache"),
                            (double)number_in(result, "gpus.3.caches.l1_misses") / 512 / 3.32,
                            1e-5);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_single_fault_passes_each_stage_once);
    tcase_add_test(tests, a_fault_in_a_batch_has_its_stages_too);
    tcase_add_test(tests, every_fault_waits_for_a_walker_at_the_host);
    tcase_add_loop_test(tests, mgpusim_takes_that_simulators_times, 0, G_N_ELEMENTS(mgpusim_runs));
    tcase_add_test(tests, a_drain_stops_the_gpu_that_loses_pages);
    tcase_add_loop_test(tests, gpgpu_sim_takes_uvmsmarts_times, 0, 2);
    tcase_add_test(tests, a_surcharge_adds_to_the_kernel_for_each_fault);
    tcase_add_test(tests, mcm_4_has_a_numa_penalty);
    tcase_add_test(tests, free_translation_leaves_only_the_access);
    tcase_add_loop_test(tests, shadowupdate_spares_the_sharers_a_second_fault, 0, 2);
    tcase_add_test(tests, griffin_moves_a_refused_page_at_its_second_touch);
    tcase_add_loop_test(tests, sharing_counts_pages_and_accesses_by_their_gpus, 0, 2);
    tcase_add_test(tests, no_access_is_lost_from_the_sharing_and_mpki_is_by_gpu);
}
