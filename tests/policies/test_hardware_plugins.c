/* What a plug-in needs to describe hardware: origins, prefetched translations, sizes on the wire,
 * and figures of its own. */
#include "tests/support/replays.h"
#include "tests/support/scripts.h"

#define PROBE(...)                                                                                 \
    (&(UmsimPolicy){UMSIM_POLICY_HEADER, .name = "probe", .summary = "", __VA_ARGS__})
#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

enum { RIGHT, WRONG };

static void judge(UmsimContext *context, UmsimOrigin origin)
{
    bool is_right = origin.is_known && origin.writes && origin.launch == 1 && origin.pc == 0x48 &&
                    origin.cta == 5 && origin.warp == 2 && origin.sm < 4;
    umsim_count(context, is_right ? RIGHT : WRONG, 1);
}

static void judge_access(UmsimContext *context, const UmsimAccess *access)
{
    judge(context, access->origin);
}

static void judge_fault(UmsimContext *context, UmsimFault *fault)
{
    if (fault->requester != UMSIM_CPU)
        judge(context, fault->origin);
}

static void judge_request(UmsimContext *context, UmsimRequest *request)
{
    judge(context, request->origin);
}

static void judge_translation(UmsimContext *context, UmsimTranslation *translation)
{
    judge(context, translation->origin);
}

START_TEST(each_event_names_its_instruction)
{
    const UmsimPolicy *probe =
        PROBE(.counters = NAMES("right", "wrong"), .on_access = _i % 4 ? NULL : judge_access,
              .prefetch = judge_fault, .send = judge_request, .translate = judge_translation);
    static const char *const roles[] = {"prefetch", "prefetch", "link", "translation"};
    g_autofree char *set = g_strdup_printf("policy.%s=probe faults.service=%s", roles[_i % 4],
                                           _i < 4 ? "batches" : "singly");
    g_autoptr(json_t) result = RUN(
        ARRAY ON(0, "") "kernel k grid=8,1,1 block=128,1,1\ncta 5\nwarp 2\nw 0x48 0x200000:128\n",
        NULL, _i % 4 == 2 ? "zero-copy" : "on-touch", set, probe);
    ck_assert_int_ge(number_in(result, "counters.probe.right"), _i % 4 ? 1 : 2);
    assert_result(result, "counters.probe.wrong", 0);
}

static void prefetch_next(UmsimContext *context, UmsimTranslation *miss)
{
    if (miss->stage == UMSIM_MISSED_LAST_TLB)
        umsim_count(context, 0,
                    umsim_prefetch_translation(context, miss->gpu, miss->sm,
                                               miss->address + miss->entry_bytes));
}

static json_t *run_prefetching(const char *trace, const char *set)
{
    g_autofree char *all =
        g_strconcat("gpu.page_size=4KiB tlb.walk_step=1us tlb.walkers=1 ", set, NULL);
    return RUN(trace, NULL, "ideal", all,
               PROBE(.counters = NAMES("started"), .translate = prefetch_next));
}

#define NEXT "r 0 0x201000:128\nwait\n"
#define PREFETCHING "policy.translation=probe"

START_TEST(a_prefetched_translation_spares_a_walk_once_it_has_arrived)
{
    g_autoptr(json_t) plain = run_prefetching(ARRAY ON(0, READ PAUSE NEXT), "");
    g_autoptr(json_t) timely = run_prefetching(ARRAY ON(0, READ PAUSE NEXT), PREFETCHING);
    /* The prefetch takes the one walker first, and the five levels with it. */
    assert_result(timely, "tlb.walks", 2);
    assert_result(timely, "tlb.l2_misses", 1);
    assert_result(plain, "tlb.l2_misses", 2);
}

static void prefetch_at_launch(UmsimContext *context, const UmsimKernelEvent *event G_GNUC_UNUSED)
{
    for (unsigned sm = 0; sm < 4; sm++)
        umsim_count(context, 0, umsim_prefetch_translation(context, UMSIM_GPU(0), sm, 0x201000));
    umsim_count(context, 1, umsim_prefetch_translation(context, UMSIM_GPU(0), 0, 0x40000000));
}

/* The walk of one step starts with the second launch, and its load 1000 ns later. */
START_TEST(a_lookup_waits_for_a_prefetch_that_is_under_way)
{
    g_autofree char *set = g_strdup_printf(
        "gpu.page_size=4KiB policy.prefetch=probe tlb.walk_step=%s", _i ? "3us" : "500ns");
    g_autoptr(json_t) result = RUN(ARRAY ON(0, READ) ON(0, NEXT), NULL, "ideal", set,
                                   PROBE(.counters = NAMES("mapped", "unmapped"),
                                         .prefetch = judge_fault, .on_launch = prefetch_at_launch));
    assert_result(result, "counters.probe.mapped", 1);
    assert_result(result, "counters.probe.unmapped", 0);
    assert_result(result, "kernels.1.time_ns", (_i ? 3000 : 1000 + 10) + 301);
}

static void halve_request(UmsimContext *context G_GNUC_UNUSED, UmsimRequest *request)
{
    request->wire_bytes = request->bytes / 2;
}

static void halve_copy(UmsimContext *context G_GNUC_UNUSED, UmsimCopy *copy)
{
    copy->wire_bytes = copy->bytes / 2;
}

/* PCIe takes 8 ns for a line, and 256 ns for a page. */
START_TEST(less_on_the_wire_takes_less_time_and_the_same_memory)
{
    const char *policy = _i ? "on-touch" : "zero-copy";
    g_autoptr(json_t) whole = RUN(ARRAY ON(0, READ), .policy = policy);
    g_autoptr(json_t) halved =
        RUN(ARRAY ON(0, READ), NULL, policy, "policy.link=probe",
            _i ? PROBE(.size_copy = halve_copy) : PROBE(.send = halve_request));
    assert_result(halved, "kernel_time_ns", number_in(whole, "kernel_time_ns") - (_i ? 128 : 4));
    assert_result(halved, "energy.host_memory_nj", number_in(whole, "energy.host_memory_nj"));
    assert_result(halved, "moved.bytes", number_in(whole, "moved.bytes"));
}

static void inflate_copy(UmsimContext *context G_GNUC_UNUSED, UmsimCopy *copy)
{
    copy->wire_bytes = UINT64_MAX;
}

START_TEST(an_impossible_size_names_the_policy)
{
    g_autofree char *message =
        refusal_of_scenario(&(Scenario){ARRAY ON(0, READ), NULL, "on-touch", "policy.link=probe",
                                        PROBE(.size_copy = inflate_copy)},
                            SIM_ERROR_RUN);
    assert_contains(message, "policy probe: 4096 bytes cannot take");
}

static void declare_table(UmsimContext *context)
{
    umsim_declare_storage(context, 100);
}

static void report_access(UmsimContext *context, const UmsimAccess *access)
{
    umsim_count_on(context, access->requester, 0, 1);
    umsim_sample(context, 0, access->page + 1);
    umsim_charge_energy(context, 1000);
}

static void prefetch_nothing(UmsimContext *context G_GNUC_UNUSED, UmsimFault *fault G_GNUC_UNUSED)
{
}

START_TEST(a_policy_reports_its_own_figures_after_the_warm_up)
{
#define THREE ARRAY ON(0, ALL_PAGES) ON(1, ALL_PAGES) ON(0, READ), NULL, "ideal"
    g_autoptr(json_t) plain = RUN(THREE, .set = "run.warmup=1");
    g_autoptr(json_t) result = RUN(THREE, "run.warmup=1 policy.prefetch=probe",
                                   PROBE(.gpu_counters = NAMES("seen"), .histograms = NAMES("page"),
                                         .start = declare_table, .prefetch = prefetch_nothing,
                                         .on_access = report_access));
    assert_result(result, "gpus.0.counters.probe.seen", 1);
    assert_result(result, "gpus.1.counters.probe.seen", 512);
    assert_result(result, "counters.probe.seen", 513);
    assert_result(result, "energy.total_nj", number_in(plain, "energy.total_nj") + 513);
    assert_result(result, "storage_bytes.probe", 13);
    assert_result(result, "histograms.probe.page.most", 512);
    assert_result(result, "histograms.probe.page.mean", 256);
    ck_assert_double_eq_tol(json_number_at(result, "histograms.probe.page.median"), 256, 1.5);
    ck_assert_double_eq_tol(json_number_at(result, "histograms.probe.page.p90"), 461, 1.5);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, each_event_names_its_instruction, 0, 8);
    tcase_add_test(tests, a_prefetched_translation_spares_a_walk_once_it_has_arrived);
    tcase_add_loop_test(tests, a_lookup_waits_for_a_prefetch_that_is_under_way, 0, 2);
    tcase_add_loop_test(tests, less_on_the_wire_takes_less_time_and_the_same_memory, 0, 2);
    tcase_add_test(tests, an_impossible_size_names_the_policy);
    tcase_add_test(tests, a_policy_reports_its_own_figures_after_the_warm_up);
}
