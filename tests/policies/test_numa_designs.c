/* Each multi-GPU design beside its baseline: a workload where it wins, by the measure that its
 * authors give as the reason, and one where it does not. No two behave alike. */
#include "tests/support/grids.h"
#include "tests/support/replays.h"

typedef struct {
    const char *system, *set;
} Hardware;

typedef struct {
    GridShape shape;
    const char *generator; /* instead */
    const char *set;
} Load;

static const Hardware sockets = {"socket-8", "run.gpus=4 gpu.sms=4 gpu.ctas_per_sm=2 "
                                             "cache.l1_size=16KiB cache.l2_size=512KiB"};
static const Hardware slow_memory = {"socket-8", "gpu.sms=4 gpu.memory_bandwidth=32GB/s "
                                                 "cache.l2_size=512KiB"};
static const Hardware pcie = {"gv100-pcie4", "run.gpus=4 gpu.sms=4 cache.l1_size=16KiB"};
static const Hardware uneven = {NULL, "run.gpus=2"};
/* Two of its three GPUs share a link to the host. */
static const Hardware uneven_speeds = {NULL, "run.gpus=3"};
static const Hardware slow_walkers = {
    "grit-4", "run.gpus=4 gpu.sms=8 tlb.host_walkers=1 tlb.walk_step=500ns"};
static const Hardware iommu = {"iommu-4", "run.gpus=4 gpu.sms=8"};
static const Hardware walkers = {"grit-4", "run.gpus=4 gpu.sms=8 cache.l1_size=16KiB"};
static const Hardware busy_tlb = {"grit-4", "gpu.sms=16 tlb.l2_gap=20ns"};

#define WARM(count) .set = "run.warmup=" #count
#define OWN .columns = 64, .bytes = 32 * KIB, .x_step = 32 * KIB
#define SAME(size) .columns = 32, .bytes = (size)*KIB

/* Each CTA has data of its own... */
static const Load own = {{OWN, .launches = 3}, WARM(2)};
static const Load own_cold = {{OWN}, .set = ""};
static const Load own_of_gpu0 = {{OWN, .launches = 3, .starts_on_gpu0 = true}, WARM(2)};
static const Load own_of_gpu0_often = {{.columns = 32,
                                        .bytes = 4 * KIB,
                                        .x_step = 4 * KIB,
                                        .ops = "w",
                                        .rounds = 300,
                                        .launches = 4,
                                        .starts_on_gpu0 = true},
                                       WARM(3)};
static const Load own_in_a_quarter = {{OWN, .launches = 2, .array_bytes = 8 * MIB}, WARM(1)};
static const Load own_of_a_neighbour = {{OWN, .launches = 2, .drift = 512 * KIB}, WARM(1)};
static const Load every_fourth_page = {
    {.columns = 256, .bytes = 4 * KIB, .x_step = 16 * KIB, .launches = 2}, WARM(1)};
static const Load parts_of_pages = {
    {.columns = 256, .bytes = KIB, .x_step = KIB, .ops = "rw", .rounds = 4, .launches = 2},
    WARM(1)};
static const Load slow_start = {
    {.columns = 256, .bytes = 128, .x_step = 4 * KIB, .launches = 3, .slow_ctas = 64}, WARM(2)};
static const Load small_stores = {
    {OWN, .ops = "w", .piece_stride = 64, .starts_on_gpu0 = true, .launches = 2}, WARM(1)};
/* ...or shares it along one axis of the grid, or with all. */
static const Load by_row = {{8, 8, 64 * KIB, .y_step = 64 * KIB, .launches = 2}, WARM(1)};
static const Load by_short_row = {{8, 32, 4 * KIB, .y_step = 4 * KIB, .launches = 2}, WARM(1)};
static const Load by_column = {{8, 8, 64 * KIB, .x_step = 64 * KIB, .launches = 2}, WARM(1)};
static const Load all_read = {{SAME(64), .launches = 6}, WARM(5)};
static const Load all_read_of_gpu0 = {{SAME(64), .launches = 3, .starts_on_gpu0 = true}, WARM(2)};
static const Load all_read_often = {{SAME(32), .rounds = 16, .launches = 12},
                                    .set = "run.warmup=11 carrefour.least_rate=5"};
static const Load all_read_much = {
    {.columns = 8, .bytes = MIB, .launches = 4, .starts_on_gpu0 = true}, WARM(3)};
static const Load all_read_most_of_l2 = {
    {.columns = 4, .bytes = 320 * KIB, .rounds = 8, .launches = 3, .starts_on_gpu0 = true},
    .set = "run.warmup=2 l2-partition.saturation=25%"};
static const Load all_write = {{SAME(16), .ops = "rw", .launches = 6}, WARM(5)};
static const Load stencil = {.generator = "gen:stencil2d,bytes=256KiB", WARM(2)};
static const Load chase = {.generator = "gen:pointer-chase,bytes=2MiB,node_bytes=4KiB,passes=2",
                           WARM(1)};
static const Load exchange = {{.columns = 32,
                               .bytes = 32 * KIB,
                               .x_step = 32 * KIB,
                               .ops = "wrrrrrrr",
                               .drift = 256 * KIB,
                               .launches = 6},
                              WARM(4)};
static const Load few_pages = {
    {SAME(128), .piece_stride = 4 * KIB, .drift = 128 * KIB, .array_bytes = MIB, .launches = 16},
    WARM(8)};
static const Load own_pages = {{.columns = 64,
                                .bytes = 320 * KIB,
                                .x_step = 320 * KIB,
                                .piece_stride = 4 * KIB,
                                .launches = 2},
                               WARM(1)};
static const Load shared_ranks = {.generator = "gen:pagerank,bytes=1MiB,passes=2", .set = ""};
static const Load one_page = {{SAME(4), .launches = 2}, WARM(1)};

#define FIRST "first-touch"
#define REMOTE "accesses.remote_peer"
#define LINKS "stalls.link_ns"
#define WALKS "stalls.translation_ns"

static const struct {
    const char *design, *baseline;
    const Hardware *hardware;
    const char *reason; /* falls where it wins */
    const Load *wins, *does_not_win;
} contests[] = {
    {"interleave", FIRST, &sockets, LINKS, &own_of_gpu0, &own},
    {"interleave-lines", "interleave", &sockets, LINKS, &every_fourth_page, &own},
    {"chunks", FIRST, &sockets, REMOTE, &own_of_gpu0, &own_in_a_quarter},
    {"bandwidth-aware", FIRST, &slow_memory, "gpus.0.memory_traffic_bytes", &own, &chase},
    {"profile-oracle", "chunks", &sockets, REMOTE, &own_in_a_quarter, &own},

    {FIRST "+round-robin", FIRST, &sockets, "kernel_time_ns", &slow_start, &parts_of_pages},
    {FIRST "+batched", FIRST "+round-robin", &sockets, REMOTE, &parts_of_pages, &slow_start},
    {FIRST "+row-binding", FIRST "+round-robin", &sockets, REMOTE, &by_row, &by_column},
    {FIRST "+column-binding", FIRST, &sockets, REMOTE, &by_column, &by_row},
    {FIRST "+clustering", FIRST, &sockets, "gpus.0.caches.l1_misses", &by_short_row, &own},
    {FIRST "+work-stealing", FIRST, &sockets, "gpus.0.ctas", &slow_start, &own},
    {"zero-copy+qilin", "zero-copy", &uneven_speeds, "gpus.1.ctas", &own, &own_cold},

    {"mcm-gpu", FIRST, &sockets, LINKS, &all_read, &own},
    {"coda", "interleave-lines", &sockets, REMOTE, &own, &all_read},
    {"ladm", "coda", &sockets, REMOTE, &by_column, &own},
    {"maps-multi", FIRST, &sockets, REMOTE, &all_read, &own},
    {"cabezas", FIRST, &sockets, REMOTE, &all_read, &own},
    {"shoal", FIRST, &sockets, REMOTE, &all_read, &own},

    {"griffin", FIRST, &sockets, REMOTE, &own_of_gpu0_often, &all_read},
    {"grit", "on-touch", &walkers, "moved.bytes", &all_read, &own},
    {"oasis", "on-touch", &walkers, "moved.bytes", &all_read, &own},
    {"carrefour", FIRST, &sockets, REMOTE, &all_read_often, &own_of_a_neighbour},
    {"bolosky", "duplication", &sockets, "moved.bytes", &all_write, &all_read},
    {"verghese", FIRST, &sockets, REMOTE, &all_read_often, &all_write},
    {"reactive-nuca", FIRST, &sockets, LINKS, &all_read_of_gpu0, &own},

    {FIRST "+l2-partition", "mcm-gpu", &sockets, LINKS, &all_read_most_of_l2, &own},
    {"carve", "mcm-gpu", &sockets, LINKS, &all_read_much, &own},
    {"carve-software", FIRST, &sockets, LINKS, &all_read_much, &own_of_gpu0},
    {"reactive-numa", "mcm-gpu", &sockets, LINKS, &all_read_much, &own},
    {"umh", "zero-copy", &sockets, LINKS, &own, &own_cold},
    {"selective-caching", "bandwidth-aware", &slow_memory, LINKS, &all_read_much, &all_write},

    {FIRST "+lane-reversal", FIRST, &sockets, LINKS, &own_of_gpu0, &own_of_a_neighbour},
    {"beyond-the-socket", "mcm-gpu", &sockets, LINKS, &own_of_gpu0, &own},
    {"finepack", FIRST, &pcie, "links.1.busy_ns", &small_stores, &own_of_gpu0},
    {"proact", FIRST, &pcie, REMOTE, &exchange, &own},
    {"gps", FIRST, &pcie, REMOTE, &exchange, &own},
    {"asymsched", FIRST, &uneven, "accesses.remote_host", &all_read, &own},

    {"least-tlb", FIRST, &iommu, WALKS, &own_pages, &one_page},
    {"trans-fw", "on-touch", &slow_walkers, "stalls.fault_ns", &shared_ranks, &own},
    {"idyll", "access-counter", &walkers, "driver.unmap_ns", &own_of_gpu0_often, &own},
    {"valkyrie", FIRST, &busy_tlb, WALKS, &few_pages, &own_pages},
    {"mosaic", FIRST, &walkers, WALKS, &own_pages, &one_page},
};

static json_t *replay(const char *policy, const Hardware *hardware, const Load *load)
{
    g_autofree char *text = load->generator ? NULL : grid_trace_text(&load->shape);
    g_autofree char *set = g_strconcat(hardware->set, " ", load->set, NULL);
    return RUN(.trace = text ? text : load->generator, .system = hardware->system, .policy = policy,
               .set = set);
}

static double ratio(const json_t *result, const json_t *baseline, const char *figure)
{
    return (double)number_in(result, figure) / (double)number_in(baseline, figure);
}

START_TEST(each_wins_for_its_reason)
{
    const Hardware *hardware = contests[_i].hardware;
    g_autoptr(json_t) result = replay(contests[_i].design, hardware, contests[_i].wins);
    g_autoptr(json_t) baseline = replay(contests[_i].baseline, hardware, contests[_i].wins);
    double time = ratio(result, baseline, "job_time_ns"),
           reason = ratio(result, baseline, contests[_i].reason);
    ck_assert_msg(time < 0.95 && reason < 0.95, "%s takes %.2f of the time, and %.2f of the %s",
                  contests[_i].design, time, reason, contests[_i].reason);
}

START_TEST(none_wins_everywhere)
{
    const Hardware *hardware = contests[_i].hardware;
    g_autoptr(json_t) result = replay(contests[_i].design, hardware, contests[_i].does_not_win);
    g_autoptr(json_t) baseline = replay(contests[_i].baseline, hardware, contests[_i].does_not_win);
    double time = ratio(result, baseline, "job_time_ns");
    ck_assert_msg(time > 0.98, "%s takes %.2f of the time", contests[_i].design, time);
}

static bool differ(size_t a, size_t b, const Hardware *hardware, const Load *load)
{
    g_autoptr(json_t) first = replay(contests[a].design, hardware, load);
    g_autoptr(json_t) second = replay(contests[b].design, hardware, load);
    return number_in(first, "time_ns") != number_in(second, "time_ns");
}

/* Also the test that each is clean under --check when memory is scarce, and when the CPU takes
 * part. */
START_TEST(no_two_are_alike)
{
    static const Hardware small = {"grit-4",
                                   "run.gpus=4 gpu.sms=2 gpu.ctas_per_sm=2 cache.l1_size=4KiB "
                                   "cache.l2_size=64KiB tlb.l2_entries=32 tlb.l2_gap=200ns"};
    static const Load scarce[] = {
        {{6, 6, 8 * KIB, 4 * KIB, 256 * KIB, "rwa", .launches = 3, .drift = 3 * MIB,
          .array_bytes = 12 * MIB, .slow_ctas = 3},
         .set = "gpu.memory=2MiB"},
        {{4, .bytes = 68 * KIB, .x_step = 64 * KIB}, .set = ""},
        {.generator = "gen:ping-pong,bytes=256KiB,passes=2", .set = "gpu.memory=2MiB"},
    };
    g_autoptr(GPtrArray) behaviours = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < G_N_ELEMENTS(contests); i++) {
        GString *behaviour = g_string_new(NULL);
        for (size_t j = 0; j < G_N_ELEMENTS(scarce); j++) {
            g_autoptr(json_t) result = replay(contests[i].design, &small, &scarce[j]);
            g_string_append_printf(behaviour, "%" PRId64 " ", number_in(result, "time_ns"));
        }
        g_ptr_array_add(behaviours, g_string_free(behaviour, FALSE));
        for (size_t twin = 0; twin < i; twin++)
            ck_assert_msg(!g_str_equal(behaviours->pdata[i], behaviours->pdata[twin]) ||
                              differ(i, twin, contests[i].hardware, contests[i].wins) ||
                              differ(i, twin, contests[twin].hardware, contests[twin].wins) ||
                              differ(i, twin, &sockets, &stencil),
                          "%s behaves as %s", contests[i].design, contests[twin].design);
    }
}

START_TEST(designs_of_different_roles_add_up)
{
    const Load mixed = {{8, 8, 32 * KIB, .x_step = 32 * KIB, .ops = "rw", .launches = 3,
                         .drift = 64 * KIB, .piece_stride = 64},
                        WARM(2)};
    g_autoptr(json_t) plain = replay("ladm", &pcie, &mixed);
    g_autoptr(json_t) all = replay("ladm+carve+finepack", &pcie, &mixed);
    ck_assert_str_eq(
        json_string_value(json_object_get(json_object_get(all, "config"), "policy.scheduler")),
        "ladm");
    ck_assert_int_gt(number_in(all, "counters.finepack.packets"), 0);
    ck_assert_int_gt(number_in(all, "gpus.0.caches.remote_lookups"), 0);
    ck_assert_double_lt(ratio(all, plain, "job_time_ns"), 0.95);
}

START_TEST(a_combination_that_cannot_work_is_refused)
{
    static const struct {
        const char *policy, *system, *cause;
    } cases[] = {
        {"ladm+round-robin", "socket-8", "must be both"},
        {"first-touch+carve+umh", "socket-8", "both decide policy.remote_cache"},
        {"first-touch+grit", "socket-8", "access_counters.enabled=on"},
        {"profile-oracle+batched", "socket-8", "policy.scheduler=contiguous"},
        {"gps", NULL, "memory"},
        {"first-touch+carv", "socket-8", "carve"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *message =
            refusal_of_scenario(&(Scenario){"gen:triad,bytes=4KiB", cases[i].system,
                                            cases[i].policy, "run.gpus=4", NULL},
                                SIM_ERROR_INPUT);
        assert_contains(message, cases[i].cause);
    }
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, each_wins_for_its_reason, 0, G_N_ELEMENTS(contests));
    tcase_add_loop_test(tests, none_wins_everywhere, 0, G_N_ELEMENTS(contests));
    tcase_add_test(tests, no_two_are_alike);
    tcase_add_test(tests, designs_of_different_roles_add_up);
    tcase_add_test(tests, a_combination_that_cannot_work_is_refused);
}
