/* The histograms and the traffic matrix of a result. */
#include "sim/engine/time_histogram.h"
#include "tests/support/replays.h"

#include <stdlib.h>

static int64_t traffic(const json_t *result, const char *from, const char *to, const char *kind)
{
    const json_t *pairs = json_object_get(result, "traffic");
    for (size_t i = 0; i < json_array_size(pairs); i++) {
        const json_t *pair = json_array_get(pairs, i);
        if (!strcmp(json_text_at(pair, "from"), from) && !strcmp(json_text_at(pair, "to"), to))
            return number_in(pair, kind);
    }
    return 0;
}

START_TEST(widening_bins_keeps_every_amount_at_its_time)
{
    TimeHistogram histogram = time_histogram_new(2);
    time_histogram_add(&histogram, 1, 0, 1);
    time_histogram_add(&histogram, 1, 3000, 10);
    time_histogram_add(&histogram, 1, 5000, 100);
    time_histogram_add(&histogram, 1, 4096 * TIME_BINS - 1, 1000);
    ck_assert_uint_eq(histogram.bin_ns, 4096);
    ck_assert_ptr_null(histogram.series[0]);
    ck_assert_uint_eq(histogram.series[1][0], 11);
    ck_assert_uint_eq(histogram.series[1][1], 100);
    ck_assert_uint_eq(histogram.series[1][TIME_BINS - 1], 1000);
    time_histogram_clear(&histogram);
}
END_TEST

START_TEST(traffic_follows_the_data)
{
    g_autoptr(json_t) result =
        RUN(.policy = "first-touch",
            .trace =
                "umtrace 1\nalloc 0x200000 8192\nhost w 0x200000 8192\n"
                "kernel a grid=1,1,1 block=32,1,1 gpu=2\ncta 0\nwarp 0\nr 0x10 0x200000:4\nsync\n"
                "kernel b grid=1,1,1 block=32,1,1 gpu=3\ncta 0\nwarp 0\n"
                "r 0x10 0x200000:128\nw 0x20 0x200100:64\n");
    ck_assert_int_eq(traffic(result, "cpu", "gpu2", "copied_bytes"), 4096);
    ck_assert_int_eq(traffic(result, "gpu2", "gpu3", "remote_bytes"), 128);
    ck_assert_int_eq(traffic(result, "gpu3", "gpu2", "remote_bytes"), 64);
    ck_assert_uint_eq(json_array_size(json_object_get(result, "traffic")), 3);
}
END_TEST

START_TEST(copied_traffic_adds_up_to_the_migration_after_warm_up)
{
    g_autoptr(json_t) result =
        RUN(.trace = "gen:stencil2d,bytes=4MiB,passes=3", .set = "run.gpus=4 run.warmup=1");
    const json_t *pairs = json_object_get(result, "traffic");
    int64_t copied = 0;
    for (size_t i = 0; i < json_array_size(pairs); i++)
        copied += number_in(json_array_get(pairs, i), "copied_bytes");
    ck_assert_int_gt(copied, 0);
    ck_assert_int_eq(copied, number_in(result, "migration.h2d.bytes") +
                                 number_in(result, "migration.d2h.bytes") +
                                 number_in(result, "migration.p2p.bytes"));
    ck_assert_int_le(number_in(result, "history.bin_ns") * TIME_BINS / 2,
                     number_in(result, "time_ns"));
}
END_TEST

/* 16 MB cross PCIe in 1 ms, after 1 ms of idling and before another 2 ms. */
START_TEST(a_link_is_busy_while_it_copies)
{
    g_autoptr(json_t) result =
        RUN(.set = "run.gpus=3 host.thread_bandwidth=1000GB/s run.warmup=1",
            .trace = "umtrace 1\nalloc 0x200000 16000000\nhost w 0x200000 16000000\n"
                     "kernel a grid=1,1,1 block=32,1,1\nidle 1000000\n"
                     "prefetch 0x200000 16000000 gpu2\nsync\nidle 2000000\n"
                     "kernel b grid=1,1,1 block=32,1,1\n");
    ck_assert_uint_eq(json_array_size(json_at(result, "history.links")), 1);
    const json_t *link = json_array_get(json_object_get(result, "links"),
                                        (size_t)number_in(result, "history.links.0.link"));
    ck_assert_str_eq(json_text_at(link, "from"), "cpu0");
    ck_assert_str_eq(json_text_at(link, "to"), "gpu2");
    g_auto(GStrv) shares =
        g_strsplit(json_text_at(result, "history.links.0.busy_percent"), " ", -1);
    double bin_ns = json_number_at(result, "history.bin_ns"), busy_ns = 0;
    for (int bin = 0; shares[bin]; bin++) {
        double share = strtod(shares[bin], NULL) / 100;
        busy_ns += share * bin_ns;
        if ((bin + 1) * bin_ns < 1e6 || bin * bin_ns > 2.3e6)
            ck_assert_double_eq(share, 0);
    }
    ck_assert_double_eq_tol(busy_ns, 1e6, 1e4);
}
END_TEST

START_TEST(faults_and_evictions_lie_at_their_address_and_time)
{
    g_autoptr(json_t) result =
        RUN(.policy = "on-touch", .set = "gpu.memory=2MiB gpu.frame_size=2MiB",
            .trace = "umtrace 1\nalloc 0x100000000 4096 name=idle\n"
                     "alloc 0x200000 4194304 name=x\n"
                     "kernel a grid=1,1,1 block=32,1,1\ncta 0\nwarp 0\nr 0x10 0x210000:4\n"
                     "sync\nidle 1000000\n"
                     "kernel b grid=1,1,1 block=32,1,1\ncta 0\nwarp 0\nr 0x10 0x400000:4\n");
    ck_assert_uint_eq(json_array_size(json_at(result, "history.allocations")), 1);
    const json_t *history = json_at(result, "history.allocations.0");
    assert_result(history, "allocation", 1);
    assert_result(history, "row_bytes", 64 * KIB);
    ck_assert_uint_eq(json_array_size(json_object_get(history, "gpu_faults")), 33);
    double bin_ns = json_number_at(result, "history.bin_ns");
    const char *early = json_text_at(history, "gpu_faults.1"),
               *late = json_text_at(history, "gpu_faults.32"),
               *evicted = json_text_at(history, "evictions.1");
    ck_assert_str_eq(early + strspn(early, "."), "a");
    ck_assert_double_lt((double)strlen(early) * bin_ns, 5e4);
    double start_ns = json_number_at(result, "kernels.1.start_ns"),
           end_ns = start_ns + json_number_at(result, "kernels.1.time_ns");
    ck_assert_double_gt((double)MIN(strlen(late), strlen(evicted)) * bin_ns, start_ns);
    ck_assert_double_lt((double)(MAX(strlen(late), strlen(evicted)) - 1) * bin_ns, end_ns);
    ck_assert_str_eq(json_text_at(history, "gpu_faults.0"), "");
}
END_TEST

START_TEST(the_history_of_many_allocations_is_bounded)
{
    g_autoptr(GString) text = g_string_new("umtrace 1\n");
    for (unsigned i = 1; i <= 300; i++)
        g_string_append_printf(text, "alloc 0x%x 1048576\nhost w 0x%x %u\n", i << 21, i << 21,
                               i == 200 ? 1 << 20 : 4);
    g_autoptr(json_t) result = RUN(.policy = "on-touch", .trace = text->str);
    ck_assert_uint_eq(json_array_size(json_at(result, "history.allocations")), 16);
    assert_result(result, "history.allocations.15.allocation", 199);
    ck_assert_uint_eq(json_array_size(json_at(result, "history.allocations.15.cpu_faults")), 16);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, widening_bins_keeps_every_amount_at_its_time);
    tcase_add_test(tests, traffic_follows_the_data);
    tcase_add_test(tests, copied_traffic_adds_up_to_the_migration_after_warm_up);
    tcase_add_test(tests, a_link_is_busy_while_it_copies);
    tcase_add_test(tests, faults_and_evictions_lie_at_their_address_and_time);
    tcase_add_test(tests, the_history_of_many_allocations_is_bounded);
}
