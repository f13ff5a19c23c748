/* What accord must conclude about programs whose best treatment is known. */
#include "tests/support/replays.h"

#define H100 .system = "dgx-h100"
#define FIRST UINT64_C(0x10000000)
#define SECOND UINT64_C(0x20000000)

static GString *program_with(uint64_t first_bytes, uint64_t second_bytes)
{
    GString *text = g_string_new("umtrace 1\n");
    const AddressRange arrays[] = {{FIRST, first_bytes}, {SECOND, second_bytes}};
    for (const AddressRange *array = arrays; array < arrays + 2 && array->bytes; array++)
        g_string_append_printf(text,
                               "alloc %" PRIu64 " %" PRIu64 "\nhost w %" PRIu64 " %" PRIu64 "\n",
                               array->address, array->bytes, array->address, array->bytes);
    return text;
}

/* Launches in which each CTA reads or writes 16 KiB of its own, a KiB at a time. */
static void add_sweeps(GString *text, char op, uint64_t address, uint64_t bytes, int passes,
                       int gpu)
{
    for (int pass = 0; pass < passes; pass++) {
        g_string_append_printf(text, "kernel sweep grid=%" PRIu64 ",1,1 block=1024,1,1 gpu=%d\n",
                               bytes / (16 * KIB), gpu);
        for (uint64_t cta = 0; cta < bytes / (16 * KIB); cta++) {
            g_string_append_printf(text, "cta %" PRIu64 "\n", cta);
            for (uint64_t warp = 0; warp < 16; warp++)
                g_string_append_printf(text, "warp %" PRIu64 "\n%c 0 %" PRIu64 ":1024\n", warp, op,
                                       address + (cta * 16 + warp) * KIB);
        }
        g_string_append(text, "sync\n");
    }
}

static double job_ns(const char *trace, const char *policy, const char *set)
{
    g_autoptr(json_t) result = RUN(H100, .trace = trace, .policy = policy, .set = set);
    return json_number_at(result, "job_time_ns");
}

START_TEST(a_reused_array_that_fits_crosses_the_link_once)
{
    g_autoptr(GString) text = program_with(16 * MIB, 0);
    add_sweeps(text, 'r', FIRST, 16 * MIB, 6, 0);
    g_autoptr(json_t) result = RUN(H100, .trace = text->str, .policy = "accord");
    assert_result(result, "migration.h2d.bytes", 16 * MIB);
    assert_result(result, "evictions.count", 0);
    ck_assert_int_lt(number_in(result, "accesses.remote_host"),
                     number_in(result, "accesses.total") / 3);
    ck_assert_double_lt(json_number_at(result, "job_time_ns"),
                        job_ns(text->str, "nvidia-uvm", NULL));
}
END_TEST

/* 8192 reads of 32 bytes cost far less than moving 32 MiB. */
START_TEST(a_sparsely_read_table_stays_on_the_host)
{
    g_autoptr(json_t) result =
        RUN(H100, .trace = "gen:scan,bytes=32MiB,order=random,touches=8192", .policy = "accord");
    assert_result(result, "migration.h2d.bytes", 0);
    assert_result(result, "faults.gpu", 0);
}
END_TEST

/* As few requests, but each one waits for the last: 1.2 us instead of 0.35. */
START_TEST(a_chain_of_dependent_loads_earns_a_move)
{
    const char *chain = "gen:pointer-chase,bytes=8MiB,node_bytes=1KiB";
    g_autoptr(json_t) result = RUN(H100, .trace = chain, .policy = "accord");
    assert_result(result, "migration.h2d.bytes", 8 * MIB);
    ck_assert_double_lt(json_number_at(result, "job_time_ns"),
                        0.6 * job_ns(chain, "zero-copy", NULL));
}
END_TEST

/* The best plan keeps eight of the twelve blocks, and reads four remotely; LRU refetches all. */
START_TEST(a_loop_over_more_than_fits_does_not_thrash)
{
    g_autoptr(GString) text = program_with(24 * MIB, 0);
    add_sweeps(text, 'r', FIRST, 24 * MIB, 12, 0);
    g_autoptr(json_t) result =
        RUN(H100, .trace = text->str, .policy = "accord", .set = "gpu.memory=16MiB");
    ck_assert_int_le(number_in(result, "evictions.count"), 3);
    ck_assert_int_lt(number_in(result, "accesses.remote_host"),
                     number_in(result, "accesses.total") / 2);
}
END_TEST

START_TEST(when_the_program_moves_on_the_old_array_gives_way)
{
    const char *set = "gpu.memory=22MiB";
    g_autoptr(GString) text = program_with(16 * MIB, 16 * MIB);
    add_sweeps(text, 'r', FIRST, 16 * MIB, 5, 0);
    add_sweeps(text, 'r', SECOND, 16 * MIB, 14, 0);
    g_string_append(text, "mark settled\n");
    add_sweeps(text, 'r', SECOND, 16 * MIB, 1, 0);
    g_autoptr(json_t) result = RUN(H100, .trace = text->str, .policy = "accord", .set = set);
    assert_result(result, "evictions.count", 5);
    assert_result(result, "accesses.remote_host",
                  number_in(json_array_get(json_at(result, "marks"), 0), "accesses.remote_host"));
}
END_TEST

START_TEST(what_two_gpus_read_is_copied_until_one_writes)
{
    g_autoptr(GString) text = program_with(2 * MIB, 0);
    add_sweeps(text, 'r', FIRST, 2 * MIB, 4, 0);
    add_sweeps(text, 'r', FIRST, 2 * MIB, 100, 1);
    g_autoptr(json_t) read = RUN(H100, .trace = text->str, .policy = "accord");
    assert_result(read, "counters.accord.copied_blocks", 1);
    assert_result(read, "migration.p2p.bytes", 2 * MIB);
    for (int turn = 0; turn < 40; turn++) {
        add_sweeps(text, 'w', FIRST, 2 * MIB, 1, 0);
        add_sweeps(text, 'r', FIRST, 2 * MIB, 1, 1);
    }
    g_autoptr(json_t) written = RUN(H100, .trace = text->str, .policy = "accord");
    assert_result(written, "counters.accord.copied_blocks", 1);
    ck_assert_int_le(number_in(written, "migration.p2p.bytes"), 8 * MIB);
}
END_TEST

/* One pass between the CPU's turns never repays a round trip. */
START_TEST(what_the_cpu_takes_back_is_not_fetched_again)
{
    g_autoptr(json_t) result =
        RUN(H100, .trace = "gen:ping-pong,bytes=4MiB,passes=8", .policy = "accord");
    ck_assert_int_le(number_in(result, "migration.h2d.bytes"), 4 * MIB);
}
END_TEST

static const struct {
    const char *trace, *set;
} left_to_nvidia[] = {
    {"gen:scan,bytes=4MiB,preferred_cpu=on,passes=3", NULL},
    {"gen:triad,bytes=4MiB,passes=2", "access_counters.enabled=off run.oversub=1.5"},
};

START_TEST(advice_or_a_lack_of_counters_leaves_it_to_nvidias_rules)
{
    const char *trace = left_to_nvidia[_i].trace, *set = left_to_nvidia[_i].set;
    ck_assert_double_eq(job_ns(trace, "accord", set), job_ns(trace, "nvidia-uvm", set));
}
END_TEST

static const Scenario awkward[] = {
    {"gen:stencil2d,bytes=1MiB", "dgx1-p100", "accord", "run.gpus=8", NULL},
    {"gen:pagerank,bytes=256KiB", "ac922", "accord", "run.gpus=4 run.oversub=1.5", NULL},
    {"gen:vector,bytes=2MiB,memory=system,passes=4,read_back=all", "gh200", "accord", NULL, NULL},
    {"gen:triad,bytes=4MiB,init=gpu,passes=2", "dgx-h100", "accord", "gpu.memory=2MiB", NULL},
    {"gen:triad,bytes=4MiB,passes=4", "dgx-h100", "accord", "gpu.frame_size=64KiB run.oversub=2",
     NULL},
    {"gen:all-reduce,bytes=2MiB", "dgx-h100", "accord", "run.oversub=1.5", NULL},
};

START_TEST(it_is_sound_and_no_slower_on_other_machines)
{
    Scenario baseline = awkward[_i];
    baseline.policy = "nvidia-uvm";
    g_autoptr(json_t) result = run_scenario(&awkward[_i]), driver = run_scenario(&baseline);
    assert_result(result, "accesses.total", number_in(driver, "accesses.total"));
    ck_assert_double_lt(json_number_at(result, "job_time_ns"),
                        1.1 * json_number_at(driver, "job_time_ns"));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_reused_array_that_fits_crosses_the_link_once);
    tcase_add_test(tests, a_sparsely_read_table_stays_on_the_host);
    tcase_add_test(tests, a_chain_of_dependent_loads_earns_a_move);
    tcase_add_test(tests, a_loop_over_more_than_fits_does_not_thrash);
    tcase_add_test(tests, when_the_program_moves_on_the_old_array_gives_way);
    tcase_add_test(tests, what_two_gpus_read_is_copied_until_one_writes);
    tcase_add_test(tests, what_the_cpu_takes_back_is_not_fetched_again);
    tcase_add_loop_test(tests, advice_or_a_lack_of_counters_leaves_it_to_nvidias_rules, 0,
                        G_N_ELEMENTS(left_to_nvidia));
    tcase_add_loop_test(tests, it_is_sound_and_no_slower_on_other_machines, 0,
                        G_N_ELEMENTS(awkward));
}
