/* What each multi-GPU design does to the machine: the bytes on its links, its faults and its time.
 * No test here reads a policy's own counters. */
#include "tests/support/replays.h"
#include "tests/support/scripts.h"

#define SUBSCRIBED ARRAY ON(0, READ) ON(1, READ) ON(2, READ)

/* Three stores to one line merge in the queue, and gpu3 never subscribed. */
START_TEST(gps_sends_queued_stores_to_subscribers_at_the_fence)
{
    g_autoptr(json_t) result =
        RUN(.trace = SUBSCRIBED ON(0, WRITE WRITE WRITE), .policy = "gps", .set = PEERS);
    ck_assert_int_eq(remote_bytes(result, "gpu0", "gpu1"), 128);
    ck_assert_int_eq(remote_bytes(result, "gpu0", "gpu2"), 128);
    ck_assert_int_eq(remote_bytes(result, "gpu0", "gpu3"), 0);
}

/* The stores cross two links of 50 us, by way of the switch, and so does their acknowledgement. */
START_TEST(a_kernel_does_not_end_before_its_forwarded_stores_arrive)
{
    const char *set = "run.gpus=2 link.nvlink.latency=50us";
    g_autoptr(json_t) shared =
        RUN(.trace = ARRAY ON(0, WRITE) ON(1, READ) ON(0, WRITE) ON(0, WRITE), .system = "dgx-h100",
            .policy = "gps", .set = set);
    g_autoptr(json_t) alone = RUN(.trace = ARRAY ON(0, WRITE) ON(0, READ) ON(0, WRITE) ON(0, WRITE),
                                  .system = "dgx-h100", .policy = "gps", .set = set);
    ck_assert_double_eq_tol(json_number_at(shared, "kernels.3.time_ns") -
                                json_number_at(alone, "kernels.3.time_ns"),
                            200000, 2000);
}

/* With room for one line, the second line pushes the first out, so its next store cannot merge. */
START_TEST(gps_sends_the_oldest_store_when_its_queue_is_full)
{
    g_autoptr(json_t) result = RUN(.trace = SUBSCRIBED ON(0, WRITE "w 0 0x200080:128\n" WRITE),
                                   .policy = "gps", .set = PEERS "gps.entries=1");
    ck_assert_int_eq(remote_bytes(result, "gpu0", "gpu1"), 3 * 128);
}

/* gpu1 alone caches the line that gpu0 writes, but CARVE keeps no list of sharers. */
START_TEST(carve_broadcasts_an_invalidation_to_gpus_that_share_nothing)
{
    g_autoptr(json_t) result = RUN(.trace = ARRAY ON(0, WRITE) ON(1, READ) ON(0, WRITE),
                                   .policy = "carve", .set = PEERS NO_L1);
    assert_result(result, "gpus.0.caches.remote_invalidations", 0);
    assert_result(result, "gpus.1.caches.remote_invalidations", 1);
    assert_result(result, "gpus.3.caches.remote_invalidations", 1);
}

#define FIVE_PAGES "r 0 0x200000:4:5:4096\nwait\n"
#define SIXTH_PAGE "r 0 0x205000:4\nwait\n"

/* Five of a group's eight pages fault four times, and become duplicated. The sixth then starts as
 * duplicated, so each GPU faults on it once, where it would otherwise go to and fro four times. */
START_TEST(grit_gives_a_page_the_scheme_of_its_neighbours)
{
    const char *trace =
        ARRAY TWICE(ON(0, FIVE_PAGES) ON(1, FIVE_PAGES)) TWICE(ON(0, SIXTH_PAGE) ON(1, SIXTH_PAGE));
    g_autoptr(json_t) predicted = RUN(.trace = trace, .policy = "grit", .set = PEERS);
    g_autoptr(json_t) alone =
        RUN(.trace = trace, .policy = "grit", .set = PEERS "grit.neighbours=off");
    assert_result(predicted, "faults.gpu", 5 * 4 + 2);
    assert_result(alone, "faults.gpu", 5 * 4 + 4);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_kernel_does_not_end_before_its_forwarded_stores_arrive);
    tcase_add_test(tests, gps_sends_queued_stores_to_subscribers_at_the_fence);
    tcase_add_test(tests, gps_sends_the_oldest_store_when_its_queue_is_full);
    tcase_add_test(tests, carve_broadcasts_an_invalidation_to_gpus_that_share_nothing);
    tcase_add_test(tests, grit_gives_a_page_the_scheme_of_its_neighbours);
}
