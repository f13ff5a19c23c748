/* What a kernel's trace holds, how threads that wait for each other get on, and what is refused. */
#include "tests/capture/emulator/rig.h"
#include "tests/support/support.h"

#define RUN(rig, statements) ck_assert_msg(rig_run(rig, "", statements), "%s", (rig)->failure)

static char *without_compute(const Rig *rig)
{
    g_autoptr(GRegex) compute = g_regex_new("compute \\d+; ", 0, 0, NULL);
    return g_strchomp(g_regex_replace_literal(compute, rig->ops->str, -1, 0, "", 0, NULL));
}

static const char *const traces[][2] = {
    /* Lanes are rounded out to sectors, and even spacing becomes a stride. */
    {"ld.global.u32 %r1, [%own+4];", "r 0:160;"},
    {"mad.wide.u32 %d1, %i, 256, %words; st.global.u8 [%d1+33], %r1;", "w 32:32:32:256;"},
    {"mad.wide.u32 %d1, %i, 16, %words; ld.v4.u32 {%r1, %r2, %r3, %r4}, [%d1];", "r 0:512;"},
    /* An atomic keeps its bytes, and how many lanes meet at each address. */
    {"red.global.add.u32 [%own], 1;", "a 0:128;"},
    {"red.global.add.u32 [%words+8], 1;", "a 0:32:32:0;"},
    {"min.u32 %r1, %i, 2; mad.wide.u32 %d1, %r1, 64, %words; red.global.add.u64 [%d1], 1;",
     "a 0:32 64:32 128:32:30:0;"},
    /* Only global memory counts, even through a generic address. */
    {".shared .b32 s; cvta.shared.u64 %d1, s; setp.lt.u32 %p1, %i, 8;"
     "selp.b64 %d1, %own, %d1, %p1; st.u32 [%d1], 1; ld.shared.u32 %r1, [s];",
     "w 0:32;"},
    {"ld.global.u32 %r1, [%own]; ld.global.u32 %r2, [%own+128];", "r 0:128; r 128:128;"},
    {"ld.global.u32 %r1, [%own]; mad.wide.u32 %d1, %r1, 4, %words; ld.global.u32 %r2, [%d1];"
     "ld.global.u32 %r3, [%d1+64];",
     "r 0:128; wait; r 0:32; r 64:32;"},
    {"ld.global.u32 %r1, [%own]; setp.ne.u32 %p1, %r1, 0; @%p1 ret; ld.global.u32 %r2, [%words];",
     "r 0:128; wait; r 0:32;"},
    /* Lanes part and meet again, wherever the blocks stand. */
    {"setp.lt.u32 %p1, %i, 8; @%p1 bra rare; met: st.global.u32 [%own+128], 1; ret;"
     "rare: st.global.u32 [%own], 1; bra met;",
     "w 0:32; w 128:128;"},
    {"shr.u32 %r1, %i, 4; again: st.global.u32 [%own], 1; sub.u32 %r1, %r1, 1;"
     "setp.ge.s32 %p1, %r1, 0; @%p1 bra again; bar.sync 0; st.global.u32 [%own], 2;",
     "w 0:128; w 64:64; bar; w 0:128;"},
    {".shared .align 16 .b8 s[512]; mov.u32 %r1, s; mad.lo.u32 %r1, %i, 4, %r1;"
     "cp.async.ca.shared.global [%r1], [%own], 4; cp.async.wait_all;",
     "r 0:128; wait;"},
};

START_TEST(a_warp_leaves_these_ops)
{
    g_autoptr(Rig) rig = rig_new();
    RUN(rig, traces[_i][0]);
    g_autofree char *ops = without_compute(rig);
    ck_assert_str_eq(ops + strlen("[0.0] "), traces[_i][1]);
}

static uint64_t compute_ns(const char *statement, uint32_t threads, uint32_t clock_khz)
{
    g_autoptr(Rig) rig = rig_new();
    g_autoptr(GString) body = g_string_new("mov.b32 %r1, %i; cvt.u64.u32 %d1, %i;");
    for (int i = 0; i < 1000; i++)
        g_string_append(body, statement);
    g_string_append(body, "st.global.b32 [%own], %r1;");
    rig->threads = threads;
    rig->clock_khz = clock_khz;
    RUN(rig, body->str);
    ck_assert_uint_eq(rig->totals.instructions / (threads / WARP_LANES), 1010);
    return rig->totals.compute_ns / (threads / WARP_LANES);
}

/* A dependent multiply-add takes 4 cycles (Jia et al., 2018), and a scheduler issues 1 a cycle. */
START_TEST(compute_follows_latency_then_issue_slots_and_the_clock)
{
    const char *chain = "fma.rn.f32 %r1, %r1, %r1, %r1;";
    ck_assert_double_eq_tol((double)compute_ns(chain, 32, 1000000), 4000, 40);
    ck_assert_double_eq_tol((double)compute_ns(chain, 32, 2000000), 2000, 20);
    ck_assert_double_eq_tol((double)compute_ns(chain, 1024, 1000000), 8000, 80);
    ck_assert_uint_gt(compute_ns("div.rn.f64 %d1, %d1, %d1;", 32, 1000000), 40000);
}

START_TEST(bank_conflicts_are_counted)
{
    static const unsigned strides[][2] = {{0, 1}, {4, 1}, {8, 2}, {128, 32}, {132, 1}};
    g_autoptr(Rig) rig = rig_new();
    g_autofree char *body =
        g_strdup_printf(".shared .align 4 .b8 s[8192]; mad.lo.u32 %%r1, %%i, %u, s;"
                        "ld.shared.u32 %%r2, [%%r1];",
                        strides[_i][0]);
    RUN(rig, body);
    ck_assert_uint_eq(rig->totals.shared_accesses, 1);
    ck_assert_uint_eq(rig->totals.shared_transactions, strides[_i][1]);
}

/* Each thread waits until word 0 is its own number, counted from the last, and then adds 1. */
static const char *const waits[] = {
    "poll: ld.volatile.global.u32 %r2, [%words]; setp.ne.u32 %p1, %r2, %r1; @%p1 bra poll;"
    "red.global.add.u32 [%words], 1;",
    /* It shares its head with an outer loop. */
    "mov.u32 %r3, 0; poll: ld.volatile.global.u32 %r2, [%words]; setp.lt.u32 %p1, %r2, %r1;"
    "@%p1 bra poll; red.global.add.u32 [%words], %r3; add.u32 %r3, %r3, 1;"
    "setp.lt.u32 %p2, %r3, 2; @%p2 bra poll;",
    /* It counts its turns, and only a flag that a branch sets ends it. */
    "mov.u32 %r3, 0; mov.u32 %r4, 0; poll: ld.volatile.global.u32 %r2, [%words];"
    "setp.ne.u32 %p1, %r2, %r1; @%p1 bra on; red.global.add.u32 [%words], 1; mov.u32 %r3, -1;"
    "on: add.u32 %r4, %r4, 1; setp.gt.u32 %p2, %r4, %r3; setp.eq.or.u32 %p2, %r3, 0, %p2;"
    "@%p2 bra poll;",
};

START_TEST(threads_that_wait_let_others_run)
{
    g_autoptr(Rig) rig = rig_new();
    g_autofree char *body = g_strconcat("sub.u32 %r1, 79, %i;", waits[_i], NULL);
    rig->ctas = 2;
    rig->threads = 40;
    rig->most_instructions_per_cta *= 100;
    RUN(rig, body);
    ck_assert_uint_eq(rig->words[0], 80);
}

START_TEST(idle_polls_are_left_out)
{
    g_autoptr(Rig) rig = rig_new();
    rig->ctas = 2;
    RUN(rig, "setp.lt.u32 %p1, %i, 32; @%p1 bra poll; mov.u32 %r1, 0;"
             "draw: atom.global.add.u32 %r1, [%words+64], 1; setp.lt.u32 %p1, %r1, 3200;"
             "@%p1 bra draw; st.global.u32 [%words], 1; ret;"
             "poll: ld.volatile.global.u32 %r1, [%words]; setp.eq.u32 %p1, %r1, 0; @%p1 bra poll;");
    g_auto(GStrv) between_reads = g_strsplit(rig->ops->str, "r 0:32", -1);
    ck_assert_uint_le(g_strv_length(between_reads), 4);
}

START_TEST(ctas_that_draw_tickets_share_the_work)
{
    g_autoptr(Rig) rig = rig_new();
    rig->ctas = 4;
    rig->threads = 1;
    RUN(rig, "draw: atom.global.add.u32 %r1, [%words+64], 1; setp.ge.u32 %p1, %r1, 100; @%p1 ret;"
             "red.global.add.u32 [%own], 1; bra draw;");
    for (int cta = 0; cta < 4; cta++)
        ck_assert_uint_eq(rig->words[cta], 25);
}

START_TEST(a_ctas_warps_start_together)
{
    g_autoptr(Rig) rig = rig_new();
    rig->threads = 256;
    RUN(rig, "ld.global.u32 %r1, [%words]; mov.u32 %r2, 0; sum: add.u32 %r1, %r1, 1;"
             "st.global.u32 [%words], %r1; add.u32 %r2, %r2, 1; setp.lt.u32 %p1, %r2, 9;"
             "@%p1 bra sum;");
    ck_assert_uint_eq(rig->words[0], 9);
}

#define SOME_WORK                                                                                  \
    "mov.u32 %r1, %i; mov.u32 %r2, 0; work: mad.lo.u32 %r1, %r1, 69069, 1; add.u32 %r2, %r2, 1;"   \
    "setp.lt.u32 %p1, %r2, 500; @%p1 bra work;"

static const struct {
    const char *statements;
    bool may_share;
} grids[] = {
    {SOME_WORK "st.global.u32 [%own], %r1;", true},
    /* Each CTA reads what the one before it wrote. */
    {SOME_WORK "ld.global.u32 %r3, [%own]; add.u32 %r1, %r1, %r3; st.global.u32 [%own+128], %r1;",
     false},
    {SOME_WORK "atom.global.add.u32 %r3, [%words], 1; mad.wide.u32 %d1, %r3, 4, %words;"
               "st.global.u32 [%d1+4], %r1;",
     false},
};

START_TEST(more_cores_change_nothing)
{
    g_autoptr(Rig) alone = rig_new();
    g_autoptr(Rig) shared = rig_new();
    alone->ctas = shared->ctas = 500;
    shared->cores = 3;
    RUN(alone, grids[_i].statements);
    RUN(shared, grids[_i].statements);
    ck_assert(!memcmp(alone->words, shared->words, sizeof alone->words));
    ck_assert(g_string_equal(alone->ops, shared->ops));
    ck_assert_uint_eq(alone->totals.instructions, shared->totals.instructions);
    if (grids[_i].may_share)
        ck_assert_uint_gt(shared->totals.concurrent_ctas, 400);
}

static const char *const failures[][2] = {
    {"\nwgmma.fence.sync.aligned;", "PTX line 5: the instruction wgmma.fence.sync.aligned is not"},
    {"add.sideways.u32 %r1, %r1, 1;", ".sideways is not known there"},
    {"add.u32 %r1, %r1, %nothing;", "%nothing"},
    {"ld.global.u32 %r1, [%own+262020];", "thread 31 of CTA 0 reads 4 bytes out of bounds"},
    {"ld.global.u64 %d1, [%own];", "thread 1 of CTA 0 uses the misaligned address 0x100004"},
    {".shared .b32 s[4]; st.shared.u32 [s+65536], 1;", "shared memory"},
    {".local .b32 l[4]; st.local.u32 [l+65536], 1;", "local memory"},
    {"shr.u32 %r1, %i, 5; bar.sync %r1;", "wait for ever, at barriers"},
    {"again: st.global.u32 [%own], %r1; add.u32 %r1, %r1, 1; bra again;", "raise --cta-limit"},
    {"again: bar.sync 0; add.u32 %r1, %r1, 2; setp.ne.u32 %p1, %r1, 1; @%p1 bra again;",
     "--cta-limit"},
    {"again: ld.volatile.u32 %r1, [%own]; setp.eq.u32 %p1, %r1, 0; @%p1 bra again;", "it stalls"},
    {"trap;", "it traps"},
    {"call endless;", "deep"},
};

START_TEST(a_failure_says_where_and_why)
{
    g_autoptr(Rig) rig = rig_new();
    rig->threads = 64;
    ck_assert(!rig_run(rig, ".func endless() { call endless; ret; }", failures[_i][0]));
    assert_contains(rig->failure, failures[_i][1]);
}

START_TEST(an_unknown_instruction_matters_only_if_it_runs)
{
    g_autoptr(Rig) rig = rig_new();
    RUN(rig, "setp.eq.u32 %p1, %i, 99; @%p1 tcgen05.fence::after_thread_sync;"
             "st.global.u32 [%own], 1;");
    ck_assert_uint_eq(rig->words[31], 1);
}

START_TEST(lanes_out_of_bounds_can_be_skipped)
{
    g_autoptr(Rig) rig = rig_new();
    rig->skips_out_of_bounds = true;
    rig->words[0] = 9;
    RUN(rig, "ld.global.u32 %r1, [%own+-8]; add.u32 %r1, %r1, 1; st.global.u32 [%own], %r1;");
    ck_assert_uint_eq(rig->totals.skipped_lanes, 2);
    ck_assert(rig->words[1] == 1 && rig->words[2] == 10);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_warp_leaves_these_ops, 0, G_N_ELEMENTS(traces));
    tcase_add_test(tests, compute_follows_latency_then_issue_slots_and_the_clock);
    tcase_add_loop_test(tests, bank_conflicts_are_counted, 0, 5);
    tcase_add_loop_test(tests, threads_that_wait_let_others_run, 0, G_N_ELEMENTS(waits));
    tcase_add_test(tests, idle_polls_are_left_out);
    tcase_add_test(tests, ctas_that_draw_tickets_share_the_work);
    tcase_add_test(tests, a_ctas_warps_start_together);
    tcase_add_loop_test(tests, more_cores_change_nothing, 0, G_N_ELEMENTS(grids));
    tcase_add_loop_test(tests, a_failure_says_where_and_why, 0, G_N_ELEMENTS(failures));
    tcase_add_test(tests, an_unknown_instruction_matters_only_if_it_runs);
    tcase_add_test(tests, lanes_out_of_bounds_can_be_skipped);
}
