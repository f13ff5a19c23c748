/* Each paging policy beside its baseline: a workload where it wins, by the measure that its authors
 * give as the reason, and one where it does not. No two behave alike. */
#include "tests/support/replays.h"

#include <string.h>

typedef struct {
    const char *trace, *set;
} Load;

typedef struct {
    const char *policy, *set;
} Design;

#define FITS ""
#define SCARCE "run.oversub=1.3"
#define HALF "run.oversub=2"
#define PAPERS_COSTS "driver.fault_latency=20us"
#define PAIR "run.gpus=4"

#define STREAM "gen:triad,bytes=2MiB,passes=1"
#define LOOP "gen:scan,bytes=16MiB,stride=1KiB,ctas=1,threads=64,passes=3"
#define LONG_LOOP "gen:scan,bytes=48MiB,stride=4KiB,ctas=1,threads=8,passes=3"
#define ONE_PASS "gen:scan,bytes=16MiB,stride=1KiB,ctas=1,threads=64"
#define SPARSE "gen:pointer-chase,bytes=16MiB,node_bytes=512KiB"
#define FEW "gen:scan,bytes=32MiB,order=random,touches=32"
#define RANDOM "gen:gather,bytes=32MiB,lookups=4096,passes=2"
#define LONG_RANDOM "gen:scan,bytes=32MiB,order=random,touches=4096,ctas=1,threads=32"
#define HOT_AND_COLD "gen:accumulate,bytes=2MiB,inputs=6,passes=2"
#define LAYERS "gen:llm,layers=3,vocabulary=64,prefill=off,tokens=3"
#define ON_2 "kernel k grid=1,1,1 block=32,1,1 gpu=2\ncta 0\nwarp 0\n"
#define ON_3 "kernel k grid=1,1,1 block=32,1,1 gpu=3\ncta 0\nwarp 0\n"
#define ARRAY "umtrace 1\nalloc 0x200000 0x400000\nhost w 0x200000 0x400000\n"
#define TURN(op) ON_2 op " 0 0x200000:4:8:4096\nsync\n" ON_3 op " 0 0x200000:4:8:4096\nsync\n"
#define TURNS(op) ARRAY TURN(op) TURN(op) TURN(op) TURN(op)
#define ROUND "r 0 0x200000:4:512:4096\nwait\nr 0 0x400000:4:512:4096\nwait\n"
#define ROUNDS(count) ARRAY ON_2 count
#define TILES                                                                                      \
    {                                                                                              \
        "gen:matmul,bytes=1MiB", "gpu.memory=2816KiB"                                              \
    }
#define OVERLAPPED                                                                                 \
    ARRAY "kernel k grid=2,1,1 block=32,1,1\ncta 0\nwarp 0\n" ROUND                                \
          "cta 1\nwarp 0\ncompute 5000000\n"
/* Each CTA scatters its reads over a block of its own, three times. */
#define SCATTER(digits) "r 0 0x" #digits "00000:4:32:65536\nwait\ncompute 100000\n"
#define CTA(index, digits)                                                                         \
    "cta " #index "\nwarp 0\n" SCATTER(digits) SCATTER(digits) SCATTER(digits)
#define OWN_BLOCKS                                                                                 \
    "umtrace 1\nalloc 0x200000 0x1000000\nhost w 0x200000 0x1000000\nkernel k grid=8,1,1 "         \
    "block=32,1,1\n" CTA(0, 2) CTA(1, 4) CTA(2, 6) CTA(3, 8) CTA(4, a) CTA(5, c) CTA(6, e)         \
        CTA(7, 10)

#define PAGES(set)                                                                                 \
    {                                                                                              \
        "on-touch", set                                                                            \
    }
#define DRIVER(set)                                                                                \
    {                                                                                              \
        "nvidia-uvm", set                                                                          \
    }
#define LEAVES(set)                                                                                \
    {                                                                                              \
        "uvmsmart", set                                                                            \
    }
#define EVICTS(name) DRIVER("policy.eviction=" name)
#define FETCHES(name) PAGES("policy.prefetch=" name)

static const struct {
    Design design, baseline;
    const char *reason; /* falls where it wins */
    Load wins, does_not_win;
} contests[] = {
    {FETCHES("sequential"), PAGES(""), "faults.gpu", {STREAM, FITS}, {SPARSE, FITS}},
    {FETCHES("random-prefetch"), PAGES(""), "faults.gpu", {ONE_PASS, PAPERS_COSTS}, {SPARSE, FITS}},
    {FETCHES("locality"), PAGES(""), "faults.gpu", {STREAM, FITS}, {SPARSE, FITS}},
    {FETCHES("oracle-prefetch"),
     PAGES(""),
     "faults.gpu",
     {SPARSE, FITS},
     {ARRAY ON_2 "r 0 0x200000:4:32:65536\n", FITS}},
    {FETCHES("stride"),
     PAGES(""),
     "faults.gpu",
     {"gen:pointer-chase,bytes=2MiB,node_bytes=12KiB,ascending=on", FITS},
     {SPARSE, FITS}},
    {FETCHES("range-expansion"), PAGES(""), "faults.gpu", {STREAM, FITS}, {SPARSE, FITS}},
    {FETCHES("uvmsmart-tree"), PAGES(""), "faults.gpu", {STREAM, FITS}, {SPARSE, FITS}},

    {EVICTS("lru"), DRIVER(""), "moved.bytes", {HOT_AND_COLD, HALF}, {LOOP, SCARCE}},
    {EVICTS("clock"), DRIVER(""), "moved.bytes", {HOT_AND_COLD, HALF}, {LOOP, SCARCE}},
    {EVICTS("lfu"), DRIVER(""), "moved.bytes", {HOT_AND_COLD, HALF}, {ONE_PASS, SCARCE}},
    {EVICTS("fifo"),
     EVICTS("mru"),
     "moved.bytes",
     {"gen:triad,bytes=4MiB,passes=1", HALF},
     {LOOP, SCARCE}},
    {EVICTS("mru"), DRIVER(""), "moved.bytes", {LOOP, SCARCE}, {STREAM, SCARCE}},
    {EVICTS("random-eviction"), DRIVER(""), "moved.bytes", {LOOP, SCARCE}, {ONE_PASS, SCARCE}},
    {EVICTS("proactive"), DRIVER(""), "stalls.fault_ns", {ONE_PASS, HALF}, {LOOP, "run.oversub=1"}},
    {LEAVES("policy.eviction=block-lru"),
     LEAVES("policy.eviction=lru"),
     "driver.evict_ns",
     {LONG_RANDOM, SCARCE},
     TILES},
    {EVICTS("to-peer"),
     DRIVER(""),
     "migration.d2h.bytes",
     {ROUNDS(ROUND ROUND), PAIR " gpu.memory=2MiB"},
     {LOOP, SCARCE}},

    {{"access-counter", ""}, PAGES(""), "moved.bytes", {TURNS("w"), PAIR}, {STREAM, FITS}},
    {{"duplication", ""}, PAGES(""), "moved.bytes", {TURNS("r"), PAIR}, {TURNS("w"), PAIR}},
    {LEAVES("policy.migration=delayed"),
     LEAVES(""),
     "moved.bytes",
     {RANDOM, SCARCE},
     {"gen:scan,bytes=2MiB,access=write", FITS}},
    {LEAVES("policy.migration=adaptive-threshold"),
     LEAVES(""),
     "moved.bytes",
     {RANDOM, SCARCE},
     {STREAM, FITS}},

    {{"zheng", ""}, PAGES(""), "faults.gpu", {STREAM, FITS}, {LONG_RANDOM, "run.oversub=4"}},
    {LEAVES(""), LEAVES("policy.eviction=block-lru"), "moved.bytes", TILES, {ONE_PASS, HALF}},
    {{"adaptive", ""},
     LEAVES("policy.eviction=block-lru"),
     "moved.bytes",
     {RANDOM, SCARCE},
     {ONE_PASS, SCARCE}},
    {{"etc", ""},
     LEAVES("policy.eviction=block-lru"),
     "moved.bytes",
     {RANDOM, SCARCE},
     {STREAM, FITS}},
    {{"etc", "etc.compression=1"},
     {"etc", "etc.compression=1 etc.throttling=off"},
     "moved.bytes",
     {OWN_BLOCKS, "gpu.memory=4MiB gpu.ctas_per_sm=1 etc.epoch=100ms"},
     {LONG_RANDOM, SCARCE}},
    {{"batch-aware", ""},
     LEAVES("policy.eviction=block-lru"),
     "faults.gpu_batches",
     {"gen:scan,bytes=32MiB,stride=64KiB,order=shuffled,threads=1", "gpu.ctas_per_sm=1"},
     {RANDOM, SCARCE}},
    {{"forest", ""}, LEAVES(""), "faults.gpu", {"gen:scan,bytes=8MiB", FITS}, {SPARSE, FITS}},
    {{"suv", ""}, DRIVER(""), "moved.bytes", {RANDOM, SCARCE}, {"gen:scan,bytes=8MiB", HALF}},
    {{"ariadne", ""}, DRIVER(""), "moved.bytes", {RANDOM, SCARCE}, {FEW, FITS}},
    {{"observuvm", ""}, DRIVER(""), "moved.bytes", {LONG_LOOP, SCARCE}, {FEW, FITS}},
    {{"deepum", ""}, DRIVER(""), "faults.gpu", {HOT_AND_COLD, SCARCE}, {FEW, FITS}},
    {{"hpe", ""},
     {"hpe", "policy.eviction=lru"},
     "moved.bytes",
     {LONG_LOOP, SCARCE},
     {ONE_PASS, SCARCE}},
    {{"partial", ""},
     {"partial", "driver.migration_size=auto"},
     "moved.bytes",
     {FEW, FITS},
     {STREAM, FITS}},
    {{"object-paging", ""}, DRIVER(""), "faults.gpu", {STREAM, FITS}, {FEW, FITS}},
    {{"belady", ""}, DRIVER(""), "moved.bytes", {LOOP, SCARCE}, {ONE_PASS, SCARCE}},
    {{"g10", ""}, DRIVER(""), "faults.gpu", {LAYERS, SCARCE}, {FEW, FITS}},
    {{"explicit", ""}, DRIVER(""), "faults.gpu", {STREAM, FITS}, {OVERLAPPED, FITS}},
};

static json_t *replay(Design design, Load load)
{
    g_autofree char *set = g_strconcat(design.set, " ", load.set, NULL);
    return RUN(.trace = load.trace, .policy = design.policy, .set = set);
}

static double ratio(const json_t *result, const json_t *baseline, const char *figure)
{
    return (double)number_in(result, figure) / (double)number_in(baseline, figure);
}

START_TEST(each_wins_for_its_reason)
{
    g_autoptr(json_t) result = replay(contests[_i].design, contests[_i].wins);
    g_autoptr(json_t) baseline = replay(contests[_i].baseline, contests[_i].wins);
    double time = ratio(result, baseline, "job_time_ns"),
           reason = ratio(result, baseline, contests[_i].reason);
    ck_assert_msg(time < 0.95 && reason < 0.95, "%s %s takes %.2f of the time, and %.2f of the %s",
                  contests[_i].design.policy, contests[_i].design.set, time, reason,
                  contests[_i].reason);
}

START_TEST(none_wins_everywhere)
{
    g_autoptr(json_t) result = replay(contests[_i].design, contests[_i].does_not_win);
    g_autoptr(json_t) baseline = replay(contests[_i].baseline, contests[_i].does_not_win);
    double time = ratio(result, baseline, "job_time_ns");
    ck_assert_msg(time > 0.98, "%s %s takes %.2f of the time", contests[_i].design.policy,
                  contests[_i].design.set, time);
}

/* Also the test that each is clean under --check: with scarce memory, shared pages, frees, large
 * host pages, a coherent host, and room for one block only. */
START_TEST(no_two_are_alike)
{
    static const Load loads[] = {
        {"gen:scan,bytes=12MiB,order=random,touches=100,ctas=1,threads=1", "gpu.memory=8MiB"},
        {"gen:spmv,bytes=1MiB", "gpu.memory=2MiB"},
        {"gen:scan,bytes=8MiB,stride=8KiB,passes=2,ctas=1,threads=32", "gpu.memory=6MiB"},
        {"gen:scatter,bytes=12MiB,updates=512,passes=2", PAIR " " HALF " host.page_size=64KiB"},
        {ROUNDS(ROUND TURN("w") "free 0x200000\nalloc 0x200000 0x300000 kind=system\n" TURN("a")),
         PAIR " gpu.memory=2MiB link.pcie.coherent=on"},
    };
    static const Design others[] = {DRIVER(""), PAGES(""), {"first-touch", ""}};
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (size_t i = 0; i < G_N_ELEMENTS(contests) + G_N_ELEMENTS(others); i++) {
        Design design =
            i < G_N_ELEMENTS(others) ? others[i] : contests[i - G_N_ELEMENTS(others)].design;
        GString *behaviour = g_string_new(NULL);
        for (size_t j = 0; j < G_N_ELEMENTS(loads); j++) {
            g_autoptr(json_t) result = replay(design, loads[j]);
            g_string_append_printf(behaviour, "%" PRId64 " %" PRId64 " ",
                                   number_in(result, "time_ns"), number_in(result, "moved.bytes"));
        }
        const char *twin = g_hash_table_lookup(seen, behaviour->str);
        ck_assert_msg(!twin, "%s %s behaves as %s", design.policy, design.set, twin);
        g_hash_table_insert(seen, g_string_free(behaviour, FALSE),
                            g_strconcat(design.policy, " ", design.set, NULL));
    }
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, each_wins_for_its_reason, 0, G_N_ELEMENTS(contests));
    tcase_add_loop_test(tests, none_wins_everywhere, 0, G_N_ELEMENTS(contests));
    tcase_add_test(tests, no_two_are_alike);
}
