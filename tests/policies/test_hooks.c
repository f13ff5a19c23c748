/* When the hooks of a plug-in run, and what their calls do to the replay. */
#include "tests/support/replays.h"
#include "tests/support/scripts.h"

static void prefetch_nothing(UmsimContext *context G_GNUC_UNUSED, UmsimFault *fault G_GNUC_UNUSED)
{
}

/* A policy with these fields, in the role of the prefetcher. */
#define PROBE(...)                                                                                 \
    (&(UmsimPolicy){UMSIM_POLICY_HEADER, .name = "probe", .summary = "",                           \
                    .prefetch = prefetch_nothing, __VA_ARGS__})
#define WITH_PROBE "policy.prefetch=probe "

static void count_at_finish(UmsimContext *context)
{
    umsim_count(context, 0, 42);
}

static void fail_at_finish(UmsimContext *context)
{
    umsim_fail(context, "the books do not balance");
}

START_TEST(finish_runs_once_before_the_result_is_made)
{
    g_autoptr(json_t) result = RUN(ARRAY ON(0, READ), .set = WITH_PROBE,
                                   .plugin = PROBE(.counters = (const char *const[]){"late", NULL},
                                                   .finish = count_at_finish));
    assert_result(result, "counters.probe.late", 42);
    g_autofree char *message =
        refusal_of_scenario(&(Scenario){ARRAY ON(0, READ), .set = WITH_PROBE,
                                        .plugin = PROBE(.finish = fail_at_finish)},
                            SIM_ERROR_RUN);
    assert_contains(message, "policy probe: the books do not balance");
}

#define CHARGE_A_MILLISECOND(hook, Event)                                                          \
    static void charge_in_##hook(UmsimContext *context, const Event *event G_GNUC_UNUSED)          \
    {                                                                                              \
        umsim_charge_time(context, PS_PER_MS);                                                     \
    }

CHARGE_A_MILLISECOND(on_batch, UmsimBatch)
CHARGE_A_MILLISECOND(on_frame, UmsimFrameEvent)
CHARGE_A_MILLISECOND(on_move, UmsimMove)
CHARGE_A_MILLISECOND(on_launch, UmsimKernelEvent)
CHARGE_A_MILLISECOND(on_free, UmsimAllocation)

/* The CPU's set-up moves the page too, but is not part of the job. */
START_TEST(time_charged_in_a_notification_delays_whoever_waits)
{
    const UmsimPolicy *probes[] = {
        PROBE(.on_batch = charge_in_on_batch), PROBE(.on_frame = charge_in_on_frame),
        PROBE(.on_move = charge_in_on_move), PROBE(.on_launch = charge_in_on_launch),
        PROBE(.on_free = charge_in_on_free)};
    const char *trace = "umtrace 1\nalloc 0x200000 4096\nhost w 0x200000 4096\n" ON(
        0, READ) "free 0x200000\n" ON(0, "compute 1\n");
    /* Freeing the page empties its frame, which is a second event of that frame. The second kernel
     * keeps the free inside the job. */
    const int64_t charges[] = {1, 2, 1, 2, 1};
    g_autoptr(json_t) free_of_charge = RUN(trace, .set = WITH_PROBE, .plugin = PROBE());
    g_autoptr(json_t) charged = RUN(trace, .set = WITH_PROBE, .plugin = probes[_i]);
    assert_result(charged, "job_time_ns",
                  number_in(free_of_charge, "job_time_ns") + charges[_i] * 1000000);
}

static void fetch_next_page_slowly(UmsimContext *context, const UmsimAccess *access)
{
    if (access->page)
        return;
    umsim_charge_time(context, PS_PER_MS);
    umsim_act(context, UMSIM_MOVE, access->block, umsim_pages_range(1, 2), access->requester);
}

/* The page that the policy fetches is not there after 0.2 ms, but it is after 1.6. */
START_TEST(time_charged_where_nobody_waits_delays_later_actions)
{
    const UmsimPolicy *probe = PROBE(.on_access = fetch_next_page_slowly);
    g_autoptr(json_t) soon =
        RUN(ARRAY ON(0, READ PAUSE "r 0 0x201000:4\n"), .set = WITH_PROBE, .plugin = probe);
    g_autoptr(json_t) late =
        RUN(ARRAY ON(0, READ EIGHT(PAUSE) "r 0 0x201000:4\n"), .set = WITH_PROBE, .plugin = probe);
    assert_result(soon, "faults.gpu", 2);
    assert_result(late, "faults.gpu", 1);
    assert_result(late, "driver.policy_ns", 1000000);
}

static void move_a_block_to_each_gpu(UmsimContext *context, const UmsimKernelEvent *launch)
{
    (void)launch;
    uint64_t address = 0;
    UMSIM_FOR_EACH_PROCESSOR (gpu, umsim_machine(context)->gpus) {
        UmsimBlock *block = umsim_block_at(context, address += UMSIM_BLOCK_BYTES);
        umsim_act(context, UMSIM_MOVE, block, umsim_paged(block), gpu);
    }
}

/* Each move costs its thread 1 ms, and the host looks after 1.5 ms. */
START_TEST(each_gpu_has_its_own_thread_for_actions)
{
    g_autoptr(json_t) result =
        RUN("umtrace 1\nalloc 0x200000 0x800000\nhost w 0x200000 0x800000\n" ON(
                0, "") "idle 1500000\n" ON(3, "r 0 0x800000:128\n"),
            .set = WITH_PROBE PEERS "cost.block=1ms",
            .plugin = PROBE(.on_launch = move_a_block_to_each_gpu));
    assert_result(result, "faults.raised", 0);
}

/* The first block's move to gpu0 waits behind another, while gpu1's thread is idle. */
static void move_there_and_on(UmsimContext *context, const UmsimKernelEvent *launch)
{
    (void)launch;
    bool *has_run = umsim_state(context);
    if (*has_run)
        return;
    *has_run = true;
    UmsimBlock *first = umsim_block_at(context, 0x200000),
               *other = umsim_block_at(context, 0x400000);
    umsim_act(context, UMSIM_MOVE, other, umsim_paged(other), UMSIM_GPU(0));
    umsim_act(context, UMSIM_MOVE, first, umsim_paged(first), UMSIM_GPU(0));
    umsim_act(context, UMSIM_MOVE, first, umsim_paged(first), UMSIM_GPU(1));
}

START_TEST(actions_on_a_block_keep_their_order_across_threads)
{
    g_autoptr(json_t) result =
        RUN("umtrace 1\nalloc 0x200000 0x400000\nhost w 0x200000 0x400000\n" ON(
                0, "") "idle 2000000\n" ON(1, READ),
            .set = WITH_PROBE PEERS,
            .plugin = PROBE(.state_bytes = sizeof(bool), .on_launch = move_there_and_on));
    assert_result(result, "faults.raised", 0);
    ck_assert_int_eq(copied_bytes(result, "gpu0", "gpu1"), UMSIM_BLOCK_BYTES);
}

static void throttle_first_fault_of_each(UmsimContext *context, UmsimFault *fault)
{
    UmsimProcessors *throttled = umsim_state(context);
    if (!(*throttled & UMSIM_ONLY(fault->requester)))
        fault->throttled = fault->pages;
    *throttled |= UMSIM_ONLY(fault->requester);
}

/* The warp's five lines are five entries for one page. */
START_TEST(throttled_faults_are_counted_as_buffer_entries)
{
    g_autoptr(json_t) result = RUN(ARRAY ON(0, "r 0 0x200000:32:5:256\n"),
                                   .set = "policy.thrashing=probe faults.per_page=16",
                                   .plugin = PROBE(.state_bytes = sizeof(UmsimProcessors),
                                                   .throttle = throttle_first_fault_of_each));
    assert_result(result, "faults.throttled", 5);
    assert_result(result, "faults.cpu_throttled", 1);
}

/* The CPU's first fault and the GPU's each look up one page. Only the GPU's is within the job. */
START_TEST(a_policy_pays_for_the_table_entries_that_it_reads)
{
    const char *trace = "umtrace 1\nalloc 0x200000 4096\nhost w 0x200000 4096\n" ON(0, READ);
    g_autoptr(json_t) unpaid =
        RUN(trace, .policy = "bolosky", .set = "gpu.page_size=4KiB cost.policy_step=0ns");
    g_autoptr(json_t) paid =
        RUN(trace, .policy = "bolosky", .set = "gpu.page_size=4KiB cost.policy_step=1ms");
    ck_assert_int_eq(number_in(paid, "job_time_ns") - number_in(unpaid, "job_time_ns"), 1000000);
}

static void move_there_and_on_first(UmsimContext *context, const UmsimKernelEvent *launch)
{
    move_there_and_on(context, launch);
    umsim_hold_launch(context);
}

START_TEST(a_held_launch_waits_for_an_action_that_its_thread_passed_over)
{
    g_autoptr(json_t) result =
        RUN("umtrace 1\nalloc 0x200000 0x400000\nhost w 0x200000 0x400000\n" ON(1, READ),
            .set = WITH_PROBE PEERS "cost.block=1ms",
            .plugin = PROBE(.state_bytes = sizeof(bool), .on_launch = move_there_and_on_first));
    assert_result(result, "faults.raised", 0);
}

static void pin_for_all(UmsimContext *context, UmsimFault *fault)
{
    fault->pinned = fault->pages;
    fault->sharers = fault->requester == UMSIM_CPU ? 0 : umsim_machine(context)->gpus;
}

START_TEST(the_sharers_of_a_pinned_page_are_mapped_with_it)
{
    g_autoptr(json_t) result =
        RUN(ARRAY ON(0, READ) ON(1, READ), .policy = "on-touch",
            .set = PEERS "policy.migration=probe", .plugin = PROBE(.migrate = pin_for_all));
    assert_result(result, "faults.gpu", 1);
    ck_assert_int_eq(remote_bytes(result, "gpu0", "gpu1"), 128);
}

static void duplicate_then_mirror(UmsimContext *context G_GNUC_UNUSED, UmsimFault *fault)
{
    fault->duplicate = fault->pages;
    fault->mirror = fault->requester == UMSIM_CPU ? (UmsimPages){0} : fault->writes;
}

/* Nothing would bring the host's copy up to date, so the CPU must fetch the page again. */
START_TEST(mirroring_a_duplicate_drops_the_hosts_copy)
{
    g_autoptr(json_t) result =
        RUN(ARRAY ON(0, READ) ON(0, WRITE) "host r 0x200000 4\n", .policy = "on-touch",
            .set = "policy.replication=probe", .plugin = PROBE(.replicate = duplicate_then_mirror));
    assert_result(result, "migration.d2h.bytes", 4096);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_held_launch_waits_for_an_action_that_its_thread_passed_over);
    tcase_add_test(tests, the_sharers_of_a_pinned_page_are_mapped_with_it);
    tcase_add_test(tests, mirroring_a_duplicate_drops_the_hosts_copy);
    tcase_add_test(tests, a_policy_pays_for_the_table_entries_that_it_reads);
    tcase_add_test(tests, throttled_faults_are_counted_as_buffer_entries);
    tcase_add_test(tests, each_gpu_has_its_own_thread_for_actions);
    tcase_add_test(tests, actions_on_a_block_keep_their_order_across_threads);
    tcase_add_loop_test(tests, time_charged_in_a_notification_delays_whoever_waits, 0, 5);
    tcase_add_test(tests, time_charged_where_nobody_waits_delays_later_actions);
    tcase_add_test(tests, finish_runs_once_before_the_result_is_made);
}
