/* What policies are told of kernels and of the future, on a program small enough to read. */
#include "tests/support/replays.h"

static const char program[] = "umtrace 1\nalloc 0x200000 0x400000 name=x\n"
                              "alloc 0x600000 0x10000 name=y\n"
                              "kernel first grid=2,1,1 block=32,1,1\n"
                              "cta 0\nwarp 0\nr 0 0x200000:8192\nw 1 0x600000:128\n"
                              "cta 1\nwarp 0\nr 0 0x400080:128\na 2 0x603000:4\n"
                              "kernel second grid=1,1,1 block=32,1,1\n"
                              "cta 0\nwarp 0\nr 0 0x200000:4 0x208000:4 0x20b000:4\n";

static void check_touches(UmsimContext *context)
{
    ck_assert_str_eq(umsim_kernel(context, 1)->name, "second");
    ck_assert_ptr_null(umsim_kernel(context, 2));
    const UmsimTouch *x = umsim_kernel_touches(context, 0), *y = x->next;
    ck_assert_str_eq(x->allocation->name, "x");
    ck_assert_uint_eq(x->range_count, 2);
    ck_assert_uint_eq(x->ranges[1].address, 0x400080);
    ck_assert_uint_eq(x->read_bytes, 8192 + 128);
    ck_assert_uint_eq(x->page_bytes, 3 * 4 * KIB);
    ck_assert_uint_eq(x->lines, 64 + 1);
    ck_assert_uint_eq(y->written_bytes, 128 + 4);
    ck_assert_uint_eq(y->atomics, 1);
    ck_assert_ptr_null(y->next);
    UmsimBlock *block = umsim_touched_block(context, x, NULL);
    ck_assert_uint_eq(umsim_touched_pages(context, x, block, false).words[0], 3);
    ck_assert(!umsim_pages_any(umsim_touched_pages(context, x, block, true)));
    block = umsim_touched_block(context, x, block);
    ck_assert_uint_eq(umsim_block_address(block), 0x400000);
    ck_assert_ptr_null(umsim_touched_block(context, x, block));
    const UmsimTouch *of_cta = umsim_cta_touches(context, 0, 1, 1);
    ck_assert_uint_eq(of_cta->read_bytes, 128);
    ck_assert_uint_eq(of_cta->next->ranges[0].address, 0x603000);
    ck_assert_uint_eq(umsim_kernel_touches(context, 1)->scattered, 1);
    umsim_count(context, 0, 1);
}

static void check_future(UmsimContext *context, const UmsimKernelEvent *event)
{
    UmsimBlock *block = umsim_block_at(context, 0x200000);
    if (event->kernel->index == 0) {
        ck_assert_uint_lt(umsim_next_use(context, block, 1), 5);
    } else {
        ck_assert_uint_eq(umsim_next_use(context, block, 0), 5);
        ck_assert_uint_eq(umsim_next_use(context, block, 1), UMSIM_NEVER);
        ck_assert_uint_eq(umsim_use(context, 7)->page, 11);
        ck_assert(umsim_use(context, 4)->is_over && !umsim_use(context, 5)->is_over);
        ck_assert_ptr_null(umsim_use(context, 8));
    }
    umsim_count(context, 0, 1);
}

static void prefetch_nothing(UmsimContext *context G_GNUC_UNUSED, UmsimFault *fault G_GNUC_UNUSED)
{
}

#define PROBE(...)                                                                                 \
    .trace = program, .set = "policy.prefetch=probe", .plugin = &(UmsimPolicy)                     \
    {                                                                                              \
        UMSIM_POLICY_HEADER, .name = "probe", .summary = "Looks", .prefetch = prefetch_nothing,    \
                             .counters = (const char *const[]){"looks", NULL}, __VA_ARGS__         \
    }

START_TEST(kernels_and_ctas_have_their_ranges)
{
    g_autoptr(json_t) result = RUN(PROBE(.start = check_touches, .needs = UMSIM_NEEDS_COMPILER));
    assert_result(result, "counters.probe.looks", 1);
}

START_TEST(uses_are_ticked_off_as_they_pass)
{
    g_autoptr(json_t) result = RUN(PROBE(.on_launch = check_future, .needs = UMSIM_NEEDS_FUTURE));
    assert_result(result, "counters.probe.looks", 2);
}

static void peek(UmsimContext *context)
{
    umsim_kernel_touches(context, 0);
}

START_TEST(an_undeclared_need_is_refused)
{
    g_autofree char *message =
        refusal_of_scenario(&(Scenario){PROBE(.start = peek)}, SIM_ERROR_INPUT);
    assert_contains(message, "UMSIM_NEEDS_COMPILER");
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, kernels_and_ctas_have_their_ranges);
    tcase_add_test(tests, uses_are_ticked_off_as_they_pass);
    tcase_add_test(tests, an_undeclared_need_is_refused);
}
