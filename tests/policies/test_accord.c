/* What accord must conclude about programs whose best treatment is known. */
#include "models/pattern/strategy.h"
#include "tests/support/command.h"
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

static const char *last_treatment(const json_t *result, const char *allocation)
{
    const json_t *decisions = json_at(result, "decisions.list");
    const char *treatment = "none";
    for (size_t i = 0; i < json_array_size(decisions); i++)
        if (g_str_equal(json_text_at(json_array_get(decisions, i), "allocation"), allocation))
            treatment = json_text_at(json_array_get(decisions, i), "treatment");
    return treatment;
}

/* One word of each page costs a fiftieth of the page's copy, however often it is swept. */
START_TEST(a_sweep_that_uses_little_of_each_block_is_not_worth_a_move)
{
    const char *trace = "gen:strided,bytes=64MiB,stride=4KiB,passes=8";
    g_autoptr(json_t) result =
        RUN(.system = "dgx-a100", .trace = trace, .policy = "accord", .set = "run.gpus=4");
    assert_result(result, "migration.h2d.bytes", 0);
    ck_assert_str_eq(last_treatment(result, json_text_at(result, "allocations.0.name")), "map");
}
END_TEST

/* Each GPU's CTAs use a quarter of each array, so no byte needs to cross between GPUs. */
START_TEST(each_gpu_gets_the_part_that_it_uses)
{
    g_autoptr(json_t) result = RUN(.system = "dgx-a100", .trace = "gen:triad,bytes=16MiB,passes=6",
                                   .policy = "accord", .set = "run.gpus=4");
    assert_result(result, "migration.h2d.bytes", 48 * MIB);
    assert_result(result, "migration.p2p.bytes", 0);
    assert_result(result, "accesses.remote_peer", 0);
    ck_assert_str_eq(last_treatment(result, "a"), "partition");
}
END_TEST

/* Each block is written 24 times before the next, so a swap costs far less than its remote use.
 * Half of the array fits: LRU would fetch all of it in every round, and mapping the other half
 * would leave half of the accesses remote. */
START_TEST(blocks_that_are_worked_on_in_turn_stream_past_a_resident_part)
{
    enum { BLOCKS = 32, ROUNDS = 4 };
    g_autoptr(GString) text = program_with(BLOCKS * UMSIM_BLOCK_BYTES, 0);
    for (unsigned visit = 0; visit < ROUNDS * BLOCKS; visit++) {
        g_string_append(text, "kernel work grid=1,1,1 block=32,1,1\ncta 0\nwarp 0\n");
        for (unsigned pass = 0; pass < 24; pass++)
            for (uint64_t offset = 0; offset < UMSIM_BLOCK_BYTES; offset += 64 * KIB)
                g_string_append_printf(text, "w 0 %" PRIu64 ":65536\n",
                                       FIRST + visit % BLOCKS * UMSIM_BLOCK_BYTES + offset);
    }
    g_autoptr(json_t) result =
        RUN(H100, .trace = text->str, .policy = "accord", .set = "gpu.memory=32MiB");
    ck_assert_str_eq(last_treatment(result, "0x10000000"), "stream");
    ck_assert_int_lt(number_in(result, "accesses.remote_host"),
                     number_in(result, "accesses.total") / 4);
    ck_assert_int_lt(number_in(result, "migration.h2d.bytes"),
                     UMSIM_BLOCK_BYTES * ROUNDS * BLOCKS * 7 / 8);
}
END_TEST

START_TEST(its_decisions_take_the_drivers_time)
{
    const char *trace = "gen:triad,bytes=8MiB,passes=4";
    ck_assert_double_gt(job_ns(trace, "accord", "cost.policy_step=20us"),
                        1.2 * job_ns(trace, "accord", NULL));
}
END_TEST

/* Ten blocks that cost 100 to fetch or evict, and a tenth as much to use on the GPU. */
static const BlockPrices round_prices = {.fetch_ns = 100,
                                         .evict_ns = 100,
                                         .peer_move_ns = 10,
                                         .take_back_ns = 300,
                                         .local_share = 0.1,
                                         .peer_share = 0.5};
#define TEN_BLOCKS .blocks = 10, .fill = 1, .visits = 4

static const struct {
    AllocationUse use;
    Strategy best;
    double time_ns;
} by_hand[] = {
    {{TEN_BLOCKS, .room_blocks = 10, .visit_ns = 20, .users = 1, .gpus = 1}, STRATEGY_MAP, 800},
    {{TEN_BLOCKS, .room_blocks = 10, .visit_ns = 50, .users = 1, .gpus = 1},
     STRATEGY_KEEP,
     10 * (100 + 20)},
    {{TEN_BLOCKS, .room_blocks = 6, .visit_ns = 50, .users = 1, .gpus = 1, .can_stream = true},
     STRATEGY_KEEP,
     6 * 120 + 4 * 200},
    {{TEN_BLOCKS, .room_blocks = 6, .visit_ns = 500, .users = 1, .gpus = 1, .can_stream = true},
     STRATEGY_STREAM,
     6 * 300 + 4 * 4 * 250},
    {{TEN_BLOCKS, .room_blocks = 10, .visit_ns = 100, .users = 1, .gpus = 1, .cpu_turns = 1},
     STRATEGY_MAP,
     4000},
    {{TEN_BLOCKS, .room_blocks = 20, .visit_ns = 100, .users = 2, .gpus = 2},
     STRATEGY_DUPLICATE,
     10 * (110 + 40)},
    {{TEN_BLOCKS, .room_blocks = 20, .visit_ns = 100, .users = 2, .gpus = 2, .is_written = true},
     STRATEGY_PARTITION,
     10 * (100 + 120)},
};

START_TEST(the_cost_model_agrees_with_sums_by_hand)
{
    ck_assert_int_eq(strategy_choose(&by_hand[_i].use, &round_prices), by_hand[_i].best);
    ck_assert_double_eq_tol(strategy_time_ns(by_hand[_i].best, &by_hand[_i].use, &round_prices),
                            by_hand[_i].time_ns, 1e-6);
}
END_TEST

static const struct {
    const char *arguments, *treatment;
} plain_cases[] = {
    {"gen:scan,bytes=16MiB,passes=8", "keep"},
    {"gen:scan,bytes=32MiB,order=random,touches=8192,passes=2", "map"},
    {"gen:scan,bytes=32MiB,passes=8 --gpus 4 --system dgx-a100", "partition"},
    {"gen:ping-pong,bytes=8MiB,passes=6", "map"},
};

START_TEST(the_policy_and_the_analysis_choose_alike_and_the_report_shows_it)
{
    const char *arguments = plain_cases[_i].arguments, *treatment = plain_cases[_i].treatment;
    g_autoptr(json_t) analysis = shell_json("umsim analyze %s --json -", arguments);
    ck_assert_str_eq(json_text_at(analysis, "allocations.0.treatment"), treatment);
    g_autoptr(json_t) result =
        shell_json("umsim run %s --policy accord --json - | tee r.json", arguments);
    ck_assert_str_eq(last_treatment(result, json_text_at(analysis, "allocations.0.name")),
                     treatment);
    g_autofree char *figure =
        shell_output("umsim report r.json --figure decisions -o f.svg && cat f.svg");
    g_autofree char *legend = g_strdup_printf(">%s<", treatment);
    assert_contains(figure, legend);
}
END_TEST

START_TEST(rent_or_buy_also_moves_a_reused_array_once_and_leaves_a_sparse_one)
{
    g_autoptr(json_t) dense =
        RUN(H100, .trace = "gen:scan,bytes=16MiB,passes=6", .policy = "rent-or-buy");
    assert_result(dense, "migration.h2d.bytes", 16 * MIB);
    g_autoptr(json_t) sparse = RUN(H100, .trace = "gen:scan,bytes=32MiB,order=random,touches=8192",
                                   .policy = "rent-or-buy");
    assert_result(sparse, "migration.h2d.bytes", 0);
}
END_TEST

/* Each makes a move too dear. */
static const char *const released_keys[] = {"accord.move_overhead=100ms",
                                            "accord.burst_rent=100 accord.rent_with_room=100"};

START_TEST(the_released_keys_still_steer_it)
{
    g_autoptr(json_t) result = RUN(H100, .trace = "gen:scan,bytes=16MiB,passes=6",
                                   .policy = "accord", .set = released_keys[_i]);
    assert_result(result, "migration.h2d.bytes", 0);
    g_autoptr(json_t) alone =
        RUN(H100, .trace = "gen:scan,bytes=16MiB,passes=6", .policy = "accord",
            .set = "accord.look_ahead=0 accord.probe_rent=2");
    assert_result(alone, "counters.accord.blocks_ahead", 0);
    assert_result(alone, "migration.h2d.bytes", 16 * MIB);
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
    tcase_add_test(tests, a_sweep_that_uses_little_of_each_block_is_not_worth_a_move);
    tcase_add_test(tests, each_gpu_gets_the_part_that_it_uses);
    tcase_add_test(tests, blocks_that_are_worked_on_in_turn_stream_past_a_resident_part);
    tcase_add_test(tests, its_decisions_take_the_drivers_time);
    tcase_add_test(tests, rent_or_buy_also_moves_a_reused_array_once_and_leaves_a_sparse_one);
    tcase_add_loop_test(tests, the_cost_model_agrees_with_sums_by_hand, 0, G_N_ELEMENTS(by_hand));
    tcase_add_loop_test(tests, the_policy_and_the_analysis_choose_alike_and_the_report_shows_it, 0,
                        G_N_ELEMENTS(plain_cases));
    tcase_add_loop_test(tests, the_released_keys_still_steer_it, 0, G_N_ELEMENTS(released_keys));
    tcase_add_loop_test(tests, advice_or_a_lack_of_counters_leaves_it_to_nvidias_rules, 0,
                        G_N_ELEMENTS(left_to_nvidia));
    tcase_add_loop_test(tests, it_is_sound_and_no_slower_on_other_machines, 0,
                        G_N_ELEMENTS(awkward));
}
