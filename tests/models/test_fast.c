/* --fidelity fast, against hand calculation and against the detailed engine. */
#include "models/hardware/summary/step_reader.h"
#include "sim/random.h"
#include "tests/support/replays.h"
#include "tests/support/scripts.h"

#include <math.h>

#define FAST "run.fidelity=fast "

static json_t *run_fast(Scenario scenario)
{
    g_autofree char *settings = g_strconcat(FAST, scenario.set, NULL);
    scenario.set = settings;
    json_t *result = run_scenario(&scenario);
    ck_assert_str_eq(json_text_at(result, "engine"), "fast");
    return result;
}

static void assert_near(const json_t *fast, const json_t *detailed, const char *path, double share)
{
    double got = json_number_at(fast, path), expected = json_number_at(detailed, path);
    ck_assert_msg(fabs(got - expected) <= share * expected, "%s is %.0f, not %.0f", path, got,
                  expected);
}

/* Eight turns of 100 us of compute, after the launch's 1 us. The first load comes from DRAM, and
 * the others hit L1; none of that is as much as 1 us more. */
START_TEST(a_warp_takes_its_turns_one_after_another)
{
    g_autoptr(json_t) result =
        run_fast((Scenario){ARRAY ON(0, EIGHT(READ "compute 100000\n")), .policy = "ideal"});
    ck_assert_int_ge(number_in(result, "kernel_time_ns"), 801000);
    ck_assert_int_lt(number_in(result, "kernel_time_ns"), 802000);
    assert_result(result, "accesses.local", 8);
}

START_TEST(remote_bytes_are_those_that_miss_l1)
{
    g_autoptr(json_t) result =
        run_fast((Scenario){ARRAY ON(0, EIGHT(READ) "w 0 0x201000:64\n"), .policy = "zero-copy"});
    ck_assert_int_eq(remote_bytes(result, "cpu", "gpu0"), 128);
    ck_assert_int_eq(remote_bytes(result, "gpu0", "cpu"), 64);
    assert_result(result, "allocations.0.accesses.remote_host", 9);
}

/* Each has something that the engine treats apart. The replays run under --check. */
static const struct {
    Scenario scenario;
    double tolerance;
} agreements[] = {
    {{"gen:triad,bytes=8MiB,passes=2", .system = "dgx-h100", .set = "run.oversub=1.5"}, 0.15},
    {{"gen:triad,bytes=2MiB,init=gpu", .system = "dgx-h100", "zero-copy"}, 0.03},
    {{"gen:triad,bytes=2MiB,passes=3", .system = "dgx-h100", "access-counter", "run.gpus=2"}, 0.1},
    {{"gen:triad,bytes=2MiB", .system = "dgx-h100", "interleave-lines", "run.gpus=4"}, 0.1},
    {{"gen:triad,bytes=1MiB", .system = "dgx-h100", "first-touch",
      "run.gpus=4 host.page_size=64KiB policy.scheduler=round-robin"},
     0.25},
    {{"gen:stencil2d,bytes=4MiB,execution=persistent", .system = "dgx-h100", "ideal"}, 0.25},
    {{"gen:matmul,bytes=256KiB", .system = "v100-pcie", "zero-copy"}, 0.15},
    {{"gen:pointer-chase,bytes=256KiB", .system = "dgx-h100"}, 0.1},
    {{"gen:scatter,bytes=8MiB,updates=20000", .system = "rtx3090"}, 0.1},
    {{"gen:producer-consumer,bytes=2MiB,gpus=2,passes=4", .system = "dgx-h100"}, 0.15},
    {{"gen:scan,bytes=4MiB,memory=system", .system = "gh200"}, 0.1},
};

START_TEST(times_and_bytes_agree_with_the_detailed_engine)
{
    g_autoptr(json_t) detailed = run_scenario(&agreements[_i].scenario),
                      fast = run_fast(agreements[_i].scenario);
    assert_near(fast, detailed, "job_time_ns", agreements[_i].tolerance);
    assert_near(fast, detailed, "moved.bytes", agreements[_i].tolerance);
    assert_near(fast, detailed, "accesses.total", 0);
    assert_near(fast, detailed, "gpus.0.ctas", 0);
    assert_near(fast, detailed, "gpus.0.footprint_bytes", 0);
}

START_TEST(access_counters_move_what_is_read_often_and_nothing_else)
{
    Scenario scenario = {.system = "dgx-h100", .policy = "access-counter", .set = "run.gpus=2"};
    const char *const reads[] = {"r 0 0x200000:128:16:128\nwait\n",
                                 "r 0 0x200000:128:4096:128\nwait\n"};
    for (int is_hot = 0; is_hot < 2; is_hot++) {
        g_autofree char *trace =
            g_strdup_printf(ARRAY ON(0, ALL_PAGES) ON(1, "%s" PAUSE PAUSE), reads[is_hot]);
        scenario.trace = trace;
        g_autoptr(json_t) result = run_fast(scenario);
        ck_assert_int_eq(copied_bytes(result, "gpu0", "gpu1") > 0, is_hot);
    }
}

/* As in test_utlb_lock.c, but well past the edge, at which seeds differ threefold. */
START_TEST(the_thrashing_cliff_is_kept)
{
    Scenario rows = {"gen:row-walk,bytes=32MiB,columns=256", "rtx3090",
                     .set = "gpu.memory=16MiB gpu.sms=8"};
    g_autoptr(json_t) locked = run_fast(rows), detailed = run_scenario(&rows);
    rows.set = "gpu.memory=16MiB gpu.sms=8 faults.lock=off";
    g_autoptr(json_t) unlocked = run_fast(rows);
    rows.set = "gpu.memory=40MiB gpu.sms=8";
    g_autoptr(json_t) fitting = run_fast(rows);
    ck_assert_int_gt(number_in(locked, "kernel_time_ns"),
                     5 * number_in(unlocked, "kernel_time_ns"));
    ck_assert_int_gt(number_in(locked, "kernel_time_ns"),
                     10 * number_in(fitting, "kernel_time_ns"));
    assert_near(locked, detailed, "kernel_time_ns", 0.5);
}

START_TEST(ctas_that_do_not_all_fit_take_turns_at_a_grid_barrier)
{
    g_autoptr(GString) trace = g_string_new(ARRAY "kernel k grid=5,1,1 block=32,1,1\n");
    for (int cta = 0; cta < 5; cta += 2)
        g_string_append_printf(trace, "cta %d\nwarp 0\n" READ PAUSE "gridbar\n" PAUSE WRITE, cta);
    g_autoptr(json_t) result =
        run_fast((Scenario){trace->str, .policy = "ideal", .set = "gpu.sms=1 gpu.ctas_per_sm=2"});
    ck_assert(has_warning(result, "took turns"));
    ck_assert_int_eq(number_in(result, "kernel_time_ns") / 100000, 8);
}

START_TEST(what_it_cannot_serve_is_replayed_in_detail_and_says_so)
{
    static const char *const policies[] = {"nvidia-uvm+lru", "belady", "carve", "finepack",
                                           "valkyrie"};
    Scenario scenario = {"gen:triad,bytes=64KiB", .system = "dgx-h100", policies[_i], "run.gpus=2"};
    g_autoptr(json_t) detailed = run_scenario(&scenario);
    scenario.set = FAST "run.gpus=2";
    g_autoptr(json_t) asked_fast = run_scenario(&scenario);
    ck_assert_str_eq(json_text_at(asked_fast, "engine"), "detailed");
    ck_assert(has_warning(asked_fast, "replayed in detail"));
    assert_near(asked_fast, detailed, "time_ns", 0);
}

/* Lines of one page share the fault that the first raised, and each adds an entry to the batch. */
START_TEST(a_fault_is_reported_for_each_line_asked_for)
{
    static const char *const reads[] = {"r 0 0x200000:128\n", "r 0 0x200000:4:3:128\n",
                                        "r 0 0x200000:4:3:4096\n"};
    static const int entries[] = {1, 3, 3}, faults[] = {1, 1, 3};
    g_autofree char *trace = g_strdup_printf(ARRAY ON(0, "%s"), reads[_i]);
    g_autoptr(json_t) result =
        run_fast((Scenario){trace, .policy = "on-touch", .set = "faults.per_page=8"});
    assert_result(result, "faults.gpu", faults[_i]);
    assert_result(result, "faults.fetched", entries[_i]);
}

/* Each of 24 warps reads a page of its own. The lock lets only a few pass before each fault replay,
 * so a summary that forgot which warp asks for what would fault on all pages in one batch. */
START_TEST(warps_meet_the_lock_one_by_one)
{
    g_autoptr(GString) trace = g_string_new(ARRAY "kernel k grid=1,1,1 block=768,1,1\ncta 0\n");
    for (int warp = 0; warp < 24; warp++)
        g_string_append_printf(trace, "warp %d\nr 0 0x%x:128\n", warp, 0x200000 + 4096 * warp);
    Scenario scenario = {trace->str, .policy = "on-touch", .set = "faults.lock_window=5"};
    g_autoptr(json_t) fast = run_fast(scenario);
    assert_result(fast, "faults.gpu_batches", 24 / (1 + 5));
}

/* Eight warps load from a resident page, and then store to one that is not. Had the first stored
 * before the others loaded, the lock would have held those up until the page had come. */
START_TEST(warps_load_before_their_neighbours_store)
{
    g_autoptr(GString) trace =
        g_string_new(ARRAY "alloc 0x400000 4096\nprefetch 0x400000 4096 gpu0\nsync\nkernel k "
                           "grid=1,1,1 block=256,1,1\ncta 0\n");
    for (int warp = 0; warp < 8; warp++)
        g_string_append_printf(trace, "warp %d\nr 0 0x400000:128\nw 8 0x%x:128\n", warp,
                               0x200000 + 128 * warp);
    g_autoptr(json_t) result = run_fast((Scenario){
        trace->str, .policy = "on-touch", .set = "faults.per_page=16 faults.lock_window=1"});
    assert_result(result, "faults.raised", 8);
}

/* A sum over all steps that does not depend on how they are cut. */
static void add_up(const KernelBody *body, const SummaryShape *shape, uint64_t sums[4])
{
    StepReader reader;
    StepCursor cursor = {0};
    ck_assert(step_reader_open(&reader, body, shape, NULL));
    for (uint64_t group = reader.groups; group-- > 0;) {
        ck_assert_uint_eq(step_reader_seek(&reader, &cursor, group, group + 1), group);
        for (;; step_reader_advance(&reader, &cursor)) {
            for (const Touch *touch = cursor.step->touches;
                 touch < cursor.step->touches + cursor.step->touch_count; touch++) {
                sums[0] += touch->accesses;
                sums[1] += touch->lines.sectors;
                sums[2] += hash_mix(span_of(touch->address) + touch->kind) * touch->pages;
            }
            /* The warps of the last, partial CTA do not run as a bundle. */
            Visits visits =
                group + 1 < reader.groups ? step_reader_visits(&reader, &cursor) : (Visits){0};
            for (const Visit *visit = visits.first; visit != visits.end; visit++)
                sums[3] += hash_mix(visit->pages + cursor.step->touches[visit->touch].address +
                                    visit->strand + visit->flags + 256 * (uint64_t)visit->lines);
            if (cursor.step->is_last)
                break;
        }
    }
    step_cursor_clear(&reader, &cursor);
    step_reader_clear(&reader);
}

START_TEST(a_stated_summary_is_what_reading_the_warps_gives)
{
    static const char *const sources[] = {
        "gen:triad,bytes=3000004", "gen:ping-pong,bytes=3000004,passes=1",
        "gen:vector,bytes=3000004", "gen:scan,bytes=3000KiB,ctas=24"};
    g_autoptr(Trace) trace = open_trace(sources[_i]);
    const TraceItem *item = trace_at(trace, 0);
    while (item->kind != ITEM_KERNEL)
        item++;
    KernelBody *body = GSIZE_TO_POINTER((gsize)item->launch.body);
    SummaryShape shape = {6, 1, launch_warps_per_cta(&item->launch), 4, 16 * KIB, 16, false, true};
    uint64_t stated[4] = {0}, read[4] = {0};
    ck_assert(body->state_step);
    add_up(body, &shape, stated);
    body->state_step = NULL;
    add_up(body, &shape, read);
    for (int i = 0; i < 4; i++)
        ck_assert_uint_eq(stated[i], read[i]);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_warp_takes_its_turns_one_after_another);
    tcase_add_test(tests, remote_bytes_are_those_that_miss_l1);
    tcase_add_loop_test(tests, times_and_bytes_agree_with_the_detailed_engine, 0,
                        G_N_ELEMENTS(agreements));
    tcase_add_test(tests, access_counters_move_what_is_read_often_and_nothing_else);
    tcase_add_test(tests, the_thrashing_cliff_is_kept);
    tcase_add_loop_test(tests, a_fault_is_reported_for_each_line_asked_for, 0, 3);
    tcase_add_test(tests, warps_meet_the_lock_one_by_one);
    tcase_add_test(tests, warps_load_before_their_neighbours_store);
    tcase_add_test(tests, ctas_that_do_not_all_fit_take_turns_at_a_grid_barrier);
    tcase_add_loop_test(tests, what_it_cannot_serve_is_replayed_in_detail_and_says_so, 0, 5);
    tcase_add_loop_test(tests, a_stated_summary_is_what_reading_the_warps_gives, 0, 4);
}
