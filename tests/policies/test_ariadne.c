/* ARIADNE's mechanisms, on traces small enough to follow by hand. */
#include "tests/support/replays.h"

/* x starts at 2 MiB and has eight blocks. With a uTLB for each SM, four CTAs give a sharing degree
 * of four. */
#define X "umtrace 1\nalloc 0x200000 0x1000000 name=x\nhost w 0x200000 0x1000000\n"
#define CTA(index, address) "cta " #index "\nwarp 0\nr 0 " address ":4\n"
#define ALONE(block) "kernel k grid=1 block=32\n" CTA(0, "0x" #block "00000")
#define SHARED(block)                                                                              \
    "kernel k grid=4 block=32\n" CTA(0, "0x" #block "00000") CTA(1, "0x" #block "01000")           \
        CTA(2, "0x" #block "02000") CTA(3, "0x" #block "03000")
#define THREE_FRAMES "run.gpus=1 gpu.memory=6MiB "
#define ARIADNE(...) RUN(.policy = "ariadne", __VA_ARGS__)
#define H2D "migration.h2d.bytes"

/* The first two blocks find room and come whole. The third does only if four uTLBs want it. */
START_TEST(a_full_gpu_fetches_whole_only_what_is_shared)
{
    g_autoptr(json_t) sparse = ARIADNE(.trace = X ALONE(2) ALONE(4) ALONE(6), .set = THREE_FRAMES);
    g_autoptr(json_t) dense = ARIADNE(.trace = X ALONE(2) ALONE(4) SHARED(6), .set = THREE_FRAMES);
    assert_result(sparse, H2D, 4 * MIB + 64 * KIB);
    assert_result(dense, H2D, 6 * MIB);
}

/* The third block drives out one of the first two. With a large weight that is the second. */
START_TEST(a_shared_block_outlives_a_newer_one)
{
    const char *trace = X SHARED(2) ALONE(4) ALONE(6) ALONE(2);
    g_autoptr(json_t) weighted =
        ARIADNE(.trace = trace, .set = THREE_FRAMES "ariadne.degree_weight=100ms");
    g_autoptr(json_t) plain =
        ARIADNE(.trace = trace, .set = THREE_FRAMES "ariadne.degree_weight=0ns");
    ck_assert_int_eq(remote_bytes(weighted, "cpu", "gpu0"), 0);
    ck_assert_int_gt(remote_bytes(plain, "cpu", "gpu0"), 0);
}

START_TEST(a_sparse_victim_is_read_from_the_host_until_its_pin_ends)
{
#define EVICTED X ALONE(2) ALONE(4) ALONE(6) "sync\n"
    g_autoptr(json_t) soon =
        ARIADNE(.trace = EVICTED "idle 90000000\n" ALONE(2), .set = THREE_FRAMES);
    g_autoptr(json_t) late =
        ARIADNE(.trace = EVICTED "idle 110000000\n" ALONE(2), .set = THREE_FRAMES);
    assert_result(soon, "faults.gpu", 3);
    assert_result(soon, H2D, 4 * MIB + 64 * KIB);
    assert_result(late, "faults.gpu", 4);
    assert_result(late, H2D, 4 * MIB + 128 * KIB);
}

/* Three blocks take turns in two frames. Each comes back once, and is pinned when it next leaves.
 */
START_TEST(a_dense_victim_is_pinned_only_after_it_has_come_back)
{
#define ROUND SHARED(2) SHARED(4) SHARED(6)
    g_autoptr(json_t) two = ARIADNE(.trace = X ROUND ROUND, .set = THREE_FRAMES);
    g_autoptr(json_t) four = ARIADNE(.trace = X ROUND ROUND ROUND ROUND, .set = THREE_FRAMES);
    g_autoptr(json_t) unpinned =
        ARIADNE(.trace = X ROUND ROUND ROUND ROUND, .set = THREE_FRAMES "ariadne.pin_time=0ns");
    assert_result(two, H2D, 12 * MIB);
    assert_result(four, H2D, 12 * MIB);
    assert_result(unpinned, H2D, 24 * MIB);
}

/* Preparing a block takes 1 + 0.4 + 0.7 us. Mapping it is made to take 2 us, and is hidden for
 * three of a batch's four blocks. At 5 us it is the preparation of three that is hidden. */
START_TEST(the_copy_thread_hides_the_shorter_stage)
{
    static const struct {
        const char *map;
        int64_t saved_ns;
    } cases[] = {{"2us", 3 * 2000}, {"5us", 3 * 2100}};
    int64_t times_ns[2];
    for (int on = 0; on < 2; on++) {
        g_autofree char *set = g_strdup_printf("run.gpus=1 cost.gpu_map=%s driver.copy_thread=%s",
                                               cases[_i].map, on ? "on" : "off");
        g_autoptr(json_t) result =
            RUN(.trace = X "kernel k grid=1 block=32\ncta 0\nwarp 0\nr 0 0x200000:4:4:0x200000\n",
                .policy = "on-touch", .set = set);
        times_ns[on] = number_in(result, "job_time_ns");
    }
    ck_assert_int_eq(times_ns[0] - times_ns[1], cases[_i].saved_ns);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_full_gpu_fetches_whole_only_what_is_shared);
    tcase_add_test(tests, a_shared_block_outlives_a_newer_one);
    tcase_add_test(tests, a_sparse_victim_is_read_from_the_host_until_its_pin_ends);
    tcase_add_test(tests, a_dense_victim_is_pinned_only_after_it_has_come_back);
    tcase_add_loop_test(tests, the_copy_thread_hides_the_shorter_stage, 0, 2);
}
